/* The planner's state: the passes made so far, and the open one that operations are being fused into. */
#pragma once

#include "plan/plan.h"

/* Values that a later operation comes back to. */
typedef struct {
  GstCufftInput input;
  gsize sizes[GST_CUFFT_MAX_DIMS];
  gboolean is_held;
} GstCufftKept;

typedef struct {
  GstCufftPlan *plan;
  const GstCufftTarget *target;

  /* Until a pass is emitted, its slots are indices of the plan's storages. */
  GstCufftPass open;
  gboolean is_complex; /* of the value after the open pass's last step */
  gdouble gain;        /* a factor still to be applied, which waits for a table to ride on */
  gdouble bound;       /* on the value's magnitude, before `gain`; infinite for float input */
  gboolean allows_half;
  GstCufftKept kept[GST_CUFFT_N_KEPT];
} GstCufftBuilder;

/* Where a pass puts a frame. */
typedef struct {
  GstCufftFormat format;
  guint innermost;     /* a bit for each dimension that goes behind the others */
  const gsize *padded; /* the sizes, if zeros follow the values; or NULL */
} GstCufftPlace;

typedef enum { GST_CUFFT_SUM_TOTAL, GST_CUFFT_SUM_MEAN, GST_CUFFT_SUM_MAGNITUDES } GstCufftSummary;

void gst_cufft_builder_init (GstCufftBuilder *builder, const GstCufftChain *chain,
                             const GstCufftTarget *target);

/* Shares memory between intermediates that never meet, and adds up what the plan needs. */
void gst_cufft_builder_finish (GstCufftBuilder *builder);

/* The size of the value along `dim`. */
static inline gsize
gst_cufft_builder_size (const GstCufftBuilder *builder, guint dim)
{
  return builder->open.dims[dim].store.size;
}

/* That size along each dimension. */
void gst_cufft_builder_sizes (const GstCufftBuilder *builder, gsize *sizes);

/* Floats of the open pass's precision, complex if the value is, in C order. */
static inline GstCufftPlace
gst_cufft_builder_floats (const GstCufftBuilder *builder)
{
  return (GstCufftPlace){ gst_cufft_format_float (builder->open.is_double, builder->is_complex) };
}

/* Starts a new open pass, of `rank` dimensions, that reads `input`. The last one must have been emitted. */
void gst_cufft_builder_open (GstCufftBuilder *builder, GstCufftInput input, guint rank, const gsize *sizes);

/* TRUE if the open pass would only copy an array that lies as `place` says, whatever its format. */
gboolean gst_cufft_builder_lies_as (const GstCufftBuilder *builder, GstCufftPlace place);

/* TRUE if the values lie as `place` says, in its format, with nothing left to do. */
gboolean gst_cufft_builder_is_stored (const GstCufftBuilder *builder, GstCufftPlace place);

/* Emits the open pass, and opens one that reads its output. Returns the pass, until the next is emitted. */
GstCufftPlanned *gst_cufft_builder_store (GstCufftBuilder *builder, GstCufftPlace place);

/* The same into the most fitting floats, unless the open pass has no steps. */
void gst_cufft_builder_close (GstCufftBuilder *builder);

/* Adds a copy of `pass` to the plan. */
GstCufftPlanned *gst_cufft_builder_emit (GstCufftBuilder *builder, const GstCufftPass *pass);

/* New scratch for frames of these sizes. */
GstCufftArray gst_cufft_builder_scratch (GstCufftBuilder *builder, GstCufftPlace place, guint rank,
                                         const gsize *sizes);

/* Closes the open pass first if it is full. */
void gst_cufft_builder_step (GstCufftBuilder *builder, GstCufftStep step);
void gst_cufft_builder_table (GstCufftBuilder *builder, GstCufftStepKind kind, const GstCufftTable *table);
void gst_cufft_builder_take (GstCufftBuilder *builder, guint dim, const GstCufftMap *map);

/* Adds the step v * gain + zero, if it changes anything. */
void gst_cufft_builder_apply_gain (GstCufftBuilder *builder, gdouble zero);

/* Emits a pass that adds the values over `dims`, and gives the sizes of its output. The open pass stays. */
GstCufftArray gst_cufft_builder_sum (GstCufftBuilder *builder, guint dims, GstCufftSummary summary,
                                     gsize *sizes);

/* Adds the operation from KEEP to ALIGN at the start of `ops`, and returns how many it has added. */
guint gst_cufft_builder_align (GstCufftBuilder *builder, const GstCufftOp *ops);

/* TRUE for an input of the chain, and for kept values: no pass may overwrite those. */
gboolean gst_cufft_builder_must_preserve (const GstCufftBuilder *builder, guint storage);

/* The open pass as a transform would find it if it had a pass to itself, for asking what that would cost. */
GstCufftPass gst_cufft_builder_fresh_pass (const GstCufftBuilder *builder);

/* Adds one transform: fused, if the device can; else in slabs or by the library. */
void gst_cufft_builder_transform (GstCufftBuilder *builder, const GstCufftOp *op);

/* A real inverse is the real part of the complex inverse of its half spectrum, with the paired bins doubled.
 */
void gst_cufft_builder_double_pairs (GstCufftBuilder *builder, const GstCufftOp *op);
void gst_cufft_builder_take_real (GstCufftBuilder *builder);

/* Adds a transform that is too long for a slab as two shorter ones, or on the host if its length is prime. */
void gst_cufft_builder_split (GstCufftBuilder *builder, const GstCufftOp *op);

/* The time of `op` as a convolution, and the best length for that; infinite if it cannot be one. */
gdouble gst_cufft_builder_weigh_chirp (const GstCufftBuilder *builder, const GstCufftOp *op, gsize *length);
/* Adds it so; FALSE, with nothing changed, if the host cannot make the tables. */
gboolean gst_cufft_builder_chirp (GstCufftBuilder *builder, const GstCufftOp *op, gsize length);

/* Adds one or more of the TRANSFORM operations at the start of `ops`, and returns how many. */
guint gst_cufft_builder_transforms (GstCufftBuilder *builder, const GstCufftOp *ops, guint n_ops);

/* Adds `step` and the transform `next` to the open pass, if the device takes them there. */
gboolean gst_cufft_builder_bridge (GstCufftBuilder *builder, GstCufftStep step, const GstCufftOp *next);

/* Adds a sum over `dims` in the load of the transform `next`, if that is one and the device can. */
gboolean gst_cufft_builder_fold (GstCufftBuilder *builder, guint dims, const GstCufftOp *next);
