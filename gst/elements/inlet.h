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
  GstSegment segment;  /* the input's; set by the caller */
  guint64 n_frames;    /* cut since the start */
  guint64 n_announced; /* the outputs of this run, if upstream has said so; set by the caller */

  /* Private. A run is the input between two discontinuities. */
  gboolean is_running, is_padded, was_flushed, has_origin;
  guint64 n_bytes;  /* of input, since the start or the last seek */
  guint64 run_unit; /* the index of the run's first unit */
  GstClockTime run_time, origin;
  gint64 run_bytes; /* negative while bytes are dropped in front of the run */
  guint64 run_frames;
  GstCufftMark mark;
} GstCufftInlet;

/* Takes the entry's unit. What the previous entry left must have been ended. */
gboolean gst_cufft_inlet_open (GstCufftInlet *inlet, const GstCufftEntry *entry, GstCufftPool *pool,
                               GError **error);
void gst_cufft_inlet_clear (GstCufftInlet *inlet);

/* Whether `buffer` does not go on from the last one. Then end the run, and pop its chunks, before adding it.
 */
gboolean gst_cufft_inlet_is_break (const GstCufftInlet *inlet, GstBuffer *buffer);
gboolean gst_cufft_inlet_add (GstCufftInlet *inlet, GstBuffer *buffer, GError **error);

/* Pads the run and makes its last frames ready. Warns on `element` of a part of a unit at the stream's end.
 */
gboolean gst_cufft_inlet_end_run (GstCufftInlet *inlet, gboolean ends_stream, gpointer element,
                                  GError **error);

/* The next chunk that is ready. */
gboolean gst_cufft_inlet_pop (GstCufftInlet *inlet, GstCufftChunk *chunk, GstCufftMark *mark);

/* Drops all input, as before a seek. */
void gst_cufft_inlet_flush (GstCufftInlet *inlet);

/* The units of the latest run. */
guint64 gst_cufft_inlet_count_run (const GstCufftInlet *inlet);
