/* Filter taps: read, designed and combined, in double precision. Frequencies are in cycles a sample. */
#pragma once

#include "tensor/error.h"

#include <complex.h>

#define GST_CUFFT_MAX_TAPS ((gsize) 1 << 24)

/* One block of memory; free it with g_free. */
typedef struct {
  gsize n_rows, n_taps;
  gboolean is_complex;
  gssize centre; /* the index in a full convolution of the first sample of mode=same */
  gsize n_given; /* the taps that modes `full` and `valid` go by, which lie around the centre */
  double complex values[];
} GstCufftTaps;

GstCufftTaps *gst_cufft_taps_new (gsize n_rows, gsize n_taps, GError **error);
gsize gst_cufft_taps_bytes (const GstCufftTaps *taps);

/* With `correlate`, reversed and conjugated. */
GstCufftTaps *gst_cufft_taps_load (const gchar *path, gboolean correlate, GError **error);

/* Passes `low` to `high` with `gain`, and is 80 dB down a `transition` beyond them. A real one passes the
 * mirror image too. It has an odd length, and delays by its centre exactly. */
GstCufftTaps *gst_cufft_taps_design (gdouble low, gdouble high, gdouble transition, gboolean is_complex,
                                     gdouble gain, GError **error);

/* Each row of `taps` convolved with the one row of `designed`. */
GstCufftTaps *gst_cufft_taps_convolve (const GstCufftTaps *taps, const GstCufftTaps *designed,
                                       GError **error);

/* The ideal low-pass with this cutoff, `offset` samples from its centre. */
gdouble gst_cufft_taps_sinc (gdouble cutoff, gdouble offset);

/* The first `n_bins` of the transform, padded to `length`, along the middle axis of `values`, whose `shape`
 * has three. As complex doubles; the CPU computes them. */
GBytes *gst_cufft_taps_transform (const double complex *values, const gsize *shape, gsize length,
                                  gsize n_bins, GError **error);
