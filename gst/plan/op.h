/* Operations: what elements ask for, as plain data. An element's operations make a stage, and the stages of a
 * row, behind a source, make a chain. */
#pragma once

#include "plan/table.h"

typedef enum {
  GST_CUFFT_OP_TAKE,      /* keeps `map` along `axis` */
  GST_CUFFT_OP_DETREND,   /* subtracts the mean over `axes` */
  GST_CUFFT_OP_TRANSFORM, /* along `axis`, padded to `length`, unnormalised; then keeps `map` */
  GST_CUFFT_OP_AFFINE,    /* v * scale + zero */
  GST_CUFFT_OP_MULTIPLY,  /* by `table` */
  GST_CUFFT_OP_MASK,      /* zeroes where `table` is 0 */
  GST_CUFFT_OP_EDGE,      /* zeroes the padding at a stream's ends, in frames that were cut along `axes` */
  GST_CUFFT_OP_ROTATE,    /* times exp (2 pi i k * turns / 2^64), where a frame's first output is the k-th */
  GST_CUFFT_OP_POWER,
  GST_CUFFT_OP_MAGNITUDE,
  GST_CUFFT_OP_DECIBEL, /* scale * log10 (v) */
  GST_CUFFT_OP_SUM,     /* over `axes`, which keep one position */
  GST_CUFFT_OP_AVERAGE, /* over frames, and then in decibels if `scale` is not 0; it ends a chain */
  GST_CUFFT_OP_STORE,   /* rounds to the stage's output format */
  GST_CUFFT_OP_BEGIN,   /* the planner's own: a stage starts */

  /* These have all axes in `axes`, so that no selection passes them, and the last in `axis`. */
  GST_CUFFT_OP_KEEP,   /* remembers the values as `kept` */
  GST_CUFFT_OP_TALLY,  /* remembers as `kept` only the sums of their magnitudes along an image's first axis */
  GST_CUFFT_OP_RECALL, /* goes on with `kept` instead */
  GST_CUFFT_OP_SEPARATE, /* first in a chain of two inputs: keeps the first, and goes on with the second */
  GST_CUFFT_OP_CROSS,    /* multiplies by the conjugate of `kept` */
  GST_CUFFT_OP_SUBTRACT_FIRST, /* subtracts the first sample of each image of `align` */
  GST_CUFFT_OP_ALIGN,          /* a pass that does `align`, with `kept` as its second input */
} GstCufftOpKind;

typedef enum {
  GST_CUFFT_KEPT_NOTHING,
  GST_CUFFT_KEPT_FRAMES, /* as they lie; the others are dense floats */
  GST_CUFFT_KEPT_SPECTRUM,
  GST_CUFFT_KEPT_SHIFTS,
  GST_CUFFT_N_KEPT
} GstCufftKeptName;

typedef struct _GstCufftStage GstCufftStage;

/* Axes count as in the stage's input. */
typedef struct {
  GstCufftOpKind kind;
  guint axis;
  guint axes; /* a bit each */
  GstCufftMap map;
  GstCufftTable table;
  gsize length;
  gboolean inverse, real;
  gdouble scale, zero;
  guint64 turns;
  GstCufftKeptName kept;
  GstCufftAlign align;
  const GstCufftStage *stage; /* set by the planner */
} GstCufftOp;

/* Reference counted, and immutable once shared, but for `clips`. */
struct _GstCufftStage {
  GstCufftInfo *in, *out;
  GArray *ops;
  guint dropped;     /* a bit for each input axis that the output lacks; it has one position by then */
  gboolean computes; /* FALSE if it only moves samples, which then stay as they are stored */
  gboolean is_double;
  gboolean allows_half; /* intermediates may be kept in half precision */

  GstCufftAverage average; /* with an AVERAGE operation */
  gint64 group_frames;

  /* The frames that come out; its list is NULL and its size 0 if all do. With `zeroed`, the others come out
   * too, through that stage. */
  GstCufftMap frames;
  GstCufftStage *zeroed;

  /* If not 0, each frame becomes this many output frames: the positions along input axis `time_axis`. Such a
   * stage ends its chain, and no axis has been dropped before it. */
  gsize n_outputs;
  guint time_axis;

  gsize clips; /* atomic: the values that STORE has saturated */
};

/* A stage that changes nothing yet. */
GstCufftStage *gst_cufft_stage_new (const GstCufftInfo *in);
GstCufftStage *gst_cufft_stage_ref (GstCufftStage *stage);
void gst_cufft_stage_unref (GstCufftStage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCufftStage, gst_cufft_stage_unref)

/* Takes the map and the table of `op`. */
void gst_cufft_stage_add (GstCufftStage *stage, GstCufftOp op);

/* Adds an unnormalised transform that keeps all of its output. */
void gst_cufft_stage_transform (GstCufftStage *stage, guint axis, gsize length, gboolean inverse,
                                gboolean real);

/* Ends the stage with an average of every `n_frames`, or of GST_CUFFT_WHOLE_STREAM, which ends `time`. A
 * `decibels` of 0 leaves it linear. */
void gst_cufft_stage_average (GstCufftStage *stage, GstCufftAverage mode, gint64 n_frames, gdouble decibels);

/* Says that the stage does arithmetic, in this precision, and gives floats. */
void gst_cufft_stage_compute (GstCufftStage *stage, gboolean is_double, gboolean gives_complex);

/* Removes these input axes from the output. Once a stage, after its last use of the output's axes. */
void gst_cufft_stage_drop (GstCufftStage *stage, guint axes);

/* Makes the `n_outputs` positions along input axis `axis` frames of the output. In place of
 * gst_cufft_stage_drop(), which it calls with `axis` and `dropped`. */
void gst_cufft_stage_unframe (GstCufftStage *stage, guint axis, guint dropped, gsize n_outputs);

/* Whether an average needs the totals so far, with `carried` frames in its open group. Only an exponential
 * one goes on from a finished group. */
static inline gboolean
gst_cufft_stage_goes_on (const GstCufftStage *stage, gint64 carried)
{
  return carried || stage->average == GST_CUFFT_AVERAGE_EXPONENTIAL;
}

/* An array that owns its operations. */
GArray *gst_cufft_ops_new (void);

/* How a chunk's frames lie in memory. Frames may overlap. */
typedef struct {
  GstCufftInfo *info; /* the frames' axes, and the format in which they are stored */
  gsize strides[GST_CUFFT_MAX_RANK];
  gsize step_bytes; /* from one frame to the next */
  gsize span_bytes; /* from a frame's first byte to past its last */
} GstCufftLayout;

/* Adds an axis before axis `at`. The layout's info must not be shared yet. */
gboolean gst_cufft_layout_insert_axis (GstCufftLayout *layout, guint at, const gchar *name, gsize size,
                                       gsize stride, GError **error);

/* Reads `axis` as rows of `row_size`, which become a new axis `name` in front of it. */
gboolean gst_cufft_layout_split_axis (GstCufftLayout *layout, guint axis, const gchar *name, gsize row_size,
                                      GError **error);

/* Frames in C order, one behind the other. The layout borrows `info`. */
GstCufftLayout gst_cufft_layout_dense (GstCufftInfo *info);

typedef struct {
  GstCufftLayout inputs[2]; /* the second only with `combine`, and then both are dense */
  GstCufftCombine combine;
  gsize hop; /* from one frame to the next, in the units in which an EDGE operation counts */
  GPtrArray *stages;
} GstCufftChain;

/* Fills `chain` with `parent` and then `stage`, if there is one. Every `every`-th frame of the parent is
 * kept. */
void gst_cufft_chain_extend (GstCufftChain *chain, const GstCufftChain *parent, GstCufftStage *stage,
                             gsize every);
void gst_cufft_chain_clear (GstCufftChain *chain);

/* The last stage, or NULL. */
GstCufftStage *gst_cufft_chain_last (const GstCufftChain *chain);
const GstCufftInfo *gst_cufft_chain_output (const GstCufftChain *chain);

static inline guint
gst_cufft_chain_count_inputs (const GstCufftChain *chain)
{
  return chain->combine ? 2 : 1;
}
