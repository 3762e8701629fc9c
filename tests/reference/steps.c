/* The text of a pipeline, and the elements that need no file of their own. */
#include "reference/reference.h"

GPtrArray *
ref_steps_parse (const gchar *pipeline)
{
  GPtrArray *steps = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_structure_free);
  g_auto (GStrv) texts = g_strsplit (pipeline, " ! ", -1);

  for (gchar **text = texts; *text; text++) {
    g_auto (GStrv) words = g_strsplit (*text, strchr (*text, ' ') ? " " : ",", -1);
    GstStructure *step = gst_structure_new_empty (words[0]);
    for (gchar **word = words + 1; *word; word++) {
      g_auto (GStrv) sides = g_strsplit (*word, "=", 2);
      gst_structure_set (step, sides[0], G_TYPE_STRING, sides[1], NULL);
    }
    g_ptr_array_add (steps, step);
  }
  return steps;
}

const gchar *
ref_text (const GstStructure *step, const gchar *key, const gchar *otherwise)
{
  const gchar *text = gst_structure_get_string (step, key);

  return text ? text : otherwise;
}

gboolean
ref_is (const GstStructure *step, const gchar *key, const gchar *text)
{
  return g_str_equal (ref_text (step, key, ""), text);
}

gdouble
ref_number (const GstStructure *step, const gchar *key, gdouble otherwise)
{
  gchar *end;
  gdouble number = g_ascii_strtod (ref_text (step, key, ""), &end);

  if (*end == '/')
    number /= g_ascii_strtod (end + 1, NULL);
  return gst_structure_has_field (step, key) ? number : otherwise;
}

guint
ref_shape (const gchar *text, gsize *sizes)
{
  g_auto (GStrv) words = g_strsplit (text, "x", -1);

  for (guint a = 0; words[a]; a++)
    sizes[a] = g_ascii_strtoull (words[a], NULL, 10);
  return g_strv_length (words);
}

static gboolean
has_channels (const RefStream *stream)
{
  return stream->rank > 1 && g_str_equal (stream->axes[1].name, "channel");
}

static void
pair_line (const RefValue *in, G_GNUC_UNUSED gsize n_in, RefValue *out, gsize n_out,
           G_GNUC_UNUSED gconstpointer data)
{
  for (gsize j = 0; j < n_out; j++)
    out[j] = (RefValue){ in[2 * j].value + I * in[2 * j + 1].value, in[2 * j].slack + in[2 * j + 1].slack };
}

/* What caps or a cufftchunk say of the stream. */
static void
describe (RefStream *stream, const GstStructure *step)
{
  g_auto (GStrv) names = g_strsplit_set (ref_text (step, "axes", ""), ",:", -1);

  if (ref_is (step, "iq", "true")) {
    ref_map_lines (stream, 1, stream->axes[1].size / 2, pair_line, NULL);
    if (stream->axes[1].size == 1)
      ref_remove_axis (stream, 1);
    stream->is_complex = TRUE;
  }
  for (guint i = 0, n = g_strv_length (names); i < n; i++)
    stream->axes[stream->rank - n + i].name = g_intern_string (names[i]);
  stream->center_frequency = ref_number (step, "center-frequency", stream->center_frequency);
  stream->rate = ref_number (step, "rate", stream->rate);
  if (stream->rate > 0 && !stream->is_late) {
    stream->axes[0].step = 1 / stream->rate;
    ref_resize_axis (&stream->axes[0], stream->axes[0].size);
  }
}

static void
cut_frames (RefStream *stream, const GstStructure *step)
{
  gssize n = stream->axes[0].size, asked = ref_number (step, "size", 0), size = asked < 0 ? n : asked;
  gssize hop = ref_number (step, "hop", size), lead = 0, n_frames = (n - size) / hop + 1;
  gssize n_channels = has_channels (stream) ? stream->axes[1].size : 1;
  gssize inner = ref_count (stream, 1) / n_channels;
  g_autofree RefValue *old = stream->values;

  if (ref_is (step, "edge", "center")) {
    lead = size / 2;
    n_frames = (n + 2 * lead - size) / hop + 1;
  } else if (ref_is (step, "edge", "pad")) {
    lead = size - hop;
    n_frames = (lead + n - 1) / hop + 1;
  }
  RefValue *out = stream->values = g_new0 (RefValue, n_frames * n_channels * size * inner);
  for (gssize f = 0; f < n_frames; f++)
    for (gssize c = 0; c < n_channels; c++)
      for (gssize t = f * hop - lead; t < f * hop - lead + size; t++, out += inner)
        if (t >= 0 && t < n)
          memcpy (out, old + (t * n_channels + c) * inner, inner * sizeof *out);

  RefAxis *time = &stream->axes[0], *t = &stream->axes[1 + has_channels (stream)];
  ref_insert_axis (stream, t - stream->axes, "t", size, time->step);
  for (gssize j = 0; j < size && (lead || stream->is_late); j++)
    t->ticks[j].coord = NAN;
  time->step *= hop;
  ref_resize_axis (time, n_frames);
  stream->rate /= hop;
  stream->has_time = asked > 0;
  stream->is_packed = FALSE;
}

static RefValue
product (RefValue a, RefValue b, gboolean conjugates)
{
  return (RefValue){ a.value * (conjugates ? conj (b.value) : b.value),
                     a.slack * (cabs (b.value) + b.slack) + b.slack * cabs (a.value) };
}

static void
multiply (RefStream *stream, const GstStructure *step)
{
  g_autoptr (RefStream) operand = ref_write_operand (ref_text (step, "by", ""));

  for (gsize i = 0, n = ref_count (stream, 0); i < n; i++) {
    gsize at = 0;
    for (guint a = 1; a < operand->rank; a++) {
      gsize size = operand->axes[a].size;
      at = at * size + ref_position (stream, stream->rank - operand->rank + a, i) % size;
    }
    RefValue exact = { operand->values[at].value };
    stream->values[i] = product (stream->values[i], exact, ref_is (step, "conjugate", "true"));
  }
  stream->is_complex |= operand->is_complex;
  ref_round (stream);
}

static void
combine (RefStream *stream, const GstStructure *step, const RefStream *second)
{
  gboolean is_cross = ref_is (step, "mode", "cross"),
           multiplies = is_cross || ref_is (step, "mode", "multiply");

  for (gsize i = 0, n = ref_count (stream, 0); i < n; i++) {
    RefValue a = stream->values[i], b = second->values[i];
    stream->values[i] =
        multiplies ? product (a, b, is_cross) : (RefValue){ a.value + I * b.value, a.slack + b.slack };
  }
  stream->is_complex |= second->is_complex || !multiplies;
  ref_round (stream);
}

static gdouble
quantise (gdouble x, RefFormat format)
{
  gdouble span = ldexp (1, format.bits), low = format.kind == 's' ? -span / 2 : 0;

  return format.kind == 'f' ? x : CLAMP (round (x), low, low + span - 1);
}

static void
convert (RefStream *stream, const GstStructure *step, const gchar *name)
{
  RefFormat format = ref_format (name);
  gdouble zero = ref_number (step, "zero", 0), scale = ref_number (step, "scale", 1);

  if (stream->is_signal && !gst_structure_has_field (step, "zero") &&
      !gst_structure_has_field (step, "scale")) {
    ref_full_scale (format, &zero, &scale);
    scale = 1 / scale;
  }
  for (gsize i = 0, n = ref_count (stream, 0); i < n; i++) {
    RefValue *v = &stream->values[i];
    gdouble parts[] = { creal (v->value), cimag (v->value) }, slack = 0;
    for (gint p = 0; p < (format.is_complex ? 2 : 1); p++) {
      gdouble x = parts[p] * scale + zero;
      gdouble reach = v->slack * fabs (scale) + 2 * ref_unit (stream) * (fabs (x) + fabs (zero));
      if (format.kind == 'f' && format.bits < 64)
        reach += format.bits == 16 ? 0x1p-11 * fabs (x) + 0x1p-25 : 0x1p-24 * fabs (x);
      /* An integer is exact unless the value is within reach of a half. */
      gdouble stored = quantise (x, format);
      slack =
          hypot (slack, fmax (quantise (x + reach, format) - stored, stored - quantise (x - reach, format)));
      parts[p] = (stored - zero) / scale;
    }
    *v = (RefValue){ parts[0] + I * parts[1], slack / fabs (scale) };
  }
  stream->format = g_intern_string (name);
  stream->is_complex = format.is_complex;
  stream->is_double = format.bits == 64;
  stream->is_packed = TRUE;
  stream->zero = zero;
  stream->scale = scale;
}

void
ref_apply (RefStream *stream, const GPtrArray *steps, guint at, const RefStream *second)
{
  const GstStructure *step = steps->pdata[at];
  const GstStructure *next = steps->pdata[MIN (at + 1, steps->len - 1)];

  if (at == 0 || gst_structure_has_name (step, "cufftchunk"))
    describe (stream, step);
  if (gst_structure_has_name (step, "cufftchunk") && ref_number (step, "size", 0) != 0)
    cut_frames (stream, step);
  else if (gst_structure_has_name (step, "cufft"))
    ref_fft (stream, step);
  else if (gst_structure_has_name (step, "cuifft"))
    ref_ifft (stream, step);
  else if (gst_structure_has_name (step, "cufftselect"))
    ref_select (stream, step);
  else if (gst_structure_has_name (step, "cufftpower"))
    ref_power (stream, step);
  else if (gst_structure_has_name (step, "cufftmultiply"))
    multiply (stream, step);
  else if (gst_structure_has_name (step, "cufftcombine"))
    combine (stream, step, second);
  else if (gst_structure_has_name (step, "cufftconvert"))
    convert (stream, step, ref_media_format (gst_structure_has_field (step, "format") ? step : next));
}
