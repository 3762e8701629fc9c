/* Chooses the shape of a pass's blocks, lays them out in scratch memory and plans their transforms. */
#include "cpu/kernel.h"

#include "cpu/scratch.h"

#include <string.h>

#define LINE_BYTES 64
/* A block takes neighbours until it reads and writes this much in a row, unless it would pass the limit. */
#define RUN_BYTES 256
#define MAX_NEIGHBOURS_SAMPLES ((gsize) 1 << 20)
/* Small tiles are batched up to this, which leaves both sides of a transform in the first-level cache. */
#define TRANSFORM_BLOCK_SAMPLES 2048
#define PLAIN_BLOCK_SAMPLES 16384
/* FFTW does up to this length in one sweep, which needs no second array and is as fast at any stride. A
 * longer transform is three times as fast if its output is dense. */
#define MAX_SWEEP_LENGTH 128
/* FFTW is the faster for powers of two that are very short or strided. The exceptions are short real ones,
 * those that outgrow the cache, those that we can transform where they lie, and those for which it would
 * transpose a tile of several axes. */
#define MIN_OWN_DENSE_LENGTH 16
#define MIN_REAL_FFTW_LENGTH 2048
#define MAX_FFTW_BYTES 32768

static gsize
extent_of (const GstCufftPass *pass, guint d)
{
  gboolean is_folded = pass->kind == GST_CUFFT_PASS_MAP && pass->dims[d].summed;

  return d == 0 ? G_MAXINT : is_folded ? 1 : pass->dims[d].length;
}

/* The dimensions from the largest stride to the smallest, but with the frames first. */
static void
sort_by_stride (const GstCufftPass *pass, const GstCufftArray *array, guint8 *order)
{
  gsize keys[GST_CUFFT_MAX_DIMS];

  for (guint d = 0; d < pass->rank; d++) {
    guint i = d;
    keys[d] = d == 0 || !array->strides[d] || extent_of (pass, d) == 1 ? G_MAXSIZE
                                                                       : (gsize) ABS (array->strides[d]);
    for (; i > 0 && keys[order[i - 1]] < keys[d]; i--)
      order[i] = order[i - 1];
    order[i] = (guint8) d;
  }
}

/* The order in which a stage visits `array`: the pass's own, unless that takes one sample a cache line. */
static void
choose_order (const GstCufftPass *pass, const GstCufftArray *array, GstCufftBox *box)
{
  guint inner = pass->rank - 1;

  while (inner > 0 && box->size[inner] == 1)
    inner--;
  if (ABS (array->strides[inner]) >= LINE_BYTES)
    sort_by_stride (pass, array, box->order);
}

/* Widens the block along `d` towards `size`, as far as it stays within `max_samples`. */
static void
grow_block (GstCufftKernel *kernel, guint d, gsize size, gsize max_samples)
{
  gsize others = kernel->block_samples / kernel->block[d];

  size = MIN (MIN (size, extent_of (kernel->pass, d)), max_samples / others);
  kernel->block[d] = MAX (kernel->block[d], size);
  kernel->block_samples = others * kernel->block[d];
}

static void
take_neighbours (GstCufftKernel *kernel, const GstCufftArray *array, gsize run_bytes, gsize max_samples)
{
  guint8 order[GST_CUFFT_MAX_DIMS];

  sort_by_stride (kernel->pass, array, order);
  for (guint i = kernel->pass->rank; i-- > 0;) {
    gsize stride = (gsize) ABS (array->strides[order[i]]);
    if (stride > 0 && stride < run_bytes)
      grow_block (kernel, order[i], gst_cufft_divide_up (run_bytes, stride), max_samples);
  }
}

/* Sets who does the transform, and how. */
static GstCufftFft
choose_fft (const GstCufftKernel *kernel, const GstCufftStep *step)
{
  const GstCufftPass *pass = kernel->pass;
  const GstCufftTransforms *own = kernel->loops->transforms;
  gsize length = pass->dims[step->dim].length;
  gsize line_bytes = length * kernel->real_bytes * (step->real ? 1 : 2);
  gboolean is_short_real = step->real && length > 4 && length < MIN_REAL_FFTW_LENGTH;
  gboolean is_dense = step->dim == pass->rank - 1,
           is_alone = gst_cufft_pass_transformed (pass) == 1u << step->dim;
  gboolean is_batched = own->is_batched (length, step->real, is_dense);
  gboolean is_bare = pass->n_steps == 1 && pass->dims[step->dim].load.size == length;
  gboolean suits_fftw = is_dense   ? length < MIN_OWN_DENSE_LENGTH
                        : is_alone ? !is_bare
                                   : length <= MAX_SWEEP_LENGTH;
  gboolean by_fftw =
      (length & (length - 1)) == 0 && line_bytes <= MAX_FFTW_BYTES && !is_short_real && suits_fftw;

  return (GstCufftFft){ step, pass->is_double, length, .own = by_fftw ? NULL : own,
                        .is_batched = !by_fftw && is_batched };
}

/* The samples in a block of small tiles: whole vectors of lines, where lines take a lane each. */
static gsize
count_batch_samples (const GstCufftKernel *kernel, gsize tile_samples)
{
  const GstCufftPass *pass = kernel->pass;
  gsize unit = tile_samples;

  for (const GstCufftStep *step = pass->steps; step < pass->steps + pass->n_steps; step++) {
    GstCufftFft fft = step->kind == GST_CUFFT_STEP_TRANSFORM ? choose_fft (kernel, step) : (GstCufftFft){ 0 };

    if (fft.own && fft.is_batched)
      unit = MAX (unit, fft.length * fft.own->n_lanes);
  }
  return MAX (TRANSFORM_BLOCK_SAMPLES / unit, 1) * unit;
}

static void
choose_block (GstCufftKernel *kernel)
{
  const GstCufftPass *pass = kernel->pass;
  gboolean sums = pass->kind == GST_CUFFT_PASS_SUM;

  kernel->whole_dims = gst_cufft_pass_transformed (pass);
  kernel->block_samples = kernel->n_cells = 1;
  for (guint d = 0; d < pass->rank; d++) {
    if (sums && d > 0 && pass->dims[d].summed)
      kernel->whole_dims |= 1u << d;
    else if (d > 0 && pass->dims[d].summed)
      kernel->folded_dim = d;
    kernel->block[d] = kernel->whole_dims >> d & 1 ? pass->dims[d].length : 1;
    kernel->block_samples *= kernel->block[d];
  }
  gsize batch_samples =
      kernel->n_stages > 1 ? count_batch_samples (kernel, kernel->block_samples) : PLAIN_BLOCK_SAMPLES;
  /* A sum holds only its totals, so its block may be as long as it likes. */
  gsize max_samples = sums ? kernel->block_samples * PLAIN_BLOCK_SAMPLES : MAX_NEIGHBOURS_SAMPLES;
  take_neighbours (kernel, &pass->inputs[0].array, sums ? GST_CUFFT_STRIP_SAMPLES : RUN_BYTES, max_samples);
  take_neighbours (kernel, &pass->output, RUN_BYTES, max_samples);
  for (guint d = pass->rank; d-- > 0;)
    grow_block (kernel, d, G_MAXSIZE, batch_samples);

  for (guint d = 0; d < pass->rank; d++) {
    kernel->cuts[d] = d == 0 ? 1 : gst_cufft_divide_up (extent_of (pass, d), kernel->block[d]);
    kernel->n_cells *= kernel->cuts[d];
  }
}

/* Lays out an array of `sizes` that is dense along `inner`, and returns its size in bytes. */
static gsize
lay_out (const GstCufftKernel *kernel, const gsize *sizes, guint inner, gboolean is_complex,
         GstCufftView *view)
{
  gsize pitch = kernel->real_bytes * (is_complex ? 2 : 1);
  GstCufftBox box = { .rank = kernel->pass->rank };
  const guint8 *order = box.order;

  gst_cufft_box_set_inner (&box, inner);
  *view = (GstCufftView){ .sample_bytes = pitch, .alignment = 1 };
  for (guint i = kernel->pass->rank; i-- > 0; pitch *= sizes[order[i]]) {
    guint d = order[i];
    /* With an odd number of cache lines a row, a column spreads over all of the cache's sets. */
    if (sizes[d] > 1 && pitch >= (kernel->whole_dims >> d & 1 ? 4 : 32) * (gsize) LINE_BYTES)
      pitch = (gst_cufft_divide_up (pitch, LINE_BYTES) | 1) * LINE_BYTES;
    view->strides[d] = (gssize) pitch;
  }
  return pitch;
}

/* The positions along its dimension that a transform takes, or gives. */
static gsize
transform_size (const GstCufftPass *pass, const GstCufftStep *step, gboolean gives)
{
  gsize length = pass->dims[step->dim].length;

  return step->real && (step->inverse ? !gives : gives) ? length / 2 + 1 : length;
}

/* Pads `live` along `d` to `size` before the stage's transform. */
static void
add_pad (GstCufftCpuStage *stage, GstCufftBox *live, guint d, gsize size)
{
  if (live->size[d] < size) {
    GstCufftBox *pad = &stage->pads[stage->n_pads++];
    *pad = *live;
    pad->begin[d] = live->size[d];
    pad->size[d] = size - live->size[d];
  }
  live->size[d] = size;
}

/* The first transform along `d` from step `s` on, or NULL. */
static const GstCufftStep *
find_transform (const GstCufftPass *pass, guint s, guint d)
{
  for (; s < pass->n_steps; s++)
    if (pass->steps[s].kind == GST_CUFFT_STEP_TRANSFORM && pass->steps[s].dim == d)
      return &pass->steps[s];
  return NULL;
}

/* Sets up the transform of step `s`, which follows `stage`. `live` is the part of the block that matters:
 * lines that are all padding, or that the store leaves out, are not transformed. */
static void
add_transform (GstCufftKernel *kernel, GstCufftCpuStage *stage, guint s, GstCufftBox *live)
{
  const GstCufftPass *pass = kernel->pass;
  const GstCufftStep *step = &pass->steps[s];
  const GstCufftMap *store = &pass->dims[step->dim].store;
  gboolean steps_follow = s + 1 < pass->n_steps && step[1].kind != GST_CUFFT_STEP_TRANSFORM;

  for (guint d = 1; d < pass->rank; d++) {
    const GstCufftStep *next = find_transform (pass, s, d);
    if (next && (next == step || steps_follow))
      add_pad (stage, live, d, transform_size (pass, next, FALSE));
  }
  stage->fft = choose_fft (kernel, step);
  stage->fft.lines = *live;
  live->size[step->dim] = transform_size (pass, step, TRUE);
  if (!find_transform (pass, s + 1, step->dim) && gst_cufft_map_is_straight (store)) {
    gsize last = gst_cufft_map_index (store, store->size - 1);
    live->begin[step->dim] = MIN (store->start, last);
    live->size[step->dim] = MAX (store->start, last) - live->begin[step->dim] + 1;
  }
}

static void
add_stages (GstCufftKernel *kernel)
{
  const GstCufftPass *pass = kernel->pass;
  GstCufftBox live = { .rank = pass->rank };
  GstCufftCpuStage *stage = kernel->stages;
  guint begin = 0;

  for (guint d = 0; d < pass->rank; d++) {
    live.order[d] = (guint8) d;
    live.size[d] = kernel->whole_dims >> d & 1 ? pass->dims[d].load.size : kernel->block[d];
  }
  for (guint s = 0; s < pass->n_steps; s++)
    if (pass->steps[s].kind == GST_CUFFT_STEP_TRANSFORM) {
      stage->box = live;
      gst_cufft_cpu_stage_compile (kernel, stage, begin, s);
      add_transform (kernel, stage++, s, &live);
      begin = s + 1;
    }
  for (guint d = 1; d < pass->rank; d++)
    if (find_transform (pass, 0, d)) {
      live.begin[d] = 0;
      live.size[d] = pass->dims[d].store.size;
    }
  stage->box = live;
  gst_cufft_cpu_stage_compile (kernel, stage, begin, pass->n_steps);

  choose_order (pass, &pass->inputs[0].array, &kernel->stages[0].box);
  if (kernel->n_stages > 1)
    choose_order (pass, &pass->output, &stage->box);
}

static gboolean
is_one_sweep (const GstCufftFft *fft)
{
  return fft->own ? fft->is_batched : fft->length <= MAX_SWEEP_LENGTH;
}

/* Lays out what the transform takes, or gives. `sizes` are those of the block's complex values. */
static gsize
lay_out_side (const GstCufftKernel *kernel, GstCufftFft *fft, gboolean gives, const gsize *sizes, guint inner)
{
  gboolean is_real = fft->step->real && (fft->step->inverse ? gives : !gives);
  gsize own_sizes[GST_CUFFT_MAX_DIMS];

  memcpy (own_sizes, sizes, sizeof own_sizes);
  if (is_real)
    own_sizes[fft->step->dim] = fft->length;
  return lay_out (kernel, own_sizes, inner, !is_real, gives ? &fft->to : &fft->from);
}

/* Lays out both sides of each transform, and returns the size in bytes of the largest. */
static gsize
lay_out_transforms (GstCufftKernel *kernel)
{
  const GstCufftPass *pass = kernel->pass;
  GstCufftCpuStage *first = kernel->stages, *last = &first[kernel->n_stages - 1];
  gsize sizes[GST_CUFFT_MAX_DIMS] = { 0 }, largest = 0;
  guint inner = is_one_sweep (&first->fft) ? pass->rank - 1 : first->fft.step->dim;

  for (const GstCufftCpuStage *stage = first; stage < last; stage++)
    for (guint d = 0; d < pass->rank; d++) {
      const GstCufftStep *step = stage->fft.step;
      gsize size = d == step->dim ? transform_size (pass, step, !step->inverse) : stage->fft.lines.size[d];
      sizes[d] = MAX (sizes[d], size);
    }
  for (GstCufftCpuStage *stage = first; stage < last; stage++) {
    gsize from_bytes = lay_out_side (kernel, &stage->fft, FALSE, sizes, inner);

    if (stage > first)
      gst_cufft_box_set_inner (&stage->box, inner);
    for (guint p = 0; p < stage->n_pads; p++)
      gst_cufft_box_set_inner (&stage->pads[p], inner);
    if (inner != stage->fft.step->dim)
      gst_cufft_box_set_inner (&stage->fft.lines, inner);
    else
      gst_cufft_box_set_inner (&stage->fft.lines, inner == pass->rank - 1 ? inner - 1 : pass->rank - 1);
    if (!is_one_sweep (&stage->fft))
      inner = stage->fft.step->dim;
    gsize to_bytes = lay_out_side (kernel, &stage->fft, TRUE, sizes, inner);
    largest = MAX (largest, MAX (from_bytes, to_bytes));
  }
  return largest;
}

/* Gives the transforms two arrays after the strips, to go back and forth between. */
static void
place_transforms (GstCufftKernel *kernel)
{
  const GstCufftPass *pass = kernel->pass;
  GstCufftCpuStage *last = &kernel->stages[kernel->n_stages - 1];
  /* The two must not share their low address bits either. */
  gsize array_bytes =
      gst_cufft_divide_up (lay_out_transforms (kernel), 4096) * 4096 + 17 * (gsize) LINE_BYTES;
  guint side = 0;

  for (GstCufftCpuStage *stage = kernel->stages; stage < last; stage++) {
    GstCufftFft *fft = &stage->fft;

    fft->from.offset = (gssize) (kernel->scratch_bytes + side * array_bytes);
    side ^= fft->step->real || !is_one_sweep (fft);
    fft->to.offset = (gssize) (kernel->scratch_bytes + side * array_bytes);
    stage->to = fft->from;
    stage[1].from = fft->to;
  }
  for (guint d = 1; d < pass->rank; d++)
    if (kernel->whole_dims >> d & 1 && !gst_cufft_map_is_all (&pass->dims[d].store))
      last->from.maps[d] = &pass->dims[d].store;
  kernel->scratch_bytes += 2 * array_bytes;
}

/* Our own transforms share a work area, after the two arrays. */
static gboolean
plan_own_transforms (GstCufftKernel *kernel, GError **error)
{
  gsize work_offset = kernel->scratch_bytes;

  for (guint i = 0; i + 1 < kernel->n_stages; i++) {
    GstCufftFft *fft = &kernel->stages[i].fft;
    gsize work_bytes = 0;

    if (fft->own && !(fft->own_plan = fft->own->plan (fft->length, fft->step, fft->is_batched, &work_bytes)))
      return gst_cufft_scratch_fail (error, kernel->scratch_bytes);
    fft->work_offset = work_offset;
    kernel->scratch_bytes = MAX (kernel->scratch_bytes, work_offset + work_bytes);
  }
  return TRUE;
}

static gboolean
plan_transforms (GstCufftKernel *kernel, GError **error)
{
  gchar *scratch = gst_cufft_scratch_take (kernel->scratch_bytes);
  gboolean planned = TRUE;

  if (!scratch)
    return gst_cufft_scratch_fail (error, kernel->scratch_bytes);
  kernel->is_measured = TRUE;
  for (guint i = 0; planned && i + 1 < kernel->n_stages; i++) {
    GstCufftFft *fft = &kernel->stages[i].fft;
    if (fft->own)
      continue;
    planned =
        gst_cufft_fft_plan (fft, scratch) ||
        gst_cufft_fail (error, "FFTW has no plan for a transform of %" G_GSIZE_FORMAT " points", fft->length);
    kernel->is_measured &= fft->measured != NULL;
  }
  gst_cufft_scratch_give ();
  return planned;
}

/* A sum's totals are dense in the order of its stage, and repeat along the summed dimensions. */
static void
place_totals (GstCufftKernel *kernel)
{
  const GstCufftBox *box = &kernel->stages[0].box;
  gsize pitch = sizeof (gdouble) * (kernel->pass->output.format.is_complex ? 2 : 1);

  kernel->totals =
      (GstCufftView){ .offset = (gssize) kernel->scratch_bytes, .sample_bytes = pitch, .alignment = 1 };
  for (guint i = box->rank; i-- > 0;) {
    guint d = box->order[i];
    if (!(kernel->whole_dims >> d & 1)) {
      kernel->totals.strides[d] = (gssize) pitch;
      pitch *= box->size[d];
    }
  }
  kernel->scratch_bytes += pitch;
}

static gboolean
make_roots (GstCufftKernel *kernel, const GstCufftStep *step, GstCufftRoots *roots, GError **error)
{
  roots->bits = (g_bit_storage (step->period) + 1) / 2;
  gsize n = (gsize) 1 << roots->bits, half_bytes = n * 2 * kernel->real_bytes;
  gint64 sign = step->inverse ? 1 : -1;

  if (!(roots->table = g_try_malloc (2 * half_bytes)))
    return gst_cufft_scratch_fail (error, 2 * half_bytes);
  kernel->loops->roots (roots->table, n, sign, (gint64) step->period);
  kernel->loops->roots (roots->table + half_bytes, n, sign * (gint64) n, (gint64) step->period);
  return TRUE;
}

GstCufftKernel *
gst_cufft_kernel_new (const GstCufftPass *pass, const GstCufftLoops *loops, GError **error)
{
  g_autoptr (GstCufftKernel) kernel = g_new0 (GstCufftKernel, 1);
  guint n_stages = 1;

  *kernel = (GstCufftKernel){
    .pass = pass,
    .loops = loops,
    .real_bytes = pass->is_double ? sizeof (gdouble) : sizeof (gfloat),
    .scratch_bytes = (GST_CUFFT_N_STRIPS + pass->n_steps) * GST_CUFFT_STRIP_BYTES,
    .is_measured = TRUE,
  };
  if (pass->kind == GST_CUFFT_PASS_MERGE || pass->kind == GST_CUFFT_PASS_ALIGN)
    return g_steal_pointer (&kernel);

  for (guint s = 0; s < pass->n_steps; s++) {
    const GstCufftStep *step = &pass->steps[s];
    n_stages += step->kind == GST_CUFFT_STEP_TRANSFORM;
    if (step->kind == GST_CUFFT_STEP_TWIDDLE && !make_roots (kernel, step, &kernel->roots[s], error))
      return NULL;
  }
  kernel->n_stages = n_stages;
  kernel->stages = g_new0 (GstCufftCpuStage, n_stages);
  choose_block (kernel);
  add_stages (kernel);
  if (pass->kind == GST_CUFFT_PASS_SUM)
    place_totals (kernel);
  if (n_stages > 1) {
    place_transforms (kernel);
    if (!plan_own_transforms (kernel, error) || !plan_transforms (kernel, error))
      return NULL;
  }
  return g_steal_pointer (&kernel);
}

void
gst_cufft_kernel_free (GstCufftKernel *kernel)
{
  for (guint i = 0; i + 1 < kernel->n_stages; i++)
    gst_cufft_fft_clear (&kernel->stages[i].fft);
  for (guint s = 0; s < GST_CUFFT_MAX_STEPS; s++)
    g_free (kernel->roots[s].table);
  g_free (kernel->stages);
  g_free (kernel);
}
