/* A pass made ready on a GPU, and shared by all pipelines that run the same one; see GstCufftBackend. */
#pragma once

#include "engine/backend.h"

gpointer gst_cufft_kernel_prepare (gpointer device, const GstCufftPass *pass, GError **error);
void gst_cufft_kernel_discard (gpointer data);
gsize gst_cufft_kernel_count_runs (gpointer data, GstCufftGroups groups);
gboolean gst_cufft_kernel_launch (gpointer stream, gpointer data, const GstCufftLaunch *launch,
                                  GError **error);
