/* An element's input side where a row starts: it cuts the input into frames, gathers them into chunks, and
 * keeps their indices and times. Only the streaming thread calls it. */
#pragma once

#include "elements/entry.h"
#include "elements/link.h"
#include "engine/gather.h"

typedef struct {
  GstCufftEntry entry;
  GstCufftRow *row; /* what makes frames of the chunks; with size -1, NULL until the end */
  GstCufftGather gather;
  guint64 n_frames; /* cut since the start, or their outputs where a frame makes several */
  guint64 n_lost;   /* likewise, in the hole in front of this run; the caller clears it */

  /* Set by the caller. */
  GstSegment segment; /* the input's */
  gboolean is_tensor; /* by its caps, so its offsets count frames */

  /* Private. A run is the input between two discontinuities. */
  gboolean is_running, is_padded, was_moved, was_reopened, has_origin, is_closing;
  guint64 n_bytes;     /* of input, since the start or the last seek */
  guint64 next_offset; /* of the next buffer, or 0 if the last did not count units */
  guint64 run_unit;    /* the index of the run's first unit; once it has ended, of the next */
  GstClockTime origin; /* the time of unit 0, modulo 2^64 */
  GstClockTime reopened_time;
  gint64 run_bytes;     /* negative while bytes are dropped in front of the run */
  gint64 closing_bytes; /* the `run_bytes` from which new settings hold */
  gsize run_zeros;      /* the units of padding in front of it */
  guint64 run_frames;
  guint64 n_announced; /* the outputs of this run, if upstream has said so */
  GstCufftMark mark;
} GstCufftInlet;

/* Whether `entry` can cut the same run from the next frame on, with no padding and no sample left out. */
gboolean gst_cufft_inlet_can_go_on (const GstCufftInlet *inlet, const GstCufftEntry *entry);

/* Takes the entry's unit. All whole frames must have been popped, and the run ended unless it can go on. */
gboolean gst_cufft_inlet_open (GstCufftInlet *inlet, const GstCufftEntry *entry, GstCufftPool *pool,
                               GError **error);
void gst_cufft_inlet_clear (GstCufftInlet *inlet);

/* Whether `buffer` does not go on from the last one. Then end the run, and pop its chunks, before adding it.
 */
gboolean gst_cufft_inlet_is_break (const GstCufftInlet *inlet, GstBuffer *buffer);
gboolean gst_cufft_inlet_add (GstCufftInlet *inlet, GstBuffer *buffer, GError **error);

/* How many of the buffer's bytes still belong to the old settings: those that finish the frames which had
 * begun when this was first asked. */
gsize gst_cufft_inlet_count_unfinished (GstCufftInlet *inlet, GstBuffer *buffer);

/* Pads the run and makes its last frames ready. Warns on `element` of a part of a unit at the stream's end.
 */
gboolean gst_cufft_inlet_end_run (GstCufftInlet *inlet, gboolean ends_stream, gpointer element,
                                  GError **error);

/* The next chunk that is ready. */
gboolean gst_cufft_inlet_pop (GstCufftInlet *inlet, GstCufftChunk *chunk, GstCufftMark *mark);

/* Drops all input. The next comes from elsewhere in the stream, as after a seek. */
void gst_cufft_inlet_move (GstCufftInlet *inlet);

/* For a run that is about to end, once its whole frames have been popped. */
GstCufftAnnouncement gst_cufft_inlet_announce (const GstCufftInlet *inlet);

/* Takes note of upstream's announcement. If that is of a whole run, end the one before it first. */
void gst_cufft_inlet_expect (GstCufftInlet *inlet, GstCufftAnnouncement announcement);
