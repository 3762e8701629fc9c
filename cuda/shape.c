#include "shape.h"
#include "tensor/text.h"

#include <math.h>

#define MAX_THREADS 1024
#define GOOD_THREADS 128
#define WARP 32
#define MAX_POINTS 32
/* Of 32 bits, on every multiprocessor from sm_75 on. */
#define REGISTERS 65536
/* What a thread needs beside its points, twiddles, totals and fetched input. */
#define SPARE_REGISTERS 28
#define MAX_REGISTERS 255
/* More warps on a multiprocessor would only squeeze registers. */
#define MAX_WARPS 24
/* What the driver keeps of shared memory for each block. */
#define RESERVED_SHARED_BYTES 1024
#define MAX_FOLDED_FRAMES 4
#define SECTOR_BYTES 32
#define CACHE_LINE_BYTES 128

/* The transformed dimensions of a pass. */
typedef struct {
  guint n_dims, n_transforms;
  gsize lengths[GST_CUFFT_MAX_DIMS]; /* complex ones, so halved if the shape has `halves` */
  gsize size;
  gsize neighbours; /* the lines that lie side by side behind the tile's last dimension */
  gsize point_bytes;
  gsize fetch_bytes; /* of the input behind a point */
  guint fetch_registers;
} Tile;

gboolean
gst_cufft_chip_limit (GstCufftChip *chip, GError **error)
{
  const gchar *text = g_getenv ("GST_CUFFT_SHARED_MEMORY");
  gsize size_bytes = chip->block_shared_bytes;

  if (text && !gst_cufft_text_bytes ("GST_CUFFT_SHARED_MEMORY", text, &size_bytes, error))
    return FALSE;
  chip->block_shared_bytes = MIN (chip->block_shared_bytes, size_bytes);
  chip->chip_shared_bytes = MIN (chip->chip_shared_bytes, size_bytes + RESERVED_SHARED_BYTES);
  return TRUE;
}

static Tile
find_tile (const GstCufftTrip *trip, gboolean halves)
{
  const GstCufftPass *pass = &trip->pass;
  Tile tile = { .size = 1, .neighbours = 1, .point_bytes = pass->is_double ? 16 : 8 };

  for (guint i = 0; i < (pass->combine ? 2u : 1u); i++)
    tile.fetch_bytes +=
        gst_cufft_format_bytes (pass->inputs[i].array.format) * (halves && !pass->loads_complex ? 2 : 1);
  for (guint s = 0; s < pass->n_steps; s++)
    tile.n_transforms += pass->steps[s].kind == GST_CUFFT_STEP_TRANSFORM;
  for (guint d = 1; d < pass->rank; d++) {
    tile.neighbours *= trip->stores_beside & 1u << d ? pass->dims[d].store.size : 1;
    if (gst_cufft_pass_transformed (pass) & 1u << d)
      tile.size *= tile.lengths[tile.n_dims++] = pass->dims[d].length / (halves ? 2 : 1);
  }
  tile.fetch_registers = (guint) (tile.fetch_bytes + 3) / 4;
  /* The samples of a pair lie apart. */
  if (halves && !pass->loads_complex && tile.neighbours > 1)
    tile.fetch_registers = MAX (tile.fetch_registers, 2);
  return tile;
}

static gsize
common_divisor (gsize a, gsize b)
{
  while (b) {
    gsize rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

/* 0 if a length cannot be made of radices that divide `points`. */
static guint
count_stages (gsize length, guint points)
{
  guint n_stages = 1;

  if (length % points)
    return 0;
  for (length /= points; length > 1; length /= common_divisor (length, points), n_stages++)
    if (common_divisor (length, points) == 1)
      return 0;
  return n_stages;
}

static gsize
tile_bytes (const Tile *tile, guint points)
{
  return (tile->size + tile->size / points) * tile->point_bytes;
}

/* The lines that a block needs side by side to use whole cache lines, or as near as fits. */
static guint
count_neighbours (const Tile *tile, guint points, const GstCufftChip *chip)
{
  guint lines = CACHE_LINE_BYTES / tile->point_bytes;

  /* Rows that start anywhere in a sector, as those of a half spectrum do, waste one at each end of a run, so
   * runs should be long. Otherwise half a cache line is better than leaving no room for a second block. */
  if (tile->neighbours * tile->point_bytes % SECTOR_BYTES && tile->neighbours > lines)
    lines *= 2;
  else if (2 * tile_bytes (tile, points) * lines > chip->block_shared_bytes)
    lines /= 2;
  while (lines > 1 && (lines * tile->size / points > MAX_THREADS ||
                       lines * tile_bytes (tile, points) > chip->block_shared_bytes))
    lines /= 2;
  return lines;
}

/* Roughly, the trips through shared memory that a choice of points costs; infinite if it cannot work. */
static gdouble
estimate_cost (const Tile *tile, guint points, gboolean halves, const GstCufftChip *chip)
{
  gsize n_threads = tile->size / points, point_registers = points * tile->point_bytes / 4;
  gdouble cost = 0;

  for (guint d = 0; d < tile->n_dims; d++)
    cost += count_stages (tile->lengths[d], points) ? (gdouble) count_stages (tile->lengths[d], points)
                                                    : INFINITY;
  if (!isfinite (cost) || (halves && points % 2) || n_threads > MAX_THREADS ||
      tile_bytes (tile, points) > chip->block_shared_bytes ||
      (point_registers + SPARE_REGISTERS) * n_threads > REGISTERS)
    return INFINITY;

  /* A warp should use whole sectors of memory. */
  gsize run_bytes = tile->point_bytes * (tile->neighbours > 1 ? count_neighbours (tile, points, chip)
                                                              : tile->lengths[tile->n_dims - 1] / points);
  if (run_bytes < SECTOR_BYTES && tile->n_dims > 1 && tile->neighbours > 1)
    return INFINITY;
  cost += run_bytes < SECTOR_BYTES
              ? (tile->n_dims > 1 ? 0.5 : 1.5) * log2 ((gdouble) SECTOR_BYTES / (gdouble) run_bytes)
              : 0;
  cost += run_bytes / 2 < SECTOR_BYTES && tile->n_dims == 1 ? 0.2 : 0;
  /* The largest block has too few registers. */
  cost += n_threads == MAX_THREADS && point_registers > 16 ? 1.5 : 0;
  return cost + (point_registers > 64 ? 1.6 : point_registers > 32 ? 0.6 : -0.001 * points);
}

/* The distinct twiddles of a thread, at most. */
static guint
count_twiddles (const Tile *tile, guint points, gboolean halves)
{
  guint count = halves ? points / 2 : 0;

  for (guint d = 0; d < tile->n_dims; d++)
    count += (count_stages (tile->lengths[d], points) - 1) * (points & (points - 1) ? points : points / 2);
  return count;
}

/* Where memory sets the pace, many short-lived blocks keep it busiest. Where the input is narrow or the
 * output is averaged, arithmetic does; then a block stays, and spends registers on its next tile's input and
 * on twiddles. */
static void
spend_registers (GstCufftShape *shape, const Tile *tile, const GstCufftTrip *trip, const GstCufftChip *chip)
{
  const GstCufftPass *pass = &trip->pass;
  const guint folded = gst_cufft_trip_folded_dim (trip);
  guint point_registers = (guint) tile->point_bytes / 4, n_warps = (shape->threads + WARP - 1) / WARP;
  guint needed = SPARE_REGISTERS + shape->points * point_registers * (pass->average ? 3 : 2) / 2;
  guint fetch_registers = shape->points * tile->fetch_registers;
  guint twiddle_registers = count_twiddles (tile, shape->points, shape->halves) * point_registers;
  guint most = MIN (MAX_REGISTERS, REGISTERS / MAX ((n_warps + 3) / 4 * 4, 8) / WARP);

  shape->prefetches =
      !folded && (pass->average || tile->fetch_bytes < tile->point_bytes) && needed + fetch_registers <= most;
  needed += shape->prefetches || folded ? fetch_registers : 0;
  if (folded && !pass->combine && pass->inputs[0].array.strides[folded] == pass->inputs[0].array.strides[0] &&
      gst_cufft_map_is_all (&pass->dims[folded].load))
    for (; shape->frames < MAX_FOLDED_FRAMES && needed + shape->points * point_registers <= most;
         shape->frames++)
      needed += shape->points * point_registers;
  shape->holds_twiddles = shape->prefetches && needed + twiddle_registers <= most && shape->points > 1;
  needed += shape->holds_twiddles ? twiddle_registers : twiddle_registers / 2;

  gsize n_fitting = chip->chip_shared_bytes / (shape->shared_bytes + RESERVED_SHARED_BYTES);
  shape->min_blocks =
      MAX (1, MIN (MIN (REGISTERS / (needed * WARP), MAX_WARPS) / 4 * 4 / n_warps, n_fitting));
  if (shape->prefetches && shape->threads / shape->lines > WARP && n_fitting / 2 >= shape->min_blocks)
    shape->buffers = 2;
}

static gdouble
estimate_time (const GstCufftShape *shape, const Tile *tile)
{
  gsize run_bytes = tile->point_bytes *
                    (shape->lines_first ? shape->lines : tile->lengths[tile->n_dims - 1] / shape->points);
  gdouble n_stages = 0;

  for (guint d = 0; d < tile->n_dims; d++)
    n_stages += count_stages (tile->lengths[d], shape->points);
  gdouble memory =
      1 + (shape->lines_first && shape->lines < tile->neighbours ? 12.0 : 4.0) / (gdouble) run_bytes;
  return MAX (memory, 0.3 * n_stages) * (shape->min_blocks == 1 ? 1.3 : 1) + 0.02 * n_stages;
}

static gboolean
choose_on_chip (GstCufftShape *shape, const GstCufftTrip *trip, gboolean halves, const GstCufftChip *chip)
{
  const Tile tile = find_tile (trip, halves);
  gdouble least = INFINITY;

  *shape = (GstCufftShape){ "onchip.cu", .halves = halves, .buffers = 1, .frames = 1,
                            .lines_first = tile.neighbours > 1 };
  for (guint points = 1; points <= MAX_POINTS; points++) {
    gdouble cost = estimate_cost (&tile, points, halves, chip);
    shape->points = cost < least ? points : shape->points;
    least = MIN (least, cost);
  }
  if (!shape->points)
    return FALSE;

  guint tile_threads = (guint) tile.size / shape->points;
  shape->lines = shape->lines_first ? count_neighbours (&tile, shape->points, chip) : 1;
  while (shape->lines * tile_threads < GOOD_THREADS &&
         2 * tile_bytes (&tile, shape->points) * shape->lines <= chip->block_shared_bytes)
    shape->lines *= 2;
  shape->threads = shape->lines * tile_threads;
  shape->shared_bytes = shape->lines * tile_bytes (&tile, shape->points);
  spend_registers (shape, &tile, trip, chip);
  shape->shared_bytes *= shape->buffers;
  shape->time = estimate_time (shape, &tile);
  return TRUE;
}

static void
choose_sum (GstCufftShape *shape, const GstCufftPass *pass)
{
  gsize n_summed = 1, least_stride = G_MAXSIZE;
  guint n_slices = 1;

  *shape = (GstCufftShape){ "sum.cu" };
  for (guint d = 1; d < pass->rank; d++) {
    gsize stride = (gsize) ABS (pass->inputs[0].array.strides[d]);
    n_summed *= pass->dims[d].summed ? pass->dims[d].length : 1;
    if (pass->dims[d].length > 1 && stride < least_stride) {
      least_stride = stride;
      shape->lines_first = !pass->dims[d].summed && pass->dims[d].length * stride >= SECTOR_BYTES;
    }
  }
  shape->threads = n_summed / 16 > MAX_THREADS ? MAX_THREADS : 2 * GOOD_THREADS;
  while (n_slices * (gsize) 16 < n_summed && n_slices < shape->threads / (shape->lines_first ? WARP : 1))
    n_slices *= 2;
  shape->lines = shape->threads / n_slices;
}

gboolean
gst_cufft_shape_choose (GstCufftShape *shape, const GstCufftTrip *trip, const GstCufftChip *chip)
{
  const GstCufftPass *pass = &trip->pass;

  if (pass->kind == GST_CUFFT_PASS_SUM) {
    choose_sum (shape, pass);
  } else if (pass->kind == GST_CUFFT_PASS_MERGE) {
    *shape = (GstCufftShape){ "merge.cu", MAX_THREADS };
  } else if (pass->kind == GST_CUFFT_PASS_ALIGN) {
    gboolean is_large = gst_cufft_align_size (pass->align) > 32 * MAX_THREADS;
    *shape = (GstCufftShape){ "align.cu", is_large ? MAX_THREADS / 2 : GOOD_THREADS, .lines = 1 };
  } else if (pass->kind == GST_CUFFT_PASS_BARE) {
    const GstCufftStep *last = &pass->steps[pass->n_steps - 1];
    *shape = (GstCufftShape){ last->real && last->inverse ? "mirror.cu" : NULL, GOOD_THREADS,
                              .lines = GOOD_THREADS };
  } else if (!gst_cufft_pass_transformed (pass)) {
    guint points = pass->average ? 1 : 4;
    *shape =
        (GstCufftShape){ "map.cu", 2 * GOOD_THREADS, .points = points, .lines = points * 2 * GOOD_THREADS };
  } else {
    const GstCufftStep *only = gst_cufft_trip_transform (trip);
    return choose_on_chip (shape, trip, only && only->real && pass->dims[only->dim].length % 4 == 0, chip);
  }
  shape->frames = 1;
  shape->time = 1;
  return TRUE;
}
