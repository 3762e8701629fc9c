/* Large appends to a file that lies in memory (tmpfs), on all cores. */
#pragma once

#include <glib.h>

/* Appends to a file of `offset_bytes`, which meanwhile ends in zeros. Blocks, and returns the count of bytes
 * written; write() does the rest or tells why not. That is all of a small append, or of one to another file
 * system or a full one. */
gsize gst_cufft_mapped_append (gint fd, guint64 offset_bytes, gconstpointer data, gsize size_bytes);
