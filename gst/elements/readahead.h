/* Reads a file's frames into buffers, in order, with several reads under way. For one thread at a time. */
#pragma once

#include "formats/reader.h"

typedef struct _GstCufftReadAhead GstCufftReadAhead;

/* `reader` must outlive it. With one thread, the caller's does the reading. */
GstCufftReadAhead *gst_cufft_read_ahead_new (const GstCufftReader *reader, guint n_threads);

/* Waits for the reads under way. */
void gst_cufft_read_ahead_free (GstCufftReadAhead *ahead);

/* For the reads not yet begun. `allocator` may be NULL. */
void gst_cufft_read_ahead_set_memory (GstCufftReadAhead *ahead, GstAllocator *allocator,
                                      const GstAllocationParams *params, gsize size_bytes);

/* Drops what has been read, and goes on with the frames from `first` to before `end`. */
void gst_cufft_read_ahead_seek (GstCufftReadAhead *ahead, guint64 first, guint64 end);

/* Blocks for the next buffer, which lies within one run and has its offsets set. NULL with no error at the
 * end.
 */
GstBuffer *gst_cufft_read_ahead_next (GstCufftReadAhead *ahead, GError **error);
