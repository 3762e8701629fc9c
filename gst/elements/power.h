/* The part of cufftpower that elements share which also take complex spectra. */
#pragma once

#include "plan/op.h"
#include "tensor/spectrum.h"

/* Makes the stage give what cufftpower does. `scale` is a GstCufftScaling, or one of its other choices. */
gboolean gst_cufft_power_add (GstCufftStage *stage, gint scale, GError **error);
