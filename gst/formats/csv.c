/* CSV: a header, then a row for each value, with its coordinates first. The fields of a table share a row. */
#include "formats/print.h"
#include "formats/samples.h"

#include <math.h>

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

/* The axis whose labels head the columns of a table, or NULL. */
static const GstCufftAxis *
find_fields (const GstCufftInfo *info)
{
  const GstCufftAxis *last = info->rank ? &info->axes[info->rank - 1] : NULL;
  return last && last->labels && g_str_equal (last->name, GST_CUFFT_FIELD) && !info->format.is_complex ? last
                                                                                                       : NULL;
}

static GString *
header_text (const GstCufftInfo *info)
{
  const GstCufftAxis *fields = find_fields (info);
  GString *text = g_string_new (info->has_time ? GST_CUFFT_TIME "," : "");

  for (guint a = 0; a + (fields ? 1 : 0) < info->rank; a++)
    print_name (text, info->axes[a].name);
  if (!fields)
    return g_string_append (text, info->format.is_complex ? "real,imag" : "value");
  for (gchar **label = fields->labels; *label; label++)
    print_name (text, *label);
  return g_string_truncate (text, text->len - 1);
}

static gboolean
csv_begin (GstCufftWriter *writer, GError **error)
{
  g_autoptr (GString) text = g_string_append_c (header_text (writer->info), '\n');

  return gst_cufft_output_open (writer->output, FALSE, error) &&
         gst_cufft_print_flush (writer, text, TRUE, error);
}

/* Returns FALSE if all of the values are NaN. */
static gboolean
print_values (GString *text, GstCufftFormat format, const guint8 *data, gsize first, gsize n_values)
{
  gboolean has_number = FALSE;

  for (gsize v = 0; v < n_values; v++) {
    gdouble value = gst_cufft_samples_get (format, data, first + v);
    has_number |= !isnan (value);
    gst_cufft_print_number (text, value, format.type);
    g_string_append_c (text, v + 1 < n_values ? ',' : '\n');
  }
  return has_number;
}

static gboolean
csv_write (GstCufftWriter *writer, const GstCufftFrames *frames, GError **error)
{
  const GstCufftAxis *fields = find_fields (writer->info);
  g_autoptr (GstCufftInfo) info = gst_cufft_info_copy (writer->info);
  g_autoptr (GString) text = g_string_new (NULL), coords = g_string_new (NULL);
  gsize index[GST_CUFFT_MAX_RANK] = { 0 }, begins[GST_CUFFT_MAX_RANK] = { 0 };

  if (fields)
    gst_cufft_info_remove_axis (info, info->rank - 1);
  gsize n_rows = gst_cufft_info_frame_samples (info), n_values = fields                    ? fields->size
                                                                 : info->format.is_complex ? 2
                                                                                           : 1;
  for (gsize f = 0; f < frames->n_frames; f++) {
    g_string_truncate (coords, 0);
    if (info->has_time)
      print_coordinate (coords, &info->time, frames->first + f);
    /* Only the coordinates from the axis `changed` inwards are printed anew. */
    for (gsize r = 0, changed = 0; r < n_rows; r++) {
      if (r)
        g_string_truncate (coords, begins[changed]);
      for (gsize a = changed; a < info->rank; a++) {
        begins[a] = coords->len;
        print_coordinate (coords, &info->axes[a], index[a]);
      }
      gsize row_begin = text->len;
      g_string_append_len (text, coords->str, (gssize) coords->len);
      /* A table is filled up with empty rows. */
      if (!print_values (text, info->format, frames->data, (f * n_rows + r) * n_values, n_values) && fields)
        g_string_truncate (text, row_begin);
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
  g_autoptr (GString) before = header_text (writer->info), after = header_text (info);

  return g_string_equal (before, after) ||
         gst_cufft_refuse (error, "the columns %s become %s in the middle of %s, which has one header",
                           before->str, after->str, writer->location);
}

const GstCufftWriterFormat gst_cufft_csv_writer = {
  .name = "csv",
  .extensions = ".csv",
  .begin = csv_begin,
  .write = csv_write,
  .change = csv_change,
};
