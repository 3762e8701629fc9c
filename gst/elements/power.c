/* cufftpower: calibrated power, with sums, averages and decibels. */
#include "elements/power.h"
#include "elements/element.h"
#include "elements/elements.h"

typedef struct {
  gchar *scale, *mode, *sum;
  gint average;
  gboolean db;
} Settings;

#define AT(member) G_STRUCT_OFFSET (Settings, member)
static const GstCufftProperty properties[] = {
  { "scale", "spectrum or density, as in SciPy; raw for |X|^2; magnitude for |X|", GST_CUFFT_PROPERTY_TEXT,
    AT (scale), .text = "spectrum" },
  { "average", "The frames in each average (-1: the whole stream, which ends time)", GST_CUFFT_PROPERTY_INT,
    AT (average), 1 },
  { "mode", "The average: mean, max, min or exponential", GST_CUFFT_PROPERTY_TEXT, AT (mode),
    .text = "mean" },
  { "sum", "Axes to add over, such as y,x", GST_CUFFT_PROPERTY_TEXT, AT (sum) },
  { "db", "Give decibels, after sums and averages: 10 log10, or 20 log10 of a magnitude",
    GST_CUFFT_PROPERTY_FLAG, AT (db) },
  { NULL },
};

enum { SCALE_RAW = GST_CUFFT_SCALING_DENSITY + 1, SCALE_MAGNITUDE };

static gboolean
calibrate (GstCufftStage *stage, GstCufftScaling scaling, GError **error)
{
  const GstCufftInfo *in = stage->in;

  gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_AFFINE, .scale = in->dropped_gains[scaling] });
  for (guint a = 0; a < in->rank; a++) {
    const GstCufftAxis *axis = &in->axes[a];
    if (!axis->spectrum.onesided) {
      gst_cufft_stage_add (
          stage, (GstCufftOp){ GST_CUFFT_OP_AFFINE, .scale = gst_cufft_spectrum_gain (axis, scaling, 0) });
      continue;
    }
    gdouble *gains = gst_cufft_table_values_new (axis->size, error);
    if (!gains)
      return FALSE;
    for (gsize k = 0; k < axis->size; k++)
      gains[k] = gst_cufft_spectrum_gain (axis, scaling, k);
    gst_cufft_stage_add (
        stage, (GstCufftOp){ GST_CUFFT_OP_MULTIPLY, .table = gst_cufft_table_along (a, gains, axis->size) });
  }
  return TRUE;
}

gboolean
gst_cufft_power_add (GstCufftStage *stage, gint scale, GError **error)
{
  const GstCufftInfo *in = stage->in;
  GstCufftInfo *out = stage->out;
  gboolean is_spectrum = in->dropped_gains[0] != 1 || in->dropped_gains[1] != 1;

  for (guint a = 0; a < in->rank; a++)
    is_spectrum |= in->axes[a].spectrum.length != 0;
  /* Real values along a spectrum's axes are powers already. */
  gboolean calibrates = scale < SCALE_RAW && in->format.is_complex && is_spectrum;

  gst_cufft_stage_compute (stage, in->format.type == GST_CUFFT_F64, FALSE);
  out->is_signal = FALSE;
  out->quantity = scale == SCALE_MAGNITUDE                           ? GST_CUFFT_QUANTITY_MAGNITUDE
                  : calibrates && scale == GST_CUFFT_SCALING_DENSITY ? GST_CUFFT_QUANTITY_DENSITY
                                                                     : GST_CUFFT_QUANTITY_POWER;
  out->dropped_gains[0] = out->dropped_gains[1] = 1;
  gst_cufft_stage_add (
      stage, (GstCufftOp){ scale == SCALE_MAGNITUDE ? GST_CUFFT_OP_MAGNITUDE : GST_CUFFT_OP_POWER });
  return !calibrates || calibrate (stage, (GstCufftScaling) scale, error);
}

static gboolean
add_sum (GstCufftStage *stage, const gchar *names, GError **error)
{
  guint axes[GST_CUFFT_MAX_RANK], n_axes, mask = 0;

  if (!gst_cufft_info_find_axes (stage->in, "sum", names, axes, &n_axes, error))
    return FALSE;
  for (guint i = 0; i < n_axes; i++)
    mask |= 1u << axes[i];
  gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_SUM, .axes = mask });
  gst_cufft_stage_drop (stage, mask);
  return TRUE;
}

static gboolean
describe (gconstpointer data, GstCufftStage *stage, G_GNUC_UNUSED GstCufftElement *element, GError **error)
{
  const Settings *settings = data;
  const GstCufftInfo *in = stage->in;
  gint scale, mode;

  if (!gst_cufft_text_choice ("scale", settings->scale, "spectrum|density|raw|magnitude", &scale, error) ||
      !gst_cufft_text_choice ("mode", settings->mode, "mean|max|min|exponential", &mode, error))
    return FALSE;
  GstCufftAverage average = GST_CUFFT_AVERAGE_MEAN + mode;
  if (settings->average == 0 || settings->average < -1)
    return gst_cufft_refuse (error, "average=%d: give a count of frames, or -1 for all", settings->average);
  if (settings->average < 0 && average == GST_CUFFT_AVERAGE_EXPONENTIAL)
    return gst_cufft_refuse (error,
                             "average=-1 with mode=exponential: give its time constant as a count of frames");

  if (!gst_cufft_power_add (stage, scale, error))
    return FALSE;
  stage->out->is_decibels = settings->db;
  if (settings->sum && !add_sum (stage, settings->sum, error))
    return FALSE;

  gdouble decibels = !settings->db ? 0 : scale == SCALE_MAGNITUDE ? 20 : 10;
  if (!in->has_time || (settings->average == 1 && average != GST_CUFFT_AVERAGE_EXPONENTIAL)) {
    if (settings->db)
      gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_DECIBEL, .scale = decibels });
    return TRUE;
  }
  gst_cufft_stage_average (stage, average, settings->average < 0 ? GST_CUFFT_WHOLE_STREAM : settings->average,
                           decibels);
  return TRUE;
}

GType
gst_cufft_power_get_type (void)
{
  static const GstCufftElementSpec spec = {
    "GstCufftPower",
    "Power",
    "Gives calibrated power spectra or magnitudes, with sums, averages and decibels",
    properties,
    sizeof (Settings),
    describe,
  };
  return gst_cufft_element_register (&spec);
}
