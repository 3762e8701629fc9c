/* Which of `n` values along an axis each of `n_pixels` shows. Every value belongs to a pixel, and all pixels
 * take equally many, overlapping where they must: the maximum of noise grows with the count, so unequal
 * counts would draw stripes. */
#pragma once

#include <glib.h>

static inline gsize
gst_cufft_cover_count (gsize n, gsize n_pixels)
{
  return (n + n_pixels - 1) / n_pixels;
}

static inline gsize
gst_cufft_cover_first (gsize n, gsize n_pixels, gsize pixel)
{
  if (n <= n_pixels)
    return (2 * pixel + 1) * n / (2 * n_pixels);
  gsize last = n - gst_cufft_cover_count (n, n_pixels);
  return pixel ? (pixel * last + (n_pixels - 1) / 2) / (n_pixels - 1) : 0;
}
