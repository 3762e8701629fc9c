#include "tensor/selection.h"

#include <math.h>

/* One axis, as a selection sees it. */
typedef struct {
  const GstCufftAxis *axis;
  const gchar *name;
  gsize extent;
  gboolean is_time;
} Target;

/* Resolves what follows `name=`. On success `pick` has a new map. */
typedef gboolean (*PickFunc) (const Target *target, const gchar *text, GstCufftPick *pick, GError **error);

/* A part of an unshifted spectrum has its coordinates listed, and the list is copied on its way into the
 * caps. */
static gboolean
check_listing (const Target *target, gsize size, GError **error)
{
  return gst_cufft_axis_is_even (target->axis) || target->axis->coords || target->is_time ||
         gst_cufft_check_room ("coordinates; with cufft shift=true they need no list",
                               3 * size * sizeof (gdouble), error);
}

/* ---- By index ---- */

static gboolean
refuse_indices (const Target *target, const gchar *cause, GError **error)
{
  if (target->extent == GST_CUFFT_ENDLESS)
    return gst_cufft_refuse (error, "%s: %s has the indices from 0 up", cause, target->name);
  return gst_cufft_refuse (error, "%s: %s has the indices 0 to %zu", cause, target->name, target->extent - 1);
}

/* Integers are clamped to the longest axis, so that sums of two cannot overflow. */
static gboolean
parse_integer (const gchar *text, gint64 *value, GError **error)
{
  const gint64 limit = (gint64) GST_CUFFT_ENDLESS - 1;
  gdouble number;

  if (g_ascii_string_to_signed (text, 10, -limit, limit, value, NULL))
    return TRUE;
  if (!gst_cufft_text_number (text, &number) || number != floor (number))
    return gst_cufft_refuse (error, "\"%s\" is not an index: give whole numbers, or use sel for coordinates",
                             text);
  *value = fabs (number) < (gdouble) limit ? (gint64) number : number < 0 ? -limit : limit;
  return TRUE;
}

/* An index that may count from the end, and may lie outside the axis. */
static gboolean
parse_index (const Target *target, const gchar *text, gint64 *index, GError **error)
{
  if (!parse_integer (text, index, error))
    return FALSE;
  if (*index < 0 && target->extent == GST_CUFFT_ENDLESS)
    return gst_cufft_refuse (
        error, "%s counts from the end, but the stream's length is unknown: count from 0", text);
  *index += *index < 0 ? (gint64) target->extent : 0;
  return TRUE;
}

static gboolean
pick_slice (const Target *target, GStrv words, GstCufftPick *pick, GError **error)
{
  gint64 step = 1;

  if (g_strv_length (words) > 3)
    return gst_cufft_refuse (error, "a slice is start:stop or start:stop:step");
  if (words[2] && *words[2] && !parse_integer (words[2], &step, error))
    return FALSE;
  if (step == 0)
    return gst_cufft_refuse (error, "the step of a slice cannot be 0");

  gint64 low = step > 0 ? 0 : -1, high = (gint64) target->extent + low;
  gint64 ends[] = { step > 0 ? low : high, step > 0 ? high : low };
  for (guint e = 0; e < 2; e++) {
    if (*words[e] && !parse_index (target, words[e], &ends[e], error))
      return FALSE;
    ends[e] = CLAMP (ends[e], low, high);
  }
  gint64 span = step > 0 ? ends[1] - ends[0] : ends[0] - ends[1];
  if (span <= 0)
    return refuse_indices (target, "the selection is empty", error);
  pick->map = gst_cufft_map_range (target->extent, ends[0], step, (span - 1) / ABS (step) + 1);
  return gst_cufft_map_is_all (&pick->map) || check_listing (target, pick->map.size, error);
}

static GStrv
split (const gchar *text, const gchar *separator)
{
  GStrv words = g_strsplit (text, separator, -1);

  for (guint w = 0; words[w]; w++)
    g_strstrip (words[w]);
  return words;
}

static void
pick_list (const Target *target, const guint64 *indices, gsize size, GstCufftPick *pick)
{
  *pick = (GstCufftPick){ gst_cufft_map_new (target->extent, indices, size), .drops = size == 1 };
}

static gboolean
pick_by_index (const Target *target, const gchar *text, GstCufftPick *pick, GError **error)
{
  gboolean is_slice = strchr (text, ':') != NULL;
  g_auto (GStrv) words = split (text, is_slice ? ":" : "/");

  if (is_slice)
    return pick_slice (target, words, pick, error);

  guint size = g_strv_length (words);
  g_autofree guint64 *indices = g_new0 (guint64, size);
  for (guint w = 0; w < size; w++) {
    gint64 index;
    if (!parse_index (target, words[w], &index, error))
      return FALSE;
    if (index < 0 || index >= (gint64) target->extent) {
      g_autofree gchar *cause = g_strdup_printf ("the index %s is out of range", words[w]);
      return refuse_indices (target, cause, error);
    }
    indices[w] = index;
  }
  pick_list (target, indices, size, pick);
  return TRUE;
}

/* ---- By coordinate ----
 *
 * Everything is a binary search in `order`, the map that sorts the axis by coordinate. A place in that order
 * is a rank. */

static gint
compare_coords (gconstpointer a, gconstpointer b, gpointer axis)
{
  gdouble x = gst_cufft_axis_coord (axis, *(const guint64 *) a);
  gdouble y = gst_cufft_axis_coord (axis, *(const guint64 *) b);
  return (x > y) - (x < y);
}

/* Its size is 0 if no coordinate is a number. */
static GstCufftMap
ascending_order (const Target *target)
{
  const GstCufftAxis *axis = target->axis;
  gsize n = target->extent;

  if (!axis->coords) {
    /* The negative frequencies of an unshifted spectrum lie after the others. */
    gsize first = gst_cufft_axis_is_even (axis) ? 0 : (n + 1) / 2;
    return axis->step < 0 ? gst_cufft_map_range (n, (first + n - 1) % n, -1, n)
                          : gst_cufft_map_range (n, first % n, 1, n);
  }
  g_autoptr (GArray) indices = g_array_new (FALSE, FALSE, sizeof (guint64));
  for (guint64 i = 0; i < MIN (n, axis->size); i++)
    if (isfinite (gst_cufft_axis_coord (axis, i)))
      g_array_append_val (indices, i);
  g_array_sort_with_data (indices, compare_coords, (gpointer) axis);
  return indices->len ? gst_cufft_map_new (n, &g_array_index (indices, guint64, 0), indices->len)
                      : gst_cufft_map_range (n, 0, 1, 0);
}

static gdouble
coord_at (const Target *target, const GstCufftMap *order, gsize rank)
{
  return gst_cufft_axis_coord (target->axis, gst_cufft_map_index (order, rank));
}

/* How many coordinates are less than `value`. */
static gsize
count_below (const Target *target, const GstCufftMap *order, gdouble value)
{
  gsize low = 0, high = order->size;

  while (low < high) {
    gsize middle = low + (high - low) / 2;
    if (coord_at (target, order, middle) < value)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* The distance between the coordinates on either side of `value`, or between the two at the nearer end. */
static gdouble
spacing_near (const Target *target, const GstCufftMap *order, gdouble value)
{
  if (!target->axis->coords || order->size < 2)
    return fabs (target->axis->step);
  gsize rank = count_below (target, order, value);
  rank = CLAMP (rank, 1, order->size - 1);
  return coord_at (target, order, rank) - coord_at (target, order, rank - 1);
}

/* How far rounding may have moved a coordinate that is meant to be `value`. Files often hold coordinates in
 * single precision, but that much is allowed only while it is a small part of the spacing. */
static gdouble
slack_near (const Target *target, const GstCufftMap *order, gdouble value)
{
  gdouble magnitude = fmax (fabs (value), fabs (gst_cufft_axis_coord (target->axis, 0)));
  return fmin (FLT_EPSILON * magnitude, 1e-3 * spacing_near (target, order, value)) +
         2 * DBL_EPSILON * magnitude;
}

static gboolean
refuse_coords (const Target *target, const GstCufftMap *order, const gchar *cause, GError **error)
{
  const gchar *unit = target->axis->unit, *space = *unit ? " " : "";

  if (order->size == GST_CUFFT_ENDLESS)
    return gst_cufft_refuse (error, "%s: %s runs from %.12g%s%s in steps of %.12g", cause, target->name,
                             target->axis->start, space, unit, target->axis->step);
  return gst_cufft_refuse (error, "%s: %s has %zu values from %.12g to %.12g%s%s", cause, target->name,
                           order->size, coord_at (target, order, 0),
                           coord_at (target, order, order->size - 1), space, unit);
}

static gboolean
parse_coord (const Target *target, const gchar *text, gdouble *value, GError **error)
{
  if (gst_cufft_text_number (text, value))
    return TRUE;
  if (!target->axis->labels)
    return gst_cufft_refuse (error, "\"%s\" is not a coordinate: give numbers with no unit, as in 1e3:2e3",
                             text);
  g_autofree gchar *labels = g_strjoinv (", ", target->axis->labels);
  return gst_cufft_refuse (error, "\"%s\" is not a label: %s has %s", text, target->name, labels);
}

static gboolean
pick_range (const Target *target, const GstCufftMap *order, GStrv words, GstCufftPick *pick, GError **error)
{
  gdouble low = -INFINITY, high = INFINITY;
  gsize begin = 0, end = order->size;

  if (g_strv_length (words) > 2)
    return gst_cufft_refuse (error, "a range of coordinates is low:high; only isel takes a step");
  if ((*words[0] && !parse_coord (target, words[0], &low, error)) ||
      (*words[1] && !parse_coord (target, words[1], &high, error)))
    return FALSE;
  if (low > high)
    return refuse_coords (target, order, "the selection is empty, since the lower end must come first",
                          error);
  if (*words[0])
    begin = count_below (target, order, low - slack_near (target, order, low));
  if (*words[1])
    end = count_below (target, order, nextafter (high + slack_near (target, order, high), INFINITY));
  if (begin >= end)
    return refuse_coords (target, order, "the selection is empty", error);

  if (!check_listing (target, end - begin, error))
    return FALSE;
  /* Frames keep their order even where the coordinates of time fall. */
  gboolean turns =
      target->is_time && gst_cufft_map_index (order, begin) > gst_cufft_map_index (order, end - 1);
  GstCufftMap ranks = gst_cufft_map_range (order->size, turns ? end - 1 : begin, turns ? -1 : 1, end - begin);
  pick->map = gst_cufft_map_copy (order);
  gst_cufft_map_compose (&pick->map, &ranks);
  return TRUE;
}

static gboolean
find_label (const Target *target, const gchar *text, guint64 *index)
{
  for (*index = 0; target->axis->labels && target->axis->labels[*index]; ++*index)
    if (g_str_equal (target->axis->labels[*index], text))
      return TRUE;
  return FALSE;
}

/* A value may lie one spacing past an end, as the positive Nyquist frequency does on a two-sided spectrum. */
static gboolean
find_nearest (const Target *target, const GstCufftMap *order, const gchar *text, guint64 *index,
              GError **error)
{
  gdouble value;

  if (!parse_coord (target, text, &value, error))
    return FALSE;
  gsize rank = count_below (target, order, value);
  if (rank == order->size ||
      (rank > 0 && value - coord_at (target, order, rank - 1) < coord_at (target, order, rank) - value))
    rank--;
  if (fabs (value - coord_at (target, order, rank)) >
      spacing_near (target, order, value) + slack_near (target, order, value)) {
    g_autofree gchar *cause = g_strdup_printf ("%s is outside the axis", text);
    return refuse_coords (target, order, cause, error);
  }
  *index = gst_cufft_map_index (order, rank);
  return TRUE;
}

static gboolean
pick_by_coord (const Target *target, const gchar *text, GstCufftPick *pick, GError **error)
{
  guint64 labelled;

  /* A label may hold the separators. */
  if (find_label (target, text, &labelled)) {
    pick_list (target, &labelled, 1, pick);
    return TRUE;
  }
  g_auto (GstCufftMap) order = ascending_order (target);
  if (order.size == 0)
    return gst_cufft_refuse (error, "%s has no finite coordinates: use isel", target->name);
  gboolean is_range = strchr (text, ':') != NULL;
  g_auto (GStrv) words = split (text, is_range ? ":" : "/");
  if (is_range)
    return pick_range (target, &order, words, pick, error);

  guint size = g_strv_length (words);
  g_autofree guint64 *indices = g_new0 (guint64, size);
  for (guint w = 0; w < size; w++)
    if (!find_label (target, words[w], &indices[w]) &&
        !find_nearest (target, &order, words[w], &indices[w], error))
      return FALSE;
  pick_list (target, indices, size, pick);
  return TRUE;
}

/* ---- The list of axes ---- */

static gboolean
is_ascending (const GstCufftMap *map)
{
  if (!map->list)
    return map->step > 0 && gst_cufft_map_is_straight (map);
  for (gsize j = 1; j < map->size; j++)
    if (gst_cufft_map_index (map, j) <= gst_cufft_map_index (map, j - 1))
      return FALSE;
  return TRUE;
}

/* Resolves one `name=text`. `named` has a bit for each axis that has been, with time's the highest. */
static gboolean
parse_item (GstCufftSelection *selection, const GstCufftInfo *info, const gchar *item, PickFunc func,
            guint *named, GError **error)
{
  g_auto (GStrv) sides = split (item, "=");
  if (g_strv_length (sides) != 2 || !*sides[0] || !*sides[1])
    return gst_cufft_refuse (error, "name an axis and what to keep of it, as in x=0:64, x=5 or x=1/5/9");

  gboolean is_time = info->has_time && g_str_equal (sides[0], GST_CUFFT_TIME);
  gint a = is_time ? GST_CUFFT_MAX_RANK : gst_cufft_info_find_axis (info, sides[0], error);
  if (a < 0)
    return FALSE;
  GstCufftPick *pick = is_time ? &selection->time : &selection->axes[a];
  const GstCufftAxis *axis = is_time ? &info->time : &info->axes[a];
  const Target target = { axis, is_time ? GST_CUFFT_TIME : axis->name, pick->map.extent, is_time };

  if (*named & 1u << a)
    return gst_cufft_refuse (error, "the axis %s is selected twice: use a second cufftselect", target.name);
  *named |= 1u << a;
  if (target.extent == 0)
    return gst_cufft_refuse (error, "the selection is empty: the stream has no frames");
  if (!func (&target, sides[1], pick, error))
    return FALSE;
  if (is_time && !is_ascending (&pick->map))
    return gst_cufft_refuse (error,
                             "a stream only runs forwards: select each frame once, in ascending order");
  return TRUE;
}

gboolean
gst_cufft_selection_parse (GstCufftSelection *selection, const GstCufftInfo *info, gsize n_frames,
                           const gchar *isel, const gchar *sel, GError **error)
{
  const struct {
    const gchar *what, *text;
    PickFunc func;
  } lists[] = { { "isel", isel, pick_by_index }, { "sel", sel, pick_by_coord } };
  guint named = 0;

  *selection = (GstCufftSelection){ .time.map = gst_cufft_map_all (n_frames) };
  for (guint a = 0; a < info->rank; a++)
    selection->axes[a].map = gst_cufft_map_all (info->axes[a].size);

  for (guint l = 0; l < G_N_ELEMENTS (lists); l++) {
    g_auto (GStrv) items = split (lists[l].text ? lists[l].text : "", ",");
    for (guint i = 0; items[i]; i++)
      if (*items[i] && !parse_item (selection, info, items[i], lists[l].func, &named, error)) {
        g_prefix_error (error, "%s=%s: ", lists[l].what, items[i]);
        return FALSE;
      }
  }
  return TRUE;
}

void
gst_cufft_selection_clear (GstCufftSelection *selection)
{
  for (guint a = 0; a < GST_CUFFT_MAX_RANK; a++)
    gst_cufft_map_clear (&selection->axes[a].map);
  gst_cufft_map_clear (&selection->time.map);
}
