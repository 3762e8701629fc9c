/* Text in a picture, in the context's font and colour. Any bytes are safe to give. */
#pragma once

#include <cairo.h>
#include <glib.h>

typedef struct {
  gdouble x, y;
  gdouble anchor;      /* which part of the text lies there: 0 its start, 0.5 its middle, 1 its end */
  gboolean is_upright; /* it reads from bottom to top */
  gdouble max_length;  /* in pixels, past which it ends in an ellipsis; 0 for any */
} GstCufftSpot;

/* Draws one line, whose capitals are centred on the spot. */
void gst_cufft_label_draw (cairo_t *cairo, const gchar *text, GstCufftSpot spot);
