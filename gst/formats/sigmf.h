/* What the SigMF reader, archive reader and writer share. */
#pragma once

#include "formats/reader.h"

#include <json-glib/json-glib.h>

/* The name of a stream's `metadata`, whose fields are strings of the global object. */
#define GST_CUFFT_SIGMF_METADATA "sigmf"

/* Room for metadata of `size_bytes` and a zero behind it; NULL past the limit. */
gchar *gst_cufft_sigmf_text_new (guint64 size_bytes, GError **error);

/* The top-level object, which has a `global` object. `text` is overwritten. */
JsonObject *gst_cufft_sigmf_parse (gchar *text, GError **error);

/* The data file that goes with the metadata at `meta_path`; free it. */
gchar *gst_cufft_sigmf_data_path (const gchar *meta_path, JsonObject *root, GError **error);

/* Sets the reader's info and runs, for a data set that lies between two offsets of its file. */
gboolean gst_cufft_sigmf_describe (GstCufftReader *reader, JsonObject *root, guint64 begin_bytes,
                                   guint64 end_bytes, GError **error);
