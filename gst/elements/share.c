/* The base class: an element's share of a sharded job; see survey.h. */
#include "elements/element-private.h"

/* In proportion `times` / `over`, rounded up. A selection with no end gives indices that would overflow. */
static guint64
scale (guint64 index, guint64 times, guint64 over)
{
  guint64 n_whole = (index + over - 1) / over;

  return index >= GST_CUFFT_OPEN_END || n_whole > GST_CUFFT_OPEN_END / times ? GST_CUFFT_OPEN_END
                                                                             : n_whole * times;
}

static GstCufftSpan
scale_span (GstCufftSpan span, guint64 times, guint64 over)
{
  return (GstCufftSpan){ scale (span.first, times, over), scale (span.end, times, over) };
}

static gboolean
is_selecting (const GstCufftStage *stage)
{
  return stage->frames.size && !stage->zeroed;
}

/* From a share of the input's frames, or bytes, to a share of the frames that are cut from them. */
static GstCufftSpan
share_of_frames (const GstCufftEntry *entry, GstCufftSpan share)
{
  if (entry->is_bytes) {
    share.first -= MIN (share.first, entry->skip_bytes);
    share.end -= share.end < GST_CUFFT_OPEN_END ? MIN (share.end, entry->skip_bytes) : 0;
    share = scale_span (share, 1, gst_cufft_entry_unit_bytes (entry));
  }
  return entry->size ? scale_span (share, 1, entry->hop) : share;
}

static GstCufftSpan
share_of_output (const GstCufftStage *stage, GstCufftSpan share)
{
  /* The last share stays open, since a later element may add padded frames behind the last one kept. */
  if (is_selecting (stage))
    return (GstCufftSpan){ gst_cufft_outlet_count_frames (stage, share.first, TRUE),
                           share.end < GST_CUFFT_OPEN_END
                               ? gst_cufft_outlet_count_frames (stage, share.end, TRUE)
                               : share.end };
  return scale_span (share, MAX (stage->n_outputs, 1), stage->average ? (guint64) stage->group_frames : 1);
}

static GstCufftSpan
frames_for_output (const GstCufftStage *stage, GstCufftSpan needed)
{
  guint64 n_outputs = MAX (stage->n_outputs, 1);

  if (is_selecting (stage))
    needed.end = MIN (needed.end, stage->frames.size);
  if (gst_cufft_span_is_empty (needed))
    return (GstCufftSpan){ 0 };
  if (is_selecting (stage))
    return (GstCufftSpan){ gst_cufft_map_index (&stage->frames, needed.first),
                           gst_cufft_map_index (&stage->frames, needed.end - 1) + 1 };
  if (stage->average)
    return scale_span (needed, (guint64) stage->group_frames, 1);
  return (GstCufftSpan){ needed.first / n_outputs, scale (needed.end, 1, n_outputs) };
}

/* The input starts a whole number of hops early, since the inlet puts its zeros in front of any first sample.
 */
static GstCufftSpan
input_for_frames (const GstCufftEntry *entry, GstCufftSpan needed)
{
  if (gst_cufft_span_is_empty (needed))
    return needed;
  if (entry->size) {
    guint64 reach = (gsize) entry->size - entry->lead;
    needed.first -= MIN (needed.first, scale (entry->lead, 1, entry->hop));
    needed = scale_span (needed, entry->hop, 1);
    needed.end += reach - MIN (reach, entry->hop);
  }
  if (entry->is_bytes) {
    needed = scale_span (needed, gst_cufft_entry_unit_bytes (entry), 1);
    needed = (GstCufftSpan){ needed.first + entry->skip_bytes, needed.end + entry->skip_bytes };
  }
  return (GstCufftSpan){ needed.first, MIN (needed.end, GST_CUFFT_OPEN_END) };
}

static const GstCufftOp *
find_op (const GstCufftStage *stage, GstCufftOpKind kind, gboolean is_that)
{
  for (guint i = 0; i < stage->ops->len; i++)
    if ((g_array_index (stage->ops, GstCufftOp, i).kind == kind) == is_that)
      return &g_array_index (stage->ops, GstCufftOp, i);
  return NULL;
}

static const gchar *
find_obstacle (const GstCufftElement *self, const GstCufftSurvey *survey)
{
  const GstCufftStage *stage = self->stage;

  if (self->inlet.entry.size < 0)
    return "size=-1 makes one frame of the whole stream; give a size";
  if (self->inlet.entry.is_bytes && !survey->counts_bytes)
    return "it reads tensors as bytes of another format; leave format, shape, channels and skip out";
  if (self->spec->tail && self->spec->tail->caps)
    return "a picture shows the frames of all parts; merge them first";
  if (stage->average == GST_CUFFT_AVERAGE_EXPONENTIAL)
    return "with mode=exponential each output depends on every frame before it; use mode=mean";
  if (survey->tally && (self->spec->tail || stage->computes || find_op (stage, GST_CUFFT_OP_TAKE, FALSE)))
    return "it follows average=-1, which is complete only once the parts are merged; apply it to the merged "
           "file";
  return NULL;
}

static GstCufftSpan
survey_branch (GstCufftElement *self, GstCufftSurvey *onward)
{
  const GstCufftStage *stage = self->stage;
  GstCufftSpan share = share_of_frames (&self->inlet.entry, onward->share);
  gboolean takes_all = stage->average && !stage->out->has_time;

  g_clear_pointer (&self->tally, g_atomic_rc_box_release);
  if (takes_all) {
    onward->tally = self->tally = g_atomic_rc_box_new0 (GstCufftTally);
    *self->tally = (GstCufftTally){ stage->average, find_op (stage, GST_CUFFT_OP_AVERAGE, TRUE)->scale };
  }
  onward->share = takes_all ? (GstCufftSpan){ 0, 1 } : share_of_output (stage, share);
  onward->counts_bytes = FALSE;
  gst_cufft_survey_sign_element (onward, self);
  gst_cufft_survey_ask (onward, self->srcpad);

  GstCufftSpan needed = self->averaged = takes_all ? share : frames_for_output (stage, onward->needed);
  self->is_sharded = TRUE;
  if (self->spec->looks_back)
    needed = self->spec->looks_back (self, needed, onward->wants_reference);
  return input_for_frames (&self->inlet.entry, needed);
}

gboolean
gst_cufft_share_answer (GstCufftElement *self, GstQuery *query)
{
  GstCufftSurvey *survey = gst_cufft_survey_of_query (query);

  if (!survey)
    return FALSE;
  if (!survey->has_failed && gst_cufft_setup_ensure (self)) {
    const gchar *obstacle = find_obstacle (self, survey);
    g_autoptr (GError) error = NULL;
    if (obstacle) {
      gst_cufft_refuse (&error, "shard=%u/%u: the job cannot be split at %s: %s", survey->index,
                        survey->count, GST_ELEMENT_NAME (self), obstacle);
      gst_cufft_stream_fail (self, error);
    }
    gst_cufft_stream_drain (self);
  }
  survey->has_failed |= !gst_cufft_flow_is_open (self->flow);
  if (!survey->has_failed) {
    GstCufftSurvey onward = *survey;
    gst_cufft_survey_need (survey, survey_branch (self, &onward));
    survey->has_failed = onward.has_failed;
  }
  return TRUE;
}

GstFlowReturn
gst_cufft_share_average (GstCufftElement *self, GstCufftRow *row, const GstCufftChunk *chunk,
                         GstCufftMark mark)
{
  const GstCufftSpan kept = gst_cufft_span_clip (self->averaged, mark.first, chunk->n_frames);

  if (gst_cufft_span_is_empty (kept))
    return GST_FLOW_OK;
  g_auto (GstCufftChunk) part =
      gst_cufft_chunk_slice (chunk, row, kept.first - mark.first, kept.end - kept.first);
  if (self->tally) {
    GstCufftSpan *taken = &self->tally->taken;
    /* Were frames missing, the span would end short, and the merge would say so. */
    if (gst_cufft_span_is_empty (*taken))
      *taken = kept;
    else
      taken->end += part.n_frames;
  }
  mark.first = kept.first;
  return gst_cufft_outlet_push (self->outlet, row, &part, mark);
}
