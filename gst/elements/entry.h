/* How the input of a row is cut into frames. A *unit* is a frame of the input. */
#pragma once

#include "engine/row.h"

#include <gst/video/video.h>

typedef enum {
  GST_CUFFT_EDGE_AUTO,
  GST_CUFFT_EDGE_DROP,
  GST_CUFFT_EDGE_CENTER,
  GST_CUFFT_EDGE_PAD
} GstCufftEdge;
#define GST_CUFFT_EDGES "auto|drop|center|pad"

/* What the input is, and how to cut it. */
typedef struct _GstCufftEntry GstCufftEntry;
struct _GstCufftEntry {
  GstCufftInfo *unit;    /* owned */
  gboolean is_bytes;     /* upstream counts bytes, not units */
  gboolean is_uncounted; /* if it counts anything else, that is not units either */
  gboolean is_interleaved;
  guint64 skip_bytes;
  GstVideoInfo video;   /* its size is 0 unless the buffers are pictures */
  GstClockTime backlog; /* how long a live source's chunks may wait before they are dropped; NONE for ever */
  gssize size;          /* units a frame; 0 keeps them as they are, and -1 takes all */
  gsize hop;
  const gchar *axis; /* the name of the axis that they make */
  GstCufftEdge edge;
  gsize lead;   /* the zeros in front of the first unit; with CENTER also behind the last */
  gint64 extra; /* with PAD, frames go on until their hops have covered the units and this many more */

  /* For an element that cuts frames for its own use. */
  gsize n_outputs;       /* the output frames that it makes of one; 0 if that is the frame itself */
  gboolean is_announced; /* upstream says how many outputs a run has, before its last frames */
  gboolean announces;    /* a later element wants to be told so */
  const gchar *shortage; /* what too few samples are, as in "fewer than the taps" */
  /* Changes the axes and strides with which the frames are read. */
  gboolean (*view) (const GstCufftEntry *entry, GstCufftLayout *layout, GError **error);
  GBytes *data; /* the element's own; the inlet owns it */
};

/* Lets go of `unit` and `data`. */
void gst_cufft_entry_clear (GstCufftEntry *entry);

static inline gsize
gst_cufft_entry_unit_bytes (const GstCufftEntry *entry)
{
  return gst_cufft_info_frame_bytes (entry->unit);
}

/* The first unit that starts at this byte of the input, or behind it. */
guint64 gst_cufft_entry_unit_at (const GstCufftEntry *entry, guint64 offset_bytes);

/* The unit whose time output `index` has; with `is_stop`, the one behind all that the outputs before it need.
 */
guint64 gst_cufft_entry_find_unit (const GstCufftEntry *entry, guint64 index, gboolean is_stop);

/* The first output whose time is that of `unit`, or later. */
guint64 gst_cufft_entry_find_output (const GstCufftEntry *entry, guint64 unit);

/* The row that views the input as frames of `size` units, or as it is with 0. */
GstCufftRow *gst_cufft_entry_make_row (const GstCufftEntry *entry, GstCufftPool *pool, gsize size,
                                       GError **error);

/* Sets the error for a stream that ended after `n_bytes`, before its first frame. Returns FALSE. */
gboolean gst_cufft_entry_refuse_short (const GstCufftEntry *entry, guint64 n_bytes, GError **error);

/* The same at once, before windows and memory are made for it, if a large frame exceeds upstream's length. */
gboolean gst_cufft_entry_check_length (const GstCufftEntry *entry, GstPad *sinkpad, GError **error);

/* Upstream's POSITION or DURATION in units. */
gboolean gst_cufft_entry_ask_units (const GstCufftEntry *entry, GstPad *sinkpad, GstQueryType type,
                                    guint64 *n_units);

/* The frames that `n_units` give; at the end of the stream if `is_all`. */
guint64 gst_cufft_entry_count_frames (const GstCufftEntry *entry, guint64 n_units, gboolean is_all);

/* With PAD, the outputs that a whole run of `n_units` gives. */
guint64 gst_cufft_entry_count_outputs (const GstCufftEntry *entry, guint64 n_units);
