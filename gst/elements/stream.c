#include "elements/element-private.h"
#include "engine/deferred.h"
#include "tensor/caps.h"

/* An element that has failed, or has been told to stop, takes nothing more until it is flushed. */
static gboolean
is_flowing (const GstCufftElement *self)
{
  return self->flow == GST_FLOW_OK || self->flow == GST_FLOW_NOT_LINKED;
}

static void
fail (GstCufftElement *self, const GError *error)
{
  /* What came before the failure goes out first. If that fails too, it has said why. */
  self->flow = gst_cufft_outlet_drain (self->outlet, FALSE);
  if (is_flowing (self))
    self->flow = gst_cufft_error_post (self, error);
}

static gpointer
copy_settings (GstCufftElement *self)
{
  gpointer settings = g_malloc (MAX (self->spec->settings_bytes, 1));

  gst_cufft_properties_copy (self->spec->properties, self, GST_CUFFT_ELEMENT_SETTINGS (self), settings,
                             self->spec->settings_bytes);
  return settings;
}

static void
publish_stage (GstCufftElement *self, GstCufftStage *stage)
{
  GST_OBJECT_LOCK (self);
  g_autoptr (GstCufftStage) old = self->stage;
  self->last_clips += old ? (gsize) g_atomic_pointer_get (&old->clips) : 0;
  self->stage = stage;
  GST_OBJECT_UNLOCK (self);
}

static void
push_segment (GstCufftElement *self)
{
  if (self->segment && self->stage)
    gst_pad_push_event (self->srcpad, g_steal_pointer (&self->segment));
}

/* Sets up the output for the inlet's frames. */
gboolean
gst_cufft_stream_describe (GstCufftElement *self, GError **error)
{
  g_autoptr (GstCufftStage) stage = gst_cufft_stage_new (gst_cufft_chain_output (&self->inlet.row->chain));
  g_autofree gpointer settings = copy_settings (self);
  gboolean is_described = !self->spec->describe || self->spec->describe (settings, stage, self, error);

  gst_cufft_properties_clear (self->spec->properties, settings);
  if (!is_described || !gst_cufft_info_check (stage->out, error) ||
      !gst_cufft_outlet_set_stage (self->outlet, stage, error))
    return FALSE;
  publish_stage (self, g_steal_pointer (&stage));
  push_segment (self);
  gst_element_post_message (&self->parent, gst_message_new_latency (GST_OBJECT (self)));
  return TRUE;
}

static GstFlowReturn
feed (GstCufftElement *self, GstCufftRow *row, const GstCufftChunk *chunk, GstCufftMark mark)
{
  return self->spec->feed ? self->spec->feed (self, row, chunk, mark)
                          : gst_cufft_outlet_push (self->outlet, row, chunk, mark);
}

static void
push_ready (GstCufftElement *self)
{
  GstCufftChunk chunk;
  GstCufftMark mark;

  while (is_flowing (self) && gst_cufft_inlet_pop (&self->inlet, &chunk, &mark)) {
    self->has_input = TRUE;
    self->flow = feed (self, self->inlet.row, &chunk, mark);
    gst_cufft_chunk_clear (&chunk);
  }
}

static void
push_waiting (GstCufftElement *self)
{
  gst_cufft_gather_cut (&self->inlet.gather);
  push_ready (self);
}

/* Pushes all that has come so far, so that an event or a query keeps its place. */
static void
drain (GstCufftElement *self)
{
  push_waiting (self);
  if (is_flowing (self))
    self->flow = gst_cufft_outlet_drain (self->outlet, FALSE);
}

static void
end_run (GstCufftElement *self, gboolean ends_stream)
{
  g_autoptr (GError) error = NULL;
  gboolean had_row = self->inlet.row != NULL;

  if (!is_flowing (self) || !self->inlet.is_running)
    return;
  if (self->inlet.entry.announces) {
    drain (self);
    gst_pad_push_event (self->srcpad,
                        gst_cufft_link_announcement_new (gst_cufft_inlet_count_run (&self->inlet)));
  }
  if (!gst_cufft_inlet_end_run (&self->inlet, ends_stream, self, &error) ||
      (!had_row && self->inlet.row && !gst_cufft_stream_describe (self, &error)))
    fail (self, error);
  push_ready (self);
  self->inlet.n_announced = 0;
}

static gboolean
open_pool (GstCufftElement *self, gconstpointer settings, GError **error)
{
  g_autoptr (GstCufftPool) upstream = gst_cufft_link_ask_pool (self->sinkpad);
  GstCufftPool *pool = self->spec->make_pool ? self->spec->make_pool (settings, upstream, self, error)
                       : upstream            ? gst_cufft_pool_ref (upstream)
                                             : gst_cufft_link_default_pool (error);

  g_atomic_int_set (&self->follows_ours, pool == upstream);
  GST_OBJECT_LOCK (self);
  self->pool = pool;
  GST_OBJECT_UNLOCK (self);
  return pool != NULL;
}

static gboolean
read_entry (GstCufftElement *self, gconstpointer settings, GstCufftEntry *entry, GError **error)
{
  if (self->spec->read_entry)
    return self->spec->read_entry (settings, self->caps, entry, error);
  if (!self->caps)
    return gst_cufft_refuse (
        error, "the input is bytes with no caps: describe them with cufftchunk format=... in front");
  entry->unit = gst_cufft_caps_parse (self->caps, error);
  return entry->unit != NULL;
}

/* Upstream may count bytes whatever its caps say, as filesrc does behind a caps filter. */
static void
publish_entry (GstCufftElement *self)
{
  GstCufftEntry *entry = &self->inlet.entry;

  entry->is_bytes |= entry->unit && self->inlet.segment.format == GST_FORMAT_BYTES && !entry->video.size;
  GST_OBJECT_LOCK (self);
  g_clear_pointer (&self->entry.unit, gst_cufft_info_unref);
  self->entry = *entry;
  if (entry->unit)
    gst_cufft_info_ref (entry->unit);
  GST_OBJECT_UNLOCK (self);
}

static gboolean
open_inlet (GstCufftElement *self, GError **error)
{
  g_autofree gpointer settings = copy_settings (self);
  GstCufftEntry entry = { .axis = "t" };
  gboolean is_read = read_entry (self, settings, &entry, error) &&
                     (!self->spec->cut || self->spec->cut (settings, &entry, self, error)) &&
                     (self->pool || open_pool (self, settings, error));

  gst_cufft_properties_clear (self->spec->properties, settings);
  if (!is_read) {
    g_clear_pointer (&entry.unit, gst_cufft_info_unref);
    g_clear_pointer (&entry.data, g_bytes_unref);
    return FALSE;
  }
  gboolean is_open = gst_cufft_inlet_open (&self->inlet, &entry, self->pool, error);
  publish_entry (self);
  return is_open && gst_cufft_entry_check_length (&self->inlet.entry, self->sinkpad, error);
}

/* Follows new caps or settings, from the next frame on. */
static void
configure (GstCufftElement *self, gboolean has_new_caps)
{
  gboolean reopens = has_new_caps || self->spec->cut || !self->inlet.entry.unit;
  g_autoptr (GError) error = NULL;

  g_atomic_int_set (&self->is_stale, FALSE);
  if (reopens)
    end_run (self, FALSE);
  else
    push_waiting (self);
  if (is_flowing (self) && ((reopens && !open_inlet (self, &error)) ||
                            (self->inlet.row && !gst_cufft_stream_describe (self, &error))))
    fail (self, error);
}

static gboolean
ensure_configured (GstCufftElement *self)
{
  if (is_flowing (self) && g_atomic_int_get (&self->is_stale))
    configure (self, FALSE);
  return is_flowing (self);
}

static void
cut_late_chunk (GstElement *element, gpointer timer)
{
  GstCufftElement *self = (GstCufftElement *) element;

  GST_PAD_STREAM_LOCK (self->sinkpad);
  if (self->timer == timer) {
    g_clear_pointer (&self->timer, gst_clock_id_unref);
    push_waiting (self);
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

static void
start_timer (GstCufftElement *self)
{
  g_autoptr (GstClock) clock = gst_system_clock_obtain ();

  self->timer = gst_clock_new_single_shot_id (clock, gst_clock_get_time (clock) + self->pool->latency);
  gst_clock_id_wait_async (self->timer, on_timer, gst_object_ref (self), gst_object_unref);
}

static void
stop_timer (GstCufftElement *self)
{
  if (self->timer)
    gst_clock_id_unschedule (self->timer);
  g_clear_pointer (&self->timer, gst_clock_id_unref);
}

static void
gather (GstCufftElement *self, GstBuffer *buffer)
{
  GstCufftInlet *inlet = &self->inlet;
  g_autoptr (GError) error = NULL;
  guint64 n_units = 0;

  if (gst_cufft_inlet_is_break (inlet, buffer))
    end_run (self, FALSE);
  if (!inlet->is_running) {
    gboolean has_length = gst_cufft_element_count_input (self, &n_units);
    inlet->gather.expected_bytes = n_units * gst_cufft_info_frame_bytes (inlet->entry.unit);
    self->waits_for_chunks = has_length && self->pool->max_frames;
  }
  if (is_flowing (self) && !gst_cufft_inlet_add (inlet, buffer, &error))
    fail (self, error);
  if (!self->pool->latency || (self->follows_ours && !inlet->entry.size))
    gst_cufft_gather_cut (&inlet->gather);
  push_ready (self);

  if (!inlet->row && is_flowing (self))
    gst_cufft_outlet_push_gap (self->outlet, inlet->run_time);
  if (!self->timer && !self->waits_for_chunks && gst_cufft_gather_count_waiting (&inlet->gather))
    start_timer (self);
}

/* Stock elements may change caps and leave the buffers alone, so what a buffer stands for must still fit. */
static const GstCufftDeferred *
peek_deferred (const GstCufftElement *self, GstBuffer *buffer)
{
  const GstCufftDeferred *deferred = self->spec->cut ? NULL : gst_cufft_deferred_peek (buffer);
  const GstCufftInfo *made = deferred ? gst_cufft_chain_output (&deferred->row->chain) : NULL;
  const GstCufftInfo *said = self->inlet.entry.unit;
  gboolean fits = made && gst_cufft_format_equal (made->format, said->format) && made->rank == said->rank &&
                  made->zero == said->zero && made->scale == said->scale;

  for (guint a = 0; fits && a < made->rank; a++)
    fits = made->axes[a].size == said->axes[a].size;
  return fits ? deferred : NULL;
}

GstFlowReturn
gst_cufft_stream_chain (G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  GstCufftElement *self = (GstCufftElement *) parent;
  g_autoptr (GstBuffer) owned = buffer;

  if (!ensure_configured (self))
    return self->flow;
  const GstCufftDeferred *deferred = peek_deferred (self, owned);
  if (!deferred) {
    gather (self, owned);
    return self->flow;
  }
  end_run (self, FALSE);
  self->has_input = TRUE;
  if (is_flowing (self))
    self->flow =
        feed (self, deferred->row, &deferred->chunk, gst_cufft_mark_of_buffer (owned, self->stage->in));
  return self->flow;
}

static void
take_caps (GstCufftElement *self, GstEvent *event)
{
  GstCaps *caps;

  gst_event_parse_caps (event, &caps);
  if (self->caps && gst_caps_is_equal (self->caps, caps))
    return;
  gst_caps_replace (&self->caps, caps);
  configure (self, TRUE);
}

static void
take_segment (GstCufftElement *self, GstEvent *event)
{
  GstSegment segment;

  drain (self);
  gst_event_copy_segment (event, &segment);
  self->inlet.segment = segment;
  if (segment.format != GST_FORMAT_TIME)
    gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_clear_event (&self->segment);
  self->segment = gst_event_new_segment (&segment);
  gst_event_set_seqnum (self->segment, gst_event_get_seqnum (event));
  publish_entry (self);
  if (ensure_configured (self))
    push_segment (self);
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
    end_run (self, FALSE);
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
    ensure_configured (self);
  end_run (self, TRUE);
  if (is_flowing (self) && !self->has_input) {
    gst_cufft_entry_refuse_short (&self->inlet.entry, self->inlet.n_bytes, &error);
    fail (self, error);
  }
  if (is_flowing (self))
    self->flow = gst_cufft_outlet_finish (self->outlet);
  /* Upstream has stopped pushing, so it will not learn of these and post them. */
  if (self->flow != known && (self->flow == GST_FLOW_NOT_LINKED || self->flow == GST_FLOW_NOT_NEGOTIATED))
    GST_ELEMENT_FLOW_ERROR (self, self->flow);
  return self->flow == GST_FLOW_OK || self->flow == GST_FLOW_EOS;
}

gboolean
gst_cufft_stream_event (GstPad *pad, GstObject *parent, GstEvent *event)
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
    stop_timer (self);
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
      drain (self);
    if (self->inlet.entry.size && take_announcement (self, event))
      return TRUE;
  }
  return gst_pad_event_default (pad, parent, g_steal_pointer (&owned));
}

gboolean
gst_cufft_stream_query (GstCufftElement *self, GstQuery *query)
{
  if (GST_QUERY_TYPE (query) != GST_QUERY_ALLOCATION) {
    drain (self);
    return gst_pad_peer_query (self->srcpad, query);
  }
  /* A source of bytes asks before it has sent anything, even the start of its stream. */
  if (!self->pool && is_flowing (self)) {
    g_autofree gpointer settings = copy_settings (self);
    g_autoptr (GError) error = NULL;
    if (!open_pool (self, settings, &error))
      fail (self, error);
    gst_cufft_properties_clear (self->spec->properties, settings);
  }
  if (self->inlet.entry.video.size)
    gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  else if (self->pool)
    gst_cufft_link_answer_allocation (query, self->pool,
                                      self->spec->cut ? GST_CUFFT_TAKES_RESIDENT : GST_CUFFT_TAKES_DEFERRED);
  return TRUE;
}

void
gst_cufft_stream_start (GstCufftElement *self)
{
  self->outlet = gst_cufft_outlet_new (self->srcpad);
  self->inlet = (GstCufftInlet){ 0 };
  self->flow = GST_FLOW_OK;
  self->has_input = FALSE;
  g_atomic_int_set (&self->is_stale, TRUE);
  GST_OBJECT_LOCK (self);
  gst_clear_structure (&self->last_stats);
  self->last_clips = 0;
  GST_OBJECT_UNLOCK (self);
}

void
gst_cufft_stream_stop (GstCufftElement *self)
{
  GST_PAD_STREAM_LOCK (self->sinkpad);
  stop_timer (self);
  g_clear_pointer (&self->outlet, gst_cufft_outlet_free);
  g_clear_pointer (&self->state, self->spec->free_state);
  gst_cufft_inlet_clear (&self->inlet);
  gst_clear_caps (&self->caps);
  gst_clear_event (&self->segment);
  publish_entry (self);
  publish_stage (self, NULL);

  GST_OBJECT_LOCK (self);
  g_autoptr (GstCufftPool) pool = g_steal_pointer (&self->pool);
  self->last_stats = gst_cufft_pool_stats (pool);
  GST_OBJECT_UNLOCK (self);
  GST_PAD_STREAM_UNLOCK (self->sinkpad);
}
