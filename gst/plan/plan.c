#include "plan/builder.h"
#include "plan/order.h"

#include <math.h>

/* Whether this format has values that single precision cannot hold. */
static gboolean
is_wide (GstCufftFormat format)
{
  return gst_cufft_type_bits (format.type) > 24 && format.type != GST_CUFFT_F32;
}

static void
add_begin (GstCufftBuilder *builder, const GstCufftStage *stage)
{
  GstCufftPass *pass = &builder->open;
  const GstCufftInfo *in = stage->in;
  /* A stage that only converts has no precision of its own: it keeps every digit of both formats. */
  gboolean converts = stage->ops->len &&
                      g_array_index (stage->ops, GstCufftOp, stage->ops->len - 1).kind == GST_CUFFT_OP_STORE;

  if (!stage->computes)
    return;
  if (!converts && stage->is_double != pass->is_double)
    gst_cufft_builder_close (builder);
  if (!pass->n_steps)
    pass->is_double = converts ? is_wide (in->format) || is_wide (stage->out->format) : stage->is_double;
  builder->allows_half = stage->allows_half;

  /* Only a source or a STORE leaves anything to unpack, so the open pass has done nothing yet. */
  if (!pass->combine && (in->zero != 0 || in->scale != 1)) {
    pass->inputs[0].zero = in->zero;
    pass->inputs[0].scale = in->scale;
  }
  if (!pass->combine && gst_cufft_type_is_integer (in->format.type))
    builder->bound =
        G_SQRT2 * (ldexp (1, gst_cufft_type_bits (in->format.type)) + fabs (in->zero)) * fabs (in->scale);
}

GstCufftArray
gst_cufft_builder_sum (GstCufftBuilder *builder, guint dims, GstCufftSummary summary, gsize *sizes)
{
  if (gst_cufft_pass_transformed (&builder->open) || builder->open.n_steps > GST_CUFFT_MAX_STEPS / 2)
    gst_cufft_builder_close (builder);

  GstCufftPass pass = builder->open;
  gboolean is_complex = builder->is_complex && summary != GST_CUFFT_SUM_MAGNITUDES;
  pass.kind = GST_CUFFT_PASS_SUM;
  if (summary == GST_CUFFT_SUM_MAGNITUDES)
    pass.steps[pass.n_steps++] = (GstCufftStep){ GST_CUFFT_STEP_MAGNITUDE, builder->is_complex };
  for (guint d = 0; d < pass.rank; d++) {
    pass.dims[d].summed = (dims >> d & 1) != 0;
    sizes[d] = pass.dims[d].summed ? 1 : pass.dims[d].length;
    if (summary == GST_CUFFT_SUM_MEAN && pass.dims[d].summed)
      pass.gain /= (gdouble) pass.dims[d].length;
  }
  pass.output = gst_cufft_builder_scratch (
      builder, (GstCufftPlace){ gst_cufft_format_float (pass.is_double, is_complex) }, pass.rank, sizes);
  gst_cufft_builder_emit (builder, &pass);
  return pass.output;
}

static void
add_detrend (GstCufftBuilder *builder, guint dims)
{
  gsize sizes[GST_CUFFT_MAX_DIMS];
  GstCufftArray mean = gst_cufft_builder_sum (builder, dims, GST_CUFFT_SUM_MEAN, sizes);

  for (guint d = 1; d < builder->open.rank; d++)
    if (dims & 1u << d)
      mean.strides[d] = 0;
  gst_cufft_builder_step (builder, (GstCufftStep){ GST_CUFFT_STEP_SUBTRACT, .operand = mean });
  builder->bound *= 2;
}

static void
add_sum (GstCufftBuilder *builder, guint dims)
{
  gsize sizes[GST_CUFFT_MAX_DIMS];
  GstCufftArray totals = gst_cufft_builder_sum (builder, dims, GST_CUFFT_SUM_TOTAL, sizes);

  gst_cufft_builder_open (builder, (GstCufftInput){ totals, 0, 1 }, builder->open.rank, sizes);
}

/* The open pass still reads the source, whose strides say how far apart in the stream its positions are. */
static void
add_edge (GstCufftBuilder *builder, guint dims, gsize hop)
{
  const gssize *strides = builder->open.inputs[0].array.strides;
  GstCufftStep step = { GST_CUFFT_STEP_EDGE };

  for (guint d = 0; d < builder->open.rank; d++)
    if (d == 0 || dims & 1u << d)
      step.operand.strides[d] = strides[d] / (strides[0] / (gssize) hop);
  gst_cufft_builder_step (builder, step);
}

static void
add_rotate (GstCufftBuilder *builder, guint64 turns)
{
  const GstCufftPlace place = { gst_cufft_format_float (builder->open.is_double, TRUE) };
  const GstCufftArray phases = gst_cufft_builder_scratch (builder, place, 1, NULL);

  gst_cufft_plan_storage (builder->plan, phases.slot)->kind = GST_CUFFT_STORAGE_PHASES;
  gst_cufft_plan_storage (builder->plan, phases.slot)->turns = turns;
  gst_cufft_builder_step (builder, (GstCufftStep){ GST_CUFFT_STEP_MULTIPLY, .operand = phases });
}

static void
add_average (GstCufftBuilder *builder, const GstCufftOp *op)
{
  GstCufftPlace place = { gst_cufft_format_float (builder->open.is_double, FALSE) };
  GstCufftAverage mode = op->stage->average;

  if (mode != GST_CUFFT_AVERAGE_EXPONENTIAL) {
    builder->open.average = mode;
    gst_cufft_builder_store (builder, place);
    gst_cufft_plan_storage (builder->plan, builder->open.inputs[0].array.slot)->kind =
        GST_CUFFT_STORAGE_PARTIALS;
  } else if (!gst_cufft_builder_is_stored (builder, place)) {
    gst_cufft_builder_store (builder, place);
  }

  GstCufftInput input = builder->open.inputs[0];
  gssize sample_bytes = (gssize) gst_cufft_format_bytes (place.format);
  const gsize sizes[] = { 1, (gsize) (input.array.strides[0] / sample_bytes) };
  input.array.strides[1] = sample_bytes;
  gst_cufft_builder_open (builder, input, G_N_ELEMENTS (sizes), sizes);
  builder->open.kind = GST_CUFFT_PASS_MERGE;
  builder->open.average = mode;
  builder->open.gain = builder->gain;
  builder->open.decibels = op->scale;
  builder->gain = 1;
  gst_cufft_builder_store (builder, place);
  builder->plan->constant_bytes += sizes[1] * (2 * sizeof (gdouble) + 2 * (gsize) sample_bytes);
}

static void
add_store (GstCufftBuilder *builder, const GstCufftStage *stage)
{
  GstCufftPlace place = { stage->out->format };

  gst_cufft_builder_apply_gain (builder, 0);
  if (gst_cufft_builder_is_stored (builder, place))
    return;
  GstCufftPlanned *planned = gst_cufft_builder_store (builder, place);
  planned->pass.counts_clips = gst_cufft_type_is_integer (place.format.type);
  planned->clips = planned->pass.counts_clips ? (gsize *) &stage->clips : NULL;
  builder->open.is_double = is_wide (place.format);
  builder->bound = INFINITY;
}

static void
add_op (GstCufftBuilder *builder, const GstCufftOp *op, const GstCufftChain *chain)
{
  switch (op->kind) {
  case GST_CUFFT_OP_BEGIN:
    add_begin (builder, op->stage);
    break;
  case GST_CUFFT_OP_TAKE:
    gst_cufft_builder_take (builder, op->axis, &op->map);
    break;
  case GST_CUFFT_OP_DETREND:
    add_detrend (builder, op->axes);
    break;
  case GST_CUFFT_OP_AFFINE:
    builder->gain *= op->scale;
    if (op->zero != 0)
      gst_cufft_builder_apply_gain (builder, op->zero);
    break;
  case GST_CUFFT_OP_MULTIPLY:
  case GST_CUFFT_OP_MASK:
    gst_cufft_builder_table (
        builder, op->kind == GST_CUFFT_OP_MASK ? GST_CUFFT_STEP_MASK : GST_CUFFT_STEP_MULTIPLY, &op->table);
    break;
  case GST_CUFFT_OP_EDGE:
    add_edge (builder, op->axes, chain->hop);
    break;
  case GST_CUFFT_OP_ROTATE:
    add_rotate (builder, op->turns);
    break;
  case GST_CUFFT_OP_POWER:
  case GST_CUFFT_OP_MAGNITUDE: {
    gboolean squares = op->kind == GST_CUFFT_OP_POWER;
    gst_cufft_builder_step (builder,
                            (GstCufftStep){ squares ? GST_CUFFT_STEP_POWER : GST_CUFFT_STEP_MAGNITUDE });
    builder->gain = squares ? builder->gain * builder->gain : fabs (builder->gain);
    builder->bound = INFINITY;
    break;
  }
  case GST_CUFFT_OP_DECIBEL:
    gst_cufft_builder_apply_gain (builder, 0);
    gst_cufft_builder_step (builder, (GstCufftStep){ GST_CUFFT_STEP_DECIBEL, .scale = op->scale });
    break;
  case GST_CUFFT_OP_SUM:
    add_sum (builder, op->axes);
    break;
  case GST_CUFFT_OP_AVERAGE:
    add_average (builder, op);
    break;
  case GST_CUFFT_OP_STORE:
    add_store (builder, op->stage);
    break;
  default:
    g_assert_not_reached ();
  }
}

/* Leaves the result dense in the output's format. An array that lies so already becomes the output itself. */
static void
add_output (GstCufftBuilder *builder, const GstCufftChain *chain)
{
  const GstCufftStage *last = gst_cufft_chain_last (chain);
  const GstCufftPlace place = { gst_cufft_chain_output (chain)->format,
                                last && last->n_outputs ? ~(2u << last->time_axis) : 0 };

  gst_cufft_builder_apply_gain (builder, 0);
  if (!gst_cufft_builder_is_stored (builder, place))
    gst_cufft_builder_store (builder, place);
  if (builder->plan->passes->len)
    gst_cufft_plan_storage (builder->plan, builder->open.inputs[0].array.slot)->kind =
        GST_CUFFT_STORAGE_OUTPUT;
}

GstCufftPlan *
gst_cufft_plan_new (const GstCufftChain *chain, const GstCufftTarget *target)
{
  g_autoptr (GArray) ops = gst_cufft_order_ops (chain);
  GstCufftBuilder builder;

  gst_cufft_builder_init (&builder, chain, target);
  builder.open.is_double = is_wide (chain->inputs[0].info->format);
  for (guint i = 0; i < ops->len;) {
    const GstCufftOp *op = &g_array_index (ops, GstCufftOp, i);
    if (op->kind == GST_CUFFT_OP_TRANSFORM) {
      i += gst_cufft_builder_transforms (&builder, op, ops->len - i);
    } else if (op->kind == GST_CUFFT_OP_SUM && i + 1 < ops->len &&
               gst_cufft_builder_fold (&builder, op->axes, op + 1)) {
      i += 2;
    } else if (op->kind >= GST_CUFFT_OP_KEEP) {
      i += gst_cufft_builder_align (&builder, op);
    } else {
      add_op (&builder, op, chain);
      i++;
    }
  }
  add_output (&builder, chain);
  gst_cufft_builder_finish (&builder);
  return builder.plan;
}

void
gst_cufft_plan_free (GstCufftPlan *plan)
{
  g_array_unref (plan->passes);
  g_array_unref (plan->storages);
  g_free (plan);
}
