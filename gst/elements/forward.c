/* cufft: the forward transform. */
#include "elements/element.h"
#include "elements/elements.h"
#include "elements/transform.h"
#include "tensor/spectrum.h"

typedef struct {
  gchar *axes, *size, *window, *detrend, *norm, *precision;
  gboolean shift, onesided;
} Settings;

#define AT(member) G_STRUCT_OFFSET (Settings, member)
static const GstCufftProperty properties[] = {
  { "axes", "The axes to transform, such as y,x (unset: all but channel)", GST_CUFFT_PROPERTY_TEXT,
    AT (axes) },
  { "size",
    "The transform's lengths in samples, in the order of axes, such as 1024x1024: zeros at the end, or a "
    "crop (unset: the frame's)",
    GST_CUFFT_PROPERTY_TEXT, AT (size) },
  { "window",
    "none, hann, hamming, blackman, blackmanharris, nuttall, flattop, bartlett, kaiser:BETA, tukey:ALPHA, "
    "gaussian:SIGMA, chebwin:DB, or a file",
    GST_CUFFT_PROPERTY_TEXT, AT (window), .text = "none" },
  { "detrend", "none, or mean to subtract the mean over the transformed axes, before the window",
    GST_CUFFT_PROPERTY_TEXT, AT (detrend), .text = "none" },
  { "norm", "backward, ortho or forward, as in NumPy", GST_CUFFT_PROPERTY_TEXT, AT (norm),
    .text = "backward" },
  { "shift", "Put frequency 0 in the middle of each two-sided axis", GST_CUFFT_PROPERTY_FLAG, AT (shift) },
  { "onesided", "Keep n/2+1 bins of the innermost transformed axis of real input", GST_CUFFT_PROPERTY_FLAG,
    AT (onesided), TRUE },
  { "precision", "auto (double for f64 and cf64, else single), half, single or double",
    GST_CUFFT_PROPERTY_TEXT, AT (precision), .text = "auto" },
  { NULL },
};

enum { PRECISION_AUTO, PRECISION_HALF, PRECISION_SINGLE, PRECISION_DOUBLE };

/* Weights the `size` samples of `axis`, and notes the window's sums in the output's axis. */
static gboolean
add_window (GstCufftStage *stage, guint axis, gsize size, const gchar *window, GError **error)
{
  GstCufftSpectrum *spectrum = &stage->out->axes[axis].spectrum;
  long double sum = 0, energy = 0;

  spectrum->window_sum = spectrum->window_energy = (gdouble) size;
  if (!g_ascii_strcasecmp (window, "none"))
    return TRUE;
  gdouble *weights = gst_cufft_transform_window (window, size, error);
  if (!weights)
    return FALSE;
  if (stage->out->framing.size && g_str_equal (stage->in->axes[axis].name, "t"))
    stage->out->framing.window = g_intern_string (window);
  for (gsize i = 0; i < size; i++) {
    sum += weights[i];
    energy += weights[i] * weights[i];
  }
  spectrum->window_sum = (gdouble) sum;
  spectrum->window_energy = (gdouble) energy;
  gst_cufft_stage_add (
      stage, (GstCufftOp){ GST_CUFFT_OP_MULTIPLY, .table = gst_cufft_table_along (axis, weights, size) });
  return TRUE;
}

static gboolean
describe (gconstpointer data, GstCufftStage *stage, G_GNUC_UNUSED GstCufftElement *element, GError **error)
{
  const Settings *settings = data;
  const GstCufftInfo *in = stage->in;
  GstCufftTransformAxes chosen;
  gint detrend, norm, precision;

  if (!gst_cufft_text_choice ("detrend", settings->detrend, "none|mean", &detrend, error) ||
      !gst_cufft_text_choice ("norm", settings->norm, GST_CUFFT_NORMS, &norm, error) ||
      !gst_cufft_text_choice ("precision", settings->precision, "auto|half|single|double", &precision,
                              error) ||
      !gst_cufft_transform_axes (&chosen, in, settings->axes, "", settings->size, error))
    return FALSE;
  gst_cufft_stage_compute (
      stage, precision == PRECISION_AUTO ? in->format.type == GST_CUFFT_F64 : precision == PRECISION_DOUBLE,
      TRUE);
  stage->allows_half = precision == PRECISION_HALF;

  for (guint i = 0; i < chosen.count; i++) {
    guint a = chosen.axes[i];
    const GstCufftAxis *axis = &in->axes[a];
    gsize length = chosen.lengths[a] ? chosen.lengths[a] : axis->size;
    gboolean onesided = settings->onesided && !in->format.is_complex && chosen.mask >> a == 1;
    if (stage->allows_half && length & (length - 1))
      return gst_cufft_refuse (
          error,
          "precision=half needs lengths that are powers of two, but %s has %zu: pad with size, or use single",
          axis->name, length);
    gst_cufft_spectrum_forward (
        &stage->out->axes[a],
        (GstCufftSpectrum){ length, onesided, settings->shift && !onesided, .norm = norm,
                            .center = g_str_equal (axis->name, "t") ? in->center_frequency : 0 });
    if (length < axis->size && g_str_equal (axis->name, "t"))
      stage->out->framing = (GstCufftFraming){ 0 };
    gst_cufft_transform_take (stage, a, axis->size, 0, MIN (axis->size, length));
  }
  if (!gst_cufft_info_check (stage->out, error))
    return FALSE;
  if (detrend)
    gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_DETREND, .axes = chosen.mask });
  for (guint i = 0; i < chosen.count; i++) {
    guint a = chosen.axes[i];
    gsize length = stage->out->axes[a].spectrum.length;
    gst_cufft_stage_add (
        stage, (GstCufftOp){ GST_CUFFT_OP_AFFINE, .scale = gst_cufft_norm_factor (norm, length, FALSE) });
    if (!add_window (stage, a, MIN (in->axes[a].size, length), settings->window, error))
      return FALSE;
  }
  for (guint a = in->rank; a--;) {
    const GstCufftSpectrum *spectrum = &stage->out->axes[a].spectrum;
    if (!(chosen.mask & 1u << a))
      continue;
    gst_cufft_stage_transform (stage, a, spectrum->length, FALSE, spectrum->onesided);
    if (spectrum->shifted)
      gst_cufft_transform_take (stage, a, spectrum->length, (spectrum->length + 1) / 2, spectrum->length);
  }
  return TRUE;
}

GType
gst_cufft_forward_get_type (void)
{
  static const GstCufftElementSpec spec = {
    "GstCufft", "Fourier transform", "Transforms frames of any size along any axes, with windows and padding",
    properties, sizeof (Settings),   describe,
  };
  return gst_cufft_element_register (&spec);
}
