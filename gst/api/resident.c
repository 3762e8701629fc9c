#include <gst/cufft/resident.h>

#include "engine/memory.h"

/* Without a bound, a stream that is slower than the pipeline would fill the device with results. */
#define MAX_KEPT 16

static GstPadProbeReturn
answer_allocation (G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, G_GNUC_UNUSED gpointer unused)
{
  if (GST_QUERY_TYPE (info->data) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  gst_query_add_allocation_meta (info->data, gst_cufft_resident_api_get_type (), NULL);
  return GST_PAD_PROBE_HANDLED;
}

void
gst_cufft_keep_resident (GstElement *sink)
{
  g_return_if_fail (GST_IS_ELEMENT (sink));
  g_autoptr (GstPad) pad = gst_element_get_static_pad (sink, "sink");
  g_return_if_fail (pad);

  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, answer_allocation, NULL, NULL);
  gst_pad_push_event (pad, gst_event_new_reconfigure ());
}

static GstCufftDevice *
locate (GstBuffer *buffer, gchar **address, GError **error)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);
  GstCufftDevice *device = gst_buffer_n_memory (buffer) == 1
                               ? gst_cufft_memory_locate (gst_buffer_peek_memory (buffer, 0), address)
                               : NULL;

  if (!device)
    gst_cufft_refuse (error,
                      "the buffer lies on the host, so map it. A result stays on a GPU if it was computed "
                      "there within memory-limit, for a sink that was given to gst_cufft_keep_resident()");
  return device;
}

guintptr
gst_cufft_buffer_get_address (GstBuffer *buffer, gint *device, GError **error)
{
  gchar *address = NULL;
  const GstCufftDevice *holder = locate (buffer, &address, error);

  if (holder && device)
    *device = (gint) g_ascii_strtoll (strchr (holder->name, ':') + 1, NULL, 10);
  return (guintptr) address;
}

typedef struct {
  GstCufftDevice *device;
  gpointer fence;
  GstMemory *memory;
} Kept;

static GMutex lock;
static GCond released;
static guint n_kept;

static void
release (gpointer data, G_GNUC_UNUSED gpointer unused)
{
  g_autofree Kept *kept = data;

  kept->device->backend->fence_wait (kept->device->handle, kept->fence);
  kept->device->backend->fence_free (kept->device->handle, kept->fence);
  g_mutex_lock (&lock);
  n_kept--;
  g_cond_signal (&released);
  g_mutex_unlock (&lock);
  gst_memory_unref (kept->memory);
}

/* A thread for each buffer, so that a slow stream does not hold up the buffers of a fast one. */
static gpointer
releasers_new (G_GNUC_UNUSED gpointer unused)
{
  return g_thread_pool_new (release, NULL, -1, FALSE, NULL);
}

gboolean
gst_cufft_buffer_keep_for_stream (GstBuffer *buffer, gpointer stream, GError **error)
{
  static GOnce releasers = G_ONCE_INIT;
  gchar *address;
  Kept kept = { locate (buffer, &address, error) };

  if (!kept.device || !(kept.fence = kept.device->backend->fence_new (kept.device->handle, stream, error)))
    return FALSE;
  kept.memory = gst_buffer_get_memory (buffer, 0);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  while (n_kept == MAX_KEPT)
    g_cond_wait (&released, &lock);
  n_kept++;
  g_thread_pool_push (g_once (&releasers, releasers_new, NULL), g_memdup2 (&kept, sizeof kept), NULL);
  return TRUE;
}
