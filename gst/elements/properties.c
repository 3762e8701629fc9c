#include "elements/properties.h"

#define BINDING "gst-cufft-binding"

typedef struct {
  const GstCufftProperty *property;
  gsize offset; /* in the instance */
} Binding;

static const Binding *
binding_of (GParamSpec *pspec)
{
  return g_param_spec_get_qdata (pspec, g_quark_from_static_string (BINDING));
}

static void
set_property (GObject *object, G_GNUC_UNUSED guint id, const GValue *value, GParamSpec *pspec)
{
  const Binding *binding = binding_of (pspec);
  gpointer member = G_STRUCT_MEMBER_P (object, binding->offset);

  GST_OBJECT_LOCK (object);
  switch (binding->property->kind) {
  case GST_CUFFT_PROPERTY_TEXT: {
    const gchar *text = g_value_get_string (value);
    g_free (*(gchar **) member);
    *(gchar **) member = g_strdup (text && *text ? text : binding->property->text);
    break;
  }
  case GST_CUFFT_PROPERTY_FLAG:
    *(gboolean *) member = g_value_get_boolean (value);
    break;
  case GST_CUFFT_PROPERTY_INT:
    *(gint *) member = g_value_get_int (value);
    break;
  case GST_CUFFT_PROPERTY_INT64:
    *(gint64 *) member = g_value_get_int64 (value);
    break;
  case GST_CUFFT_PROPERTY_NUMBER:
    *(gdouble *) member = g_value_get_double (value);
    break;
  default:
    *(GstCufftOptional *) member = (GstCufftOptional){ g_value_get_double (value), TRUE };
  }
  GST_OBJECT_UNLOCK (object);
}

static void
get_property (GObject *object, G_GNUC_UNUSED guint id, GValue *value, GParamSpec *pspec)
{
  const Binding *binding = binding_of (pspec);
  gconstpointer member = G_STRUCT_MEMBER_P (object, binding->offset);

  if (binding->property->read) {
    binding->property->read (object, value);
    return;
  }
  GST_OBJECT_LOCK (object);
  switch (binding->property->kind) {
  case GST_CUFFT_PROPERTY_TEXT:
    g_value_set_string (value, *(gchar *const *) member);
    break;
  case GST_CUFFT_PROPERTY_FLAG:
    g_value_set_boolean (value, *(const gboolean *) member);
    break;
  case GST_CUFFT_PROPERTY_INT:
    g_value_set_int (value, *(const gint *) member);
    break;
  case GST_CUFFT_PROPERTY_INT64:
    g_value_set_int64 (value, *(const gint64 *) member);
    break;
  default:
    g_value_set_double (value, *(const gdouble *) member);
  }
  GST_OBJECT_UNLOCK (object);
}

static GParamSpec *
spec_new (const GstCufftProperty *property)
{
  const gchar *name = property->name, *blurb = property->blurb;
  const GParamFlags plain = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS, preset = plain | G_PARAM_CONSTRUCT;
  const GParamFlags read_only = G_PARAM_READABLE | G_PARAM_STATIC_STRINGS;

  switch (property->kind) {
  case GST_CUFFT_PROPERTY_TEXT:
    return g_param_spec_string (name, name, blurb, property->text, preset);
  case GST_CUFFT_PROPERTY_FLAG:
    return g_param_spec_boolean (name, name, blurb, property->number != 0, preset);
  case GST_CUFFT_PROPERTY_INT:
    return g_param_spec_int (name, name, blurb, G_MININT, G_MAXINT, (gint) property->number, preset);
  case GST_CUFFT_PROPERTY_INT64:
    return g_param_spec_int64 (name, name, blurb, G_MININT64, G_MAXINT64, (gint64) property->number, preset);
  case GST_CUFFT_PROPERTY_NUMBER:
    return g_param_spec_double (name, name, blurb, -G_MAXDOUBLE, G_MAXDOUBLE, property->number, preset);
  case GST_CUFFT_PROPERTY_OPTIONAL:
    return g_param_spec_double (name, name, blurb, -G_MAXDOUBLE, G_MAXDOUBLE, 0, plain);
  case GST_CUFFT_PROPERTY_REPORT:
    return g_param_spec_boxed (name, name, blurb, GST_TYPE_STRUCTURE, read_only);
  default:
    return g_param_spec_uint64 (name, name, blurb, 0, G_MAXUINT64, 0, read_only);
  }
}

void
gst_cufft_properties_install (gpointer klass, const GstCufftProperty *table, gsize settings_offset)
{
  G_OBJECT_CLASS (klass)->set_property = set_property;
  G_OBJECT_CLASS (klass)->get_property = get_property;
  for (guint i = 0; table[i].name; i++) {
    GParamSpec *pspec = spec_new (&table[i]);
    const Binding binding = { &table[i], settings_offset + table[i].offset };
    g_param_spec_set_qdata_full (pspec, g_quark_from_static_string (BINDING),
                                 g_memdup2 (&binding, sizeof binding), g_free);
    g_object_class_install_property (klass, i + 1, pspec);
  }
}

void
gst_cufft_properties_copy (const GstCufftProperty *table, gpointer element, gconstpointer settings,
                           gpointer copy, gsize size_bytes)
{
  GST_OBJECT_LOCK (element);
  memcpy (copy, settings, size_bytes);
  for (; table->name; table++)
    if (table->kind == GST_CUFFT_PROPERTY_TEXT)
      G_STRUCT_MEMBER (gchar *, copy, table->offset) =
          g_strdup (G_STRUCT_MEMBER (gchar *, copy, table->offset));
  GST_OBJECT_UNLOCK (element);
}

gboolean
gst_cufft_properties_is_unset (gpointer element, GParamSpec *pspec)
{
  const Binding *binding = binding_of (pspec);

  GST_OBJECT_LOCK (element);
  gboolean is_unset = binding->property->kind == GST_CUFFT_PROPERTY_OPTIONAL &&
                      !G_STRUCT_MEMBER (GstCufftOptional, element, binding->offset).given;

  GST_OBJECT_UNLOCK (element);
  return is_unset;
}

void
gst_cufft_properties_clear (const GstCufftProperty *table, gpointer settings)
{
  for (; table->name; table++)
    if (table->kind == GST_CUFFT_PROPERTY_TEXT)
      g_clear_pointer (&G_STRUCT_MEMBER (gchar *, settings, table->offset), g_free);
}
