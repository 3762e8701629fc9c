/* The base class: events and serialized queries. */
#include "elements/element-private.h"

static void
take_caps (GstCufftElement *self, GstEvent *event)
{
  GstCaps *caps;

  gst_event_parse_caps (event, &caps);
  if (self->caps && gst_caps_is_equal (self->caps, caps))
    return;
  gst_caps_replace (&self->caps, caps);
  gst_cufft_setup_follow (self, TRUE);
}

static void
take_segment (GstCufftElement *self, GstEvent *event)
{
  GstSegment segment;

  gst_cufft_stream_drain (self);
  gst_event_copy_segment (event, &segment);
  self->inlet.segment = segment;
  if (segment.format != GST_FORMAT_TIME)
    gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_clear_event (&self->segment);
  self->segment = gst_event_new_segment (&segment);
  gst_event_set_seqnum (self->segment, gst_event_get_seqnum (event));
  gst_cufft_setup_publish_entry (self);
  if (gst_cufft_setup_ensure (self))
    gst_cufft_setup_push_segment (self);
}

/* An announcement goes no further than the frames that it is about. A run that is shorter than a frame is
 * announced before its first buffer, while the run before may still be open. */
static gboolean
take_announcement (GstCufftElement *self, GstEvent *event)
{
  guint64 n_samples;

  if (!gst_cufft_link_parse_announcement (event, &n_samples))
    return FALSE;
  if (self->inlet.n_announced)
    gst_cufft_stream_end_run (self, FALSE);
  self->inlet.n_announced = self->inlet.entry.is_announced ? n_samples : 0;
  return TRUE;
}

/* Whether the end of the stream goes on. After a failure it does not, so that nothing downstream looks
 * finished. */
static gboolean
take_end (GstCufftElement *self)
{
  g_autoptr (GError) error = NULL;
  GstFlowReturn known = self->flow;

  if (!self->inlet.entry.unit && (self->caps || self->spec->read_entry))
    gst_cufft_setup_ensure (self);
  gst_cufft_stream_end_run (self, TRUE);
  if (gst_cufft_flow_is_open (self->flow) && !self->has_input) {
    gst_cufft_entry_refuse_short (&self->inlet.entry, self->inlet.n_bytes, &error);
    gst_cufft_stream_fail (self, error);
  }
  if (gst_cufft_flow_is_open (self->flow))
    self->flow = gst_cufft_outlet_finish (self->outlet);
  /* Upstream has stopped pushing, so it will not learn of these and post them. */
  if (self->flow != known && (self->flow == GST_FLOW_NOT_LINKED || self->flow == GST_FLOW_NOT_NEGOTIATED))
    GST_ELEMENT_FLOW_ERROR (self, self->flow);
  return self->flow == GST_FLOW_OK || self->flow == GST_FLOW_EOS;
}

gboolean
gst_cufft_events_sink (GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstCufftElement *self = (GstCufftElement *) parent;
  g_autoptr (GstEvent) owned = event;

  switch (GST_EVENT_TYPE (event)) {
  case GST_EVENT_CAPS:
    take_caps (self, event);
    return TRUE;
  case GST_EVENT_SEGMENT:
    take_segment (self, event);
    return TRUE;
  case GST_EVENT_EOS:
    if (!take_end (self))
      return TRUE;
    break;
  case GST_EVENT_FLUSH_START:
    gst_cufft_outlet_start_flush (self->outlet);
    break;
  case GST_EVENT_FLUSH_STOP:
    gst_cufft_timer_stop (self);
    gst_cufft_inlet_flush (&self->inlet);
    gst_cufft_outlet_stop_flush (self->outlet);
    self->has_input = TRUE;
    self->flow = GST_FLOW_OK;
    /* If the set-up had failed, it is tried again. */
    if (!self->stage || !self->inlet.row)
      g_atomic_int_set (&self->is_stale, TRUE);
    break;
  default:
    if (GST_EVENT_IS_SERIALIZED (event))
      gst_cufft_stream_drain (self);
    if (self->inlet.entry.size && take_announcement (self, event))
      return TRUE;
  }
  return gst_pad_event_default (pad, parent, g_steal_pointer (&owned));
}

gboolean
gst_cufft_events_query (GstCufftElement *self, GstQuery *query)
{
  if (gst_cufft_share_answer (self, query))
    return FALSE;
  if (gst_cufft_link_answer_unit (query, self->inlet.entry.unit))
    return TRUE;
  if (GST_QUERY_TYPE (query) != GST_QUERY_ALLOCATION) {
    gst_cufft_stream_drain (self);
    return gst_pad_peer_query (self->srcpad, query);
  }
  /* A source of bytes asks before it has sent anything, even the start of its stream. */
  gst_cufft_setup_ensure_pool (self);
  if (self->inlet.entry.video.size)
    gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  else if (self->pool)
    gst_cufft_link_answer_allocation (query, self->pool,
                                      self->spec->cut ? GST_CUFFT_TAKES_RESIDENT : GST_CUFFT_TAKES_DEFERRED);
  return TRUE;
}
