/* Large appends to a file that lies in memory (tmpfs), on all cores. One thread at a time; calls block. */
#pragma once

#include <glib.h>

/* What one append leaves for the next. Starts as zeros. */
typedef struct {
  guint64 reserved_bytes; /* where the pages end that are set aside for the file */
  guint8 *mapping;        /* filled, and still to be unmapped */
  gsize mapping_bytes;
} GstCufftMapped;

/* Appends to a file of `offset_bytes`, which meanwhile ends in zeros. Returns the count of bytes written, and
 * write() does the rest or tells why not. That is all of a small append, or of one to another file system or
 * a full one. */
gsize gst_cufft_mapped_append (GstCufftMapped *mapped, gint fd, guint64 offset_bytes, gconstpointer data,
                               gsize size_bytes);

/* Gives back what was set aside beyond the file's `size_bytes`, if anything was. */
void gst_cufft_mapped_end (GstCufftMapped *mapped, gint fd, guint64 size_bytes);
