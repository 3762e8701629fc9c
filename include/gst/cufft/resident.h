/* Results that stay on the GPU, for the application's own CUDA code. Include <gst/cufft/cufft.h>. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

/**
 * gst_cufft_keep_resident:
 * @sink: an element with a pad called `sink`, such as an appsink
 *
 * From now on, results reach it where they were computed. Mapping one downloads it.
 */
void gst_cufft_keep_resident (GstElement *sink);

/**
 * gst_cufft_buffer_get_address:
 * @buffer: a result from such a sink
 * @device: (out) (optional): the number of its GPU, as for cudaSetDevice()
 * @error: set if the buffer lies on the host
 *
 * A result is complete when it arrives, so any stream of that GPU's primary context may read it at once. It
 * must not be written. It lasts as long as the buffer, or see gst_cufft_buffer_keep_for_stream().
 *
 * Returns: the device address of its first byte, or 0
 */
guintptr gst_cufft_buffer_get_address (GstBuffer *buffer, gint *device, GError **error);

/**
 * gst_cufft_buffer_keep_for_stream:
 * @buffer: a result on a GPU
 * @stream: (nullable): a `cudaStream_t` or `CUstream` of that GPU; NULL for the default
 * @error: set if the buffer lies on the host, or the stream is another GPU's
 *
 * Keeps the buffer's memory until the work that is on @stream now has ended, so that the caller can drop the
 * buffer without waiting. It blocks while 16 buffers are kept so, which holds the pipeline to the stream's
 * pace.
 *
 * Returns: whether it is kept
 */
gboolean gst_cufft_buffer_keep_for_stream (GstBuffer *buffer, gpointer stream, GError **error);

G_END_DECLS
