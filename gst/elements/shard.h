/* A source's part of a sharded job: which part it is, and which frames it must send for it. */
#pragma once

#include "elements/survey.h"
#include "formats/reader.h"

typedef struct {
  GstCufftSurvey survey;
  GstCufftSpan share;
  enum { GST_CUFFT_SHARD_FRESH, GST_CUFFT_SHARD_AT_REFERENCE, GST_CUFFT_SHARD_AT_SHARE } step;
} GstCufftShard;

/* `text` is K/N or auto. With auto under a launcher, the process keeps to one GPU from then on. */
gboolean gst_cufft_shard_init (GstCufftShard *shard, const gchar *text, const GstCufftReader *reader,
                               gpointer source, GError **error);

/* From the streaming thread, after the caps and then until `step` is AT_SHARE: the next frames to send, which
 * may be none. FLUSHING once an error has been posted. */
GstFlowReturn gst_cufft_shard_next (GstCufftShard *shard, GstPad *srcpad, GstCufftSpan *span);
