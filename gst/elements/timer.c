/* The base class: cuts a chunk whose frames have waited for `latency`. */
#include "elements/element-private.h"

static void
cut_late_chunk (GstElement *element, gpointer timer)
{
  GstCufftElement *self = (GstCufftElement *) element;

  GST_PAD_STREAM_LOCK (self->sinkpad);
  if (self->timer == timer) {
    g_clear_pointer (&self->timer, gst_clock_id_unref);
    gst_cufft_stream_push_waiting (self);
  }
  GST_PAD_STREAM_UNLOCK (self->sinkpad);
}

/* The clock's thread serves the whole process, so it must not wait for the stream. */
static gboolean
on_timer (G_GNUC_UNUSED GstClock *clock, G_GNUC_UNUSED GstClockTime time, GstClockID timer, gpointer element)
{
  gst_element_call_async (element, cut_late_chunk, gst_clock_id_ref (timer), gst_clock_id_unref);
  return TRUE;
}

void
gst_cufft_timer_start (GstCufftElement *self)
{
  g_autoptr (GstClock) clock = gst_system_clock_obtain ();

  self->timer = gst_clock_new_single_shot_id (clock, gst_clock_get_time (clock) + self->pool->latency);
  gst_clock_id_wait_async (self->timer, on_timer, gst_object_ref (self), gst_object_unref);
}

void
gst_cufft_timer_stop (GstCufftElement *self)
{
  if (self->timer)
    gst_clock_id_unschedule (self->timer);
  g_clear_pointer (&self->timer, gst_clock_id_unref);
}
