/* A frame that exceeds the memory limit: its arrays lie on the host, and go through the pool box by box. */
#pragma once

#include "engine/row.h"

/* Runs pass `index` of the row's program, which has transforms, for one frame; blocks. `launch` has host
 * addresses. A long frame posts its progress on `element`. */
gboolean gst_cufft_slabs_run (const GstCufftRow *row, guint index, const GstCufftLaunch *launch,
                              gpointer element, GError **error);
