/* What the base class's files share. */
#pragma once

#include "elements/element.h"

struct _GstCufftElement {
  GstElement parent;
  const GstCufftElementSpec *spec;
  GstPad *sinkpad, *srcpad;

  /* Under the sink pad's stream lock. */
  GstCaps *caps; /* of the input */
  GstCufftInlet inlet;
  GstCufftOutlet *outlet;
  GstEvent *segment; /* waits for the output's caps */
  GstFlowReturn flow;
  gboolean follows_ours;     /* the input comes in chunks already */
  gboolean has_input;        /* a frame or a seek has come, so the stream may end */
  gboolean waits_for_chunks; /* chunks are cut by their count alone, so that a file job repeats exactly */
  GstClockID timer;
  gpointer state; /* the spec's own, or NULL */
  gboolean is_sharded;
  GstCufftSpan averaged; /* then the only frames that an average takes */
  GstCufftTally *tally;

  /* Written under both that lock and the object lock, and so read under either. */
  GstCufftPool *pool;
  GstCufftEntry entry;
  GstCufftStage *stage;
  GstStructure *last_stats; /* of the last run, once it has stopped */
  guint64 last_clips;       /* of earlier stages */

  gint is_stale; /* atomic: a property has changed */
  /* The spec's settings follow. */
};

#define GST_CUFFT_ELEMENT_SETTINGS(element) ((gpointer) ((element) + 1))

/* All but the queries need the sink pad's stream lock, and may block. A failure is posted and kept in `flow`.
 */

/* stream.c */
GstFlowReturn gst_cufft_stream_chain (GstPad *pad, GstObject *parent, GstBuffer *buffer);
/* Sends the frames that wait for their chunk to fill on their way. */
void gst_cufft_stream_push_waiting (GstCufftElement *self);
void gst_cufft_stream_drain (GstCufftElement *self);
void gst_cufft_stream_end_run (GstCufftElement *self, gboolean ends_stream);
void gst_cufft_stream_fail (GstCufftElement *self, const GError *error);

/* setup.c */
void gst_cufft_setup_start (GstCufftElement *self);
void gst_cufft_setup_stop (GstCufftElement *self);
void gst_cufft_setup_follow (GstCufftElement *self, gboolean has_new_caps);
/* Follows the settings if they have changed. Returns whether the element takes input. */
gboolean gst_cufft_setup_ensure (GstCufftElement *self);
void gst_cufft_setup_ensure_pool (GstCufftElement *self);
/* Has the spec describe its stage again, from the next chunk on. */
gboolean gst_cufft_setup_describe (GstCufftElement *self, GError **error);
void gst_cufft_setup_publish_entry (GstCufftElement *self);
void gst_cufft_setup_push_segment (GstCufftElement *self);

/* timer.c */
void gst_cufft_timer_start (GstCufftElement *self);
void gst_cufft_timer_stop (GstCufftElement *self);

/* share.c */
/* Answers, and returns TRUE, if `query` is a sharded source's survey. */
gboolean gst_cufft_share_answer (GstCufftElement *self, GstQuery *query);
/* In place of gst_cufft_outlet_push(), for an average in a sharded job. */
GstFlowReturn gst_cufft_share_average (GstCufftElement *self, GstCufftRow *row, const GstCufftChunk *chunk,
                                       GstCufftMark mark);

/* events.c */
gboolean gst_cufft_events_sink (GstPad *pad, GstObject *parent, GstEvent *event);
gboolean gst_cufft_events_query (GstCufftElement *self, GstQuery *query);

/* queries.c: the questions that any thread may ask. */
gboolean gst_cufft_queries_sink (GstPad *pad, GstObject *parent, GstQuery *query);
gboolean gst_cufft_queries_src (GstPad *pad, GstObject *parent, GstQuery *query);
