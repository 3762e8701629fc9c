/* cufftconvert: stores values in another format, and leads out to audio, video and NNStreamer. */
#include "elements/element.h"
#include "elements/elements.h"
#include "elements/media.h"

typedef struct {
  gchar *format;
  GstCufftOptional scale, zero;
} Settings;

#define AT(member) G_STRUCT_OFFSET (Settings, member)
static const GstCufftProperty properties[] = {
  { "format", "The output's sample format (unset: what the next element asks for, else the input's)",
    GST_CUFFT_PROPERTY_TEXT, AT (format) },
  { "scale",
    "Writes value * scale + zero (both unset: the format's full scale for a signal, and 1 for an array; else "
    "1)",
    GST_CUFFT_PROPERTY_OPTIONAL, AT (scale) },
  { "zero", "Writes value * scale + zero (both unset: the format's zero for a signal; else 0)",
    GST_CUFFT_PROPERTY_OPTIONAL, AT (zero) },
  { "clips", "The values saturated so far, NaN included, which becomes 0", GST_CUFFT_PROPERTY_COUNT,
    .read = gst_cufft_element_read_clips },
  { NULL },
};

static gboolean
describe (gconstpointer data, GstCufftStage *stage, GstCufftElement *element, GError **error)
{
  const Settings *settings = data;
  const GstCufftInfo *in = stage->in;
  GstCufftInfo *out = stage->out;

  if (!settings->format &&
      !gst_cufft_media_wanted_format (gst_cufft_element_srcpad (element), in, &out->format))
    out->format = in->format;
  if (settings->format && !gst_cufft_format_parse (settings->format, &out->format, error))
    return FALSE;
  if (in->format.is_complex && !out->format.is_complex)
    return gst_cufft_refuse (error,
                             "format=%s is real, but the input is complex: use c%s, or cufftpower first",
                             gst_cufft_format_name (out->format), gst_cufft_format_name (out->format));

  gst_cufft_info_set_signal (out, in->is_signal);
  gdouble scale = 1 / out->scale, zero = out->zero;
  if (settings->scale.given || settings->zero.given) {
    scale = settings->scale.given ? settings->scale.value : 1;
    zero = settings->zero.value;
  }
  /* Integers keep their meaning downstream; on floats, scale and zero are a gain and an offset. */
  if (gst_cufft_type_is_integer (out->format.type) && scale != 0) {
    out->scale = 1 / scale;
    out->zero = zero;
  }
  /* The imaginary part of a real value needs its zero too. */
  if (out->format.is_complex && !in->format.is_complex && zero != 0) {
    GstCufftTable one =
        gst_cufft_table_along (0, g_memdup2 ((const gdouble[]){ 1, 0 }, 2 * sizeof (gdouble)), 2);
    one.sizes[0] = 1;
    one.is_complex = TRUE;
    gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_MULTIPLY, .table = one });
  }
  stage->computes = TRUE;
  gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_AFFINE, .scale = scale, .zero = zero });
  gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_STORE });
  return TRUE;
}

GType
gst_cufft_convert_get_type (void)
{
  static const GstCufftElementSpec spec = {
    "GstCufftConvert",
    "Format conversion",
    "Rounds and saturates values to another format, as tensors, audio, video or NNStreamer's tensors",
    properties,
    sizeof (Settings),
    describe,
    .exports = TRUE,
  };
  return gst_cufft_element_register (&spec);
}
