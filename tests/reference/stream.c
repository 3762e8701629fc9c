#include "reference/reference.h"

RefStream *
ref_stream_new (gsize n_frames)
{
  RefStream *stream = g_new0 (RefStream, 1);

  stream->has_time = TRUE;
  stream->dropped_gains[0] = stream->dropped_gains[1] = 1;
  ref_insert_axis (stream, 0, "time", n_frames, 1);
  return stream;
}

void
ref_stream_free (RefStream *stream)
{
  for (guint a = 0; a < stream->rank; a++)
    g_free (stream->axes[a].ticks);
  g_free (stream->values);
  g_free (stream);
}

gsize
ref_count (const RefStream *stream, guint first)
{
  gsize count = 1;

  for (guint a = first; a < stream->rank; a++)
    count *= stream->axes[a].size;
  return count;
}

gsize
ref_position (const RefStream *stream, guint a, gsize index)
{
  return index / ref_count (stream, a + 1) % stream->axes[a].size;
}

void
ref_resize_axis (RefAxis *axis, gsize size)
{
  axis->size = size;
  axis->ticks = g_renew (RefTick, axis->ticks, size);
  for (gsize i = 0; i < size; i++)
    axis->ticks[i] = (RefTick){ (gdouble) i * axis->step, i };
}

void
ref_insert_axis (RefStream *stream, guint at, const gchar *name, gsize size, gdouble step)
{
  memmove (&stream->axes[at + 1], &stream->axes[at], (stream->rank++ - at) * sizeof (RefAxis));
  stream->axes[at] = (RefAxis){ .name = g_intern_string (name), .step = step };
  ref_resize_axis (&stream->axes[at], size);
}

void
ref_remove_axis (RefStream *stream, guint at)
{
  g_free (stream->axes[at].ticks);
  memmove (&stream->axes[at], &stream->axes[at + 1], (--stream->rank - at) * sizeof (RefAxis));
}

guint
ref_find_axis (const RefStream *stream, const gchar *name)
{
  for (guint a = 0; a < stream->rank; a++)
    if (g_str_equal (stream->axes[a].name, name) ||
        (g_str_equal (name, "freq") && g_str_has_suffix (stream->axes[a].name, "_freq")))
      return a;
  g_error ("the reference has no axis %s", name);
}

void
ref_map_lines (RefStream *stream, guint a, gsize size, RefLineFunc func, gconstpointer data)
{
  gsize n_in = stream->axes[a].size, inner = ref_count (stream, a + 1);
  gsize outer = ref_count (stream, 0) / inner / n_in;
  g_autofree RefValue *old = stream->values, *in = g_new (RefValue, n_in), *out = g_new (RefValue, size);

  stream->values = g_new (RefValue, outer * size * inner);
  for (gsize o = 0; o < outer; o++) {
    for (gsize i = 0; i < inner; i++) {
      for (gsize j = 0; j < n_in; j++)
        in[j] = old[(o * n_in + j) * inner + i];
      memset (out, 0, size * sizeof *out);
      func (in, n_in, out, size, data);
      for (gsize j = 0; j < size; j++)
        stream->values[(o * size + j) * inner + i] = out[j];
    }
  }
  ref_resize_axis (&stream->axes[a], size);
}

static void
take_line (const RefValue *in, gsize n_in, RefValue *out, gsize n_out, gconstpointer data)
{
  const gssize *indices = data;

  for (gsize j = 0; j < n_out; j++)
    if ((gsize) indices[j] < n_in)
      out[j] = in[indices[j]];
}

void
ref_take (RefStream *stream, guint a, const gssize *indices, gsize size)
{
  RefAxis *axis = &stream->axes[a];
  gsize n_in = axis->size;
  g_autofree RefTick *old = g_steal_pointer (&axis->ticks);

  ref_map_lines (stream, a, size, take_line, indices);
  for (gsize j = 0; j < size; j++)
    if ((gsize) indices[j] < n_in)
      axis->ticks[j] = old[indices[j]];
}

gdouble
ref_unit (const RefStream *stream)
{
  /* In double, the reference and its windows round as much as the plugin does. */
  return stream->is_double ? 0x1p-47 : 0x1p-24;
}

void
ref_round (RefStream *stream)
{
  for (gsize i = 0, n = ref_count (stream, 0); i < n; i++)
    stream->values[i].slack += 4 * ref_unit (stream) * cabs (stream->values[i].value);
  stream->format = stream->is_complex  ? (stream->is_double ? "cf64" : "cf32")
                   : stream->is_double ? "f64"
                                       : "f32";
  stream->is_packed = FALSE;
}
