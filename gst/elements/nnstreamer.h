/* NNStreamer's caps, for one static tensor a buffer. Its dimensions are innermost first, outer ones of size 1
 * mean nothing, and it has no complex type. */
#pragma once

#include "tensor/info.h"

#define GST_CUFFT_NNSTREAMER_CAPS "other/tensors, format=static, num_tensors=1"

/* Whether the first structure is NNStreamer's, also in the older form other/tensor. `caps` may be NULL. */
gboolean gst_cufft_nnstreamer_is (const GstCaps *caps);

/* With `iq`, an innermost dimension of 2 holds the parts of complex values. */
GstCufftInfo *gst_cufft_nnstreamer_parse (const GstCaps *caps, gboolean iq, GError **error);

/* NNStreamer's audio has a `framerate` that counts samples, and may repeat a DISCONT on tensors that follow
 * on. This puts both right on their way into `sinkpad`, for which the first such tensor waits for the second.
 */
void gst_cufft_nnstreamer_mend (GstPad *sinkpad);

/* Fixed caps among `wanted` for frames of `info`, and their format, best that of `info`; or NULL. */
GstCaps *gst_cufft_nnstreamer_choose (const GstCaps *wanted, const GstCufftInfo *info,
                                      GstCufftFormat *format);

/* The `dimensions` of such frames; free it. */
gchar *gst_cufft_nnstreamer_dimensions (const GstCufftInfo *info);
