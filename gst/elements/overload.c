/* The base class: when a live source's chunks are dropped, and how lost frames are told. */
#include "elements/element-private.h"

void
gst_cufft_overload_report (GstCufftElement *self, guint64 first, guint64 n_frames, GstClockTime origin)
{
  const GstCufftInfo *info = self->stage->out;
  const GstSegment *segment = &self->inlet.segment;
  gsize n_lost = (gsize) g_atomic_pointer_add (&self->pool->n_lost_frames, n_frames) + n_frames;

  /* Only an average or a selection in the first element makes its output count otherwise than its input. */
  if (!self->inlet.entry.n_outputs)
    info = self->stage->in;
  GstClockTime time = info->rate > 0 ? origin + gst_cufft_mark_elapsed (info, first) : GST_CLOCK_TIME_NONE;
  gboolean has_times = segment->format == GST_FORMAT_TIME;
  GstMessage *message =
      gst_message_new_qos (GST_OBJECT (self), self->source.is_live,
                           has_times ? gst_segment_to_running_time (segment, GST_FORMAT_TIME, time) : time,
                           has_times ? gst_segment_to_stream_time (segment, GST_FORMAT_TIME, time) : time,
                           time, gst_cufft_info_frame_time (info, n_frames));
  gst_message_set_qos_stats (message, GST_FORMAT_DEFAULT, self->inlet.n_frames - self->n_dropped, n_lost);
  gst_element_post_message (&self->parent, message);
}

/* Sinks that keep to the clock may rightly hold data back for the pipeline's latency, and a pause is no
 * overload.
 */
void
gst_cufft_overload_shed (GstCufftElement *self)
{
  GstClockTime allowed = self->inlet.entry.backlog;
  GstCufftMark mark;

  GST_OBJECT_LOCK (self);
  gint64 stale_us = g_get_monotonic_time () - (gint64) ((allowed + self->pipeline_latency) / GST_USECOND);
  stale_us = self->resumed_us < stale_us ? stale_us : G_MININT64;
  GST_OBJECT_UNLOCK (self);

  gsize n_frames = gst_cufft_backlog_shed (self->backlog, stale_us, &mark);
  if (n_frames && !self->n_dropped)
    gst_cufft_warning_post (
        self,
        "the pipeline cannot keep up with its live source, so %zu frames were dropped from "
        "frame %" G_GUINT64_FORMAT " on; QoS messages and frames-lost count these and any more. "
        "Give it less work, or for a passing stall raise cufftchunk backlog=%g",
        n_frames, mark.first, (gdouble) allowed / GST_MSECOND);
  self->n_dropped += n_frames;
  if (n_frames)
    gst_cufft_overload_report (self, mark.first, n_frames, mark.origin);
}
