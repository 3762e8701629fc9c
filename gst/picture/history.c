#include "picture/history.h"

#include <math.h>

gboolean
gst_cufft_history_init (GstCufftHistory *history, gsize row_size, gsize max_rows, GError **error)
{
  *history = (GstCufftHistory){ row_size, max_rows, .rows = g_try_new (gfloat, row_size * max_rows) };
  return history->rows ||
         gst_cufft_fail (error, "no memory for the %zu levels of a picture", row_size * max_rows);
}

void
gst_cufft_history_clear (GstCufftHistory *history)
{
  g_free (history->rows);
  *history = (GstCufftHistory){ 0 };
}

void
gst_cufft_history_raise (gfloat *levels, const gfloat *by, gsize n)
{
  for (gsize i = 0; i < n; i++)
    levels[i] = by[i] > levels[i] || isnan (levels[i]) ? by[i] : levels[i];
}

void
gst_cufft_history_add (GstCufftHistory *history, guint64 index, const gfloat *row)
{
  if (history->first == history->end || index < history->first)
    history->first = history->end = index;
  if (index < history->end) {
    gst_cufft_history_raise (gst_cufft_history_row (history, index), row, history->row_size);
    return;
  }
  if (index - history->first >= history->max_rows)
    history->first = index + 1 - history->max_rows;
  for (guint64 skipped = MAX (history->end, history->first); skipped < index; skipped++)
    for (gfloat *level = gst_cufft_history_row (history, skipped), *end = level + history->row_size;
         level < end; level++)
      *level = NAN;
  memcpy (gst_cufft_history_row (history, index), row, history->row_size * sizeof *row);
  history->end = index + 1;
}

gboolean
gst_cufft_history_merge (GstCufftHistory *history, guint64 factor, GError **error)
{
  GstCufftHistory merged;

  if (!gst_cufft_history_init (&merged, history->row_size, history->max_rows, error))
    return FALSE;
  for (guint64 index = history->first; index < history->end; index++)
    gst_cufft_history_add (&merged, index / factor, gst_cufft_history_row (history, index));
  gst_cufft_history_clear (history);
  *history = merged;
  return TRUE;
}
