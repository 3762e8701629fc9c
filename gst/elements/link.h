/* What our elements ask of their neighbours, through any stock elements in between. */
#pragma once

#include "engine/pool.h"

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

/* A pool with the default settings. */
GstCufftPool *gst_cufft_link_default_pool (GError **error);

/* Where a chunk stands in its stream. */
typedef struct {
  guint64 first;       /* the index of its first frame */
  GstClockTime origin; /* the time of frame 0, modulo 2^64 */
  gboolean discont;
} GstCufftMark;

/* Of a buffer that one of our elements made. */
GstCufftMark gst_cufft_mark_of_buffer (GstBuffer *buffer, const GstCufftInfo *info);

/* Sets the offsets, times and flag of a buffer of `n_frames`. */
void gst_cufft_mark_buffer (GstCufftMark mark, GstBuffer *buffer, const GstCufftInfo *info, gsize n_frames);

/* gst_cufft_info_frame_time(), but 0 with no rate. */
GstClockTime gst_cufft_mark_elapsed (const GstCufftInfo *info, guint64 n_frames);
