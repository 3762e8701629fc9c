/* The operations that compare frames with a reference. They need values twice, so the builder keeps arrays.
 */
#include "plan/builder.h"
#include "plan/edit.h"

#include <math.h>

/* An image has the innermost axes of the operation's stage. Dimensions that earlier stages dropped may lie
 * among them, with one position each. */
static guint
image_dims (const GstCufftOp *op)
{
  gboolean has_channels = op->stage->in->rank > (guint) op->align.n_axes;
  return has_channels ? op->axes & (op->axes - 1) : op->axes;
}

static void
store_floats (GstCufftBuilder *builder)
{
  gst_cufft_builder_apply_gain (builder, 0);
  if (!gst_cufft_builder_is_stored (builder, gst_cufft_builder_floats (builder)))
    gst_cufft_builder_store (builder, gst_cufft_builder_floats (builder));
}

static GstCufftKept
describe_open (const GstCufftBuilder *builder)
{
  GstCufftKept kept = { .input = builder->open.inputs[0], .is_held = TRUE };

  gst_cufft_builder_sizes (builder, kept.sizes);
  return kept;
}

/* Values that need only be unpacked stay where they lie. */
static GstCufftKept
keep (GstCufftBuilder *builder)
{
  const GstCufftPass *pass = &builder->open;
  gboolean is_array = !pass->n_steps && !pass->combine && builder->gain == 1;

  for (guint d = 1; d < pass->rank; d++)
    is_array &= gst_cufft_map_is_all (&pass->dims[d].load);
  if (!is_array)
    store_floats (builder);
  return describe_open (builder);
}

static void
recall (GstCufftBuilder *builder, const GstCufftKept *kept)
{
  gst_cufft_builder_open (builder, kept->input, builder->open.rank, kept->sizes);
  builder->bound = INFINITY;
}

static void
subtract_first (GstCufftBuilder *builder, guint dims)
{
  const GstCufftKept values = keep (builder);
  GstCufftKept first = values;

  for (guint d = 1; d < builder->open.rank; d++)
    first.sizes[d] = dims & 1u << d ? 1 : first.sizes[d];
  recall (builder, &first);
  gst_cufft_builder_store (builder, gst_cufft_builder_floats (builder));
  GstCufftArray operand = builder->open.inputs[0].array;
  for (guint d = 1; d < builder->open.rank; d++)
    operand.strides[d] = dims & 1u << d ? 0 : operand.strides[d];
  recall (builder, &values);
  gst_cufft_builder_step (builder, (GstCufftStep){ GST_CUFFT_STEP_SUBTRACT, .operand = operand });
}

/* The inverse transform `next` follows, along the dimension that is summed. Where the two share the open
 * pass, the spectrum is never stored. Returns whether they do. */
static gboolean
tally (GstCufftBuilder *builder, const GstCufftOp *next, GstCufftKept *kept)
{
  const GstCufftPlace place = { gst_cufft_format_float (builder->open.is_double, FALSE) };

  gst_cufft_builder_apply_gain (builder, 0);
  *kept = describe_open (builder);
  kept->sizes[next->axis] = 1;
  if (gst_cufft_builder_bridge (builder, (GstCufftStep){ GST_CUFFT_STEP_TALLY, .dim = next->axis }, next)) {
    GstCufftArray *operand = &builder->open.steps[builder->open.n_steps - 2].operand;
    kept->input.array = *operand =
        gst_cufft_builder_scratch (builder, place, builder->open.rank, kept->sizes);
    operand->strides[next->axis] = 0;
    return TRUE;
  }
  kept->input.array =
      gst_cufft_builder_sum (builder, 1u << next->axis, GST_CUFFT_SUM_MAGNITUDES, kept->sizes);
  return FALSE;
}

static void
add_pass (GstCufftBuilder *builder, const GstCufftOp *op)
{
  const GstCufftAlign *align = &op->align;
  gboolean finds_peak = align->task == GST_CUFFT_ALIGN_PEAK;
  guint rank = builder->open.rank;
  gsize n_images = 1;

  store_floats (builder);
  GstCufftKept result = describe_open (builder);
  GstCufftPlace place = { gst_cufft_format_float (builder->open.is_double, TRUE) };
  for (guint d = 1; d < rank; d++)
    if (!(image_dims (op) & 1u << d))
      n_images *= result.sizes[d];
    else if (finds_peak)
      result.sizes[d] = d == op->axis ? (gsize) align->n_axes + 1 : 1;

  GstCufftPass pass = { GST_CUFFT_PASS_ALIGN,
                        builder->open.is_double,
                        .rank = 2,
                        .dims = { gst_cufft_dim_plain (1), gst_cufft_dim_plain (n_images) },
                        .inputs = { result.input },
                        .align = *align };
  const gsize work_sizes[] = { 1, n_images * (gsize) gst_cufft_align_work (*align) };
  guint work = gst_cufft_builder_scratch (builder, place, G_N_ELEMENTS (work_sizes), work_sizes).slot;
  place.format.is_complex = !finds_peak;
  pass.output = gst_cufft_builder_scratch (builder, place, rank, result.sizes);

  GstCufftPlanned *planned = gst_cufft_builder_emit (builder, &pass);
  planned->storage_of_slot[GST_CUFFT_ALIGN_SECOND] =
      (op->kept ? builder->kept[op->kept].input : result.input).array.slot;
  planned->storage_of_slot[GST_CUFFT_ALIGN_WORK] = work;
  planned->n_slots = GST_CUFFT_ALIGN_WORK + 1;
  result.input = (GstCufftInput){ pass.output, 0, 1 };
  recall (builder, &result);
}

guint
gst_cufft_builder_align (GstCufftBuilder *builder, const GstCufftOp *ops)
{
  const GstCufftOp *op = ops;
  GstCufftKept *kept = &builder->kept[op->kept];

  switch (op->kind) {
  case GST_CUFFT_OP_SEPARATE:
    *kept = describe_open (builder);
    builder->open.combine = GST_CUFFT_COMBINE_NONE;
    builder->open.inputs[0] = builder->open.inputs[1];
    break;
  case GST_CUFFT_OP_KEEP:
    if (op->kept != GST_CUFFT_KEPT_FRAMES)
      store_floats (builder);
    *kept = keep (builder);
    break;
  case GST_CUFFT_OP_TALLY:
    return tally (builder, op + 1, kept) ? 2 : 1;
  case GST_CUFFT_OP_RECALL:
    recall (builder, kept);
    break;
  case GST_CUFFT_OP_CROSS:
    store_floats (builder);
    builder->open.inputs[1] = kept->input;
    builder->open.combine = GST_CUFFT_COMBINE_CROSS;
    break;
  case GST_CUFFT_OP_SUBTRACT_FIRST:
    subtract_first (builder, image_dims (op));
    break;
  default:
    add_pass (builder, op);
  }
  return 1;
}

gboolean
gst_cufft_builder_must_preserve (const GstCufftBuilder *builder, guint storage)
{
  for (guint k = 0; k < G_N_ELEMENTS (builder->kept); k++)
    if (builder->kept[k].is_held && builder->kept[k].input.array.slot == storage)
      return TRUE;
  return gst_cufft_plan_storage (builder->plan, storage)->kind == GST_CUFFT_STORAGE_INPUT;
}
