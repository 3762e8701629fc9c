#include "formats/print.h"

#include <math.h>

#define FLUSH_BYTES (1 << 20)

void
gst_cufft_print_number (GString *text, gdouble value, GstCufftType type)
{
  gboolean is_single = type == GST_CUFFT_F32 || type == GST_CUFFT_F16;
  gchar digits[G_ASCII_DTOSTR_BUF_SIZE];

  /* The shorter form keeps 0.1 from printing as 0.10000000000000001. */
  g_ascii_formatd (digits, sizeof digits, is_single ? "%.7g" : "%.15g", value);
  gdouble again = g_ascii_strtod (digits, NULL);
  if ((is_single ? (gfloat) again : again) != value)
    g_ascii_formatd (digits, sizeof digits, is_single ? "%.9g" : "%.17g", value);
  g_string_append (text, isnan (value) ? "nan" : digits);
}

gboolean
gst_cufft_print_flush (GstCufftWriter *writer, GString *text, gboolean is_last, GError **error)
{
  if (!is_last && text->len < FLUSH_BYTES)
    return TRUE;
  gboolean is_written = gst_cufft_output_append (writer->output, text->str, text->len, error);
  g_string_truncate (text, 0);
  return is_written;
}

guint
gst_cufft_print_advance (const GstCufftInfo *info, gsize *index)
{
  guint a = info->rank;

  while (a && ++index[a - 1] == info->axes[a - 1].size)
    index[--a] = 0;
  return info->rank - a;
}
