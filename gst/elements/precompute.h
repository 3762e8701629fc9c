/* Tables that an element works out for itself, such as the spectrum of its taps. */
#pragma once

#include "plan/op.h"

/* What `stage` makes of `frame`, one dense frame of its input on the host. It runs on the CPU, and blocks. */
GBytes *gst_cufft_precompute (GstCufftStage *stage, GstMemory *frame, GError **error);
