#include "elements/sink.h"
#include "tensor/error.h"

/* A pipeline passes on the end of the stream only if the last state that it has *finished* announcing is
 * PLAYING. A bin such as decodebin makes it announce PAUSED from a streaming thread. If the application hears
 * that and reaches PLAYING before that thread runs again, PAUSED counts as the last, and the end is lost. A
 * sink that prerolls prevents this by holding a lock meanwhile. Ours have PLAYING announced once more. */
static void
announce_playing (GstElement *pipeline, G_GNUC_UNUSED gpointer unused)
{
  GstState state, pending;

  GST_STATE_LOCK (pipeline);
  if (gst_element_get_state (pipeline, &state, &pending, 0) != GST_STATE_CHANGE_FAILURE &&
      state == GST_STATE_PLAYING && pending == GST_STATE_VOID_PENDING)
    gst_element_post_message (pipeline,
                              gst_message_new_state_changed (GST_OBJECT (pipeline), state, state, pending));
  GST_STATE_UNLOCK (pipeline);
}

static GstPadProbeReturn
on_event (GstPad *pad, GstPadProbeInfo *info, G_GNUC_UNUSED gpointer unused)
{
  if (GST_EVENT_TYPE (info->data) != GST_EVENT_EOS)
    return GST_PAD_PROBE_OK;
  g_autoptr (GstElement) top = gst_cufft_pipeline_of (GST_PAD_PARENT (pad));
  g_autoptr (GstElement) bin =
      GST_IS_BIN (top) ? gst_bin_get_by_interface (GST_BIN (top), GST_TYPE_CHILD_PROXY) : NULL;

  /* Not on this thread, for which a change of state may be waiting. */
  if (bin)
    gst_element_call_async (top, announce_playing, NULL, NULL);
  return GST_PAD_PROBE_OK;
}

void
gst_cufft_sink_init (GstBaseSink *sink)
{
  gst_base_sink_set_sync (sink, FALSE);
  gst_base_sink_set_async_enabled (sink, FALSE);
  /* The last sample would keep a chunk's memory from being used again. */
  gst_base_sink_set_last_sample_enabled (sink, FALSE);
  gst_pad_add_probe (sink->sinkpad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, on_event, NULL, NULL);
}
