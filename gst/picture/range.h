/* The levels at the two ends of a picture's scale. */
#pragma once

#include "picture/history.h"

typedef struct {
  gdouble low, high; /* equal while there is no range yet */
} GstCufftRange;

/* "-100:-30"; "auto" gives no range. */
gboolean gst_cufft_range_parse (const gchar *text, GstCufftRange *range, GError **error);

/* From the level that `share_below` of all lie below, up to the highest. Silence does not count. */
GstCufftRange gst_cufft_range_fit (const GstCufftHistory *history, gdouble share_below, gboolean is_decibels);

/* Widens `range` to `wanted` at once, and narrows it only when it has become much too wide, so that the scale
 * of a moving picture stands still. */
void gst_cufft_range_follow (GstCufftRange *range, GstCufftRange wanted);
