/* What our sinks have in common. */
#pragma once

#include <gst/base/gstbasesink.h>

/* From the instance's init: the sink waits for no clock and no preroll, so that it never stalls a tee. */
void gst_cufft_sink_init (GstBaseSink *sink);
