#include "tile.h"
#include "stages.h"

#include <math.h>

/* Of 32 bits, on every multiprocessor from sm_75 on. */
#define REGISTERS 65536
/* What a thread needs beside its points, twiddles, totals and fetched input. */
#define SPARE_REGISTERS 24
#define MAX_REGISTERS 255
/* Twiddles that are not held pass through this many at most. */
#define PASSING_REGISTERS 16
/* More warps on a multiprocessor would only squeeze registers. */
#define MAX_WARPS 32
#define MAX_LINES 256
#define MAX_FOLDED_FRAMES 4

/* The transformed dimensions of a trip. */
typedef struct {
  const GstCufftTrip *trip;
  const GstCufftChip *chip;
  gboolean halves;
  gsize lengths[GST_CUFFT_MAX_DIMS]; /* complex ones, so halved with `halves`; 0 along other dimensions */
  guint last_dim;
  gsize size;
  gsize neighbours; /* the lines that lie side by side behind the last dimension */
  gsize point_bytes;
  gsize fetch_bytes; /* of the input behind a point */
  guint fetch_registers;
  gdouble traffic; /* the bytes that it loads and stores, over those of two tiles */
} Tile;

static Tile
find_tile (const GstCufftTrip *trip, const GstCufftChip *chip)
{
  const GstCufftPass *pass = &trip->pass;
  const GstCufftStep *only = gst_cufft_trip_transform (trip);
  const gboolean halves = only && only->real && pass->dims[only->dim].length % 4 == 0;
  const gboolean loads_pairs = halves && !only->inverse;
  Tile tile = { trip, chip, halves, .size = 1, .neighbours = 1, .point_bytes = pass->is_double ? 16 : 8 };

  for (guint i = 0; i < (pass->combine ? 2u : 1u); i++)
    tile.fetch_bytes += gst_cufft_format_bytes (pass->inputs[i].array.format) * (loads_pairs ? 2 : 1);
  gdouble loaded = (gdouble) tile.fetch_bytes / (gdouble) tile.point_bytes / (loads_pairs ? 2 : 1);
  gdouble stored = pass->average                                                    ? 0
                   : gst_cufft_step_gives_complex (&pass->steps[pass->n_steps - 1]) ? 1
                                                                                    : 0.5;
  for (guint d = 1; d < pass->rank; d++) {
    tile.neighbours *= trip->stores_beside & 1u << d ? pass->dims[d].store.size : 1;
    if (gst_cufft_pass_transformed (pass) & 1u << d) {
      tile.size *= tile.lengths[d] = pass->dims[d].length / (halves ? 2 : 1);
      tile.last_dim = d;
      loaded *= (gdouble) pass->dims[d].load.size;
      stored *= (gdouble) pass->dims[d].store.size;
    }
  }
  tile.traffic = (loaded + stored) / (gdouble) (2 * tile.size);
  /* Beside other lines, the samples of a pair lie apart. */
  tile.fetch_registers = (guint) MAX ((tile.fetch_bytes + 3) / 4, loads_pairs && tile.neighbours > 1 ? 2 : 1);
  return tile;
}

/* Fills in the shape's radices, and adds up the stages of all transforms. The work is infinite if the shape's
 * points do not suit one of them. */
static GstCufftStages
choose_stages (GstCufftShape *shape, const Tile *tile)
{
  const GstCufftPass *pass = &tile->trip->pass;
  GstCufftStages all = { .n_twiddles = tile->halves ? shape->points / 2 : 0 };

  for (const GstCufftStep *step = pass->steps; step < pass->steps + pass->n_steps; step++)
    if (step->kind == GST_CUFFT_STEP_TRANSFORM) {
      GstCufftStages stages = gst_cufft_stages_choose (tile->lengths[step->dim], shape->points);
      all.n_twiddles += shape->radices[step->dim] ? 0 : stages.n_twiddles;
      all.n_stages += stages.n_stages;
      all.n_held = MAX (all.n_held, stages.n_held);
      all.work += stages.work;
      shape->radices[step->dim] = stages.radices;
    }
  return all;
}

/* Whether row r of a folded frame is row r - 1 of the next. */
static gboolean
is_sliding (const GstCufftTrip *trip)
{
  const GstCufftPass *pass = &trip->pass;
  const gssize *strides = pass->inputs[0].array.strides;
  guint folded = gst_cufft_trip_folded_dim (trip);

  return folded && !pass->combine && strides[folded] == strides[0] &&
         gst_cufft_map_is_all (&pass->dims[folded].load);
}

/* The registers of a thread, if `n_warps` share a multiprocessor's four partitions. */
static guint
count_registers (guint n_warps)
{
  return MIN (MAX_REGISTERS, REGISTERS / ((n_warps + 3) / 4 * 4 * WARP) / 8 * 8);
}

/* Where memory sets the pace, many short-lived blocks keep it busiest. Where the input is narrow or the
 * output is averaged, arithmetic does; then a block stays, and spends registers on its next tile's input and
 * on twiddles. A fold spends them on more frames. FALSE if there are too few. */
static gboolean
spend_registers (GstCufftShape *shape, const Tile *tile, const GstCufftStages *stages)
{
  const GstCufftPass *pass = &tile->trip->pass;
  const guint point_registers = (guint) tile->point_bytes / 4, n_warps = (shape->threads + WARP - 1) / WARP;
  const guint frame_registers = shape->points * point_registers;
  const guint fetch_registers = shape->points * tile->fetch_registers;
  const guint twiddle_registers = stages->n_twiddles * point_registers,
              most = count_registers (MAX (n_warps, 8));
  guint needed =
      SPARE_REGISTERS + stages->n_held * point_registers + (pass->average ? frame_registers / 2 : 0);

  if (needed - (pass->average ? frame_registers / 2 : 0) > most)
    return FALSE;
  shape->prefetches = !gst_cufft_trip_folded_dim (tile->trip) &&
                      (pass->average || tile->fetch_bytes < tile->point_bytes) &&
                      needed + fetch_registers <= most;
  needed += shape->prefetches ? fetch_registers : 0;
  shape->holds_twiddles = shape->prefetches && needed + twiddle_registers <= most && shape->points > 1;
  needed += shape->holds_twiddles ? twiddle_registers : MIN (twiddle_registers, PASSING_REGISTERS);
  for (; is_sliding (tile->trip) && shape->frames < MAX_FOLDED_FRAMES && needed + frame_registers <= most;
       shape->frames++)
    needed += frame_registers;

  gsize n_fitting = tile->chip->chip_shared_bytes / (shape->shared_bytes + RESERVED_SHARED_BYTES);
  for (guint n = 2; n <= n_fitting && n * n_warps <= MAX_WARPS && count_registers (n * n_warps) >= needed;
       n++)
    shape->min_blocks = n;
  if (shape->prefetches && shape->threads / shape->lines > WARP && n_fitting / 2 >= shape->min_blocks)
    shape->buffers = 2;
  shape->shared_bytes *= shape->buffers;
  return TRUE;
}

/* How much longer memory takes because a warp uses it in short runs. */
static gdouble
scatter_factor (const GstCufftShape *shape, const Tile *tile)
{
  gsize line_threads = tile->lengths[tile->last_dim] / shape->points;

  if (tile->neighbours > shape->lines) {
    gdouble run_bytes = (gdouble) (shape->lines * tile->point_bytes);
    /* Rows that start anywhere in a sector, as those of a half spectrum do, waste one at each end of a run.
     */
    gboolean is_aligned = tile->neighbours * tile->point_bytes % SECTOR_BYTES == 0;
    return 1 + pow (16 / run_bytes, 2) + (is_aligned ? 0 : 0.7 * sqrt (64 / run_bytes));
  }
  if (shape->lines_first)
    line_threads = MIN (line_threads, MAX (WARP / shape->lines, 1));
  gdouble waste = pow (11.6 / (gdouble) (line_threads * tile->neighbours * tile->point_bytes), 2);
  /* A short line shares its sectors with few others. */
  return 1 + MIN (waste / (1 + waste / 2.5), (gdouble) (tile->size * tile->point_bytes) / 64);
}

/* The constants are a fit to some hundreds of shapes, measured on an H100. */
static gdouble
estimate_time (const GstCufftShape *shape, const Tile *tile, const GstCufftStages *stages)
{
  const gdouble n_warps = ceil ((gdouble) shape->threads / WARP);
  gdouble memory = tile->traffic * scatter_factor (shape, tile);
  gdouble work =
      stages->work + 23 + (tile->halves ? 20 : 0) + (shape->holds_twiddles ? 0 : 6.8 * stages->n_stages);

  work *= n_warps * WARP / shape->threads * (1 + 0.8 / shape->min_blocks + 2.8 / shape->points) / 244;
  return cbrt (pow (memory, 3) + pow (work, 3)) * (shape->threads < GOOD_THREADS / 2 ? 1.2 : 1) /
         (tile->halves ? 2 : 1);
}

gboolean
gst_cufft_tile_choose (GstCufftShape *best, const GstCufftTrip *trip, const GstCufftChip *chip)
{
  const Tile tile = find_tile (trip, chip);

  best->time = INFINITY;
  for (guint points = 1 + tile.halves; points <= GST_CUFFT_MAX_RADIX; points += 1 + tile.halves) {
    const gsize n_threads = tile.size / points;
    const gsize size_bytes = (tile.size + (points % 2 ? 0 : n_threads)) * tile.point_bytes;
    GstCufftShape base = {
      "onchip.cu",           .min_blocks = 1, .points = points, .lines_first = tile.neighbours > 1,
      .halves = tile.halves, .buffers = 1,    .frames = 1
    };
    if (tile.size % points || n_threads > MAX_THREADS)
      continue;
    const GstCufftStages stages = choose_stages (&base, &tile);

    for (guint lines = 1; lines <= MAX_LINES && isfinite (stages.work); lines *= 2) {
      GstCufftShape shape = base;
      shape.lines = lines;
      shape.threads = (guint) n_threads * lines;
      shape.shared_bytes = size_bytes * lines;
      if (shape.threads > MAX_THREADS || shape.shared_bytes > chip->block_shared_bytes ||
          !spend_registers (&shape, &tile, &stages))
        break;
      shape.time = estimate_time (&shape, &tile, &stages);
      *best = shape.time < best->time ? shape : *best;
    }
  }
  return isfinite (best->time);
}
