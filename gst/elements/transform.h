/* What the elements that transform share: their axes, lengths and windows. */
#pragma once

#include "plan/op.h"

typedef struct {
  guint count;
  guint axes[GST_CUFFT_MAX_RANK];    /* in the order that they were named */
  gsize lengths[GST_CUFFT_MAX_RANK]; /* by the frame's axis: 0 unless `size` gave one */
  guint mask;
} GstCufftTransformAxes;

/* Reads the `axes` and `size` properties. With no `axes`, it takes those whose name ends in `suffix` if there
 * are any, else all but `channel`. */
gboolean gst_cufft_transform_axes (GstCufftTransformAxes *chosen, const GstCufftInfo *in, const gchar *axes,
                                   const gchar *suffix, const gchar *size, GError **error);

/* Keeps `size` of the `extent` positions along `axis`, from `start` on and round the end. */
void gst_cufft_transform_take (GstCufftStage *stage, guint axis, gsize extent, gsize start, gsize size);

/* The `size` weights of a `window` property, which is a name or a file; free them. */
gdouble *gst_cufft_transform_window (const gchar *window, gsize size, GError **error);
