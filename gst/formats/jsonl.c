/* JSON Lines: each frame is a line that stands alone, {"time": 0.5, "coords": {"x": [0, 1]}, "data": [7, 8]}.
 */
#include "formats/print.h"
#include "formats/samples.h"

#include <json-glib/json-glib.h>
#include <math.h>

static void
print_string (GString *text, const gchar *string)
{
  g_autofree gchar *valid = g_utf8_make_valid (string, -1);
  g_autoptr (JsonNode) node = json_node_init_string (json_node_alloc (), valid);
  g_autofree gchar *json = json_to_string (node, FALSE);

  /* json-glib lets one control character through, which JSON forbids. */
  for (const gchar *at = json; *at; at++)
    g_string_append_printf (text, (guchar) *at < ' ' ? "\\u%04x" : "%c", *at);
}

static void
print_number (GString *text, gdouble value, GstCufftType type)
{
  if (isfinite (value))
    gst_cufft_print_number (text, value, type);
  else
    g_string_append (text, "null");
}

static void
print_repeated (GString *text, gchar letter, guint count)
{
  while (count--)
    g_string_append_c (text, letter);
}

static gchar *
coords_text (const GstCufftInfo *info)
{
  GString *text = g_string_new ("\"coords\":{");

  for (guint a = 0; a < info->rank; a++) {
    const GstCufftAxis *axis = &info->axes[a];
    print_repeated (text, ',', a > 0);
    print_string (text, axis->name);
    for (gsize i = 0; i < axis->size; i++) {
      g_string_append (text, i ? "," : ":[");
      if (axis->labels)
        print_string (text, axis->labels[i]);
      else
        print_number (text, gst_cufft_axis_coord (axis, i), GST_CUFFT_F64);
    }
    g_string_append_c (text, ']');
  }
  return g_string_free (g_string_append (text, "},"), FALSE);
}

static gboolean
jsonl_change (GstCufftWriter *writer, const GstCufftInfo *info, G_GNUC_UNUSED GError **error)
{
  g_free (writer->state);
  writer->state = info->rank ? coords_text (info) : g_strdup ("");
  return TRUE;
}

static gboolean
jsonl_begin (GstCufftWriter *writer, GError **error)
{
  return jsonl_change (writer, writer->info, error) && gst_cufft_output_open (writer->output, FALSE, error);
}

/* Nested lists, with a complex value as [real, imaginary]. */
static void
print_frame (GString *text, const GstCufftInfo *info, const guint8 *data)
{
  gsize index[GST_CUFFT_MAX_RANK] = { 0 }, n_samples = gst_cufft_info_frame_samples (info), part = 0;
  guint is_complex = info->format.is_complex ? 1 : 0, n_lists = info->rank;

  for (gsize s = 0; s < n_samples; s++) {
    print_repeated (text, ',', s > 0);
    print_repeated (text, '[', n_lists + is_complex);
    for (guint p = 0; p <= is_complex; p++) {
      print_repeated (text, ',', p);
      print_number (text, gst_cufft_samples_get (info->format, data, part++), info->format.type);
    }
    n_lists = gst_cufft_print_advance (info, index);
    print_repeated (text, ']', n_lists + is_complex);
  }
}

static gboolean
jsonl_write (GstCufftWriter *writer, const GstCufftFrames *frames, GError **error)
{
  const GstCufftInfo *info = writer->info;
  g_autoptr (GString) text = g_string_new (NULL);

  for (gsize f = 0; f < frames->n_frames; f++) {
    g_string_append_c (text, '{');
    if (info->has_time) {
      g_string_append (text, "\"" GST_CUFFT_TIME "\":");
      print_number (text, gst_cufft_axis_coord (&info->time, frames->first + f), GST_CUFFT_F64);
      g_string_append_c (text, ',');
    }
    g_string_append (text, writer->state);
    g_string_append (text, "\"data\":");
    print_frame (text, info, frames->data + frames->size_bytes / frames->n_frames * f);
    g_string_append (text, "}\n");
    if (!gst_cufft_print_flush (writer, text, f + 1 == frames->n_frames, error))
      return FALSE;
  }
  return TRUE;
}

const GstCufftWriterFormat gst_cufft_jsonl_writer = {
  .name = "jsonl",
  .extensions = ".jsonl|.ndjson",
  .begin = jsonl_begin,
  .write = jsonl_write,
  .change = jsonl_change,
  .free_state = g_free,
};
