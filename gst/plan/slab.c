#include "plan/slab.h"
#include "plan/edit.h"

static void
crop (GstCufftPass *pass, GstCufftLaunch *launch, guint d, gsize origin, gsize size)
{
  const GstCufftMap range = gst_cufft_map_range (pass->dims[d].length, origin, 1, size);

  gst_cufft_pass_take (pass, d, &range);
  if (pass->dims[d].load.list)
    launch->slots[pass->dims[d].list_slot] = (gchar *) g_bytes_get_data (pass->dims[d].load.list, NULL);
  pass->output.offset += origin * (gsize) pass->output.strides[d];
  for (GstCufftStep *step = pass->steps; step < pass->steps + pass->n_steps; step++) {
    step->operand.offset += origin * (gsize) step->operand.strides[d];
    if (gst_cufft_step_has_operand (step) && d == step->dim)
      step->period = 0;
    if (step->kind == GST_CUFFT_STEP_TWIDDLE && (d == step->dim || d == step->dim + 1))
      launch->origin[d - step->dim] = (gint64) origin;
  }
}

/* A pass that has the steps of `whole` from `begin` up to `end`, and loads what they start from. */
static GstCufftPass
part_of (const GstCufftPass *whole, guint begin, guint end)
{
  GstCufftPass part = { GST_CUFFT_PASS_MAP, whole->is_double, whole->rank, .n_steps = end - begin,
                        .gain = 1 };

  memcpy (part.steps, whole->steps + begin, part.n_steps * sizeof *part.steps);
  part.loads_complex = begin ? gst_cufft_step_gives_complex (&whole->steps[begin - 1]) : whole->loads_complex;
  return part;
}

static GstCufftArray
dense_floats (const GstCufftPass *pass, guint slot, gboolean is_complex, gboolean is_output)
{
  return gst_cufft_pass_dense_array (pass, slot, gst_cufft_format_float (pass->is_double, is_complex),
                                     is_output);
}

void
gst_cufft_slab_init (GstCufftSlab *slab, const GstCufftPass *pass, const GstCufftLaunch *launch,
                     const gsize *origin, const gsize *sizes)
{
  GstCufftPass box = *pass, *gather = &slab->gather, *transform = &slab->transform, *scatter = &slab->scatter;
  guint transformed = gst_cufft_pass_transformed (pass), begin = 0, end = pass->n_steps;

  slab->launch = *launch;
  for (guint d = 1; d < box.rank; d++) {
    box.dims[d].load = gst_cufft_map_copy (&box.dims[d].load);
    if (!(transformed & 1u << d))
      crop (&box, &slab->launch, d, origin[d], sizes[d]);
  }
  while (box.steps[begin].kind != GST_CUFFT_STEP_TRANSFORM)
    begin++;
  while (box.steps[end - 1].kind != GST_CUFFT_STEP_TRANSFORM)
    end--;

  *gather = part_of (&box, 0, begin);
  *transform = part_of (&box, begin, end);
  *scatter = part_of (&box, end, box.n_steps);
  for (guint d = 0; d < box.rank; d++) {
    gather->dims[d] = transform->dims[d] = box.dims[d];
    gather->dims[d].length = box.dims[d].load.size;
    gather->dims[d].store = transform->dims[d].load = gst_cufft_map_all (box.dims[d].load.size);
    scatter->dims[d] = gst_cufft_dim_plain (box.dims[d].store.size);
  }
  memcpy (gather->inputs, box.inputs, sizeof box.inputs);
  gather->combine = box.combine;
  gather->output = dense_floats (gather, GST_CUFFT_SLAB_SLOT, transform->loads_complex, TRUE);

  scatter->inputs[0] =
      (GstCufftInput){ dense_floats (scatter, GST_CUFFT_SLAB_SLOT, scatter->loads_complex, FALSE), 0, 1 };
  scatter->output = box.output;
  scatter->counts_clips = box.counts_clips;
  scatter->average = box.average;
}

GstCufftStage *
gst_cufft_slab_stage (const GstCufftSlab *slab)
{
  const GstCufftPass *pass = &slab->transform;
  g_autoptr (GstCufftInfo) in = gst_cufft_info_new (slab->gather.output.format);
  gsize sizes[GST_CUFFT_MAX_RANK] = { 0 };

  for (guint d = 1; d < pass->rank; d++)
    sizes[d - 1] = pass->dims[d].load.size;
  gst_cufft_info_set_shape (in, sizes, pass->rank - 1);
  GstCufftStage *stage = gst_cufft_stage_new (in);
  gst_cufft_stage_compute (stage, pass->is_double, slab->scatter.loads_complex);
  for (const GstCufftStep *step = pass->steps; step < pass->steps + pass->n_steps; step++)
    gst_cufft_stage_transform (stage, step->dim - 1, pass->dims[step->dim].length, step->inverse, step->real);
  for (guint d = 1; d < pass->rank; d++) {
    gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_TAKE, d - 1, .map = pass->dims[d].store });
    stage->out->axes[d - 1].size = pass->dims[d].store.size;
  }
  return stage;
}
