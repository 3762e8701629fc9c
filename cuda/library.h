/* A BARE pass through cuFFT. The GPU's context must be current; any thread may run it. */
#pragma once

#include "gpu.h"

typedef struct _GstCufftLibrary GstCufftLibrary;

GstCufftLibrary *gst_cufft_library_new (GstCufftGpu *gpu, const GstCufftPass *pass);
void gst_cufft_library_free (GstCufftLibrary *library);

/* Queues the pass. Blocks while it plans, the first time that it meets a size of batch. */
gboolean gst_cufft_library_run (GstCufftLibrary *library, const GstCufftStream *stream,
                                const GstCufftLaunch *launch, GError **error);
