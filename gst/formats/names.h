/* File names. */
#pragma once

#include <glib.h>

#define GST_CUFFT_PARTIAL ".partial"

#define GST_CUFFT_MRC_EXTENSIONS ".mrc|.mrcs|.map"
#define GST_CUFFT_NETCDF_EXTENSIONS ".nc|.nc4|.cdf|.netcdf"
#define GST_CUFFT_SIGMF_META ".sigmf-meta"
#define GST_CUFFT_SIGMF_DATA ".sigmf-data"
#define GST_CUFFT_SIGMF_PAIR GST_CUFFT_SIGMF_META "|" GST_CUFFT_SIGMF_DATA
#define GST_CUFFT_SIGMF_ARCHIVES ".sigmf|.sigmf.gz|.sigmf.xz|.sigmf.zip"

/* Where in `path` one of `extensions` (".mrc|.map") begins, in any letter case and before any ".partial"; or
 * NULL. */
const gchar *gst_cufft_name_extension (const gchar *path, const gchar *extensions);

/* `path` with `other` in place of its extension, which is one of `extensions` and as long as `other`.
 * Capitals stay capitals, and ".partial" stays. Free it. */
gchar *gst_cufft_name_sibling (const gchar *path, const gchar *extensions, const gchar *other);
