/* A pass as the CPU runs it.
 *
 * A block is the box of positions that one thread takes from input to output: one or more whole tiles, or a
 * piece of a pass with no transform. It goes through stages, with a transform between each and the next. A
 * stage takes its box strip by strip through a list of vector loops, from the input or the thread's scratch
 * memory, to that memory or the output. */
#pragma once

#include "cpu/fft.h"
#include "cpu/loops.h"

/* Room for a strip of the widest samples. The odd cache lines keep strips from sharing their low address
 * bits. */
#define GST_CUFFT_STRIP_BYTES ((gsize) GST_CUFFT_LINE_SAMPLES * 16 + 320)
/* The samples that are worth waking a thread for. */
#define GST_CUFFT_ITEM_SAMPLES ((gsize) 1 << 16)

/* The strips at the start of a thread's scratch memory; then comes one for each step's operand. */
enum {
  GST_CUFFT_STRIP_EVEN,
  GST_CUFFT_STRIP_ODD,
  GST_CUFFT_STRIP_RAW,
  GST_CUFFT_STRIP_SIDE,
  GST_CUFFT_STRIP_TOTALS,
  GST_CUFFT_N_STRIPS
};

typedef struct {
  GstCufftLoop loop;
  GstCufftAffine affine;
  const GstCufftStep *step; /* that gives the operand, if any */
  gboolean combines;        /* the operand is the second input */
} GstCufftCall;

typedef struct {
  GstCufftBox box;       /* of the first block */
  GstCufftView from, to; /* in scratch memory; unused for the pass's input and output */
  guint n_calls;
  GstCufftCall calls[GST_CUFFT_MAX_STEPS + 4];

  /* Unless it is the last stage: */
  const GstCufftStep *tally; /* that ends the stage, if any */
  guint n_pads;
  GstCufftBox pads[GST_CUFFT_MAX_DIMS]; /* of `to`, to be zeroed */
  GstCufftFft fft;
} GstCufftCpuStage;

/* The roots of unity of a TWIDDLE step; see GstCufftLoops.twiddles. */
typedef struct {
  gchar *table;
  guint bits;
} GstCufftRoots;

typedef struct {
  const GstCufftPass *pass;
  const GstCufftLoops *loops;
  gsize real_bytes;

  guint whole_dims; /* a bit for each transformed or summed dimension, which blocks never cut */
  guint folded_dim; /* that the first stage sums, so that a block has one position of it; 0 if none */
  gsize block[GST_CUFFT_MAX_DIMS]; /* the size of a block */
  gsize cuts[GST_CUFFT_MAX_DIMS];  /* the blocks along each dimension of a frame */
  gsize n_cells;                   /* their product */
  gsize block_samples;

  gsize scratch_bytes;
  GstCufftView totals; /* of a SUM, in double */
  guint n_stages;
  GstCufftCpuStage *stages;
  GstCufftCall unpack_second; /* with no loop if the second input needs none */
  GstCufftFold fold;          /* of an average */
  gsize fold_sample_bytes;
  GstCufftRoots roots[GST_CUFFT_MAX_STEPS];

  gsize n_samples_done; /* atomic */
  gint is_measured;     /* atomic */
} GstCufftKernel;

/* What the threads of one launch share. */
typedef struct {
  const GstCufftKernel *kernel;
  const GstCufftLaunch *launch;
  GstCufftView inputs[2], output, operands[GST_CUFFT_MAX_STEPS];
  gboolean is_measured;
  gboolean skips_load, skips_store; /* the transform next to it works on the array itself */
  GstCufftEnds ends;                /* what those transforms then do in the stages' place */
  gsize run_frames;                 /* the most in one run of an average */
} GstCufftCpuJob;

/* One thread's part in it. */
typedef struct {
  const GstCufftCpuJob *job;
  gchar *scratch;
  GstCufftBox block;
  guint64 clips;
  /* The box that each step's strip holds, so that a short window is not repeated anew for every strip. */
  struct {
    const gchar *first;
    gsize size[GST_CUFFT_MAX_DIMS];
  } gathered[GST_CUFFT_MAX_STEPS];
} GstCufftWorker;

static inline gsize
gst_cufft_divide_up (gsize n, gsize divisor)
{
  return (n + divisor - 1) / divisor;
}

static inline gchar *
gst_cufft_worker_strip (const GstCufftWorker *worker, gsize strip)
{
  return worker->scratch + strip * GST_CUFFT_STRIP_BYTES;
}

/* kernel.c. The pass outlives the kernel. */
GstCufftKernel *gst_cufft_kernel_new (const GstCufftPass *pass, const GstCufftLoops *loops, GError **error);
void gst_cufft_kernel_free (GstCufftKernel *kernel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCufftKernel, gst_cufft_kernel_free)

/* stage.c */
/* Lists the loops for steps `begin` to `end`, and for the load and store if they fall to this stage. */
void gst_cufft_cpu_stage_compile (GstCufftKernel *kernel, GstCufftCpuStage *stage, guint begin, guint end);
/* Runs the stage on the worker's block. `part` is the stage's box, or a part of it along whole dimensions. */
void gst_cufft_cpu_stage_run (GstCufftWorker *worker, const GstCufftCpuStage *stage, const GstCufftBox *part);
/* `box` of the first block, moved to the worker's. */
GstCufftBox gst_cufft_worker_box (const GstCufftWorker *worker, const GstCufftBox *box);
/* A view of scratch memory that takes the positions of the worker's block. */
GstCufftView gst_cufft_worker_view (const GstCufftWorker *worker, const GstCufftView *view);

/* reduce.c. A row is a run of an average, numbered as its output frame. */
gsize gst_cufft_cpu_job_row_begin (const GstCufftCpuJob *job, gsize row);
/* The row that `frame` falls in. `end` gets the frame after that row's last. */
gsize gst_cufft_cpu_job_find_row (const GstCufftCpuJob *job, gsize frame, gsize *end);
void gst_cufft_average_start (GstCufftWorker *worker, gsize first_row, gsize n_rows);
void gst_cufft_average_add (GstCufftWorker *worker, const GstCufftBox *strip, gconstpointer values);
void gst_cufft_sum_add (GstCufftWorker *worker, const GstCufftBox *strip, gconstpointer values);
void gst_cufft_tally_block (GstCufftWorker *worker, const GstCufftCpuStage *stage);
/* Sums the worker's block and stores it; a large one takes more threads. */
void gst_cufft_sum_block (GstCufftWorker *worker);

/* launch.c and merge.c. They block until the pass is done; several threads may launch one kernel at once. */
gboolean gst_cufft_kernel_launch (GstCufftKernel *kernel, const GstCufftLaunch *launch, GError **error);
void gst_cufft_kernel_merge (const GstCufftKernel *kernel, const GstCufftLaunch *launch);
