/* NVRTC, and a cache of what it makes under the user's cache folder. Needs no GPU. */
#pragma once

#include "tensor/error.h"

/* The kernel sources and the headers that they include, embedded by the build. */
extern const char *const gst_cufft_source_names[], *const gst_cufft_source_texts[];
extern const int gst_cufft_source_count;

/* The binary of `source` for sm_`architecture`. Blocks; any thread. */
GBytes *gst_cufft_compile (const gchar *source, gint architecture, GError **error);
