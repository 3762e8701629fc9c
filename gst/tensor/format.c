#include "tensor/format.h"

#include <math.h>

static const struct {
  const gchar *name, *sigmf, *numpy, *numpy_complex;
} types[] = {
  [GST_CUFFT_U8] = { "u8", "u8", "uint8", NULL },
  [GST_CUFFT_S8] = { "s8", "i8", "int8", NULL },
  [GST_CUFFT_U16] = { "u16", "u16", "uint16", NULL },
  [GST_CUFFT_S16] = { "s16", "i16", "int16", NULL },
  [GST_CUFFT_S24] = { "s24", "i24", NULL, NULL },
  [GST_CUFFT_U32] = { "u32", "u32", "uint32", NULL },
  [GST_CUFFT_S32] = { "s32", "i32", "int32", NULL },
  [GST_CUFFT_S4] = { "s4", "i4", NULL, NULL },
  [GST_CUFFT_F16] = { "f16", "f16", "float16", NULL },
  [GST_CUFFT_F32] = { "f32", "f32", "float32", "complex64" },
  [GST_CUFFT_F64] = { "f64", "f64", "float64", "complex128" },
};

gboolean
gst_cufft_format_parse (const gchar *text, GstCufftFormat *format, GError **error)
{
  g_autofree gchar *word = g_strstrip (g_ascii_strdown (text, -1));
  gboolean big_endian = g_str_has_suffix (word, "be");

  if (big_endian || g_str_has_suffix (word, "le"))
    word[strlen (word) - (g_str_has_suffix (word, "_be") || g_str_has_suffix (word, "_le") ? 3 : 2)] = '\0';
  const gchar *component = word + (word[0] == 'c' || word[0] == 'r');

  for (GstCufftType type = 0; type < G_N_ELEMENTS (types); type++) {
    gboolean matches = g_str_equal (component, types[type].name) ||
                       g_str_equal (component, types[type].sigmf) || !g_strcmp0 (word, types[type].numpy) ||
                       !g_strcmp0 (word, types[type].numpy_complex);
    if (matches && (type != GST_CUFFT_S4 || word[0] == 'c')) {
      *format = (GstCufftFormat){ type, word[0] == 'c', big_endian && gst_cufft_type_bits (type) > 8 };
      return TRUE;
    }
  }
  return gst_cufft_refuse (
      error,
      "format=%s is not a sample format: use u8, s8, u16, s16, s24, u32, s32, f16, f32 or "
      "f64, with c in front for complex and be behind for big-endian, or cs4",
      text);
}

const gchar *
gst_cufft_format_name (GstCufftFormat format)
{
  g_autofree gchar *name = g_strconcat (format.is_complex ? "c" : "", types[format.type].name,
                                        format.big_endian ? "be" : "", NULL);
  return g_intern_string (name);
}

void
gst_cufft_format_full_scale (GstCufftFormat format, gdouble *zero, gdouble *scale)
{
  gdouble full =
      gst_cufft_type_is_integer (format.type) ? ldexp (1, gst_cufft_type_bits (format.type) - 1) : 1;

  *scale = 1 / full;
  *zero = gst_cufft_type_is_unsigned (format.type) ? full : 0;
  /* RTL-SDR receivers, where raw cu8 comes from, centre between two codes. */
  if (format.type == GST_CUFFT_U8 && format.is_complex)
    *zero = 127.5;
}
