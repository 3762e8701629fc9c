/* The conventions of spectra, which are NumPy's and SciPy's. */
#pragma once

#include "tensor/info.h"

typedef enum { GST_CUFFT_SCALING_SPECTRUM, GST_CUFFT_SCALING_DENSITY } GstCufftScaling;

/* What a transform of `length` is multiplied by. */
gdouble gst_cufft_norm_factor (GstCufftNorm norm, gsize length, gboolean inverse);

/* Turns `axis` into that of its spectrum. `spectrum` lacks only the coordinates of the source. */
void gst_cufft_spectrum_forward (GstCufftAxis *axis, GstCufftSpectrum spectrum);

/* Turns `axis` into that of its inverse transform of `length`, with lag 0 in the middle if `centered`. */
void gst_cufft_spectrum_inverse (GstCufftAxis *axis, gsize length, gboolean centered);

/* What |X|^2 at `index` is multiplied by on account of this axis: 1 if it is not a spectrum. */
gdouble gst_cufft_spectrum_gain (const GstCufftAxis *axis, GstCufftScaling scaling, gsize index);
