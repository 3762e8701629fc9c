/* Arrays that do not lie in the order in which they are wanted. Both functions use all cores. */
#pragma once

#include "formats/reader.h"

/* A frame's axes and `time`. */
#define GST_CUFFT_MAX_FILE_DIMS (GST_CUFFT_MAX_RANK + 1)

/* Items that lie `strides` bytes apart along each axis. */
typedef struct {
  guint rank;
  gsize sizes[GST_CUFFT_MAX_FILE_DIMS], strides[GST_CUFFT_MAX_FILE_DIMS];
  gsize item_bytes;
} GstCufftArrayView;

/* Copies a view into a dense C-order array. */
void gst_cufft_reorder_copy (guint8 *to, const guint8 *from, const GstCufftArrayView *view);

/* The same from the reader's file, where the view starts at `offset_bytes` and its items do not overlap. It
 * maps nothing, so a file that shrinks meanwhile is only an error. Blocks. */
gboolean gst_cufft_reorder_read (guint8 *to, const GstCufftReader *reader, guint64 offset_bytes,
                                 const GstCufftArrayView *view, GError **error);
