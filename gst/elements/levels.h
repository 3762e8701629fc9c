/* The first steps of the elements that look at levels: cufftscope and cufftpeaks. */
#pragma once

#include "plan/op.h"

/* Makes the stage give real floats, with the coordinates of each axis but `channel` ascending. Complex values
 * become what cufftpower gives by default. */
gboolean gst_cufft_levels_describe (GstCufftStage *stage, GError **error);
