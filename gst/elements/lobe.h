/* Where the top of a peak lies between three samples, and how high it is. */
#pragma once

#include "tensor/info.h"

/* The shape that a tone has in a spectrum. The first two count the cosine terms of the window. */
typedef enum { GST_CUFFT_LOBE_PLAIN, GST_CUFFT_LOBE_HANN, GST_CUFFT_LOBE_OTHER } GstCufftLobe;

GstCufftLobe gst_cufft_lobe_of (const GstCufftSpectrum *spectrum);

/* The top's offset from `middle`, the highest of the three, from -0.5 to 0.5. Raises `value` by as much as
 * the top stands above `middle`. `info` says what the values are. */
gdouble gst_cufft_lobe_fit (GstCufftLobe lobe, const GstCufftInfo *info, gdouble before, gdouble middle,
                            gdouble behind, gdouble *value);
