#include "formats/names.h"

const gchar *
gst_cufft_name_extension (const gchar *path, const gchar *extensions)
{
  g_auto (GStrv) choices = g_strsplit (extensions, "|", -1);
  gsize end = strlen (path) - (g_str_has_suffix (path, GST_CUFFT_PARTIAL) ? strlen (GST_CUFFT_PARTIAL) : 0);

  for (gchar **choice = choices; *choice; choice++) {
    gsize length = strlen (*choice);
    if (length <= end && !g_ascii_strncasecmp (path + end - length, *choice, length))
      return path + end - length;
  }
  return NULL;
}

gchar *
gst_cufft_name_sibling (const gchar *path, const gchar *extensions, const gchar *other)
{
  gchar *sibling = g_strdup (path);
  gchar *letter = sibling + (gst_cufft_name_extension (path, extensions) - path);

  for (; *other; letter++, other++)
    *letter = g_ascii_isupper (*letter) ? g_ascii_toupper (*other) : *other;
  return sibling;
}
