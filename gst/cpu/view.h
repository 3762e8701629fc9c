/* Boxes of positions, and copies between a box of a strided array and dense memory. Nothing here keeps state.
 */
#pragma once

#include "plan/pass.h"

/* The most samples that go through the vector loops at once: a few such strips fit the first-level cache. */
#define GST_CUFFT_STRIP_SAMPLES 1024
/* The same for a line that goes through one loop only, and so leaves nothing in the cache for the next. */
#define GST_CUFFT_LINE_SAMPLES 4096

/* Indexed by the pass's dimensions. Laid out densely, its samples follow `order`, outermost first. */
typedef struct {
  guint rank;
  guint8 order[GST_CUFFT_MAX_DIMS];
  gsize begin[GST_CUFFT_MAX_DIMS], size[GST_CUFFT_MAX_DIMS];
} GstCufftBox;

/* The sample at a position lies at base + offset + the sum of map (position) * stride. */
typedef struct {
  gchar *base;
  gssize offset, strides[GST_CUFFT_MAX_DIMS];
  const GstCufftMap *maps[GST_CUFFT_MAX_DIMS]; /* NULL keeps the position */
  gsize sample_bytes;
  gsize alignment; /* that a loop needs to work on it in place */
} GstCufftView;

static inline gsize
gst_cufft_box_count (const GstCufftBox *box)
{
  gsize n = 1;

  for (guint d = 0; d < box->rank; d++)
    n *= box->size[d];
  return n;
}

/* Orders the box as the pass does, but with `inner` last. */
static inline void
gst_cufft_box_set_inner (GstCufftBox *box, guint inner)
{
  for (guint i = 0; i < box->rank; i++)
    box->order[i] = (guint8) (i == box->rank - 1 ? inner : i < inner ? i : i + 1);
}

/* Cuts a box into parts of at most `shape`, which it visits in the box's order. */
typedef struct {
  const GstCufftBox *whole;
  gsize shape[GST_CUFFT_MAX_DIMS];
  GstCufftBox part;
} GstCufftWalk;

/* Starts at the first strip of `whole`, which is not empty and outlives the walk. */
void gst_cufft_walk_strips (GstCufftWalk *walk, const GstCufftBox *whole);
/* The same, but a line along the innermost dimension is cut only at GST_CUFFT_LINE_SAMPLES. */
void gst_cufft_walk_long_strips (GstCufftWalk *walk, const GstCufftBox *whole);
/* Starts at the first line along the innermost dimension. */
void gst_cufft_walk_lines (GstCufftWalk *walk, const GstCufftBox *whole);
/* The same, but lines are cut at GST_CUFFT_LINE_SAMPLES. */
void gst_cufft_walk_pieces (GstCufftWalk *walk, const GstCufftBox *whole);
/* FALSE after the last part. */
gboolean gst_cufft_walk_next (GstCufftWalk *walk);

/* The address of the box's first sample. */
gchar *gst_cufft_view_first (const GstCufftView *view, const GstCufftBox *box);
/* The same if the box is dense and aligned in the view, or else NULL. */
gchar *gst_cufft_view_dense (const GstCufftView *view, const GstCufftBox *box);
/* The box as dense samples: where they lie if possible, or else gathered into `spare`. */
gpointer gst_cufft_view_read (const GstCufftView *view, const GstCufftBox *box, gpointer spare);
void gst_cufft_view_write (const GstCufftView *view, const GstCufftBox *box, gconstpointer samples);
/* Sets the box to zero bytes. */
void gst_cufft_view_clear (const GstCufftView *view, const GstCufftBox *box);
