/* An element's output side. It adds the element's stage to each chunk's row, and then either defers the chunk
 * to the next element or runs it and pushes the results in order. Only the streaming thread calls it, unless
 * noted. */
#pragma once

#include "elements/link.h"
#include "engine/row.h"

typedef struct _GstCufftOutlet GstCufftOutlet;

GstCufftOutlet *gst_cufft_outlet_new (GstPad *srcpad);
/* Waits for what is in flight. */
void gst_cufft_outlet_free (GstCufftOutlet *outlet);

/* Ends the previous stage's output, and pushes caps for this one's. */
gboolean gst_cufft_outlet_set_stage (GstCufftOutlet *outlet, GstCufftStage *stage, GError **error);

/* `chunk` holds frames of the stage's input, which `parent` would make of it. May block while the pool is
 * full. Failures have been posted when it returns them. */
GstFlowReturn gst_cufft_outlet_push (GstCufftOutlet *outlet, GstCufftRow *parent, const GstCufftChunk *chunk,
                                     GstCufftMark mark);

/* Blocks until all results have been pushed; with `ends_average`, also that of an open average. */
GstFlowReturn gst_cufft_outlet_drain (GstCufftOutlet *outlet, gboolean ends_average);

/* The same at the end of the stream, where it also reports the counts, or an empty selection. */
GstFlowReturn gst_cufft_outlet_finish (GstCufftOutlet *outlet);

/* Any thread: drops results from now on. */
void gst_cufft_outlet_start_flush (GstCufftOutlet *outlet);
/* Waits for what is in flight, and forgets it. */
void gst_cufft_outlet_stop_flush (GstCufftOutlet *outlet);

/* Lets sinks preroll while input gives no output yet, so that a `tee` does not stall. Only the first call
 * counts. */
void gst_cufft_outlet_push_gap (GstCufftOutlet *outlet, GstClockTime time);

/* The frames that `stage` makes of `n_frames`; at the end of the stream if `is_all`. */
guint64 gst_cufft_outlet_count_frames (const GstCufftStage *stage, guint64 n_frames, gboolean is_all);
