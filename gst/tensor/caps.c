#include "tensor/caps.h"

#include <math.h>

/* GStreamer parses nested values by recursion, and in a time that doubles with each level. */
#define MAX_DEPTH 8
#define STRING_CAST "(string)"

/* A field of a caps structure and the member that it fills. It is left out while it has its default. */
typedef struct {
  const gchar *name;
  enum { NUMBER, FLAG, COUNT, CHOICE, WORD } kind;
  gsize offset;
  const gchar *choices;
} Field;

#define AXIS(member) G_STRUCT_OFFSET (GstCufftAxis, member)
static const Field axis_fields[] = {
  { "unit", WORD, AXIS (unit) },
  { "start", NUMBER, AXIS (start) },
  { "step", NUMBER, AXIS (step) },
  { "length", COUNT, AXIS (spectrum.length) },
  { "onesided", FLAG, AXIS (spectrum.onesided) },
  { "shifted", FLAG, AXIS (spectrum.shifted) },
  { "partial", FLAG, AXIS (spectrum.partial) },
  { "norm", CHOICE, AXIS (spectrum.norm), GST_CUFFT_NORMS },
  { "window-sum", NUMBER, AXIS (spectrum.window_sum) },
  { "window-energy", NUMBER, AXIS (spectrum.window_energy) },
  { "center", NUMBER, AXIS (spectrum.center) },
  { "source-start", NUMBER, AXIS (spectrum.source_start) },
  { "source-step", NUMBER, AXIS (spectrum.source_step) },
  { "source-unit", WORD, AXIS (spectrum.source_unit) },
  { NULL },
};

#define INFO(member) G_STRUCT_OFFSET (GstCufftInfo, member)
static const Field info_fields[] = {
  { "rate", NUMBER, INFO (rate) },
  { "time", FLAG, INFO (has_time) },
  { "signal", FLAG, INFO (is_signal) },
  { "quantity", CHOICE, INFO (quantity), GST_CUFFT_QUANTITIES },
  { "decibels", FLAG, INFO (is_decibels) },
  { "spectrum-gain", NUMBER, INFO (dropped_gains[0]) },
  { "density-gain", NUMBER, INFO (dropped_gains[1]) },
  { "frame-size", COUNT, INFO (framing.size) },
  { "frame-hop", COUNT, INFO (framing.hop) },
  { "frame-lead", COUNT, INFO (framing.lead) },
  { "frame-window", WORD, INFO (framing.window) },
  { "center-frequency", NUMBER, INFO (center_frequency) },
  { NULL },
};

/* Apart, because their defaults depend on the fields above. */
static const Field scale_fields[] = {
  { "zero", NUMBER, INFO (zero) },
  { "scale", NUMBER, INFO (scale) },
  { NULL },
};

static void
write_fields (GstStructure *structure, const Field *field, gconstpointer object, gconstpointer defaults)
{
#define OWN(type) G_STRUCT_MEMBER (type, object, field->offset)
#define DIFFERS(type) (OWN (type) != G_STRUCT_MEMBER (type, defaults, field->offset))
  for (; field->name; field++) {
    g_auto (GStrv) choices = field->choices ? g_strsplit (field->choices, "|", -1) : NULL;
    if (field->kind == NUMBER && DIFFERS (gdouble))
      gst_structure_set (structure, field->name, G_TYPE_DOUBLE, OWN (gdouble), NULL);
    else if (field->kind == FLAG && DIFFERS (gboolean))
      gst_structure_set (structure, field->name, G_TYPE_BOOLEAN, OWN (gboolean), NULL);
    else if (field->kind == COUNT && DIFFERS (gsize))
      gst_structure_set (structure, field->name, G_TYPE_UINT64, (guint64) OWN (gsize), NULL);
    else if (choices && DIFFERS (gint))
      gst_structure_set (structure, field->name, G_TYPE_STRING, choices[OWN (gint)], NULL);
    else if (field->kind == WORD &&
             g_strcmp0 (OWN (const gchar *), G_STRUCT_MEMBER (const gchar *, defaults, field->offset)) != 0)
      gst_structure_set (structure, field->name, G_TYPE_STRING, OWN (const gchar *), NULL);
  }
}

gboolean
gst_cufft_caps_is_tensor (const GstCaps *caps)
{
  return caps && gst_caps_get_size (caps) &&
         gst_structure_has_name (gst_caps_get_structure (caps, 0), GST_CUFFT_TENSOR_CAPS);
}

gchar *
gst_cufft_caps_field_text (const GstStructure *structure, const gchar *name)
{
  const GValue *value = gst_structure_get_value (structure, name);

  if (!value)
    return NULL;
  return G_VALUE_HOLDS_STRING (value) ? g_value_dup_string (value) : gst_value_serialize (value);
}

static gboolean
read_fields (const GstStructure *structure, const Field *field, gpointer object, GError **error)
{
  for (; field->name; field++) {
    g_autofree gchar *text = gst_cufft_caps_field_text (structure, field->name);
    gdouble number;
    gint numerator, denominator;

    if (!text)
      continue;
    if (field->kind == WORD) {
      OWN (const gchar *) = g_intern_string (text);
    } else if (field->kind == FLAG || field->kind == CHOICE) {
      if (!gst_cufft_text_choice (field->name, text, field->kind == FLAG ? "false|true" : field->choices,
                                  &OWN (gint), error))
        return FALSE;
    } else if (field->kind == NUMBER &&
               gst_structure_get_fraction (structure, field->name, &numerator, &denominator)) {
      OWN (gdouble) = (gdouble) numerator / denominator;
    } else if (!gst_cufft_text_number (text, &number) ||
               (field->kind == COUNT && (number < 0 || number > 0x1p53))) {
      return gst_cufft_refuse (error, "%s=%s: give a number", field->name, text);
    } else if (field->kind == COUNT) {
      OWN (gsize) = (gsize) number;
    } else {
      OWN (gdouble) = number;
    }
  }
  return TRUE;
}

static void
write_axis (GstStructure *parent, const gchar *key, const GstCufftAxis *axis, const GstCufftAxis *defaults)
{
  g_autoptr (GstStructure) structure = gst_structure_new_empty ("axis");

  write_fields (structure, axis_fields, axis, defaults);
  if (axis->coords) {
    g_autoptr (GstBuffer) coords = gst_buffer_new_wrapped_bytes (axis->coords);
    gst_structure_set (structure, "coords", GST_TYPE_BUFFER, coords, NULL);
  }
  if (axis->labels) {
    GValue labels = G_VALUE_INIT, label = G_VALUE_INIT;
    g_value_init (&labels, GST_TYPE_ARRAY);
    for (gchar **text = axis->labels; *text; text++) {
      g_value_set_string (g_value_init (&label, G_TYPE_STRING), *text);
      gst_value_array_append_and_take_value (&labels, &label);
    }
    gst_structure_take_value (structure, "labels", &labels);
  }
  if (gst_structure_n_fields (structure))
    gst_structure_set (parent, key, GST_TYPE_STRUCTURE, structure, NULL);
}

static gboolean
read_axis (const GstStructure *parent, const gchar *key, GstCufftAxis *axis, GError **error)
{
  g_autoptr (GstStructure) structure = NULL;
  g_autoptr (GstBuffer) coords = NULL;

  if (!gst_structure_get (parent, key, GST_TYPE_STRUCTURE, &structure, NULL))
    return TRUE;
  if (!read_fields (structure, axis_fields, axis, error))
    return FALSE;
  if (gst_structure_get (structure, "coords", GST_TYPE_BUFFER, &coords, NULL)) {
    gpointer data;
    gsize size_bytes;
    gst_buffer_extract_dup (coords, 0, gst_buffer_get_size (coords), &data, &size_bytes);
    axis->coords = g_bytes_new_take (data, size_bytes);
    if (!axis->size)
      axis->size = size_bytes / sizeof (gdouble);
    if (size_bytes / sizeof (gdouble) != axis->size)
      return gst_cufft_refuse (error, "the axis %s needs %zu coordinates", axis->name, axis->size);
  }
  if (gst_structure_has_field_typed (structure, "labels", GST_TYPE_ARRAY)) {
    const GValue *labels = gst_structure_get_value (structure, "labels");
    if (gst_value_array_get_size (labels) != axis->size)
      return gst_cufft_refuse (error, "the axis %s needs %zu labels", axis->name, axis->size);
    axis->labels = g_new0 (gchar *, axis->size + 1);
    for (guint i = 0; i < axis->size; i++) {
      const GValue *label = gst_value_array_get_value (labels, i);
      axis->labels[i] =
          G_VALUE_HOLDS_STRING (label) ? g_value_dup_string (label) : gst_value_serialize (label);
    }
  }
  const GstCufftSpectrum *spectrum = &axis->spectrum;
  if (spectrum->length && !spectrum->partial &&
      axis->size != (spectrum->onesided ? spectrum->length / 2 + 1 : spectrum->length))
    return gst_cufft_refuse (error, "the axis %s has %zu bins, which a transform of length %zu does not give",
                             axis->name, axis->size, spectrum->length);
  return TRUE;
}

/* Fills in what follows from the fields read so far, and is the default for those still to come. */
static void
derive_defaults (GstCufftInfo *info)
{
  gst_cufft_info_set_signal (info, info->is_signal);
  if (info->rate > 0)
    gst_cufft_info_set_rate (info, info->rate);
}

static gboolean
read_structure (const GstStructure *structure, GstCufftInfo *info, GError **error)
{
  g_autofree gchar *format = gst_cufft_caps_field_text (structure, "format");
  g_autofree gchar *shape = gst_cufft_caps_field_text (structure, "shape");
  gboolean is_t;
  /* GStreamer reads axes=t and axes=f as truth values. */
  g_autofree gchar *names = gst_structure_get_boolean (structure, "axes", &is_t)
                                ? g_strdup (is_t ? "t" : "f")
                                : gst_cufft_caps_field_text (structure, "axes");
  gsize sizes[GST_CUFFT_MAX_RANK];
  guint rank;

  if (!format)
    return gst_cufft_refuse (error, "format is missing: give one, as in format=cf32");
  if (!gst_cufft_format_parse (format, &info->format, error) ||
      !gst_cufft_text_shape ("shape", shape ? shape : "", sizes, &rank, error))
    return FALSE;
  gst_cufft_info_set_shape (info, sizes, rank);
  info->is_signal = rank == 0;
  if (!read_fields (structure, info_fields, info, error) ||
      (names && !gst_cufft_info_set_names (info, names, error)))
    return FALSE;
  if (info->rate < 0 || fpclassify (info->rate) == FP_SUBNORMAL)
    return gst_cufft_refuse (error, "rate=%g: give frames a second, above 0", info->rate);
  derive_defaults (info);

  for (guint a = 0; a < rank; a++) {
    g_autofree gchar *key = g_strdup_printf ("axis%u", a);
    g_autofree gchar *name = g_uri_unescape_string (info->axes[a].name, NULL);
    if (name)
      info->axes[a].name = g_intern_string (name);
    if (!read_axis (structure, key, &info->axes[a], error))
      return FALSE;
  }
  gst_structure_get (structure, "metadata", GST_TYPE_STRUCTURE, &info->metadata, NULL);
  return read_fields (structure, scale_fields, info, error) &&
         read_axis (structure, "time-axis", &info->time, error) && gst_cufft_info_check (info, error);
}

/* What stands in quotes is parsed in its turn, unless it is said to be a string. */
static gboolean
is_shallow (const gchar *text, guint outer_depth)
{
  guint depth = outer_depth;

  for (const gchar *at = text; *at && depth <= MAX_DEPTH; at++) {
    depth += strchr ("[{<", *at) != NULL;
    depth -= depth > outer_depth && strchr ("]}>", *at);
    if (*at != '"')
      continue;
    const gchar *quote = at;
    while (at[1] && at[1] != '"' && (at[1] != '\\' || at[2]))
      at += at[1] == '\\' ? 2 : 1;
    const gsize n_cast = strlen (STRING_CAST);
    if ((gsize) (quote - text) < n_cast || strncmp (quote - n_cast, STRING_CAST, n_cast) != 0) {
      g_autofree gchar *escaped = g_strndup (quote + 1, (gsize) (at - quote)),
                       *inner = g_strcompress (escaped);
      if (!is_shallow (inner, depth + 1))
        return FALSE;
    }
    at += at[1] == '"';
  }
  return depth <= MAX_DEPTH;
}

GstCaps *
gst_cufft_caps_from_text (const gchar *text)
{
  g_autoptr (GstCaps) caps = is_shallow (text, 0) ? gst_caps_from_string (text) : NULL;

  return caps && gst_caps_is_fixed (caps) ? g_steal_pointer (&caps) : NULL;
}

GstCufftInfo *
gst_cufft_caps_parse (const GstCaps *caps, GError **error)
{
  g_autoptr (GstCufftInfo) info = gst_cufft_info_new ((GstCufftFormat){ 0 });

  if (read_structure (gst_caps_get_structure (caps, 0), info, error))
    return g_steal_pointer (&info);
  g_prefix_error (error, "in the input caps, ");
  return NULL;
}

GstCaps *
gst_cufft_caps_new (const GstCufftInfo *info)
{
  GstStructure *structure = gst_structure_new (GST_CUFFT_TENSOR_CAPS, "format", G_TYPE_STRING,
                                               gst_cufft_format_name (info->format), NULL);
  g_autoptr (GstCufftInfo) defaults = gst_cufft_info_new (info->format);
  const GstCufftAxis plain = defaults->time;

  if (info->rank) {
    g_autofree gchar *shape = gst_cufft_info_shape_text (info);
    g_autoptr (GString) names = g_string_new (NULL);
    for (guint a = 0; a < info->rank; a++) {
      /* A file may call an axis anything, so separators in a name are escaped. */
      g_string_append (names, a ? ":" : "");
      g_string_append_uri_escaped (names, info->axes[a].name, NULL, TRUE);
    }
    gst_structure_set (structure, "shape", G_TYPE_STRING, shape, "axes", G_TYPE_STRING, names->str, NULL);
  }
  defaults->is_signal = info->rank == 0;
  write_fields (structure, info_fields, info, defaults);
  defaults->is_signal = info->is_signal;
  defaults->rate = info->rate;
  derive_defaults (defaults);
  write_fields (structure, scale_fields, info, defaults);
  if (info->has_time)
    write_axis (structure, "time-axis", &info->time, &defaults->time);
  for (guint a = 0; a < info->rank; a++) {
    g_autofree gchar *key = g_strdup_printf ("axis%u", a);
    write_axis (structure, key, &info->axes[a], &plain);
  }
  if (info->metadata)
    gst_structure_set (structure, "metadata", GST_TYPE_STRUCTURE, info->metadata, NULL);
  return gst_caps_new_full (structure, NULL);
}

static gboolean
take_spelling (GQuark field, const GValue *value, gpointer structure)
{
  if (gst_value_is_fixed (value))
    gst_structure_id_set_value (structure, field, value);
  return TRUE;
}

GstCaps *
gst_cufft_caps_new_for_peer (const GstCufftInfo *info, GstPad *srcpad, GError **error)
{
  g_autoptr (GstCaps) own = gst_cufft_caps_new (info);
  g_autoptr (GstCaps) wanted = gst_pad_peer_query_caps (srcpad, NULL);

  if (gst_caps_can_intersect (own, wanted))
    return g_steal_pointer (&own);
  for (guint i = 0; i < gst_caps_get_size (wanted); i++) {
    g_autoptr (GstCaps) spelled = gst_caps_copy (own);
    gst_structure_foreach (gst_caps_get_structure (wanted, i), take_spelling,
                           gst_caps_get_structure (spelled, 0));
    g_autoptr (GstCufftInfo) meaning = gst_cufft_caps_parse (spelled, NULL);
    g_autoptr (GstCaps) normal = meaning ? gst_cufft_caps_new (meaning) : NULL;
    if (normal && gst_caps_is_equal (normal, own) && gst_caps_can_intersect (spelled, wanted))
      return g_steal_pointer (&spelled);
  }
  g_autofree gchar *shape = gst_cufft_info_shape_text (info);
  g_autofree gchar *wanted_text = gst_caps_to_string (wanted);
  gst_cufft_refuse (error,
                    "the output is " GST_CUFFT_TENSOR_CAPS
                    " with format=%s shape=%s, but the next element takes %.200s",
                    gst_cufft_format_name (info->format), *shape ? shape : "()", wanted_text);
  return NULL;
}
