/* Colour maps whose lightness rises evenly from the lowest level to the highest. */
#pragma once

#include "tensor/text.h"

#define GST_CUFFT_COLORMAPS "viridis|inferno|magma|plasma|cividis|gray"
#define GST_CUFFT_N_COLORS 256

typedef struct {
  guint32 colors[GST_CUFFT_N_COLORS]; /* 0xAARRGGBB, opaque */
} GstCufftColormap;

gboolean gst_cufft_colormap_parse (const gchar *name, GstCufftColormap *colormap, GError **error);
