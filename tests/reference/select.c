/* cufftselect. */
#include "reference/reference.h"

static gssize
slice_end (const gchar *text, gssize n, gssize step, gssize otherwise)
{
  gssize index = g_ascii_strtoll (text, NULL, 10);

  index += index < 0 ? n : 0;
  return !*text ? otherwise : step > 0 ? CLAMP (index, 0, n) : CLAMP (index, -1, n - 1);
}

static void
pick_slice (const RefAxis *axis, GStrv words, GArray *picked)
{
  gssize n = axis->size, step = words[2] ? g_ascii_strtoll (words[2], NULL, 10) : 1;
  gssize stop = slice_end (words[1], n, step, step > 0 ? n : -1);

  for (gssize i = slice_end (words[0], n, step, step > 0 ? 0 : n - 1); step > 0 ? i < stop : i > stop;
       i += step)
    g_array_append_val (picked, i);
}

static gint
compare_coords (gconstpointer a, gconstpointer b, gpointer data)
{
  const RefTick *ticks = data;

  return ticks[*(const gssize *) a].coord < ticks[*(const gssize *) b].coord ? -1 : 1;
}

static void
pick_range (const RefAxis *axis, GStrv words, GArray *picked)
{
  gdouble low = g_ascii_strtod (words[0], NULL), high = g_ascii_strtod (words[1], NULL);
  gdouble rounding = 1e-12 * fmax (fabs (low), fabs (high));

  for (gssize i = 0; i < (gssize) axis->size; i++)
    if (axis->ticks[i].coord >= low - rounding && axis->ticks[i].coord <= high + rounding)
      g_array_append_val (picked, i);
  g_array_sort_with_data (picked, compare_coords, axis->ticks);
}

static void
pick_list (const RefAxis *axis, GStrv words, gboolean by_coord, GArray *picked)
{
  for (gchar **word = words; *word; word++) {
    gdouble value = g_ascii_strtod (*word, NULL);
    gssize index = by_coord ? 0 : (gssize) (value < 0 ? value + axis->size : value);
    for (gsize i = 0; by_coord && i < axis->size; i++)
      if (fabs (axis->ticks[i].coord - value) < fabs (axis->ticks[index].coord - value))
        index = i;
    g_array_append_val (picked, index);
  }
}

static void
select_axis (RefStream *stream, guint a, const gchar *text, gboolean by_coord, gboolean fills)
{
  const RefAxis *axis = &stream->axes[a];
  g_auto (GStrv) words = g_strsplit_set (text, ":/", -1);
  g_autoptr (GArray) picked = g_array_new (FALSE, FALSE, sizeof (gssize));
  gboolean is_range = strchr (text, ':') != NULL;

  if (is_range)
    (by_coord ? pick_range : pick_slice) (axis, words, picked);
  else
    pick_list (axis, words, by_coord, picked);
  const gssize *indices = &g_array_index (picked, gssize, 0);

  if (fills) {
    g_autofree gboolean *kept = g_new0 (gboolean, axis->size);
    for (guint j = 0; j < picked->len; j++)
      kept[indices[j]] = TRUE;
    for (gsize i = 0, n = ref_count (stream, 0); i < n; i++)
      if (!kept[ref_position (stream, a, i)])
        stream->values[i] = (RefValue){ 0 };
    return;
  }
  ref_take (stream, a, indices, picked->len);
  if (a == 0) {
    stream->has_time = words[1] != NULL;
    stream->is_late |= indices[0] > 0;
    stream->rate = is_range && picked->len > 1 ? stream->rate / (indices[1] - indices[0]) : NAN;
  } else if (!words[1]) {
    for (gint is_density = 0; is_density < 2; is_density++)
      stream->dropped_gains[is_density] *= ref_calibration (axis, 0, is_density);
    ref_remove_axis (stream, a);
  } else if (is_range && picked->len > 1 && !g_str_has_suffix (axis->name, "_freq")) {
    stream->axes[a].step *= indices[1] - indices[0];
  }
}

void
ref_select (RefStream *stream, const GstStructure *step)
{
  for (gint by_coord = 0; by_coord < 2; by_coord++) {
    g_auto (GStrv) words = g_strsplit_set (ref_text (step, by_coord ? "sel" : "isel", ""), ",=", -1);
    for (gchar **pair = words; *pair; pair += 2)
      select_axis (stream, ref_find_axis (stream, pair[0]), pair[1], by_coord, ref_is (step, "fill", "zero"));
  }
  stream->is_packed = FALSE;
}
