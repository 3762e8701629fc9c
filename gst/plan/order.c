#include "plan/order.h"

#define OP(ops, i) (&g_array_index (ops, GstCufftOp, i))

static GstCufftOp
translate (const GstCufftOp *op, const GstCufftStage *stage, const guint *dim_of_axis)
{
  GstCufftOp copy = *op;

  copy.stage = stage;
  copy.axis = dim_of_axis[op->axis];
  copy.axes = 0;
  copy.map = gst_cufft_map_copy (&op->map);
  if (copy.table.values)
    g_bytes_ref (copy.table.values);
  for (guint d = 0; d < GST_CUFFT_MAX_DIMS; d++)
    copy.table.sizes[d] = 1;
  for (guint a = 0; a < stage->in->rank; a++) {
    copy.axes |= (op->axes >> a & 1) << dim_of_axis[a];
    copy.table.sizes[dim_of_axis[a]] = op->table.sizes[a];
  }
  return copy;
}

/* Puts a selection as early as it can go: into the transform or selection that last shaped its dimension, or
 * behind the last operation that mixes positions along it. The tables that it passes shrink with it. */
static void
hoist (GArray *ops, GstCufftOp take)
{
  guint at = ops->len;

  for (; at > 0; at--) {
    GstCufftOp *before = OP (ops, at - 1);
    gboolean is_along = before->axis == take.axis;

    if (is_along && (before->kind == GST_CUFFT_OP_TAKE || before->kind == GST_CUFFT_OP_TRANSFORM)) {
      gst_cufft_map_compose (&before->map, &take.map);
      gst_cufft_map_clear (&take.map);
      return;
    }
    if (before->axes & 1u << take.axis)
      break;
    if (before->table.values)
      gst_cufft_table_take (&before->table, take.axis, &take.map);
  }
  g_array_insert_val (ops, at, take);
}

static gboolean
commute (const GstCufftOp *a, const GstCufftOp *b)
{
  return a->kind == GST_CUFFT_OP_TRANSFORM && b->kind == GST_CUFFT_OP_TRANSFORM && !a->real && !b->real &&
         a->axis != b->axis;
}

/* Among neighbouring complex transforms, those that shrink the frame go first, and those that pad it last. */
static void
sort_transforms (GArray *ops, const GstCufftInfo *source)
{
  g_autofree gdouble *growth = g_new0 (gdouble, ops->len);
  gsize sizes[GST_CUFFT_MAX_DIMS] = { 0 };

  for (guint a = 0; a < source->rank; a++)
    sizes[a + 1] = source->axes[a].size;
  for (guint i = 0; i < ops->len; i++) {
    GstCufftOp op = *OP (ops, i);
    if (op.kind != GST_CUFFT_OP_TAKE && op.kind != GST_CUFFT_OP_TRANSFORM)
      continue;

    gdouble own = (gdouble) op.map.size / (gdouble) sizes[op.axis];
    guint at = i;
    sizes[op.axis] = op.map.size;
    for (; at > 0 && commute (OP (ops, at - 1), &op) && growth[at - 1] > own; at--) {
      *OP (ops, at) = *OP (ops, at - 1);
      growth[at] = growth[at - 1];
    }
    *OP (ops, at) = op;
    growth[at] = own;
  }
}

GArray *
gst_cufft_order_ops (const GstCufftChain *chain)
{
  GArray *ops = gst_cufft_ops_new ();
  guint dim_of_axis[GST_CUFFT_MAX_RANK];

  for (guint a = 0; a < GST_CUFFT_MAX_RANK; a++)
    dim_of_axis[a] = a + 1;
  for (guint s = 0; s < chain->stages->len; s++) {
    const GstCufftStage *stage = chain->stages->pdata[s];
    const GstCufftOp begin = { .kind = GST_CUFFT_OP_BEGIN, .stage = stage };

    g_array_append_val (ops, begin);
    for (guint i = 0; i < stage->ops->len; i++) {
      GstCufftOp op = translate (OP (stage->ops, i), stage, dim_of_axis);
      if (op.kind == GST_CUFFT_OP_TAKE)
        hoist (ops, op);
      else
        g_array_append_val (ops, op);
    }
    for (guint a = 0, kept = 0; a < stage->in->rank; a++)
      if (!(stage->dropped & 1u << a))
        dim_of_axis[kept++] = dim_of_axis[a];
  }
  sort_transforms (ops, chain->inputs[0].info);
  return ops;
}
