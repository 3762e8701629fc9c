/* Turns steps into lists of vector loops, and runs them strip by strip. */
#include "cpu/kernel.h"

#include <string.h>

static gboolean
is_native (const GstCufftPass *pass, GstCufftFormat format)
{
  return gst_cufft_format_equal (format, gst_cufft_format_float (pass->is_double, format.is_complex));
}

static GstCufftCall
unpack_call (const GstCufftKernel *kernel, const GstCufftInput *input)
{
  GstCufftFormat format = input->array.format;

  if (kernel->pass->kind == GST_CUFFT_PASS_BARE ||
      (is_native (kernel->pass, format) && input->zero == 0 && input->scale == 1))
    return (GstCufftCall){ 0 };
  return (GstCufftCall){ .loop = kernel->loops->unpack[format.type][!!format.big_endian][!!format.is_complex],
                         .affine = { input->zero, input->scale } };
}

static GstCufftLoop
step_loop (const GstCufftLoops *loops, const GstCufftStep *step)
{
  gboolean is_complex = !!step->is_complex, by_complex = !!step->operand.format.is_complex;

  switch (step->kind) {
  case GST_CUFFT_STEP_AFFINE:
    return loops->affine[is_complex];
  case GST_CUFFT_STEP_MULTIPLY:
    return loops->multiply[is_complex][by_complex];
  case GST_CUFFT_STEP_SUBTRACT:
    return loops->subtract[is_complex][by_complex];
  case GST_CUFFT_STEP_MASK:
  case GST_CUFFT_STEP_EDGE:
    return loops->mask[is_complex];
  case GST_CUFFT_STEP_TWIDDLE:
    return loops->multiply[is_complex][TRUE];
  case GST_CUFFT_STEP_POWER:
    return loops->power[is_complex];
  case GST_CUFFT_STEP_MAGNITUDE:
    return loops->magnitude[is_complex];
  default:
    return loops->decibel;
  }
}

static void
add_call (GstCufftCpuStage *stage, GstCufftCall call)
{
  if (call.loop)
    stage->calls[stage->n_calls++] = call;
}

/* Returns whether the loaded value is complex. A leading window is taken off the steps and done here. */
static gboolean
compile_load (GstCufftKernel *kernel, GstCufftCpuStage *stage, guint *begin, guint end)
{
  const GstCufftPass *pass = kernel->pass;
  const GstCufftStep *first = &pass->steps[0];
  GstCufftFormat format = pass->inputs[0].array.format;
  GstCufftCall unpack = unpack_call (kernel, &pass->inputs[0]);
  gboolean is_complex = !!format.is_complex;

  if (unpack.loop && !pass->combine && !format.big_endian && end > 0 &&
      first->kind == GST_CUFFT_STEP_MULTIPLY && !first->operand.format.is_complex) {
    unpack.loop = kernel->loops->unpack_windowed[format.type][is_complex];
    unpack.step = first;
    ++*begin;
  }
  add_call (stage, unpack);
  if (pass->combine) {
    gboolean by_complex = !!pass->inputs[1].array.format.is_complex;
    kernel->unpack_second = unpack_call (kernel, &pass->inputs[1]);
    add_call (stage, (GstCufftCall){ .loop = kernel->loops->combine[pass->combine][is_complex][by_complex],
                                     .combines = TRUE });
    is_complex |= by_complex || pass->combine == GST_CUFFT_COMBINE_COMPLEX;
  }
  return is_complex;
}

static void
compile_store (GstCufftKernel *kernel, GstCufftCpuStage *stage, gboolean is_complex)
{
  const GstCufftPass *pass = kernel->pass;
  const GstCufftLoops *loops = kernel->loops;
  GstCufftFormat format = pass->output.format;

  if (pass->average) {
    gboolean squares = stage->n_calls > 0 && stage->calls[stage->n_calls - 1].loop == loops->power[TRUE];
    stage->n_calls -= squares;
    kernel->fold = (squares ? loops->average_power : loops->average)[pass->average];
    kernel->fold_sample_bytes = kernel->real_bytes * (squares ? 2 : 1);
    return;
  }
  if (format.is_complex && !is_complex)
    add_call (stage, (GstCufftCall){ .loop = loops->widen });
  if (!is_native (pass, format))
    add_call (stage,
              (GstCufftCall){ .loop = loops->pack[format.type][!!format.big_endian][!!format.is_complex] });
}

void
gst_cufft_cpu_stage_compile (GstCufftKernel *kernel, GstCufftCpuStage *stage, guint begin, guint end)
{
  const GstCufftPass *pass = kernel->pass;
  gboolean is_complex = begin == 0 ? compile_load (kernel, stage, &begin, end)
                                   : gst_cufft_step_gives_complex (&pass->steps[begin - 1]);

  for (const GstCufftStep *step = &pass->steps[begin]; step < &pass->steps[end]; step++) {
    if (step->kind == GST_CUFFT_STEP_TALLY) {
      stage->tally = step;
      continue;
    }
    if (step->is_complex && !is_complex)
      add_call (stage, (GstCufftCall){ .loop = kernel->loops->widen });
    add_call (stage, (GstCufftCall){ step_loop (kernel->loops, step), { step->zero, step->scale }, step });
    is_complex = gst_cufft_step_gives_complex (step);
  }
  if (end == pass->n_steps)
    compile_store (kernel, stage, is_complex);
  else if (!is_complex && (!pass->steps[end].real || pass->steps[end].inverse))
    add_call (stage, (GstCufftCall){ .loop = kernel->loops->widen });
}

/* Of the first or the last sample of a box. */
static gint64
edge_position (const GstCufftStep *step, const GstCufftBox *box, gboolean is_last)
{
  gint64 position = (gint64) step->operand.offset;

  for (guint d = 0; d < box->rank; d++)
    position += (gint64) (box->begin[d] + (is_last ? box->size[d] - 1 : 0)) * step->operand.strides[d];
  return position;
}

static gboolean
is_inside_edges (const GstCufftLaunch *launch, const GstCufftStep *step, const GstCufftBox *strip)
{
  return edge_position (step, strip, FALSE) >= launch->edge_begin &&
         edge_position (step, strip, TRUE) < launch->edge_end;
}

static void
make_edge_mask (const GstCufftCpuJob *job, const GstCufftStep *step, const GstCufftBox *strip, gchar *mask)
{
  guint inner = strip->order[strip->rank - 1];
  gint64 slope = step->operand.strides[inner];
  GstCufftWalk walk;

  gst_cufft_walk_lines (&walk, strip);
  do {
    gint64 position = edge_position (step, &walk.part, FALSE);
    for (gsize i = 0; i < strip->size[inner]; i++, position += slope, mask += job->kernel->real_bytes) {
      gboolean keeps = position >= job->launch->edge_begin && position < job->launch->edge_end;
      job->kernel->loops->fill (mask, NULL, NULL, 1, (GstCufftAffine){ .zero = keeps });
    }
  } while (gst_cufft_walk_next (&walk));
}

static void
make_twiddles (const GstCufftCpuJob *job, const GstCufftStep *step, const GstCufftBox *strip, gchar *twiddles)
{
  const GstCufftKernel *kernel = job->kernel;
  const GstCufftRoots *roots = &kernel->roots[step - kernel->pass->steps];
  guint inner = strip->order[strip->rank - 1];
  GstCufftWalk walk;

  gst_cufft_walk_lines (&walk, strip);
  do {
    gsize a = walk.part.begin[step->dim] + (gsize) job->launch->origin[0];
    gsize b = walk.part.begin[step->dim + 1] + (gsize) job->launch->origin[1];
    gsize slope = inner == step->dim ? b : inner == step->dim + 1 ? a : 0;

    kernel->loops->twiddles (twiddles, strip->size[inner], roots->table, roots->bits, a * b % step->period,
                             slope % step->period, step->period);
    twiddles += strip->size[inner] * 2 * kernel->real_bytes;
  } while (gst_cufft_walk_next (&walk));
}

static gconstpointer
read_operand (GstCufftWorker *worker, gsize s, const GstCufftBox *strip, gchar *spare)
{
  const GstCufftView *view = &worker->job->operands[s];
  const gchar *dense = gst_cufft_view_dense (view, strip);

  if (dense)
    return dense;
  const gchar *first = gst_cufft_view_first (view, strip);
  gsize size_bytes = strip->rank * sizeof *strip->size;
  if (worker->gathered[s].first != first || memcmp (worker->gathered[s].size, strip->size, size_bytes) != 0) {
    worker->gathered[s].first = first;
    memcpy (worker->gathered[s].size, strip->size, size_bytes);
    gst_cufft_view_read (view, strip, spare);
  }
  return spare;
}

static gconstpointer
read_second_input (GstCufftWorker *worker, const GstCufftBox *strip, gsize n)
{
  const GstCufftCall *unpack = &worker->job->kernel->unpack_second;
  gchar *side = gst_cufft_worker_strip (worker, GST_CUFFT_STRIP_SIDE);
  gchar *spare = unpack->loop ? gst_cufft_worker_strip (worker, GST_CUFFT_STRIP_RAW) : side;
  gconstpointer stored = gst_cufft_view_read (&worker->job->inputs[1], strip, spare);

  if (!unpack->loop)
    return stored;
  unpack->loop (side, stored, NULL, n, unpack->affine);
  return side;
}

static gconstpointer
find_operand (GstCufftWorker *worker, const GstCufftCall *call, const GstCufftBox *strip, gsize n)
{
  const GstCufftStep *step = call->step;

  if (!step)
    return call->combines ? read_second_input (worker, strip, n) : NULL;
  gsize s = (gsize) (step - worker->job->kernel->pass->steps);
  gchar *spare = gst_cufft_worker_strip (worker, GST_CUFFT_N_STRIPS + s);
  if (step->kind == GST_CUFFT_STEP_EDGE)
    make_edge_mask (worker->job, step, strip, spare);
  else if (step->kind == GST_CUFFT_STEP_TWIDDLE)
    make_twiddles (worker->job, step, strip, spare);
  else if (gst_cufft_step_has_operand (step))
    return read_operand (worker, s, strip, spare);
  return spare;
}

/* Returns the strip's values after the stage's loops. The last loop writes to `target` unless that is NULL.
 */
static gconstpointer
compute_strip (GstCufftWorker *worker, const GstCufftCpuStage *stage, const GstCufftView *from,
               const GstCufftBox *strip, gchar *target)
{
  gchar *even = gst_cufft_worker_strip (worker, GST_CUFFT_STRIP_EVEN);
  gchar *odd = gst_cufft_worker_strip (worker, GST_CUFFT_STRIP_ODD);
  gconstpointer values = gst_cufft_view_read (from, strip, target && stage->n_calls == 0 ? target : odd);
  gsize n = gst_cufft_box_count (strip);

  for (guint c = 0; c < stage->n_calls; c++) {
    const GstCufftCall *call = &stage->calls[c];
    gchar *to = target && c + 1 == stage->n_calls ? target : values == even ? odd : even;

    if (call->step && call->step->kind == GST_CUFFT_STEP_EDGE &&
        is_inside_edges (worker->job->launch, call->step, strip))
      continue;
    worker->clips += call->loop (to, values, find_operand (worker, call, strip, n), n, call->affine);
    values = to;
  }
  return values;
}

/* The same for the sum of the strip over the folded dimension. */
static gconstpointer
fold_strip (GstCufftWorker *worker, const GstCufftCpuStage *stage, const GstCufftView *from,
            GstCufftBox strip, gchar *target)
{
  const GstCufftKernel *kernel = worker->job->kernel;
  gchar *totals = target ? target : gst_cufft_worker_strip (worker, GST_CUFFT_STRIP_TOTALS);
  gsize size_bytes = gst_cufft_box_count (&strip) * stage->to.sample_bytes;
  gconstpointer values = compute_strip (worker, stage, from, &strip, totals);

  if (values != totals)
    memcpy (totals, values, size_bytes);
  while (++strip.begin[kernel->folded_dim] < kernel->pass->dims[kernel->folded_dim].length)
    kernel->loops->average[GST_CUFFT_AVERAGE_MEAN](totals, compute_strip (worker, stage, from, &strip, NULL),
                                                   1, size_bytes / kernel->real_bytes);
  return totals;
}

GstCufftBox
gst_cufft_worker_box (const GstCufftWorker *worker, const GstCufftBox *box)
{
  GstCufftBox moved = *box;

  for (guint d = 0; d < box->rank; d++)
    if (!(worker->job->kernel->whole_dims >> d & 1)) {
      moved.begin[d] = worker->block.begin[d];
      moved.size[d] = worker->block.size[d];
    }
  return moved;
}

GstCufftView
gst_cufft_worker_view (const GstCufftWorker *worker, const GstCufftView *view)
{
  GstCufftView moved = *view;

  moved.base = worker->scratch;
  for (guint d = 0; d < worker->block.rank; d++)
    moved.offset -= (gssize) worker->block.begin[d] * view->strides[d];
  return moved;
}

void
gst_cufft_cpu_stage_run (GstCufftWorker *worker, const GstCufftCpuStage *stage, const GstCufftBox *part)
{
  const GstCufftCpuJob *job = worker->job;
  const GstCufftPass *pass = job->kernel->pass;
  gboolean loads = stage == job->kernel->stages, stores = !stage->fft.step;

  if (!loads && !stores && stage->n_calls == 0)
    return;
  GstCufftView from = loads ? job->inputs[0] : gst_cufft_worker_view (worker, &stage->from);
  GstCufftView to = stores ? job->output : gst_cufft_worker_view (worker, &stage->to);
  GstCufftBox box = gst_cufft_worker_box (worker, part);
  GstCufftWalk walk;

  gboolean reduces = stores && (pass->kind == GST_CUFFT_PASS_SUM || pass->average);
  gboolean folds = loads && job->kernel->folded_dim;
  (stage->n_calls + reduces + folds > 1 ? gst_cufft_walk_strips : gst_cufft_walk_long_strips) (&walk, &box);
  do {
    const GstCufftBox *strip = &walk.part;

    if (stores && pass->kind == GST_CUFFT_PASS_SUM) {
      gst_cufft_sum_add (worker, strip, compute_strip (worker, stage, &from, strip, NULL));
    } else if (stores && pass->average) {
      gst_cufft_average_add (worker, strip, compute_strip (worker, stage, &from, strip, NULL));
    } else {
      gchar *target = gst_cufft_view_dense (&to, strip);
      gconstpointer values = folds ? fold_strip (worker, stage, &from, *strip, target)
                                   : compute_strip (worker, stage, &from, strip, target);
      if (values != target)
        gst_cufft_view_write (&to, strip, values);
    }
  } while (gst_cufft_walk_next (&walk));
}
