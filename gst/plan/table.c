#include "plan/table.h"

#include <math.h>

gdouble *
gst_cufft_table_values_new (gsize n_values, GError **error)
{
  gdouble *values = g_try_new0 (gdouble, n_values);

  if (!values)
    gst_cufft_fail (error, "there is no memory for a table of %zu values", n_values);
  return values;
}

GstCufftTable
gst_cufft_table_along (guint axis, gdouble *values, gsize size)
{
  GstCufftTable table = { .values = g_bytes_new_take (values, size * sizeof *values) };

  for (guint a = 0; a < GST_CUFFT_MAX_DIMS; a++)
    table.sizes[a] = a == axis ? size : 1;
  return table;
}

void
gst_cufft_table_take (GstCufftTable *table, guint axis, const GstCufftMap *map)
{
  gsize size = table->sizes[axis], n_outer = 1, total_bytes;

  if (size == 1)
    return;
  for (guint a = 0; a < axis; a++)
    n_outer *= table->sizes[a];
  const gchar *from = g_bytes_get_data (table->values, &total_bytes);
  gsize row_bytes = total_bytes / n_outer / size, kept_bytes = n_outer * map->size * row_bytes;
  gchar *to = g_malloc (kept_bytes);

  for (gsize outer = 0; outer < n_outer; outer++)
    for (gsize j = 0; j < map->size; j++)
      memcpy (to + (outer * map->size + j) * row_bytes,
              from + (outer * size + gst_cufft_map_index (map, j)) * row_bytes, row_bytes);
  g_bytes_unref (table->values);
  table->values = g_bytes_new_take (to, kept_bytes);
  table->sizes[axis] = map->size;
}

GBytes *
gst_cufft_table_encode (const GstCufftTable *table, gdouble gain, gboolean is_double, GstCufftArray *array)
{
  const gdouble *values = g_bytes_get_data (table->values, NULL);
  gsize n_values = g_bytes_get_size (table->values) / sizeof *values;

  *array = (GstCufftArray){ .format = gst_cufft_format_float (is_double, table->is_complex) };
  gsize size_bytes = gst_cufft_format_bytes (array->format);
  for (guint a = GST_CUFFT_MAX_DIMS; a--; size_bytes *= table->sizes[a])
    array->strides[a] = table->sizes[a] > 1 ? (gssize) size_bytes : 0;

  gpointer encoded = g_malloc (size_bytes);
  for (gsize i = 0; i < n_values; i++) {
    if (is_double)
      ((gdouble *) encoded)[i] = values[i] * gain;
    else
      ((gfloat *) encoded)[i] = (gfloat) (values[i] * gain);
  }
  return g_bytes_new_take (encoded, size_bytes);
}

gboolean
gst_cufft_table_is_level (const GstCufftTable *table, guint *axis, gdouble *value)
{
  const gdouble *values = g_bytes_get_data (table->values, NULL);
  gsize n_values = g_bytes_get_size (table->values) / sizeof *values;

  for (gsize i = 2; i + 1 < n_values; i++)
    if (values[i] != values[1])
      return FALSE;
  for (guint a = 0; a < GST_CUFFT_MAX_DIMS && !table->is_complex && n_values > 2; a++)
    if (table->sizes[a] == n_values) {
      *axis = a;
      *value = values[1];
      return TRUE;
    }
  return FALSE;
}

gdouble
gst_cufft_table_bound (const GstCufftTable *table)
{
  const gdouble *values = g_bytes_get_data (table->values, NULL);
  gdouble largest = 0;

  for (gsize i = 0; i < g_bytes_get_size (table->values) / sizeof *values; i++)
    largest = MAX (largest, fabs (values[i]));
  return table->is_complex ? largest * G_SQRT2 : largest;
}
