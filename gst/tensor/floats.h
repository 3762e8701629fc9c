/* Reads the real floats that a row has made, for the few steps that run on the host. */
#pragma once

#include <glib.h>
#include <string.h>

/* `data` may lie at any address. */
static inline gdouble
gst_cufft_float_at (const guint8 *data, gboolean is_double, gsize index)
{
  gdouble wide;
  gfloat narrow;

  if (is_double) {
    memcpy (&wide, data + index * sizeof wide, sizeof wide);
    return wide;
  }
  memcpy (&narrow, data + index * sizeof narrow, sizeof narrow);
  return narrow;
}
