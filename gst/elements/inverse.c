/* cuifft: the inverse transform. */
#include "elements/element.h"
#include "elements/elements.h"
#include "elements/transform.h"
#include "tensor/spectrum.h"

typedef struct {
  gchar *axes, *size, *norm;
  gboolean onesided, center;
} Settings;

#define AT(member) G_STRUCT_OFFSET (Settings, member)
static const GstCufftProperty properties[] = {
  { "axes", "The axes to transform (unset: every _freq axis, or all but channel if there is none)",
    GST_CUFFT_PROPERTY_TEXT, AT (axes) },
  { "size", "The output's lengths in samples, in the order of axes (unset: as the stream says)",
    GST_CUFFT_PROPERTY_TEXT, AT (size) },
  { "norm", "backward, ortho or forward, as in NumPy (unset: as the stream says, else backward)",
    GST_CUFFT_PROPERTY_TEXT, AT (norm) },
  { "onesided", "The innermost transformed axis of a spectrum from elsewhere holds n/2+1 bins",
    GST_CUFFT_PROPERTY_FLAG, AT (onesided) },
  { "center", "Put lag 0 in the middle", GST_CUFFT_PROPERTY_FLAG, AT (center) },
  { NULL },
};

/* The axis that holds half a spectrum, or -1. Its inverse is real only once all others have been undone. */
static gboolean
find_real_axis (const Settings *settings, const GstCufftInfo *in, guint mask, gint *real_axis, GError **error)
{
  *real_axis = settings->onesided ? g_bit_nth_msf (mask, -1) : -1;
  for (guint a = 0; a < in->rank; a++)
    if (mask & 1u << a && in->axes[a].spectrum.onesided)
      *real_axis = (gint) a;
  for (guint a = 0; a < in->rank && *real_axis >= 0; a++)
    if ((gint) a != *real_axis && (mask & 1u << a ? in->axes[a].spectrum.onesided
                                                  : in->axes[a].spectrum.length && in->format.is_complex))
      return gst_cufft_refuse (error,
                               "%s holds half a spectrum, which can only be undone last, after %s: add that "
                               "to axes, or use cufft onesided=false",
                               in->axes[*real_axis].name, in->axes[a].name);
  return TRUE;
}

static gboolean
describe (gconstpointer data, GstCufftStage *stage, G_GNUC_UNUSED GstCufftElement *element, GError **error)
{
  const Settings *settings = data;
  const GstCufftInfo *in = stage->in;
  GstCufftTransformAxes chosen;
  gint norm = -1, real_axis;

  if ((settings->norm && !gst_cufft_text_choice ("norm", settings->norm, GST_CUFFT_NORMS, &norm, error)) ||
      !gst_cufft_transform_axes (&chosen, in, settings->axes, "_freq", settings->size, error) ||
      !find_real_axis (settings, in, chosen.mask, &real_axis, error))
    return FALSE;
  gst_cufft_stage_compute (stage, in->format.type == GST_CUFFT_F64, real_axis < 0);

  for (guint i = 0; i < chosen.count; i++) {
    guint a = chosen.axes[i];
    const GstCufftAxis *axis = &in->axes[a];
    gboolean is_real = (gint) a == real_axis;
    gsize natural = axis->spectrum.length ? axis->spectrum.length
                    : is_real             ? 2 * (axis->size - 1)
                                          : axis->size;
    gsize length = chosen.lengths[a] ? chosen.lengths[a] : natural;

    if (axis->spectrum.partial)
      return gst_cufft_refuse (
          error, "only some bins of %s are left, so it cannot be undone: use cufftselect fill=zero",
          axis->name);
    if (!length)
      return gst_cufft_refuse (error, "onesided=true needs two bins or more along %s, or a size", axis->name);
    if (axis->spectrum.shifted)
      gst_cufft_transform_take (stage, a, axis->size, axis->size / 2, axis->size);
    gst_cufft_transform_take (stage, a, axis->size, 0, MIN (axis->size, is_real ? length / 2 + 1 : length));
    gst_cufft_stage_add (
        stage, (GstCufftOp){ GST_CUFFT_OP_AFFINE,
                             .scale = gst_cufft_norm_factor (
                                 norm < 0 ? axis->spectrum.norm : (GstCufftNorm) norm, length, TRUE) });
    gst_cufft_spectrum_inverse (&stage->out->axes[a], length, settings->center);
  }
  /* Outermost first, so that the first shares a pass with the last forward transform; the real axis last. */
  for (guint turn = 0; turn < 2 * in->rank; turn++) {
    guint a = turn % in->rank;
    gsize length = stage->out->axes[a].size;
    if (!(chosen.mask & 1u << a) || ((gint) a == real_axis) != (turn >= in->rank))
      continue;
    gst_cufft_stage_transform (stage, a, length, TRUE, (gint) a == real_axis);
    if (settings->center)
      gst_cufft_transform_take (stage, a, length, (length + 1) / 2, length);
  }
  return TRUE;
}

GType
gst_cufft_inverse_get_type (void)
{
  static const GstCufftElementSpec spec = {
    "GstCuifft",
    "Inverse Fourier transform",
    "Undoes cufft, with the shift, norm and length that the stream records",
    properties,
    sizeof (Settings),
    describe,
  };
  return gst_cufft_element_register (&spec);
}
