#include <gst/cufft/devicepool.h>

#include "engine/context.h"
#include "engine/memory.h"

struct _GstCufftDevicePool {
  GObject parent;
  GstCufftPool *own;
  const gchar **names;
};

G_DEFINE_TYPE (GstCufftDevicePool, gst_cufft_device_pool, G_TYPE_OBJECT)

/* One that comes from g_object_new() has no devices. */
#define IS_POOL(pool) (GST_CUFFT_IS_DEVICE_POOL (pool) && (pool)->own)

static void
finalize (GObject *object)
{
  GstCufftDevicePool *pool = GST_CUFFT_DEVICE_POOL (object);

  g_clear_pointer (&pool->own, gst_cufft_pool_unref);
  g_free (pool->names);
  G_OBJECT_CLASS (gst_cufft_device_pool_parent_class)->finalize (object);
}

static void
gst_cufft_device_pool_class_init (GstCufftDevicePoolClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = finalize;
}

static void
gst_cufft_device_pool_init (G_GNUC_UNUSED GstCufftDevicePool *pool)
{
}

GstCufftDevicePool *
gst_cufft_device_pool_new (const gchar *devices, const gchar *memory_limit, GError **error)
{
  g_return_val_if_fail (gst_is_initialized (), NULL);
  gst_cufft_debug_init ();
  GstCufftPool *own =
      gst_cufft_pool_new (&(GstCufftPoolSettings){ devices, memory_limit }, NULL, NULL, error);
  if (!own)
    return NULL;

  GstCufftDevicePool *pool = g_object_new (GST_CUFFT_TYPE_DEVICE_POOL, NULL);
  pool->own = own;
  pool->names = g_new0 (const gchar *, own->n_members + 1);
  for (guint m = 0; m < own->n_members; m++)
    pool->names[m] = own->members[m].device->name;
  return pool;
}

const gchar *const *
gst_cufft_device_pool_get_devices (GstCufftDevicePool *pool)
{
  g_return_val_if_fail (IS_POOL (pool), NULL);
  return pool->names;
}

GstContext *
gst_cufft_device_pool_to_context (GstCufftDevicePool *pool)
{
  g_return_val_if_fail (IS_POOL (pool), NULL);
  return gst_cufft_context_new (pool->own);
}

static gboolean
check_size (gsize size, GError **error)
{
  return (size && size <= GST_CUFFT_MAX_FRAME_BYTES) ||
         gst_cufft_refuse (error, "a buffer cannot have %zu bytes: give 1 to 2^40", size);
}

/* Takes `memory`, which may be NULL. */
static GstBuffer *
buffer_of (GstMemory *memory)
{
  GstBuffer *buffer = memory ? gst_buffer_new () : NULL;

  if (memory)
    gst_buffer_append_memory (buffer, memory);
  return buffer;
}

GstBuffer *
gst_cufft_device_pool_alloc_buffer (GstCufftDevicePool *pool, gsize size, GError **error)
{
  g_return_val_if_fail (IS_POOL (pool), NULL);
  if (!check_size (size, error))
    return NULL;
  return buffer_of (gst_cufft_memory_new_host (gst_cufft_pool_lead (pool->own), size, error));
}

GstBuffer *
gst_cufft_device_pool_wrap_buffer (GstCufftDevicePool *pool, gpointer address, gsize size, gpointer stream,
                                   GstCufftReleaseFunc release, gpointer user_data, GError **error)
{
  g_return_val_if_fail (IS_POOL (pool), NULL);
  g_return_val_if_fail (address, NULL);
  if (!check_size (size, error))
    return NULL;
  for (guint m = 0; m < pool->own->n_members; m++) {
    GstCufftDevice *device = pool->own->members[m].device;
    if (device->traits.is_host || !device->backend->holds (device->handle, address, size))
      continue;
    gpointer fence = device->backend->fence_new (device->handle, stream, error);
    return fence ? buffer_of (gst_cufft_memory_new_foreign (device, address, size, fence, user_data, release))
                 : NULL;
  }
  g_autofree gchar *names = g_strjoinv (",", (gchar **) pool->names);
  gst_cufft_refuse (
      error,
      "the %zu bytes at %p are not within one allocation on the primary context of a GPU of the "
      "pool (%s); for host memory, use gst_buffer_new_wrapped()",
      size, address, names);
  return NULL;
}
