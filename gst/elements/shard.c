#include "elements/shard.h"
#include "elements/element.h"
#include "elements/ranks.h"
#include "tensor/caps.h"

/* Besides our processing elements: what passes frames on unchanged, and the sinks. */
static const gchar *const harmless[] = {
  "queue",    "tee",           "capsfilter",    "identity", "progressreport",
  "fakesink", "cuffttestsink", "cufftfilesink", NULL,
};

static gboolean
check_input (const GstCufftReader *reader, GError **error)
{
  const GstCufftRun *runs = (const GstCufftRun *) reader->runs->data;

  if (reader->info && !reader->info->has_time)
    return gst_cufft_refuse (error,
                             "the job cannot be split: %s is one array; if it is a stack, name its time with "
                             "axes=time,...",
                             reader->path);
  for (guint r = 1; r < reader->runs->len; r++)
    if (runs[r].is_discont || runs[r].center_frequency != runs[0].center_frequency)
      return gst_cufft_refuse (error,
                               "the job cannot be split: %s has a gap or a new frequency at sample "
                               "%" G_GUINT64_FORMAT ", where frames start afresh; run it without shard",
                               reader->path, runs[r].first);
  return TRUE;
}

gboolean
gst_cufft_shard_init (GstCufftShard *shard, const gchar *text, const GstCufftReader *reader, gpointer source,
                      GError **error)
{
  guint64 n_frames = gst_cufft_reader_end (reader);
  GstCufftRank rank;
  GStatBuf file = { 0 };

  if (!gst_cufft_rank_parse (text, &rank, error) || !check_input (reader, error)) {
    g_prefix_error (error, "shard=%s: ", text);
    return FALSE;
  }
  if (rank.local >= 0)
    gst_cufft_devices_keep_to_one ((guint) rank.local);
  *shard = (GstCufftShard){ { rank.index, rank.count, .counts_bytes = !reader->info },
                            { gst_util_uint64_scale (n_frames, rank.index, rank.count),
                              rank.index + 1 < rank.count
                                  ? gst_util_uint64_scale (n_frames, rank.index + 1, rank.count)
                                  : GST_CUFFT_OPEN_END } };
  fstat (reader->fd, &file);
  gst_cufft_survey_sign_file (&shard->survey, &file);
  gst_cufft_survey_sign_element (&shard->survey, source);
  if (reader->info) {
    g_autoptr (GstCaps) caps = gst_cufft_caps_new (reader->info);
    g_autofree gchar *said = gst_caps_to_string (caps);
    gst_cufft_survey_sign (&shard->survey, said);
  }
  return TRUE;
}

/* A GstPadForwardFunction: sets `*found` to the first element behind `srcpad` that knows nothing of shards.
 */
static gboolean
find_stranger (GstPad *srcpad, gpointer found)
{
  g_autoptr (GstPad) peer = gst_pad_get_peer (srcpad);
  g_autoptr (GstElement) element =
      peer && !GST_IS_PROXY_PAD (peer) ? gst_pad_get_parent_element (peer) : NULL;
  GstElementFactory *factory = element ? gst_element_get_factory (element) : NULL;

  if (element && !G_TYPE_CHECK_INSTANCE_TYPE (element, gst_cufft_element_get_type ()) &&
      !(factory && g_strv_contains (harmless, GST_OBJECT_NAME (factory))))
    *(GstElement **) found = g_steal_pointer (&element);
  else if (peer)
    gst_pad_forward (peer, find_stranger, found);
  return *(GstElement **) found != NULL;
}

static gboolean
check_elements (const GstCufftShard *shard, GstPad *srcpad)
{
  g_autoptr (GstElement) stranger = NULL;
  g_autoptr (GError) error = NULL;

  if (!find_stranger (srcpad, &stranger))
    return TRUE;
  gst_cufft_refuse (&error,
                    "shard=%u/%u: the job cannot be split at %s, which cannot keep to one part of it; write "
                    "the parts with cufftfilesink, and apply it to the merged file",
                    shard->survey.index, shard->survey.count, GST_ELEMENT_NAME (stranger));
  gst_cufft_error_post (GST_PAD_PARENT (srcpad), error);
  return FALSE;
}

static GstCufftSpan
ask (GstCufftShard *shard, GstPad *srcpad, gboolean wants_share, gboolean wants_reference)
{
  if (shard->survey.has_failed)
    return (GstCufftSpan){ 0 };
  shard->survey.share = wants_share ? shard->share : (GstCufftSpan){ 0 };
  shard->survey.wants_reference = wants_reference;
  gst_cufft_survey_ask (&shard->survey, srcpad);
  return shard->survey.needed;
}

/* Elements keep to the question that was asked last. Where frames are compared to the stream's first, that
 * one is sent ahead, unless the share is close behind it anyway. */
GstFlowReturn
gst_cufft_shard_next (GstCufftShard *shard, GstPad *srcpad, GstCufftSpan *span)
{
  gboolean is_fresh = shard->step == GST_CUFFT_SHARD_FRESH;

  if (is_fresh && !check_elements (shard, srcpad))
    return GST_FLOW_FLUSHING;
  shard->step = GST_CUFFT_SHARD_AT_SHARE;
  *span = ask (shard, srcpad, TRUE, FALSE);
  if (is_fresh && !gst_cufft_span_is_empty (*span)) {
    GstCufftSpan reference = ask (shard, srcpad, FALSE, TRUE);
    if (!gst_cufft_span_is_empty (reference) && reference.end < MIN (span->first, shard->share.first))
      shard->step = GST_CUFFT_SHARD_AT_REFERENCE;
    *span = shard->step == GST_CUFFT_SHARD_AT_REFERENCE ? reference : ask (shard, srcpad, TRUE, TRUE);
  }
  return shard->survey.has_failed ? GST_FLOW_FLUSHING : GST_FLOW_OK;
}
