/* Reduces the last one or two axes of a frame to the pixels of a plot, where the frame lies, keeping the
 * maximum.
 *
 * It needs no kernel of its own. For each axis, a row reads the frame again from each offset within a pixel,
 * as frames one position apart; keeps the first value of each pixel; and takes the maximum over those frames.
 */
#pragma once

#include "engine/row.h"

typedef struct {
  guint n_rows;           /* 0 if the frames fit as they are */
  gsize n_across, n_down; /* of the result; `n_down` is 1 for one axis */

  /* Private. */
  GstCufftRow *rows[2];
  gsize frame_bytes;
} GstCufftShrink;

/* For frames of real floats. A `height` of 0 leaves the axis before the last alone. Blocks while it plans.
 * Clear it, even on failure. */
gboolean gst_cufft_shrink_init (GstCufftShrink *shrink, GstCufftPool *pool, const GstCufftInfo *info,
                                gsize width, gsize height, GError **error);
void gst_cufft_shrink_clear (GstCufftShrink *shrink);

/* Frame `index` of `frames`, reduced, on the host. It needs a row, and blocks. */
GstMemory *gst_cufft_shrink_run (const GstCufftShrink *shrink, GstMemory *frames, gsize index,
                                 gpointer element, GError **error);
