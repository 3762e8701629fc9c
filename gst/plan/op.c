#include "plan/op.h"

#include <math.h>

static void
op_clear (gpointer data)
{
  GstCufftOp *op = data;

  gst_cufft_map_clear (&op->map);
  g_clear_pointer (&op->table.values, g_bytes_unref);
}

GArray *
gst_cufft_ops_new (void)
{
  GArray *ops = g_array_new (FALSE, FALSE, sizeof (GstCufftOp));

  g_array_set_clear_func (ops, op_clear);
  return ops;
}

GstCufftStage *
gst_cufft_stage_new (const GstCufftInfo *in)
{
  GstCufftStage *stage = g_atomic_rc_box_new0 (GstCufftStage);

  stage->in = gst_cufft_info_ref (in);
  stage->out = gst_cufft_info_copy (in);
  stage->ops = gst_cufft_ops_new ();
  return stage;
}

GstCufftStage *
gst_cufft_stage_ref (GstCufftStage *stage)
{
  return g_atomic_rc_box_acquire (stage);
}

static void
stage_clear (gpointer data)
{
  GstCufftStage *stage = data;

  gst_cufft_info_unref (stage->in);
  gst_cufft_info_unref (stage->out);
  g_array_unref (stage->ops);
  gst_cufft_map_clear (&stage->frames);
  g_clear_pointer (&stage->zeroed, gst_cufft_stage_unref);
}

void
gst_cufft_stage_unref (GstCufftStage *stage)
{
  g_atomic_rc_box_release_full (stage, stage_clear);
}

void
gst_cufft_stage_add (GstCufftStage *stage, GstCufftOp op)
{
  g_array_append_val (stage->ops, op);
}

void
gst_cufft_stage_transform (GstCufftStage *stage, guint axis, gsize length, gboolean inverse, gboolean real)
{
  gst_cufft_stage_add (stage,
                       (GstCufftOp){ GST_CUFFT_OP_TRANSFORM, axis,
                                     .map = gst_cufft_map_all (real && !inverse ? length / 2 + 1 : length),
                                     .length = length, .inverse = inverse, .real = real });
}

void
gst_cufft_stage_average (GstCufftStage *stage, GstCufftAverage mode, gint64 n_frames, gdouble decibels)
{
  gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_AVERAGE, .scale = decibels });
  stage->average = mode;
  stage->group_frames = n_frames;
  stage->out->has_time = n_frames != GST_CUFFT_WHOLE_STREAM;
  if (stage->out->has_time)
    gst_cufft_info_keep_every (stage->out, 0, (guint64) n_frames);
  else
    stage->out->rate = 0;
}

void
gst_cufft_stage_compute (GstCufftStage *stage, gboolean is_double, gboolean gives_complex)
{
  stage->computes = TRUE;
  stage->is_double = is_double;
  stage->out->quantity = GST_CUFFT_QUANTITY_UNKNOWN;
  stage->out->is_decibels = FALSE;
  stage->out->format = gst_cufft_format_float (is_double, gives_complex);
  gst_cufft_info_set_signal (stage->out, stage->in->is_signal);
}

void
gst_cufft_stage_drop (GstCufftStage *stage, guint axes)
{
  stage->dropped = axes;
  for (guint a = stage->in->rank; a--;)
    if (axes & 1u << a)
      gst_cufft_info_remove_axis (stage->out, a);
}

void
gst_cufft_stage_unframe (GstCufftStage *stage, guint axis, guint dropped, gsize n_outputs)
{
  GstCufftInfo *out = stage->out;

  gst_cufft_stage_drop (stage, dropped | 1u << axis);
  stage->n_outputs = n_outputs;
  stage->time_axis = axis;
  out->framing = (GstCufftFraming){ 0 };
  out->time.step /= (gdouble) n_outputs;
  /* Dividing by the hop and multiplying again must give a whole rate back. */
  gdouble rate = out->rate * (gdouble) n_outputs;
  if (rate > 0)
    gst_cufft_info_set_rate (out, fabs (rate - round (rate)) <= 4 * DBL_EPSILON * rate ? round (rate) : rate);
}

GstCufftLayout
gst_cufft_layout_dense (GstCufftInfo *info)
{
  GstCufftLayout layout = { .info = info, .step_bytes = gst_cufft_format_bytes (info->format) };

  for (guint a = info->rank; a--; layout.step_bytes *= info->axes[a].size)
    layout.strides[a] = layout.step_bytes;
  layout.span_bytes = layout.step_bytes;
  return layout;
}

gboolean
gst_cufft_layout_insert_axis (GstCufftLayout *layout, guint at, const gchar *name, gsize size, gsize stride,
                              GError **error)
{
  if (!gst_cufft_info_insert_axis (layout->info, at, name, size, error))
    return FALSE;
  memmove (&layout->strides[at + 1], &layout->strides[at], (layout->info->rank - 1 - at) * sizeof (gsize));
  layout->strides[at] = stride;
  return TRUE;
}

gboolean
gst_cufft_layout_split_axis (GstCufftLayout *layout, guint axis, const gchar *name, gsize row_size,
                             GError **error)
{
  gsize n_rows = layout->info->axes[axis].size / row_size;

  layout->info->axes[axis].size = row_size;
  layout->info->framing = (GstCufftFraming){ 0 };
  return gst_cufft_layout_insert_axis (layout, axis, name, n_rows, row_size * layout->strides[axis], error);
}

void
gst_cufft_chain_extend (GstCufftChain *chain, const GstCufftChain *parent, GstCufftStage *stage, gsize every)
{
  *chain = *parent;
  chain->hop *= every;
  for (guint i = 0; i < gst_cufft_chain_count_inputs (chain); i++) {
    gst_cufft_info_ref (chain->inputs[i].info);
    chain->inputs[i].step_bytes *= every;
  }
  chain->stages = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cufft_stage_unref);
  for (guint s = 0; parent->stages && s < parent->stages->len; s++)
    g_ptr_array_add (chain->stages, gst_cufft_stage_ref (parent->stages->pdata[s]));
  if (stage)
    g_ptr_array_add (chain->stages, gst_cufft_stage_ref (stage));
}

void
gst_cufft_chain_clear (GstCufftChain *chain)
{
  for (guint i = 0; i < gst_cufft_chain_count_inputs (chain); i++)
    gst_cufft_info_unref (chain->inputs[i].info);
  g_ptr_array_unref (chain->stages);
}

GstCufftStage *
gst_cufft_chain_last (const GstCufftChain *chain)
{
  return chain->stages->len ? chain->stages->pdata[chain->stages->len - 1] : NULL;
}

const GstCufftInfo *
gst_cufft_chain_output (const GstCufftChain *chain)
{
  const GstCufftStage *last = gst_cufft_chain_last (chain);
  return last ? last->out : chain->inputs[0].info;
}
