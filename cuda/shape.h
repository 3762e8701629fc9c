/* Which kernel runs a pass, and how its threads share the work. Needs no GPU. */
#pragma once

#include "plan/pass.h"

/* What the choice depends on. */
typedef struct {
  gint architecture;        /* 90 for sm_90 */
  gsize block_shared_bytes; /* the most shared memory that one block may have */
  gsize chip_shared_bytes;  /* that all blocks on one multiprocessor share */
} GstCufftChip;

typedef struct {
  const gchar *kernel;  /* its file; NULL if the pass needs none */
  guint threads;        /* a block */
  guint min_blocks;     /* that registers must leave room for on a multiprocessor */
  guint points;         /* a thread */
  guint lines;          /* the tiles, totals or samples that a block works on at once */
  gboolean lines_first; /* neighbouring threads take neighbouring lines, not neighbouring positions in one */
  gboolean halves;      /* a real transform runs as a complex one of half the length */
  gboolean holds_twiddles; /* in registers, from one tile to the next */
  gboolean prefetches;     /* the next tile is loaded while this one is transformed */
  guint buffers;           /* of shared memory */
  gsize shared_bytes;
} GstCufftShape;

/* FALSE if the pass has transforms that do not fit on the chip. */
gboolean gst_cufft_shape_choose (GstCufftShape *shape, const GstCufftPass *pass, const GstCufftChip *chip);

/* The lines of one frame: the positions of the dimensions that are neither transformed nor summed. */
gsize gst_cufft_shape_count_lines (const GstCufftPass *pass);

/* The dimension that a MAP pass sums in its load, or 0. */
guint gst_cufft_shape_folded_dim (const GstCufftPass *pass);
