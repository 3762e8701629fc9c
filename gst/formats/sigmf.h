/* What the SigMF reader, archive reader and writer share. */
#pragma once

#include "formats/reader.h"

#include <json-glib/json-glib.h>

#define GST_CUFFT_SIGMF_META ".sigmf-meta"
#define GST_CUFFT_SIGMF_DATA ".sigmf-data"
#define GST_CUFFT_SIGMF_PAIR GST_CUFFT_SIGMF_META "|" GST_CUFFT_SIGMF_DATA

/* Room for metadata of `size_bytes` and a zero behind it; NULL past the limit. */
gchar *gst_cufft_sigmf_text_new (guint64 size_bytes, GError **error);

/* The top-level object, which has a `global` object. */
JsonObject *gst_cufft_sigmf_parse (const gchar *text, GError **error);

/* Sets the reader's info and runs, for a data set that lies between two offsets of its file. */
gboolean gst_cufft_sigmf_describe (GstCufftReader *reader, JsonObject *root, guint64 begin_bytes,
                                   guint64 end_bytes, GError **error);
