/* Which indices of an axis are kept, and in what order. */
#pragma once

#include "tensor/info.h"

/* Position j < size stands for list[j], or with no list for (start + j * step) mod extent. Without a list no
 * index occurs twice. */
typedef struct {
  gsize size;
  gsize extent; /* of the axis that it indexes */
  gsize start;
  gssize step;
  GBytes *list; /* of guint64, owned; or NULL */
} GstCufftMap;

static inline GstCufftMap
gst_cufft_map_range (gsize extent, gsize start, gssize step, gsize size)
{
  return (GstCufftMap){ .size = size, .extent = extent, .start = start, .step = size > 1 ? step : 1 };
}

static inline GstCufftMap
gst_cufft_map_all (gsize extent)
{
  return gst_cufft_map_range (extent, 0, 1, extent);
}

static inline gsize
gst_cufft_map_index (const GstCufftMap *map, gsize position)
{
  if (map->list)
    return ((const guint64 *) g_bytes_get_data (map->list, NULL))[position];
  gssize index = (gssize) map->start + (gssize) position * map->step, extent = (gssize) map->extent;
  return (gsize) (index < 0 ? index + extent : index >= extent ? index - extent : index);
}

/* TRUE if the indices are start + j * step, with no list and no wrap. */
static inline gboolean
gst_cufft_map_is_straight (const GstCufftMap *map)
{
  gssize last = (gssize) map->start + (gssize) (map->size - 1) * map->step;
  return !map->list && last >= 0 && last < (gssize) map->extent;
}

static inline gboolean
gst_cufft_map_is_all (const GstCufftMap *map)
{
  return !map->list && map->start == 0 && map->step == 1 && map->size == map->extent;
}

/* The map for `size` > 0 indices below `extent`; it has a list only if they need one. */
GstCufftMap gst_cufft_map_new (gsize extent, const guint64 *indices, gsize size);

GstCufftMap gst_cufft_map_copy (const GstCufftMap *map);

/* Makes `map` keep only what `then` keeps of its positions. */
void gst_cufft_map_compose (GstCufftMap *map, const GstCufftMap *then);

void gst_cufft_map_clear (GstCufftMap *map);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCufftMap, gst_cufft_map_clear)

/* Shrinks `axis` to what `map` keeps of it, with those coordinates and labels. */
void gst_cufft_map_apply (const GstCufftMap *map, GstCufftAxis *axis);
