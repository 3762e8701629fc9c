#include "elements/watch.h"

#include "tensor/error.h"

#define COUNT "gst-cufft-errors"

static void
count_error (gint *count)
{
  g_atomic_int_inc (count);
}

/* Does what the bin's own handler does, after counting. */
static GstBusSyncReply
on_child_message (G_GNUC_UNUSED GstBus *bus, GstMessage *message, gpointer bin)
{
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    count_error (g_object_get_data (bin, COUNT));
  GST_BIN_GET_CLASS (bin)->handle_message (bin, message);
  return GST_BUS_DROP;
}

static void
on_error (GObject *top)
{
  count_error (g_object_get_data (top, COUNT));
}

/* The pipeline's bus is not enough: an application's handler may drop a message there before any signal. So
 * errors are also counted on their way up, where the pipeline hears from its children. */
static void
start_counting (GstElement *top)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (top);

  g_object_set_data_full (G_OBJECT (top), COUNT, g_new0 (gint, 1), g_free);
  if (GST_IS_BIN (top))
    gst_bus_set_sync_handler (GST_BIN (top)->child_bus, on_child_message, top, NULL);
  if (bus) {
    gst_bus_enable_sync_message_emission (bus);
    g_signal_connect_object (bus, "sync-message::error", G_CALLBACK (on_error), top, G_CONNECT_SWAPPED);
  }
}

guint
gst_cufft_watch_errors (gpointer element)
{
  static GMutex lock;
  g_autoptr (GstElement) top = gst_cufft_pipeline_of (element);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  if (!g_object_get_data (G_OBJECT (top), COUNT))
    start_counting (top);
  return (guint) g_atomic_int_get ((gint *) g_object_get_data (G_OBJECT (top), COUNT));
}
