#include "picture/range.h"

#include "tensor/text.h"

#include <math.h>

#define STEP_DB 5
#define NARROWEST_DB 10
/* Further below the peak lie only the rounding errors of single precision. */
#define WIDEST_DB 120
/* Zeros in the input come as the floor of cufftpower's decibels, which is at least this far down. */
#define SILENCE_DB 250
#define N_SAMPLES 4096

gboolean
gst_cufft_range_parse (const gchar *text, GstCufftRange *range, GError **error)
{
  g_auto (GStrv) ends = g_strsplit (text, ":", -1);

  *range = (GstCufftRange){ 0 };
  if (!g_ascii_strcasecmp (text, "auto") ||
      (g_strv_length (ends) == 2 && gst_cufft_text_number (ends[0], &range->low) &&
       gst_cufft_text_number (ends[1], &range->high) && range->low < range->high &&
       isfinite (range->high - range->low)))
    return TRUE;
  return gst_cufft_refuse (error, "range=%s: give LOW:HIGH in dB, the lower first, as in -100:-30; or auto",
                           text);
}

static gint
compare_levels (gconstpointer a, gconstpointer b)
{
  return (*(const gfloat *) a > *(const gfloat *) b) - (*(const gfloat *) a < *(const gfloat *) b);
}

static gfloat
find_highest (const GstCufftHistory *history)
{
  gfloat highest = -INFINITY;

  for (guint64 index = history->first; index < history->end; index++)
    for (const gfloat *level = gst_cufft_history_row (history, index), *end = level + history->row_size;
         level < end; level++)
      if (G_UNLIKELY (*level > highest) && isfinite (*level))
        highest = *level;
  return highest;
}

/* Of a sample of the levels above `floor`. Its stride is odd, so that it does not keep to a few columns. */
static gfloat
find_quantile (const GstCufftHistory *history, gdouble share, gfloat floor, gfloat highest)
{
  gsize n_levels = (history->end - history->first) * history->row_size, stride = n_levels / N_SAMPLES | 1;
  g_autoptr (GArray) sample = g_array_new (FALSE, FALSE, sizeof (gfloat));

  g_array_append_val (sample, highest);
  for (gsize i = 0; i < n_levels; i += stride) {
    gfloat level =
        gst_cufft_history_row (history, history->first + i / history->row_size)[i % history->row_size];
    if (level > floor && isfinite (level))
      g_array_append_val (sample, level);
  }
  g_array_sort (sample, compare_levels);
  /* The lowest of many may be a DC bin whose mean was removed. */
  return g_array_index (sample, gfloat, MAX ((gsize) (share * sample->len), sample->len > 16 ? 1 : 0));
}

GstCufftRange
gst_cufft_range_fit (const GstCufftHistory *history, gdouble share_below, gboolean is_decibels)
{
  gfloat highest = find_highest (history);

  if (!isfinite (highest))
    return is_decibels ? (GstCufftRange){ -WIDEST_DB, 0 } : (GstCufftRange){ 0, 1 };
  gdouble low = find_quantile (history, share_below, is_decibels ? highest - SILENCE_DB : -INFINITY, highest);
  if (!is_decibels)
    return (GstCufftRange){ low < highest ? low : highest - fmax (fabs (low), 1), highest };
  gdouble high = STEP_DB * ceil ((gdouble) highest / STEP_DB);
  low = STEP_DB * floor (low / STEP_DB);
  return (GstCufftRange){ CLAMP (low, high - WIDEST_DB, high - NARROWEST_DB), high };
}

void
gst_cufft_range_follow (GstCufftRange *range, GstCufftRange wanted)
{
  const GstCufftRange both = { fmin (range->low, wanted.low), fmax (range->high, wanted.high) };

  *range =
      range->low < range->high && both.high - both.low <= 1.4 * (wanted.high - wanted.low) ? both : wanted;
}
