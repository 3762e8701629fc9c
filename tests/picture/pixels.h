/* Reads levels back from the pictures of cufftscope, with no help from its code. */
#pragma once

#include "support/checks.h"

/* Gray is even in lightness, so over this range a pixel's CIE L* is its level plus 100. */
#define PIXELS_PLAIN "labels=false colormap=gray range=-100:0"
#define PIXELS_SIZE "video/x-raw,format=BGRx,width=%d,height=%d"
/* A colour is 0.4 dB wide, and 8 bits round it. */
#define PIXELS_SLACK_DB 0.8

typedef struct {
  const guint8 *data;
  gint width, height;
} Pixels;

/* Picture `index` of those that `tap` saw, all in its latest caps; -1 is the last. It belongs to the tap. */
Pixels pixels_of (const RunTap *tap, gint index);

/* 0xRRGGBB. */
guint32 pixels_color (Pixels pixels, gint x, gint y);

/* CIE L*, from 0 to 100. */
gdouble pixels_lightness (Pixels pixels, gint x, gint y);

static inline gdouble
pixels_level (Pixels pixels, gint x, gint y)
{
  return pixels_lightness (pixels, x, y) - 100;
}

/* The column of the lightest pixel of a row, from `first` up to `end`. */
gint pixels_lightest (Pixels pixels, gint y, gint first, gint end);

/* `n` floats of one value; free them. */
gfloat *pixels_floor (gsize n, gfloat value);
