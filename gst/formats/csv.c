/* CSV: a header, then a row for each value, with its coordinates first. */
#include "formats/print.h"
#include "formats/samples.h"

/* Names come from files, and must stay text in a spreadsheet: an apostrophe keeps one from being a formula.
 */
static void
print_name (GString *text, const gchar *name)
{
  gboolean is_formula = *name && strchr ("=+-@\t\r", *name),
           needs_quotes = strpbrk (name, ",;\"\r\n\t") != NULL;

  g_string_append (text, needs_quotes ? "\"" : "");
  g_string_append (text, is_formula ? "'" : "");
  for (; *name; name++)
    g_string_append_len (text, *name == '"' ? "\"\"" : name, *name == '"' ? 2 : 1);
  g_string_append (text, needs_quotes ? "\"," : ",");
}

static void
print_coordinate (GString *text, const GstCufftAxis *axis, guint64 index)
{
  if (axis->labels) {
    print_name (text, axis->labels[index]);
  } else {
    gst_cufft_print_number (text, gst_cufft_axis_coord (axis, index), GST_CUFFT_F64);
    g_string_append_c (text, ',');
  }
}

static gboolean
csv_begin (GstCufftWriter *writer, GError **error)
{
  const GstCufftInfo *info = writer->info;
  g_autoptr (GString) text = g_string_new (info->has_time ? GST_CUFFT_TIME "," : "");

  for (guint a = 0; a < info->rank; a++)
    print_name (text, info->axes[a].name);
  g_string_append (text, info->format.is_complex ? "real,imag\n" : "value\n");
  return gst_cufft_output_open (writer->output, FALSE, error) &&
         gst_cufft_print_flush (writer, text, TRUE, error);
}

static gboolean
csv_write (GstCufftWriter *writer, const GstCufftFrames *frames, GError **error)
{
  const GstCufftInfo *info = writer->info;
  gsize n_samples = gst_cufft_info_frame_samples (info), n_parts = info->format.is_complex ? 2 : 1, part = 0;
  g_autoptr (GString) text = g_string_new (NULL), coords = g_string_new (NULL);
  gsize index[GST_CUFFT_MAX_RANK] = { 0 }, begins[GST_CUFFT_MAX_RANK] = { 0 };

  for (gsize f = 0; f < frames->n_frames; f++) {
    g_string_truncate (coords, 0);
    if (info->has_time)
      print_coordinate (coords, &info->time, frames->first + f);
    /* Only the coordinates from the axis `changed` inwards are printed anew. */
    for (gsize s = 0, changed = 0; s < n_samples; s++) {
      if (s)
        g_string_truncate (coords, begins[changed]);
      for (gsize a = changed; a < info->rank; a++) {
        begins[a] = coords->len;
        print_coordinate (coords, &info->axes[a], index[a]);
      }
      g_string_append_len (text, coords->str, (gssize) coords->len);
      for (gsize p = 1; p <= n_parts; p++) {
        gst_cufft_print_number (text, gst_cufft_samples_get (info->format, frames->data, part++),
                                info->format.type);
        g_string_append_c (text, p < n_parts ? ',' : '\n');
      }
      if (!gst_cufft_print_flush (writer, text, FALSE, error))
        return FALSE;
      changed = (gsize) info->rank - 1 - gst_cufft_print_advance (info, index);
    }
  }
  return gst_cufft_print_flush (writer, text, TRUE, error);
}

static gboolean
csv_change (GstCufftWriter *writer, const GstCufftInfo *info, GError **error)
{
  for (guint a = 0; a < info->rank; a++)
    if (!g_str_equal (info->axes[a].name, writer->info->axes[a].name))
      return gst_cufft_refuse (error, "the axis %s becomes %s in the middle of %s, which has one header",
                               writer->info->axes[a].name, info->axes[a].name, writer->location);
  return TRUE;
}

const GstCufftWriterFormat gst_cufft_csv_writer = {
  .name = "csv",
  .extensions = ".csv",
  .begin = csv_begin,
  .write = csv_write,
  .change = csv_change,
};
