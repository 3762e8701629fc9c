#include "picture/screen.h"

#include "tensor/floats.h"

#include <math.h>

/* Of the levels, this share may lie below an automatic colour range: the dips of the noise. */
#define DARK_SHARE 0.02

gboolean
gst_cufft_screen_open (GstCufftScreen *screen, GError **error)
{
  gsize row_size = (gsize) screen->sheet.n_panels * screen->n_down * screen->n_across;

  screen->is_plain = screen->values == GST_CUFFT_READING_PLAIN;
  if (!gst_cufft_history_init (&screen->history, row_size, screen->n_rows, error) ||
      (screen->holds && !gst_cufft_history_init (&screen->hold, row_size, 1, error)))
    return FALSE;
  screen->row = g_new (gfloat, row_size);
  return TRUE;
}

void
gst_cufft_screen_clear (GstCufftScreen *screen)
{
  g_free (screen->title);
  g_free (screen->row);
  g_clear_pointer (&screen->info, gst_cufft_info_unref);
  gst_cufft_history_clear (&screen->history);
  gst_cufft_history_clear (&screen->hold);
  *screen = (GstCufftScreen){ 0 };
}

gboolean
gst_cufft_screen_can_follow (const GstCufftScreen *screen, const GstCufftScreen *old)
{
  return old->row && screen->sheet.plot == old->sheet.plot && screen->values == old->values &&
         screen->n_across == old->n_across && screen->n_down == old->n_down &&
         screen->n_rows == old->n_rows && screen->per_row == old->per_row &&
         screen->is_whole == old->is_whole && screen->holds == old->holds;
}

gboolean
gst_cufft_screen_follow (GstCufftScreen *screen, GstCufftScreen *old, guint64 factor, GError **error)
{
  screen->history = old->history;
  screen->hold = old->hold;
  screen->row = g_steal_pointer (&old->row);
  screen->range = old->range;
  screen->has_news = old->has_news;
  screen->first_news = old->first_news / factor;
  screen->is_plain = old->is_plain;
  old->history.rows = old->hold.rows = NULL;
  return factor == 1 || gst_cufft_history_merge (&screen->history, factor, error);
}

void
gst_cufft_screen_wipe (GstCufftScreen *screen)
{
  screen->history.first = screen->history.end = screen->hold.end = 0;
  screen->range = (GstCufftRange){ 0 };
  screen->has_news = FALSE;
}

gboolean
gst_cufft_screen_would_lose (const GstCufftScreen *screen, guint64 index)
{
  guint64 row = index / screen->per_row;

  return screen->has_news && screen->sheet.plot == GST_CUFFT_PLOT_WATERFALL &&
         (row < screen->history.first || row >= screen->first_news + screen->n_rows);
}

static void
undo_decibels (GstCufftHistory *history)
{
  for (guint64 index = history->first; index < history->end; index++)
    for (gfloat *level = gst_cufft_history_row (history, index), *end = level + history->row_size;
         level < end; level++)
      *level = exp10f (*level / 10);
}

void
gst_cufft_screen_add (GstCufftScreen *screen, guint64 index, const guint8 *frame)
{
  GstCufftHistory *history = &screen->history;
  gboolean is_double = screen->info->format.type == GST_CUFFT_F64;

  for (gsize i = 0; i < history->row_size && screen->values == GST_CUFFT_READING_AUTO && !screen->is_plain;
       i++)
    if (gst_cufft_float_at (frame, is_double, i) < 0) {
      undo_decibels (history);
      undo_decibels (&screen->hold);
      screen->is_plain = TRUE;
      screen->range = (GstCufftRange){ 0 };
    }

  gfloat factor = screen->is_plain || screen->values == GST_CUFFT_READING_DECIBELS ? 0
                  : screen->values == GST_CUFFT_READING_MAGNITUDE                  ? 20
                                                                                   : 10;
  for (gsize i = 0; i < history->row_size; i++) {
    gdouble value = gst_cufft_float_at (frame, is_double, i);
    screen->row[i] = factor == 0  ? (gfloat) value
                     : value <= 0 ? -INFINITY
                                  : factor * (is_double ? (gfloat) log10 (value) : log10f ((gfloat) value));
  }
  /* The frames between two pictures of a spectrum or an image share its one row. */
  index = screen->sheet.plot == GST_CUFFT_PLOT_WATERFALL ? index / screen->per_row
                                                         : history->end - (screen->has_news ? 1 : 0);
  gst_cufft_history_add (history, index, screen->row);
  if (screen->holds)
    gst_cufft_history_add (&screen->hold, 0, screen->row);
  if (!screen->has_news)
    screen->first_news = index;
  screen->has_news = TRUE;
}

static GstCufftRange
choose_range (GstCufftScreen *screen)
{
  gboolean is_spectrum = screen->sheet.plot == GST_CUFFT_PLOT_SPECTRUM;

  if (screen->fixed.low < screen->fixed.high)
    return screen->fixed;
  GstCufftRange wanted =
      gst_cufft_range_fit (&screen->history, is_spectrum ? DARK_SHARE / 10 : DARK_SHARE, !screen->is_plain);
  if (screen->holds)
    wanted.high = fmax (wanted.high, gst_cufft_range_fit (&screen->hold, 0, !screen->is_plain).high);
  /* A trace keeps clear of the top. */
  if (is_spectrum)
    wanted.high += (wanted.high - wanted.low) / 20;
  gst_cufft_range_follow (&screen->range, wanted);
  return screen->range;
}

/* A bin's coordinate is that of its middle. */
static GstCufftEdgeSpan
span_of_axis (const GstCufftAxis *axis, gsize n_levels)
{
  return (GstCufftEdgeSpan){ axis, -0.5, (gdouble) axis->size - 0.5, n_levels };
}

/* A frame's coordinate is that of its start. */
static GstCufftEdgeSpan
span_of_time (const GstCufftScreen *screen)
{
  const GstCufftHistory *history = &screen->history;
  gdouble per_row = (gdouble) screen->per_row, end = (gdouble) history->end * per_row;

  if (screen->is_whole)
    return (GstCufftEdgeSpan){ &screen->info->time, (gdouble) history->first, end,
                               history->end - history->first };
  return (GstCufftEdgeSpan){ &screen->info->time, end, end - (gdouble) screen->n_rows * per_row,
                             screen->n_rows };
}

gboolean
gst_cufft_screen_draw (GstCufftScreen *screen, guint32 *pixels, GError **error)
{
  const GstCufftInfo *info = screen->info;
  const GstCufftAxis *last = &info->axes[info->rank - 1];
  gboolean is_image = screen->sheet.plot == GST_CUFFT_PLOT_IMAGE,
           is_density = info->quantity == GST_CUFFT_QUANTITY_DENSITY;
  const GstCufftFigure figure = {
    &screen->sheet,
    &screen->colormap,
    &screen->history,
    .hold = screen->hold.rows,
    .has_newest_on_top = !screen->is_whole,
    .across = span_of_axis (last, screen->n_across),
    .down = is_image ? span_of_axis (last - 1, screen->n_down) : span_of_time (screen),
    .channels = screen->sheet.n_panels > 1 ? info->axes : NULL,
    .range = choose_range (screen),
    .level_name =
        screen->is_plain ? "Value"
        : is_density     ? "Power density"
        : screen->values == GST_CUFFT_READING_MAGNITUDE || info->quantity == GST_CUFFT_QUANTITY_MAGNITUDE
            ? "Magnitude"
            : "Power",
    .level_unit = screen->is_plain ? ""
                  : is_density && g_str_equal (last->unit, "Hz") && !(is_image && last[-1].spectrum.length)
                      ? "dB/Hz"
                      : "dB",
    .title = screen->title,
  };

  screen->has_news = FALSE;
  return gst_cufft_figure_draw (&figure, pixels, error);
}
