#include "formats/netcdf-common.h"

/* Each attribute's name, type and bytes. The strings of an NC_STRING attribute each end in a zero. */
#define ATTRIBUTES_TYPE "a(ayiay)"

gboolean
gst_cufft_netcdf_check (gint status, const gchar *what, GError **error)
{
  return status == NC_NOERR || gst_cufft_fail (error, "%s: %s", what, nc_strerror (status));
}

nc_type
gst_cufft_netcdf_type (GstCufftType type)
{
  static const nc_type types[] = {
    [GST_CUFFT_U8] = NC_UBYTE,  [GST_CUFFT_S8] = NC_BYTE,    [GST_CUFFT_U16] = NC_USHORT,
    [GST_CUFFT_S16] = NC_SHORT, [GST_CUFFT_U32] = NC_UINT,   [GST_CUFFT_S32] = NC_INT,
    [GST_CUFFT_F32] = NC_FLOAT, [GST_CUFFT_F64] = NC_DOUBLE,
  };
  return types[type];
}

/* NULL if the attribute is absent, too long, or of a type that the file defines. */
static GBytes *
read_attribute (gint file, gint variable, const gchar *name, nc_type *type)
{
  gsize length, item_bytes;

  if (nc_inq_att (file, variable, name, type, &length) || *type > NC_MAX_ATOMIC_TYPE ||
      nc_inq_type (file, *type, NULL, &item_bytes) || length > GST_CUFFT_MAX_METADATA_BYTES / item_bytes)
    return NULL;
  g_autofree gpointer data = g_malloc0 (length * item_bytes + 1);
  if (nc_get_att (file, variable, name, data))
    return NULL;
  if (*type != NC_STRING)
    return g_bytes_new_take (g_steal_pointer (&data), length * item_bytes);

  GString *joined = g_string_new (NULL);
  gchar **strings = data;
  for (gsize i = 0; i < length; i++)
    g_string_append_c (g_string_append (joined, strings[i] ? strings[i] : ""), '\0');
  nc_free_string (length, strings);
  return g_string_free_to_bytes (joined);
}

gchar *
gst_cufft_netcdf_text (gint file, gint variable, const gchar *name)
{
  nc_type type;
  g_autoptr (GBytes) bytes = read_attribute (file, variable, name, &type);

  /* Either kind has a zero behind it. */
  return bytes && g_bytes_get_size (bytes) && (type == NC_CHAR || type == NC_STRING)
             ? g_utf8_make_valid (g_bytes_get_data (bytes, NULL), -1)
             : NULL;
}

gboolean
gst_cufft_netcdf_number (gint file, gint variable, const gchar *name, gdouble *value)
{
  gsize length;

  return !nc_inq_attlen (file, variable, name, &length) && length == 1 &&
         !nc_get_att_double (file, variable, name, value);
}

/* A variable may be called anything, and a field may not. */
static gchar *
field_for (const gchar *owner)
{
  g_autofree gchar *code = g_compute_checksum_for_string (G_CHECKSUM_SHA1, owner, -1);
  return g_strconcat ("attributes-", code, NULL);
}

static gboolean
is_carried (const gchar *name)
{
  static const gchar *const left_behind[] = {
    "scale_factor",
    "add_offset",
    "missing_value",
    "valid_range",
    "valid_min",
    "valid_max",
    "actual_range",
    "coordinates",
    "bounds",
    "climatology",
    "grid_mapping",
    "cell_measures",
    "ancillary_variables",
    GST_CUFFT_NETCDF_SPECTRUM,
    GST_CUFFT_NETCDF_CENTER,
    NULL,
  };
  return name[0] != '_' && !g_strv_contains (left_behind, name);
}

gboolean
gst_cufft_netcdf_keep_attributes (gint file, gint variable, const gchar *owner, GstStructure *metadata,
                                  GError **error)
{
  g_auto (GVariantBuilder) builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE (ATTRIBUTES_TYPE));
  gchar name[NC_MAX_NAME + 1];
  gsize total_bytes = 0;
  nc_type type;

  for (gint a = 0; !nc_inq_attname (file, variable, a, name); a++) {
    g_autoptr (GBytes) bytes = is_carried (name) ? read_attribute (file, variable, name, &type) : NULL;
    if (!bytes)
      continue;
    if ((total_bytes += g_bytes_get_size (bytes) + 1) > GST_CUFFT_MAX_METADATA_BYTES)
      return gst_cufft_refuse (error, "its attributes are past the limit of 64 MiB");
    g_variant_builder_add (&builder, "(^ayi@ay)", name, type,
                           g_variant_new_from_bytes (G_VARIANT_TYPE_BYTESTRING, bytes, TRUE));
  }
  if (total_bytes) {
    g_autoptr (GVariant) attributes = g_variant_ref_sink (g_variant_builder_end (&builder));
    g_autoptr (GstBuffer) buffer =
        gst_buffer_new_memdup (g_variant_get_data (attributes), g_variant_get_size (attributes));
    g_autofree gchar *field = field_for (owner);
    gst_structure_set (metadata, field, GST_TYPE_BUFFER, buffer, NULL);
  }
  return TRUE;
}

static gint
write_attribute (gint file, gint variable, const gchar *name, nc_type type, GVariant *value)
{
  gsize size_bytes = g_variant_get_size (value), item_bytes;
  /* The copy is aligned for any type, and ends in a zero. */
  g_autofree gchar *data = g_malloc0 (size_bytes + 1);
  g_autoptr (GPtrArray) strings = g_ptr_array_new ();

  g_variant_store (value, data);
  if (type > NC_MAX_ATOMIC_TYPE || nc_inq_type (file, type, NULL, &item_bytes))
    return NC_EBADTYPE;
  if (type != NC_STRING)
    return nc_put_att (file, variable, name, type, size_bytes / item_bytes, data);
  for (gchar *at = data; at < data + size_bytes; at += strlen (at) + 1)
    g_ptr_array_add (strings, at);
  return nc_put_att_string (file, variable, name, strings->len, (const gchar **) strings->pdata);
}

gboolean
gst_cufft_netcdf_restore_attributes (gint file, gint variable, const gchar *owner,
                                     const GstStructure *metadata, GError **error)
{
  g_autofree gchar *field = field_for (owner);
  g_autoptr (GstBuffer) buffer = NULL;
  gpointer data;
  gsize size_bytes;

  if (!metadata || !gst_structure_get (metadata, field, GST_TYPE_BUFFER, &buffer, NULL))
    return TRUE;
  gst_buffer_extract_dup (buffer, 0, gst_buffer_get_size (buffer), &data, &size_bytes);
  g_autoptr (GVariant) attributes = g_variant_ref_sink (
      g_variant_new_from_data (G_VARIANT_TYPE (ATTRIBUTES_TYPE), data, size_bytes, FALSE, g_free, data));
  for (gsize a = 0; a < g_variant_n_children (attributes); a++) {
    g_autoptr (GVariant) value = NULL;
    g_autofree gchar *name = NULL;
    nc_type type;
    g_variant_get_child (attributes, a, "(^ayi@ay)", &name, &type, &value);
    if (!gst_cufft_netcdf_check (write_attribute (file, variable, name, type, value), name, error))
      return FALSE;
  }
  return TRUE;
}
