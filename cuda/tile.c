#include "tile.h"
#include "stages.h"

#include <math.h>

/* Of 32 bits, on every multiprocessor from sm_75 on. */
#define REGISTERS 65536
/* What a thread needs beside its points, twiddles, totals and fetched input. */
#define SPARE_REGISTERS 24
#define MAX_REGISTERS 255
/* Twiddles that are not held pass through a quarter as many as the points have, or this many. */
#define PASSING_REGISTERS 16
/* More warps on a multiprocessor would only squeeze registers. */
#define MAX_WARPS 32
#define MAX_LINES 256
#define MAX_FOLDED_FRAMES 4
/* A fold waits for its loads, so a multiprocessor needs this many. */
#define FOLD_WARPS 16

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
  gdouble loaded, stored; /* its bytes, over those of the tile */
} Tile;

static Tile
find_tile (const GstCufftTrip *trip, const GstCufftChip *chip)
{
  const GstCufftPass *pass = &trip->pass;
  const GstCufftStep *only = gst_cufft_trip_transform (trip);
  const gboolean halves = only && only->real && pass->dims[only->dim].length % 4 == 0;
  const gboolean loads_pairs = halves && !only->inverse;
  Tile tile = { trip, chip, halves, .size = 1, .neighbours = 1, .point_bytes = pass->is_double ? 16 : 8 };

  for (guint i = 0; i < gst_cufft_pass_count_inputs (pass); i++)
    tile.fetch_bytes += gst_cufft_format_bytes (pass->inputs[i].array.format) * (loads_pairs ? 2 : 1);
  /* While the planner asks, the output is not yet known. */
  const gboolean is_narrow =
      pass->output.strides[0] && gst_cufft_format_bytes (pass->output.format) < tile.point_bytes;
  const gboolean gives_complex = gst_cufft_step_gives_complex (&pass->steps[pass->n_steps - 1]);
  tile.loaded = (gdouble) tile.fetch_bytes / (gdouble) tile.point_bytes / (loads_pairs ? 2 : 1);
  tile.stored = pass->average ? 0
                : is_narrow
                    ? (gdouble) gst_cufft_format_bytes (pass->output.format) / (gdouble) tile.point_bytes
                : gives_complex ? 1
                                : 0.5;
  for (guint d = 1; d < pass->rank; d++) {
    tile.neighbours *= trip->stores_beside & 1u << d ? pass->dims[d].store.size : 1;
    if (gst_cufft_pass_transformed (pass) & 1u << d) {
      tile.size *= tile.lengths[d] = pass->dims[d].length / (halves ? 2 : 1);
      tile.last_dim = d;
      tile.loaded *= (gdouble) pass->dims[d].load.size / (gdouble) tile.lengths[d];
      tile.stored *= (gdouble) pass->dims[d].store.size / (gdouble) tile.lengths[d];
    }
  }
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
  shape->prefetches = !gst_cufft_trip_folded_dim (tile->trip) && needed + fetch_registers <= most &&
                      (pass->average || (tile->fetch_bytes < tile->point_bytes && !shape->lines_first));
  needed += shape->prefetches ? fetch_registers : 0;
  shape->holds_twiddles = shape->prefetches && needed + twiddle_registers <= most && shape->points > 1;
  /* The frames of a fold that wait may spill a little. */
  needed += shape->frames > 1       ? (shape->frames - 1) * frame_registers - SPARE_REGISTERS / 3
            : shape->holds_twiddles ? twiddle_registers
                                    : MIN (twiddle_registers, MAX (PASSING_REGISTERS, frame_registers / 4));
  if (shape->frames > 1 && needed > count_registers (MAX (n_warps, FOLD_WARPS)))
    return FALSE;

  gsize n_fitting = tile->chip->chip_shared_bytes / (shape->shared_bytes + RESERVED_SHARED_BYTES);
  for (guint n = 2; n <= n_fitting && n * n_warps <= MAX_WARPS && count_registers (n * n_warps) >= needed;
       n++)
    shape->min_blocks = n;
  if (shape->prefetches && shape->threads / shape->lines > GOOD_THREADS && n_fitting / 2 >= shape->min_blocks)
    shape->buffers = 2;
  shape->shared_bytes *= shape->buffers;
  return TRUE;
}

/* A warp that uses memory in short runs makes it slower. */
static gdouble
estimate_memory (const GstCufftShape *shape, const Tile *tile)
{
  const GstCufftPass *pass = &tile->trip->pass;
  gsize line_threads = tile->lengths[tile->last_dim] / shape->points;

  if (tile->neighbours > shape->lines) {
    const gdouble run_bytes = (gdouble) (shape->lines * tile->point_bytes);
    const gsize loaded_bytes = shape->lines * gst_cufft_format_bytes (pass->inputs[0].array.format);
    gdouble loaded = tile->loaded * MAX (1, SECTOR_BYTES / (gdouble) loaded_bytes), stored = tile->stored;
    /* Rows that start anywhere in a sector, as those of a half spectrum do, store parts of sectors. */
    if (tile->neighbours * tile->point_bytes % SECTOR_BYTES)
      stored *= 1 + (0.92 + 0.024 * shape->points) * sqrt (64 / MIN (run_bytes, 256));
    return (loaded + stored) / 2 * (1 + pow (16.7 / run_bytes, 2));
  }
  if (shape->lines_first)
    line_threads = MIN (line_threads, MAX (WARP / shape->lines, 1));
  gdouble waste = pow (10 / (gdouble) (line_threads * tile->neighbours * tile->point_bytes), 2);
  /* Of several dimensions, an outer one is loaded or stored in whole rows. A short line has few sectors. */
  waste /= tile->size > tile->lengths[tile->last_dim] ? 4 : 1;
  return (tile->loaded + tile->stored) / 2 *
         (1 + MIN (waste, (gdouble) (tile->size * tile->point_bytes) / 50));
}

/* The constants are a fit to 330 shapes of 62 passes, measured on an H100. Its choices ran at 98% of the best
 * shapes' rates on average. */
static gdouble
estimate_time (const GstCufftShape *shape, const Tile *tile, const GstCufftStages *stages)
{
  const guint folded = gst_cufft_trip_folded_dim (tile->trip);
  const gdouble n_rows = folded ? (gdouble) tile->trip->pass.dims[folded].length : 0;
  const gdouble memory = estimate_memory (shape, tile) * (1 + 0.03 / shape->min_blocks);
  gdouble work =
      stages->work + 16 + (tile->halves ? 7.5 : 0) + (shape->holds_twiddles ? 0 : 4.7 * stages->n_stages);

  /* The second trip of a split has a twiddle, and loads along its lines. More than 8 leave a warp parts of
   * sectors. */
  if (tile->trip->loads_beside != tile->trip->stores_beside)
    work += shape->lines > 8 ? 64 + MIN (shape->lines, 2 * WARP) : 20;
  work += n_rows * (2 + 10.0 / shape->frames);
  work *= ceil ((gdouble) shape->threads / WARP) * WARP / shape->threads / 203;
  work *= 1 + 0.55 / shape->min_blocks + 2.0 / shape->points;
  /* Threads this large leave a multiprocessor few warps, and spill. */
  work *= shape->points * tile->point_bytes > 256 ? 1.35 : 1;
  /* Small blocks take long to start, and the largest leave a thread few registers. */
  gdouble size_factor = 1 + 2.0 / shape->threads +
                        (shape->threads < 2 * WARP ? 0.1
                         : shape->threads > 700    ? 0.12
                                                   : 0);
  return pow (pow (memory, 3.7) + pow (work, 3.7), 1 / 3.7) * size_factor / (tile->halves ? 2 : 1);
}

static void
consider (GstCufftShape *best, GstCufftShape shape, const Tile *tile, const GstCufftStages *stages)
{
  if (!spend_registers (&shape, tile, stages))
    return;
  shape.time = estimate_time (&shape, tile, stages);
  *best = shape.time < best->time ? shape : *best;
}

gboolean
gst_cufft_tile_choose (GstCufftShape *best, const GstCufftTrip *trip, const GstCufftChip *chip)
{
  const Tile tile = find_tile (trip, chip);

  best->time = INFINITY;
  for (guint points = 1 + tile.halves; points <= GST_CUFFT_MAX_RADIX; points += 1 + tile.halves) {
    const gsize n_threads = tile.size / points;
    const gsize size_bytes = (tile.size + (points % 2 ? 0 : n_threads)) * tile.point_bytes;
    GstCufftShape base = { "onchip.cu",           .min_blocks = 1,
                           .points = points,      .lines_first = tile.neighbours > 1,
                           .halves = tile.halves, .buffers = 1 };
    if (tile.size % points || n_threads > MAX_THREADS)
      continue;
    const GstCufftStages stages = choose_stages (&base, &tile);

    for (guint lines = 1; lines <= MAX_LINES && isfinite (stages.work); lines *= 2) {
      GstCufftShape shape = base;
      shape.lines = lines;
      shape.threads = (guint) n_threads * lines;
      shape.shared_bytes = size_bytes * lines;
      if (shape.threads > MAX_THREADS || shape.shared_bytes > chip->block_shared_bytes)
        break;
      for (shape.frames = 1; shape.frames <= (is_sliding (trip) ? MAX_FOLDED_FRAMES : 1); shape.frames++)
        consider (best, shape, &tile, &stages);
    }
  }
  return isfinite (best->time);
}
