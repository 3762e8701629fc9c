/* The host's own memory, for arrays too large to recycle. */
#pragma once

#include "tensor/error.h"

/* The bytes that this process could use now without crowding anything out. */
gsize gst_cufft_host_free_bytes (void);

/* Maps memory or, if that would crowd the host, a nameless file in `scratch` (NULL: the user's cache folder).
 * Release it with munmap(). */
gchar *gst_cufft_host_map (gsize size_bytes, const gchar *scratch, GError **error);

/* memcpy(), on all cores if there is much. */
void gst_cufft_host_copy (gchar *to, const gchar *from, gsize size_bytes);
