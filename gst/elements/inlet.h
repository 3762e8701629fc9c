/* An element's input side where a row starts: it cuts the input into frames, gathers them into chunks, and
 * keeps their indices and times. Only the streaming thread calls it. A *unit* is a frame of the input. */
#pragma once

#include "elements/link.h"
#include "engine/gather.h"

#include <gst/video/video.h>

typedef enum {
  GST_CUFFT_EDGE_AUTO,
  GST_CUFFT_EDGE_DROP,
  GST_CUFFT_EDGE_CENTER,
  GST_CUFFT_EDGE_PAD
} GstCufftEdge;
#define GST_CUFFT_EDGES "auto|drop|center|pad"

/* What the input is, and how to cut it. */
typedef struct {
  GstCufftInfo *unit; /* owned */
  gboolean is_bytes;  /* upstream counts bytes, not units */
  gboolean is_interleaved;
  guint64 skip_bytes;
  GstVideoInfo video; /* its size is 0 unless the buffers are pictures */
  gssize size;        /* units a frame; 0 keeps them as they are, and -1 takes all */
  gsize hop;
  GstCufftEdge edge;
} GstCufftEntry;

typedef struct {
  GstCufftEntry entry;
  GstCufftRow *row; /* what makes frames of the chunks; with size -1, NULL until the end */
  GstCufftGather gather;
  GstSegment segment; /* the input's; set by the caller */
  guint64 n_frames;   /* cut since the start */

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

/* Sets the error for a stream that ended after `n_bytes`, before its first frame. Returns FALSE. */
gboolean gst_cufft_entry_refuse_short (const GstCufftEntry *entry, guint64 n_bytes, GError **error);

/* The same at once, before windows and memory are made for it, if a large frame exceeds upstream's length. */
gboolean gst_cufft_entry_check_length (const GstCufftEntry *entry, GstPad *sinkpad, GError **error);

/* Upstream's POSITION or DURATION in units. Any thread may call these two, with its own copy of an entry. */
gboolean gst_cufft_entry_ask_units (const GstCufftEntry *entry, GstPad *sinkpad, GstQueryType type,
                                    guint64 *n_units);

/* The frames that `n_units` give; at the end of the stream if `is_all`. */
guint64 gst_cufft_entry_count_frames (const GstCufftEntry *entry, guint64 n_units, gboolean is_all);
