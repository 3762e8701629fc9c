/* The chunks of a live source that wait for the rest of the pipeline. A thread of its own sends them on, so
 * the source is never held up. Only the streaming thread calls it. */
#pragma once

#include "elements/link.h"
#include "engine/row.h"

#define GST_CUFFT_DEFAULT_BACKLOG_MS 1000

typedef struct _GstCufftBacklog GstCufftBacklog;

typedef GstFlowReturn (*GstCufftFeedFunc) (gpointer element, GstCufftRow *row, const GstCufftChunk *chunk,
                                           GstCufftMark mark);

/* No two calls of `feed` overlap. */
GstCufftBacklog *gst_cufft_backlog_new (GstCufftFeedFunc feed, gpointer element);
/* Drops what waits, and blocks while a chunk is being fed. */
void gst_cufft_backlog_free (GstCufftBacklog *backlog);

/* Drops every chunk that waits if the oldest came before the monotonic time `stale_us`, or if they hold too
 * much memory; the next one then starts with a discontinuity. Returns their frames, and the first one's mark.
 */
gsize gst_cufft_backlog_shed (GstCufftBacklog *backlog, gint64 stale_us, GstCufftMark *mark);

/* Adds `chunk`, joined to the one before it if they lie together. Returns what feeding has returned so far.
 * With no `latency` it feeds the chunk itself, as long as that takes much less time than the chunk lasts. */
GstFlowReturn gst_cufft_backlog_push (GstCufftBacklog *backlog, GstCufftRow *row, const GstCufftChunk *chunk,
                                      GstCufftMark mark);

/* Whether the next chunk with no `latency` would be fed at once. */
gboolean gst_cufft_backlog_is_passed_by (GstCufftBacklog *backlog);

/* Blocks until all have been fed, or feeding has stopped. */
GstFlowReturn gst_cufft_backlog_wait (GstCufftBacklog *backlog);

/* Drops what waits, blocks while a chunk is being fed, and forgets that feeding has stopped. */
void gst_cufft_backlog_flush (GstCufftBacklog *backlog);
