/* A chunk that is too large for one job, as several jobs, one after the other. */
#pragma once

#include "engine/job.h"

/* Runs `request`, whose chunk it borrows, on the calling thread. `result` is on the host; it is NULL if
 * `n_output_frames` is 0. Returns the last job, for an average to go on from; NULL on failure. */
GstCufftJob *gst_cufft_parts_run (const GstCufftJobRequest *request, gsize n_output_frames,
                                  GstMemory **result, GError **error);
