/* A whole file of numbers, as windows and operands come: any array file that cufftfilesrc knows, or text. */
#pragma once

#include "tensor/info.h"

typedef struct {
  guint rank;
  gsize shape[GST_CUFFT_MAX_RANK];
  gboolean is_complex;
  gdouble *data; /* C order; real and imaginary parts alternate if complex. Freed with g_free */
} GstCufftValues;

/* Blocks while it reads. `path` may also name an array in memory; see tensor/arrays.h. An error names the
 * file. An array of more than `most` values may be left unread, with only its shape, for the caller to
 * refuse. */
gboolean gst_cufft_values_load (GstCufftValues *values, const gchar *path, gsize most, GError **error);
