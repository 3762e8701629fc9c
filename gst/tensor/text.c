#include "tensor/text.h"

#include <math.h>

gboolean
gst_cufft_text_choice (const gchar *what, const gchar *text, const gchar *choices, gint *index,
                       GError **error)
{
  g_auto (GStrv) words = g_strsplit (choices, "|", -1);

  for (*index = 0; text && words[*index]; ++*index)
    if (!g_ascii_strcasecmp (text, words[*index]))
      return TRUE;
  g_autofree gchar *list = g_strjoinv (", ", words);
  return gst_cufft_refuse (error, "%s=%s: use one of %s", what, text ? text : "", list);
}

gboolean
gst_cufft_text_shape (const gchar *what, const gchar *text, gsize *sizes, guint *rank, GError **error)
{
  g_auto (GStrv) words = g_strsplit_set (text, "xX,", -1);

  for (*rank = 0; words[*rank]; ++*rank) {
    guint64 size;
    if (*rank == GST_CUFFT_MAX_RANK)
      return gst_cufft_refuse (error, "%s=%s: the rank is limited to %d axes", what, text,
                               GST_CUFFT_MAX_RANK);
    if (!g_ascii_string_to_unsigned (g_strstrip (words[*rank]), 10, 1, G_MAXSSIZE, &size, NULL))
      return gst_cufft_refuse (error, "%s=%s: give sizes of 1 or more, slowest first, as in 4096 or 256x64",
                               what, text);
    sizes[*rank] = size;
  }
  return TRUE;
}

gboolean
gst_cufft_text_bytes (const gchar *what, const gchar *text, gsize *size_bytes, GError **error)
{
  static const gchar prefixes[] = "KMGT";
  gchar *unit;
  gdouble value = g_ascii_strtod (text, &unit);

  unit += strspn (unit, " ");
  const gchar *prefix = *unit ? strchr (prefixes, g_ascii_toupper (*unit)) : NULL;
  if (prefix) {
    value = ldexp (value, 10 * (gint) (prefix - prefixes + 1));
    unit += 1 + (unit[1] == 'i');
  }
  if (!(value >= 1 && value < 0x1p62) || (*unit && g_ascii_strcasecmp (unit, "B") != 0))
    return gst_cufft_refuse (error, "%s=%s: give a number of bytes, as in 512M or 4G", what, text);
  *size_bytes = (gsize) value;
  return TRUE;
}

GStrv
gst_cufft_text_names (const gchar *what, const gchar *text, GError **error)
{
  g_auto (GStrv) names = g_strsplit_set (text, ",:", -1);

  for (guint i = 0; names[i]; i++) {
    gboolean is_bad = !*g_strstrip (names[i]);
    for (guint k = 0; k < i; k++)
      is_bad |= g_str_equal (names[k], names[i]);
    if (is_bad) {
      gst_cufft_refuse (error, "%s=%s: give each axis name once, as in y,x", what, text);
      return NULL;
    }
  }
  return g_steal_pointer (&names);
}

gboolean
gst_cufft_text_number (const gchar *text, gdouble *value)
{
  gchar *end;

  *value = g_ascii_strtod (text, &end);
  return end != text && !end[strspn (end, " \t\r\n")] && isfinite (*value);
}
