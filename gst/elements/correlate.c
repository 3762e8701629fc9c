#include "elements/correlate.h"
#include "elements/transform.h"
#include "tensor/window.h"

static guint
first_axis (const GstCufftAlign *align, const GstCufftStage *stage)
{
  return stage->in->rank - (guint) align->n_axes;
}

/* The place of a frame's axis in a GstCufftAlign. */
static guint
place_of (const GstCufftStage *stage, guint axis)
{
  return axis + GST_CUFFT_ALIGN_AXES - stage->in->rank;
}

static guint
image_axes (const GstCufftAlign *align, const GstCufftStage *stage)
{
  return ((1u << align->n_axes) - 1) << first_axis (align, stage);
}

static void
add_op (GstCufftStage *stage, GstCufftOpKind kind, GstCufftKeptName kept, GstCufftAlign align)
{
  gst_cufft_stage_add (stage, (GstCufftOp){ kind, stage->in->rank - 1, (1u << stage->in->rank) - 1,
                                            .kept = kept, .align = align });
}

static void
add_pass (GstCufftStage *stage, GstCufftAlignTask task, GstCufftKeptName second, GstCufftAlign align)
{
  align.task = task;
  add_op (stage, GST_CUFFT_OP_ALIGN, second, align);
}

static void
divide_by_size (const GstCufftAlign *align, GstCufftStage *stage)
{
  gst_cufft_stage_add (stage,
                       (GstCufftOp){ GST_CUFFT_OP_AFFINE, .scale = 1 / gst_cufft_align_size (*align) });
}

static void
add_forward (const GstCufftAlign *align, GstCufftStage *stage)
{
  for (guint a = stage->in->rank; a-- > first_axis (align, stage);)
    gst_cufft_stage_transform (stage, a, (gsize) align->lengths[place_of (stage, a)], FALSE,
                               align->is_real && a == stage->in->rank - 1);
}

void
gst_cufft_correlation_add_inverse (const GstCufftAlign *align, GstCufftStage *stage, const long long *lags)
{
  for (guint a = first_axis (align, stage); a < stage->in->rank; a++) {
    gsize length = (gsize) align->lengths[place_of (stage, a)];
    gsize n_lags = lags ? (gsize) lags[place_of (stage, a)] : 0;

    gst_cufft_stage_transform (stage, a, length, TRUE, align->is_real && a == stage->in->rank - 1);
    if (lags)
      gst_cufft_transform_take (stage, a, length, length - n_lags / 2, n_lags);
  }
}

static gboolean
keeps_mean (const GstCufftCorrelation *correlation)
{
  return correlation->method == GST_CUFFT_METHOD_PLAIN && correlation->gives == GST_CUFFT_GIVES_CORRELATION;
}

/* The first sample goes before the mean does, since only that leaves a blank image exactly 0. */
static gboolean
add_spectrum (const GstCufftCorrelation *correlation, GstCufftStage *stage, gboolean detrends, GError **error)
{
  const GstCufftAlign *align = &correlation->align;

  if (!keeps_mean (correlation))
    add_op (stage, GST_CUFFT_OP_SUBTRACT_FIRST, GST_CUFFT_KEPT_NOTHING, *align);
  if (!keeps_mean (correlation) && detrends)
    gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_DETREND, .axes = image_axes (align, stage) });
  for (guint a = first_axis (align, stage); a < stage->in->rank && correlation->window; a++) {
    gsize length = (gsize) align->lengths[place_of (stage, a)];
    gdouble *weights = gst_cufft_window_new (correlation->window, length, FALSE, error);
    if (!weights)
      return FALSE;
    gst_cufft_stage_add (
        stage, (GstCufftOp){ GST_CUFFT_OP_MULTIPLY, .table = gst_cufft_table_along (a, weights, length) });
  }
  add_forward (align, stage);
  return TRUE;
}

gboolean
gst_cufft_correlation_add_spectrum (const GstCufftCorrelation *correlation, GstCufftStage *stage,
                                    GError **error)
{
  return add_spectrum (correlation, stage, TRUE, error);
}

/* Without a window the mean is all in bin 0, where a reference that has none cancels it and saves a pass. */
static gboolean
cross_with_table (const GstCufftCorrelation *correlation, GstCufftStage *stage, GstCufftTable *spectrum,
                  GError **error)
{
  const GstCufftAlign *align = &correlation->align;
  gsize size_bytes,
      n_bins = (gsize) (align->lengths[0] * align->lengths[1] * gst_cufft_align_bins (*align, 2));
  gdouble *values = g_bytes_unref_to_data (spectrum->values, &size_bytes);

  for (gsize i = 1; i < size_bytes / sizeof *values; i += 2)
    values[i] = -values[i];
  for (gsize i = 0; i < size_bytes / sizeof *values && !correlation->window && !keeps_mean (correlation);
       i += 2 * n_bins)
    values[i] = values[i + 1] = 0;
  spectrum->values = g_bytes_new_take (values, size_bytes);

  gboolean is_added = add_spectrum (correlation, stage, correlation->window != NULL, error);
  divide_by_size (align, stage);
  gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_MULTIPLY, .table = *spectrum });
  return is_added;
}

static gboolean
cross_with_input (const GstCufftCorrelation *correlation, GstCufftStage *stage, GError **error)
{
  const GstCufftAlign *align = &correlation->align;

  add_op (stage, GST_CUFFT_OP_SEPARATE, GST_CUFFT_KEPT_FRAMES, *align);
  divide_by_size (align, stage);
  if (!add_spectrum (correlation, stage, TRUE, error))
    return FALSE;
  add_op (stage, GST_CUFFT_OP_KEEP, GST_CUFFT_KEPT_SPECTRUM, *align);
  add_op (stage, GST_CUFFT_OP_RECALL, GST_CUFFT_KEPT_FRAMES, *align);
  if (!add_spectrum (correlation, stage, TRUE, error))
    return FALSE;
  add_op (stage, GST_CUFFT_OP_CROSS, GST_CUFFT_KEPT_SPECTRUM, *align);
  return TRUE;
}

static void
give_correlation (const GstCufftAlign *align, GstCufftStage *stage)
{
  gst_cufft_correlation_add_inverse (align, stage, align->lags);
  for (guint a = first_axis (align, stage); a < stage->in->rank; a++) {
    GstCufftAxis *axis = &stage->out->axes[a];
    g_autofree gchar *name = g_strconcat (axis->name, "_lag", NULL);
    gsize n_lags = (gsize) align->lags[place_of (stage, a)], middle = n_lags / 2;
    const GstCufftAxis lags = { g_intern_string (name), axis->coords ? "" : axis->unit, n_lags,
                                .step = axis->coords ? 1 : axis->step };

    gst_cufft_axis_assign (axis, &lags);
    axis->start = -(gdouble) middle * axis->step;
  }
}

static void
give_shifts (const GstCufftAlign *align, GstCufftStage *stage)
{
  const gchar *labels[GST_CUFFT_ALIGN_AXES + 2] = { NULL };
  guint last = stage->in->rank - 1;

  for (gint i = 0; i < align->n_axes; i++)
    labels[i] = stage->in->axes[first_axis (align, stage) + (guint) i].name;
  labels[align->n_axes] = "score";
  gst_cufft_axis_assign (&stage->out->axes[last],
                         &(GstCufftAxis){ g_intern_string ("shift"), g_intern_string (""),
                                          (gsize) align->n_axes + 1, .step = 1, .labels = (GStrv) labels });
  gst_cufft_stage_drop (stage, image_axes (align, stage) & ~(1u << last));
}

static void
give_frames (const GstCufftAlign *align, GstCufftStage *stage)
{
  add_op (stage, GST_CUFFT_OP_KEEP, GST_CUFFT_KEPT_SHIFTS, *align);
  add_op (stage, GST_CUFFT_OP_RECALL, GST_CUFFT_KEPT_FRAMES, *align);
  add_forward (align, stage);
  divide_by_size (align, stage);
  add_pass (stage, GST_CUFFT_ALIGN_MOVE, GST_CUFFT_KEPT_SHIFTS, *align);
  gst_cufft_correlation_add_inverse (align, stage, NULL);
}

gboolean
gst_cufft_correlation_describe (const GstCufftCorrelation *correlation, GstCufftStage *stage,
                                GstCufftTable *spectrum, GError **error)
{
  const GstCufftAlign *align = &correlation->align;

  gst_cufft_stage_compute (stage, stage->in->format.type == GST_CUFFT_F64,
                           !align->is_real && correlation->gives != GST_CUFFT_GIVES_SHIFTS);
  stage->out->is_signal &= correlation->gives == GST_CUFFT_GIVES_FRAMES;
  if (spectrum && correlation->gives == GST_CUFFT_GIVES_FRAMES)
    add_op (stage, GST_CUFFT_OP_KEEP, GST_CUFFT_KEPT_FRAMES, *align);
  if (!(spectrum ? cross_with_table (correlation, stage, spectrum, error)
                 : cross_with_input (correlation, stage, error)))
    return FALSE;
  if (correlation->method != GST_CUFFT_METHOD_PLAIN)
    add_pass (stage,
              correlation->method == GST_CUFFT_METHOD_AUTO ? GST_CUFFT_ALIGN_WHITEN : GST_CUFFT_ALIGN_PHASE,
              GST_CUFFT_KEPT_NOTHING, *align);

  if (correlation->gives == GST_CUFFT_GIVES_CORRELATION) {
    give_correlation (align, stage);
    if (correlation->method != GST_CUFFT_METHOD_PLAIN)
      divide_by_size (align, stage);
    return TRUE;
  }
  add_op (stage, gst_cufft_align_takes_tally (*align) ? GST_CUFFT_OP_TALLY : GST_CUFFT_OP_KEEP,
          GST_CUFFT_KEPT_SPECTRUM, *align);
  gst_cufft_correlation_add_inverse (align, stage, align->lags);
  add_pass (stage, GST_CUFFT_ALIGN_PEAK, GST_CUFFT_KEPT_SPECTRUM, *align);
  (correlation->gives == GST_CUFFT_GIVES_SHIFTS ? give_shifts : give_frames) (align, stage);
  return TRUE;
}
