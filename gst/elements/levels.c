#include "elements/levels.h"

#include "elements/power.h"

static gint
compare_coords (gconstpointer a, gconstpointer b, gpointer axis)
{
  gdouble first = gst_cufft_axis_coord (axis, *(const guint64 *) a),
          second = gst_cufft_axis_coord (axis, *(const guint64 *) b);
  return (first > second) - (first < second);
}

static GstCufftMap
find_order (const GstCufftAxis *axis)
{
  gsize n = axis->size;

  if (axis->coords) {
    g_autoptr (GArray) order = g_array_sized_new (FALSE, FALSE, sizeof (guint64), (guint) n);
    for (guint64 i = 0; i < n; i++)
      g_array_append_val (order, i);
    g_array_sort_with_data (order, compare_coords, (gpointer) axis);
    return gst_cufft_map_new (n, (const guint64 *) order->data, n);
  }
  /* An unshifted spectrum has its negative frequencies last. */
  gsize first = gst_cufft_axis_is_even (axis) ? 0 : (n + 1) / 2;
  return axis->step < 0 ? gst_cufft_map_range (n, (first + n - 1) % n, -1, n)
                        : gst_cufft_map_range (n, first, 1, n);
}

static void
sort_axis (GstCufftStage *stage, guint a)
{
  const GstCufftAxis *in = &stage->in->axes[a];
  GstCufftAxis *out = &stage->out->axes[a];
  GstCufftMap order = find_order (in);

  if (gst_cufft_map_is_all (&order))
    return;
  if (in->coords || in->labels) {
    gst_cufft_map_apply (&order, out);
  } else {
    out->start = gst_cufft_axis_coord (in, order.start);
    out->step = ABS (in->step);
    out->spectrum.shifted = TRUE;
  }
  gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_TAKE, a, .map = order });
}

gboolean
gst_cufft_levels_describe (GstCufftStage *stage, GError **error)
{
  const GstCufftInfo *in = stage->in;

  if (in->format.is_complex) {
    if (!gst_cufft_power_add (stage, GST_CUFFT_SCALING_SPECTRUM, error))
      return FALSE;
  } else {
    gst_cufft_stage_compute (stage, in->format.type == GST_CUFFT_F64, FALSE);
    stage->out->quantity = in->quantity;
    stage->out->is_decibels = in->is_decibels;
  }
  for (guint a = gst_cufft_info_first_axis (in); a < in->rank; a++)
    sort_axis (stage, a);
  return TRUE;
}
