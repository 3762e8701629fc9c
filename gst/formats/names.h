/* File names. */
#pragma once

#include <glib.h>

#define GST_CUFFT_PARTIAL ".partial"

/* Where in `path` one of `extensions` (".mrc|.map") begins, in any letter case and before any ".partial"; or
 * NULL. */
const gchar *gst_cufft_name_extension (const gchar *path, const gchar *extensions);

/* `path` with `other` in place of its extension, which is one of `extensions` and as long as `other`.
 * Capitals stay capitals, and ".partial" stays. Free it. */
gchar *gst_cufft_name_sibling (const gchar *path, const gchar *extensions, const gchar *other);
