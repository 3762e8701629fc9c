/* Devices that pipelines share, and input buffers that they read in place. Include <gst/cufft/cufft.h>. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

/**
 * GST_CUFFT_CONTEXT_TYPE:
 *
 * The type of the context that holds a #GstCufftDevicePool, as in a need-context message.
 */
#define GST_CUFFT_CONTEXT_TYPE "gst.cufft.pool"

/**
 * GstCufftDevicePool:
 *
 * Devices, with a limit on the working memory of each. GPUs run on CUDA's primary context.
 */
#define GST_CUFFT_TYPE_DEVICE_POOL (gst_cufft_device_pool_get_type ())
G_DECLARE_FINAL_TYPE (GstCufftDevicePool, gst_cufft_device_pool, GST_CUFFT, DEVICE_POOL, GObject)

/**
 * gst_cufft_device_pool_new:
 * @devices: (nullable): as cufftchunk's `device`, such as "cuda:0,cuda:1"
 * @memory_limit: (nullable): as its `memory-limit`, such as "4G"
 * @error: set if a value cannot work or a device does not start
 *
 * Blocks while the devices start.
 *
 * Returns: (transfer full): the pool
 */
GstCufftDevicePool *gst_cufft_device_pool_new (const gchar *devices, const gchar *memory_limit,
                                               GError **error);

/**
 * gst_cufft_device_pool_get_devices:
 * @pool: a pool
 *
 * Returns: (array zero-terminated=1) (transfer none): its members, such as "cuda:0" or "cpu"
 */
const gchar *const *gst_cufft_device_pool_get_devices (GstCufftDevicePool *pool);

/**
 * gst_cufft_device_pool_to_context:
 * @pool: a pool
 *
 * Pipelines that get this context from gst_element_set_context() before they start run on the pool's
 * devices, and stay within its limit together. A cufftchunk's own `device` or `memory-limit` comes first.
 *
 * Returns: (transfer full): a context that keeps the pool's devices and limit
 */
GstContext *gst_cufft_device_pool_to_context (GstCufftDevicePool *pool);

/**
 * gst_cufft_device_pool_alloc_buffer:
 * @pool: a pool
 * @size: in bytes; a GPU is fastest with 8 to 128 MiB
 * @error: set if there is no memory
 *
 * A buffer to fill and push into an appsrc. If the pool has a GPU, one of up to 128 MiB is pinned. Its memory
 * is recycled, so only the first calls block to pin it.
 *
 * Returns: (transfer full): a writable buffer with any contents
 */
GstBuffer *gst_cufft_device_pool_alloc_buffer (GstCufftDevicePool *pool, gsize size, GError **error);

/**
 * GstCufftReleaseFunc:
 * @user_data: (closure): as given
 *
 * Called once, on any thread, when nothing reads the memory any more. It may call CUDA.
 */
typedef void (*GstCufftReleaseFunc) (gpointer user_data);

/**
 * gst_cufft_device_pool_wrap_buffer:
 * @pool: a pool
 * @address: the application's memory on one of the pool's GPUs
 * @size: in bytes
 * @stream: (nullable): the `cudaStream_t` or `CUstream` on which it is being written; NULL for the default
 * @release: (scope async) (closure user_data) (nullable): not called if this fails
 * @user_data: for @release
 * @error: set if any of the memory lies elsewhere
 *
 * A buffer to push into an appsrc. The pipeline waits for the work that is on @stream now, and reads the
 * memory in place. It never writes to it.
 *
 * Returns: (transfer full): a buffer; mapping it downloads it
 */
GstBuffer *gst_cufft_device_pool_wrap_buffer (GstCufftDevicePool *pool, gpointer address, gsize size,
                                              gpointer stream, GstCufftReleaseFunc release,
                                              gpointer user_data, GError **error);

G_END_DECLS
