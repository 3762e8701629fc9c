#include "tensor/map.h"

#include <math.h>

GstCufftMap
gst_cufft_map_new (gsize extent, const guint64 *indices, gsize size)
{
  gssize step = size > 1 ? (gssize) (indices[1] - indices[0]) : 1;
  /* The first step may be the one that wraps. */
  const gssize steps[] = { step, step < 0 ? step + (gssize) extent : step - (gssize) extent };

  for (guint s = 0; s < G_N_ELEMENTS (steps); s++) {
    GstCufftMap map = gst_cufft_map_range (extent, indices[0], steps[s], size);
    gboolean matches = steps[s] != 0 && size - 1 <= (extent - 1) / (gsize) ABS (steps[s]);
    for (gsize j = 0; j < size && matches; j++)
      matches = gst_cufft_map_index (&map, j) == indices[j];
    if (matches)
      return map;
  }
  return (
      GstCufftMap){ .size = size, .extent = extent, .list = g_bytes_new (indices, size * sizeof *indices) };
}

GstCufftMap
gst_cufft_map_copy (const GstCufftMap *map)
{
  if (map->list)
    g_bytes_ref (map->list);
  return *map;
}

void
gst_cufft_map_clear (GstCufftMap *map)
{
  g_clear_pointer (&map->list, g_bytes_unref);
}

void
gst_cufft_map_compose (GstCufftMap *map, const GstCufftMap *then)
{
  gboolean is_roll = map->size == map->extent && map->step == 1;

  if (!map->list && !then->list && (is_roll || gst_cufft_map_is_straight (then))) {
    *map = gst_cufft_map_range (map->extent, gst_cufft_map_index (map, then->start), map->step * then->step,
                                then->size);
    return;
  }
  g_autofree guint64 *indices = g_new0 (guint64, then->size);
  for (gsize j = 0; j < then->size; j++)
    indices[j] = gst_cufft_map_index (map, gst_cufft_map_index (then, j));
  gst_cufft_map_clear (map);
  *map = gst_cufft_map_new (map->extent, indices, then->size);
}

void
gst_cufft_map_apply (const GstCufftMap *map, GstCufftAxis *axis)
{
  if (gst_cufft_map_is_all (map))
    return;
  if (axis->labels) {
    GStrv labels = g_new0 (gchar *, map->size + 1);
    for (gsize j = 0; j < map->size; j++)
      labels[j] = g_strdup (axis->labels[gst_cufft_map_index (map, j)]);
    g_strfreev (axis->labels);
    axis->labels = labels;
  }
  if (gst_cufft_axis_is_even (axis) && gst_cufft_map_is_straight (map)) {
    axis->start = gst_cufft_axis_coord (axis, map->start);
    axis->step *= (gdouble) map->step;
    axis->size = map->size;
  } else {
    g_autofree gdouble *coords = g_new (gdouble, map->size);
    gdouble largest = 0;
    for (gsize j = 0; j < map->size; j++) {
      coords[j] = gst_cufft_axis_coord (axis, gst_cufft_map_index (map, j));
      largest = fmax (largest, fabs (coords[j]));
    }
    axis->size = map->size;
    gst_cufft_axis_set_coords (axis, coords, 4 * DBL_EPSILON * largest);
  }
  axis->spectrum.partial = axis->spectrum.length != 0;
}
