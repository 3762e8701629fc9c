/* What our elements ask of their neighbours, through any stock elements in between. */
#pragma once

#include "engine/row.h"

/* A custom query that keeps its place among the buffers. */
#define GST_CUFFT_QUERY_IN_STREAM \
  ((GstQueryType) GST_QUERY_MAKE_TYPE (120, GST_QUERY_TYPE_DOWNSTREAM | GST_QUERY_TYPE_SERIALIZED))

/* What the next element takes; each kind includes those before it. */
typedef enum { GST_CUFFT_TAKES_HOST, GST_CUFFT_TAKES_RESIDENT, GST_CUFFT_TAKES_DEFERRED } GstCufftTakes;

/* Asks with an ALLOCATION query, from the streaming thread. */
GstCufftTakes gst_cufft_link_ask_takes (GstPad *srcpad);

/* Answers it, and offers the memory that `pool` reads fastest. */
void gst_cufft_link_answer_allocation (GstQuery *query, GstCufftPool *pool, GstCufftTakes takes);

/* The pool of the nearest of our elements upstream, as a new reference; or NULL. */
GstCufftPool *gst_cufft_link_ask_pool (GstPad *sinkpad);

/* Answers with `pool`, and returns TRUE, if `query` is that question. */
gboolean gst_cufft_link_answer_pool (GstQuery *query, GstCufftPool *pool);

/* What the branches downstream do with frames. */
typedef struct {
  guint n_joining; /* end in a cufftjoin */
  guint n_other;
} GstCufftNeeds;

GstCufftNeeds gst_cufft_link_ask_needs (GstPad *srcpad);

/* If `query` is that question, adds this branch to it and returns TRUE; it goes on through `srcpad` unless
 * that is NULL. The caller must still fail the query, or a tee would not visit its other branches. */
gboolean gst_cufft_link_answer_needs (GstQuery *query, GstPad *srcpad, gboolean joins);

/* What the nearest of our elements downstream takes its input for. */
typedef struct {
  gsize size_bytes; /* of a frame; 0 if there is no such element */
  GstCufftFormat format;
  gdouble zero;
} GstCufftUnit;

/* Asks from the streaming thread, after the first buffer, and blocks until queues have emptied. */
GstCufftUnit gst_cufft_link_ask_unit (GstPad *srcpad);

/* Answers with `unit`, and returns TRUE, if `query` is that question. */
gboolean gst_cufft_link_answer_unit (GstQuery *query, const GstCufftInfo *unit);

/* Has the elements downstream get ready for data, and blocks until they are. `row` is that of the deferred
 * chunks that they will get, or NULL. */
void gst_cufft_link_ask_to_prepare (GstPad *srcpad, GstCufftRow *row);

/* Whether `query` is that request. The row is borrowed. The caller must fail the query, for a tee's sake. */
gboolean gst_cufft_link_parse_prepare (GstQuery *query, GstCufftRow **row);

/* What a cufftjoin is told before the last frames of a run. It does not count from the run's start, since
 * frames may have been dropped on the way. */
typedef struct {
  guint64 n_samples; /* that the run has beyond one hop for each frame sent so far */
  gboolean is_whole; /* the run has sent none */
} GstCufftAnnouncement;

GstEvent *gst_cufft_link_announcement_new (GstCufftAnnouncement announcement);
gboolean gst_cufft_link_parse_announcement (GstEvent *event, GstCufftAnnouncement *announcement);

/* FALSE once an element has failed or has been told to stop: it takes nothing more until it is flushed. An
 * unlinked pad may be linked again, so it stops nothing for good. */
static inline gboolean
gst_cufft_flow_is_open (GstFlowReturn flow)
{
  return flow == GST_FLOW_OK || flow == GST_FLOW_NOT_LINKED;
}

/* A pool with the default settings, within the one that the application has given `element`, if any. */
GstCufftPool *gst_cufft_link_default_pool (gpointer element, GError **error);

/* Where a chunk stands in its stream. */
typedef struct {
  guint64 first;       /* the index of its first frame or, where a frame makes several, its first output */
  GstClockTime origin; /* the time of frame 0, modulo 2^64 */
  gboolean discont;
  guint64 n_left; /* near its run's end, the outputs still to come where a frame makes several; else 0 */
} GstCufftMark;

/* How far an inlet's chunk moves `first` on. */
guint64 gst_cufft_mark_count (GstCufftMark mark, const GstCufftChunk *chunk);

/* Of a buffer that one of our elements made. */
GstCufftMark gst_cufft_mark_of_buffer (GstBuffer *buffer, const GstCufftInfo *info);

/* Sets the offsets, times and flag of a buffer of `n_frames`. */
void gst_cufft_mark_buffer (GstCufftMark mark, GstBuffer *buffer, const GstCufftInfo *info, gsize n_frames);

/* gst_cufft_info_frame_time(), but 0 with no rate. */
GstClockTime gst_cufft_mark_elapsed (const GstCufftInfo *info, guint64 n_frames);
