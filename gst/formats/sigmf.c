/* Reads SigMF: JSON metadata beside a file of interleaved samples. */
#include "formats/sigmf.h"

#include "formats/names.h"

#include <math.h>

/* Counts are kept below this, so that sums of a few cannot overflow. */
#define MAX_COUNT ((guint64) 1 << 62)

gchar *
gst_cufft_sigmf_text_new (guint64 size_bytes, GError **error)
{
  if (size_bytes <= GST_CUFFT_MAX_METADATA_BYTES)
    return g_malloc0 (size_bytes + 1);
  gst_cufft_refuse (error, "its metadata of %" G_GUINT64_FORMAT " bytes is past the limit of 64 MiB",
                    size_bytes);
  return NULL;
}

/* The parser recurses, so this comes first. Like the parser, it takes strings in either kind of quote. It
 * also blanks the annotations, which nothing reads, and which would take ten times their size as a tree. */
static gboolean
prepare_text (gchar *text, GError **error)
{
  gint depth = 0;
  gchar *string = NULL, *key = NULL, *annotations = NULL;

  for (; *text; text++) {
    if (string && *text == '\\' && text[1]) {
      text++;
    } else if (string) {
      string = *text == *string ? NULL : string;
    } else if (*text == '"' || *text == '\'') {
      string = key = text;
    } else if (*text == '/' || *text == '#') {
      return gst_cufft_refuse (error, "its metadata is not JSON: it has a comment");
    } else if (*text == '[' || *text == '{') {
      if (++depth > GST_CUFFT_MAX_METADATA_DEPTH)
        return gst_cufft_refuse (error, "its metadata is nested past the limit of %d levels",
                                 GST_CUFFT_MAX_METADATA_DEPTH);
      if (depth == 2)
        annotations = key && g_str_has_prefix (key, "\"annotations\"") ? text + 1 : NULL;
    } else if ((*text == ']' || *text == '}') && --depth == 1) {
      for (; annotations && annotations < text; annotations++)
        *annotations = *annotations == '\n' ? '\n' : ' ';
      annotations = NULL;
    }
  }
  return TRUE;
}

/* NULL if it is absent or null. */
static JsonNode *
member (JsonObject *object, const gchar *key)
{
  JsonNode *node = json_object_get_member (object, key);
  return node && !JSON_NODE_HOLDS_NULL (node) ? node : NULL;
}

static const gchar *
text_member (JsonObject *object, const gchar *key)
{
  JsonNode *node = member (object, key);
  return node && json_node_get_value_type (node) == G_TYPE_STRING ? json_node_get_string (node) : NULL;
}

JsonObject *
gst_cufft_sigmf_parse (gchar *text, GError **error)
{
  g_autoptr (JsonParser) parser = json_parser_new ();
  g_autoptr (GError) cause = NULL;

  text += g_str_has_prefix (text, "\xef\xbb\xbf") ? 3 : 0;
  if (!prepare_text (text, error))
    return NULL;
  if (!json_parser_load_from_data (parser, text, -1, &cause)) {
    gst_cufft_refuse (error, "its metadata is not JSON: %s", cause->message);
    return NULL;
  }
  JsonNode *root = json_parser_get_root (parser);
  JsonNode *global =
      root && JSON_NODE_HOLDS_OBJECT (root) ? member (json_node_get_object (root), "global") : NULL;
  if (global && JSON_NODE_HOLDS_OBJECT (global))
    return json_node_dup_object (root);
  gst_cufft_refuse (error, "its metadata has no \"global\" object, so it is not SigMF");
  return NULL;
}

/* These two leave `value` alone if the member is absent. Some recorders write numbers as strings. */
static gboolean
read_number (JsonObject *object, const gchar *key, gdouble *value, GError **error)
{
  JsonNode *node = member (object, key);
  const gchar *text = text_member (object, key);

  if (!node || (text && gst_cufft_text_number (text, value)))
    return TRUE;
  GType type = json_node_get_value_type (node);
  if ((type == G_TYPE_INT64 || type == G_TYPE_DOUBLE) && isfinite (*value = json_node_get_double (node)))
    return TRUE;
  return gst_cufft_refuse (error, "%s must be a number", key);
}

static gboolean
read_count (JsonObject *object, const gchar *key, guint64 *value, GError **error)
{
  JsonNode *node = member (object, key);
  gdouble number = 0;

  if (!node)
    return TRUE;
  if (!read_number (object, key, &number, error))
    return FALSE;
  if (number < 0 || number >= (gdouble) MAX_COUNT || number != floor (number))
    return gst_cufft_refuse (error, "%s is %g, but must be a whole number from 0 to 2^62", key, number);
  *value =
      json_node_get_value_type (node) == G_TYPE_INT64 ? (guint64) json_node_get_int (node) : (guint64) number;
  return TRUE;
}

/* The fields that stay true of the signal after it has been processed. */
static GstStructure *
carried_fields (JsonObject *global)
{
  static const gchar *const keys[] = { "core:author", "core:description", "core:hw", "core:license" };
  GstStructure *fields = gst_structure_new_empty (GST_CUFFT_SIGMF_METADATA);

  for (guint i = 0; i < G_N_ELEMENTS (keys); i++) {
    const gchar *text = text_member (global, keys[i]);
    if (text && g_utf8_validate (text, -1, NULL))
      gst_structure_set (fields, keys[i], G_TYPE_STRING, text, NULL);
  }
  if (!gst_structure_n_fields (fields))
    gst_clear_structure (&fields);
  return fields;
}

/* One that is not optional may change what the samples mean, and none is supported. */
static gboolean
check_extensions (JsonObject *global, GError **error)
{
  JsonNode *node = member (global, "core:extensions");
  JsonArray *extensions = node && JSON_NODE_HOLDS_ARRAY (node) ? json_node_get_array (node) : NULL;

  for (guint e = 0; extensions && e < json_array_get_length (extensions); e++) {
    JsonNode *extension = json_array_get_element (extensions, e);
    JsonNode *optional =
        JSON_NODE_HOLDS_OBJECT (extension) ? member (json_node_get_object (extension), "optional") : NULL;
    if (!optional || json_node_get_value_type (optional) != G_TYPE_BOOLEAN ||
        json_node_get_boolean (optional))
      continue;
    const gchar *name = text_member (json_node_get_object (extension), "name");
    return gst_cufft_refuse (error,
                             "it needs the SigMF extension %s, which is not supported; if the samples can be "
                             "read without it, set its \"optional\" to true in core:extensions",
                             name ? name : "with no name");
  }
  return TRUE;
}

static gboolean
read_global (GstCufftReader *reader, JsonObject *global, GError **error)
{
  const gchar *datatype = text_member (global, "core:datatype");
  GstCufftFormat format;
  guint64 n_channels = 1;
  gdouble rate = 0;

  if (!datatype || !gst_cufft_format_parse (datatype, &format, NULL))
    return gst_cufft_refuse (error,
                             "core:datatype is %s, but must be a sample type such as cf32_le or ci16_le",
                             datatype ? datatype : "missing");
  if (!read_count (global, "core:num_channels", &n_channels, error) ||
      !read_number (global, "core:sample_rate", &rate, error))
    return FALSE;
  if (rate < 0 || !n_channels)
    return gst_cufft_refuse (error, "%s must be above 0",
                             rate < 0 ? "core:sample_rate" : "core:num_channels");

  GstCufftInfo *info = reader->info = gst_cufft_info_new (format);
  gst_cufft_info_set_signal (info, TRUE);
  /* SigMF's unsigned zero is a whole code, also for cu8. */
  info->zero = ceil (info->zero);
  if (rate > 0)
    gst_cufft_info_set_rate (info, rate);
  if (n_channels > 1)
    gst_cufft_info_insert_axis (info, 0, GST_CUFFT_CHANNEL, n_channels, NULL);
  info->metadata = carried_fields (global);
  return gst_cufft_info_check (info, error);
}

typedef struct {
  guint64 start, global_index, header_bytes;
  gdouble frequency;
} Capture;

static gboolean
read_capture (JsonNode *node, Capture *capture, GError **error)
{
  *capture = (Capture){ 0 };
  if (!JSON_NODE_HOLDS_OBJECT (node))
    return gst_cufft_refuse (error, "each of its captures must be an object");

  JsonObject *object = json_node_get_object (node);
  if (!read_count (object, "core:sample_start", &capture->start, error))
    return FALSE;
  capture->global_index = capture->start;
  return read_count (object, "core:global_index", &capture->global_index, error) &&
         read_count (object, "core:header_bytes", &capture->header_bytes, error) &&
         read_number (object, "core:frequency", &capture->frequency, error);
}

/* Each capture ends the run before it. `origin` is the index that the metadata gives the file's first sample.
 */
static gboolean
add_runs (GstCufftReader *reader, JsonArray *captures, guint64 origin, guint64 begin_bytes, guint64 end_bytes,
          GError **error)
{
  gsize frame_bytes = gst_cufft_info_frame_bytes (reader->info);
  GstCufftRun run = { .offset_bytes = begin_bytes };
  gint64 lead = 0;                    /* of global_index over sample_start */
  guint64 start = origin, latest = 0; /* the sample_start of the open run, and of the last capture */

  for (guint c = 0; captures && c < json_array_get_length (captures); c++) {
    Capture capture;
    if (!read_capture (json_array_get_element (captures, c), &capture, error))
      return FALSE;
    /* Many recorders count from 0 in each file of a split recording, whatever its core:offset. */
    if (c == 0 && capture.start < origin)
      start = 0;
    if (capture.start < latest)
      return gst_cufft_refuse (error, "its captures are not in the order of core:sample_start");
    latest = capture.start;
    gint64 new_lead = (gint64) (capture.global_index - capture.start);
    if (c == 0) {
      lead = new_lead;
      run.center_frequency = capture.frequency;
    }
    if (!capture.header_bytes && new_lead == lead && capture.frequency == run.center_frequency)
      continue;

    run.n_frames = capture.start - start;
    gst_cufft_reader_add_run (reader, run, end_bytes);
    if (reader->warning)
      return TRUE;
    run.is_discont = new_lead != lead || (run.is_discont && !run.n_frames);
    run.first += run.n_frames + (new_lead > lead ? (guint64) (new_lead - lead) : 0);
    run.offset_bytes = MIN (run.offset_bytes + run.n_frames * frame_bytes + capture.header_bytes, MAX_COUNT);
    run.center_frequency = capture.frequency;
    if (run.first > MAX_COUNT)
      return gst_cufft_refuse (error, "core:global_index skips more than 2^62 samples");
    start = capture.start;
    lead = new_lead;
  }
  run.n_frames = GST_CUFFT_TO_THE_END;
  gst_cufft_reader_add_run (reader, run, end_bytes);
  return TRUE;
}

gboolean
gst_cufft_sigmf_describe (GstCufftReader *reader, JsonObject *root, guint64 begin_bytes, guint64 end_bytes,
                          GError **error)
{
  JsonObject *global = json_object_get_object_member (root, "global");
  JsonNode *captures = member (root, "captures");
  guint64 trailing_bytes = 0, origin = 0;

  if (captures && !JSON_NODE_HOLDS_ARRAY (captures))
    return gst_cufft_refuse (error, "its captures must be an array");
  return check_extensions (global, error) && read_global (reader, global, error) &&
         read_count (global, "core:trailing_bytes", &trailing_bytes, error) &&
         read_count (global, "core:offset", &origin, error) &&
         add_runs (reader, captures ? json_node_get_array (captures) : NULL, origin, begin_bytes,
                   end_bytes - MIN (end_bytes, trailing_bytes), error);
}

static gboolean
attach_part (GstCufftReader *reader, const gchar *what, const gchar *path, GError **error)
{
  if (gst_cufft_reader_attach (reader, path, error))
    return TRUE;
  if (!g_str_equal (path, reader->path))
    g_prefix_error (error, "its %s file is %s: ", what, path);
  return FALSE;
}

gchar *
gst_cufft_sigmf_data_path (const gchar *meta_path, JsonObject *root, GError **error)
{
  const gchar *dataset = text_member (json_object_get_object_member (root, "global"), "core:dataset");
  const gchar *slash = strrchr (meta_path, '/');

  if (!dataset)
    return gst_cufft_name_sibling (meta_path, GST_CUFFT_SIGMF_PAIR, GST_CUFFT_SIGMF_DATA);
  if (!strpbrk (dataset, "/\\"))
    return g_strdup_printf ("%.*s%s", slash ? (gint) (slash + 1 - meta_path) : 0, meta_path, dataset);
  gst_cufft_refuse (
      error, "core:dataset is the path %s, but must be the bare name of a file in the same folder", dataset);
  return NULL;
}

gboolean
gst_cufft_sigmf_open (GstCufftReader *reader, G_GNUC_UNUSED const GstCufftReadOptions *options,
                      GError **error)
{
  g_autofree gchar *meta_path =
      gst_cufft_name_sibling (reader->path, GST_CUFFT_SIGMF_PAIR, GST_CUFFT_SIGMF_META);

  if (!attach_part (reader, "metadata", meta_path, error))
    return FALSE;
  g_autofree gchar *text = gst_cufft_sigmf_text_new (reader->size_bytes, error);
  if (!text || !gst_cufft_reader_fetch (reader, 0, reader->size_bytes, text, FALSE, error))
    return FALSE;
  g_autoptr (JsonObject) root = gst_cufft_sigmf_parse (text, error);
  g_autofree gchar *data_path = root ? gst_cufft_sigmf_data_path (meta_path, root, error) : NULL;
  return data_path && attach_part (reader, "data", data_path, error) &&
         gst_cufft_sigmf_describe (reader, root, 0, reader->size_bytes, error);
}
