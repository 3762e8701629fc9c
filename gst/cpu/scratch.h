/* Working memory that each thread keeps between launches, so that it stays mapped and cached. */
#pragma once

#include "tensor/error.h"

/* The calling thread's memory, aligned to a page and with any contents; NULL if there is not that much. Taken
 * again at the same size, up to 64 MiB, it is the same memory. */
gchar *gst_cufft_scratch_take (gsize size_bytes);
void gst_cufft_scratch_give (void);

/* Sets `error` for working memory that could not be had. Returns FALSE. */
gboolean gst_cufft_scratch_fail (GError **error, gsize size_bytes);
