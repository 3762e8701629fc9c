/* cufftmultiply: multiplies each frame by an array from a file. */
#include "elements/element.h"
#include "elements/elements.h"
#include "formats/values.h"

typedef struct {
  gchar *by;
  gboolean conjugate;
} Settings;

#define AT(member) G_STRUCT_OFFSET (Settings, member)
static const GstCufftProperty properties[] = {
  { "by", "The operand's file; it is broadcast to the frame's shape as in NumPy", GST_CUFFT_PROPERTY_TEXT,
    AT (by) },
  { "conjugate", "Conjugate the operand", GST_CUFFT_PROPERTY_FLAG, AT (conjugate) },
  { NULL },
};

static gboolean
refuse_shape (const gchar *path, const GstCufftValues *operand, const GstCufftInfo *in, GError **error)
{
  g_autoptr (GstCufftInfo) shaped = gst_cufft_info_new (in->format);

  gst_cufft_info_set_shape (shaped, operand->shape, operand->rank);
  g_autofree gchar *own = gst_cufft_info_shape_text (shaped), *frame = gst_cufft_info_shape_text (in);
  return gst_cufft_refuse (error,
                           "by=%s has shape (%s), which does not broadcast to the frame's (%s): from the "
                           "last axis on, each size must be the frame's or 1",
                           path, own, frame);
}

static gboolean
describe (gconstpointer data, GstCufftStage *stage, G_GNUC_UNUSED GstCufftElement *element, GError **error)
{
  const Settings *settings = data;
  const GstCufftInfo *in = stage->in;
  GstCufftValues operand;

  if (!settings->by)
    return gst_cufft_refuse (error, "by is not set: give the operand's file, as in by=response.npy");
  if (!gst_cufft_values_load (&operand, settings->by, gst_cufft_info_frame_samples (in), error))
    return FALSE;

  g_autofree gdouble *values = operand.data;
  GstCufftTable table = { .is_complex = operand.is_complex };
  gsize n_values = operand.is_complex ? 2 : 1;
  for (guint back = 1; back <= MAX (in->rank, operand.rank); back++) {
    gsize size = back <= operand.rank ? operand.shape[operand.rank - back] : 1;
    if (size != 1 && (back > in->rank || size != in->axes[in->rank - back].size))
      return refuse_shape (settings->by, &operand, in, error);
    if (back <= in->rank)
      table.sizes[in->rank - back] = size;
    n_values *= size;
  }
  for (gsize i = 1; i < n_values && operand.is_complex && settings->conjugate; i += 2)
    values[i] = -values[i];
  table.values = g_bytes_new_take (g_steal_pointer (&values), n_values * sizeof (gdouble));
  gst_cufft_stage_compute (stage, in->format.type == GST_CUFFT_F64,
                           in->format.is_complex || operand.is_complex);
  gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_MULTIPLY, .table = table });
  return TRUE;
}

GType
gst_cufft_multiply_get_type (void)
{
  static const GstCufftElementSpec spec = {
    "GstCufftMultiply",
    "Multiplication",
    "Multiplies each frame by an array from a file, such as a filter's response",
    properties,
    sizeof (Settings),
    describe,
  };
  return gst_cufft_element_register (&spec);
}
