#include "plan/edit.h"

void
gst_cufft_pass_clear (GstCufftPass *pass)
{
  for (guint d = 0; d < pass->rank; d++)
    gst_cufft_map_clear (&pass->dims[d].load);
}

void
gst_cufft_pass_take (GstCufftPass *pass, guint d, const GstCufftMap *map)
{
  GstCufftDim *dim = &pass->dims[d];

  gst_cufft_map_compose (&dim->load, map);
  dim->length = map->size;
  dim->store = gst_cufft_map_all (map->size);
  if (!gst_cufft_map_is_straight (&dim->load))
    return;
  for (guint i = 0; i < G_N_ELEMENTS (pass->inputs); i++) {
    GstCufftArray *array = &pass->inputs[i].array;
    array->offset += dim->load.start * (gsize) array->strides[d];
    array->strides[d] *= dim->load.step;
  }
  dim->load = dim->store;
}

GstCufftArray
gst_cufft_pass_dense_array (const GstCufftPass *pass, guint slot, GstCufftFormat format, gboolean is_output)
{
  GstCufftArray array = { slot, format };
  gssize stride = (gssize) gst_cufft_format_bytes (format);

  for (guint d = pass->rank; d--;) {
    array.strides[d] = stride;
    stride *= (gssize) (is_output ? pass->dims[d].store.size : pass->dims[d].load.size);
  }
  return array;
}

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
    if (step->kind == GST_CUFFT_STEP_TWIDDLE && (d == step->dim || d == step->dim + 1))
      launch->origin[d - step->dim] = (gint64) origin;
    if (step->kind == GST_CUFFT_STEP_EDGE && d == step->dim) {
      launch->edge_begin -= (gint64) origin;
      launch->edge_end -= (gint64) origin;
    }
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

  transform->kind = box.kind;
  transform->inputs[0] =
      (GstCufftInput){ dense_floats (transform, 1, transform->loads_complex, FALSE), 0, 1 };
  transform->output = dense_floats (transform, 0, scatter->loads_complex, TRUE);

  scatter->inputs[0] =
      (GstCufftInput){ dense_floats (scatter, GST_CUFFT_SLAB_SLOT, scatter->loads_complex, FALSE), 0, 1 };
  scatter->output = box.output;
  scatter->counts_clips = box.counts_clips;
  scatter->average = box.average;
}
