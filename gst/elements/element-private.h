/* What the base class's files share. */
#pragma once

#include "elements/element.h"
#include "elements/outlet.h"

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

/* stream.c: the sink pad's serialized traffic. */
GstFlowReturn gst_cufft_stream_chain (GstPad *pad, GstObject *parent, GstBuffer *buffer);
gboolean gst_cufft_stream_event (GstPad *pad, GstObject *parent, GstEvent *event);
gboolean gst_cufft_stream_query (GstCufftElement *self, GstQuery *query);
/* Has the spec describe its stage again, from the next chunk on. */
gboolean gst_cufft_stream_describe (GstCufftElement *self, GError **error);
void gst_cufft_stream_start (GstCufftElement *self);
void gst_cufft_stream_stop (GstCufftElement *self);

/* queries.c: the questions that any thread may ask. */
gboolean gst_cufft_queries_sink (GstPad *pad, GstObject *parent, GstQuery *query);
gboolean gst_cufft_queries_src (GstPad *pad, GstObject *parent, GstQuery *query);
