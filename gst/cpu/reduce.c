/* The parts of a pass that add values up: runs of an average, tallies, and sums over dimensions. */
#include "cpu/kernel.h"

#include "cpu/scratch.h"
#include "tensor/parallel.h"
#include "tensor/sample.h"

#include <string.h>

/* A long sum is cut by its shape alone, so that its rounding does not depend on the number of threads. */
#define PART_SAMPLES (4 * GST_CUFFT_ITEM_SAMPLES)
#define MAX_PARTS 64

/* Each run takes run_frames consecutive frames, so the last runs of a group may be short or empty. */
gsize
gst_cufft_cpu_job_row_begin (const GstCufftCpuJob *job, gsize row)
{
  GstCufftGroups groups = job->launch->groups;
  gint64 group = (gint64) row / groups.runs, run = (gint64) row % groups.runs;
  gint64 begin = gst_cufft_groups_begin (groups, group) + run * (gint64) job->run_frames;

  return (gsize) MIN (begin, gst_cufft_groups_begin (groups, group + 1));
}

gsize
gst_cufft_cpu_job_find_row (const GstCufftCpuJob *job, gsize frame, gsize *end)
{
  GstCufftGroups groups = job->launch->groups;
  gint64 group = ((gint64) frame + groups.carried) / groups.group_frames;
  gsize begin = (gsize) gst_cufft_groups_begin (groups, group), run = (frame - begin) / job->run_frames;

  *end = MIN (begin + (run + 1) * job->run_frames, (gsize) gst_cufft_groups_begin (groups, group + 1));
  return (gsize) (group * groups.runs) + run;
}

void
gst_cufft_average_start (GstCufftWorker *worker, gsize first_row, gsize n_rows)
{
  const GstCufftKernel *kernel = worker->job->kernel;
  GstCufftBox rows = gst_cufft_worker_box (worker, &kernel->stages[kernel->n_stages - 1].box);
  GstCufftAffine start = { .zero = GST_CUFFT_AVERAGE_START (kernel->pass->average) };
  gchar *values = gst_cufft_worker_strip (worker, GST_CUFFT_STRIP_EVEN);
  GstCufftWalk walk;

  rows.begin[0] = first_row;
  rows.size[0] = n_rows;
  gst_cufft_walk_strips (&walk, &rows);
  kernel->loops->fill (values, NULL, NULL, gst_cufft_box_count (&walk.part), start);
  do
    gst_cufft_view_write (&worker->job->output, &walk.part, values);
  while (gst_cufft_walk_next (&walk));
}

void
gst_cufft_average_add (GstCufftWorker *worker, const GstCufftBox *strip, gconstpointer values)
{
  const GstCufftCpuJob *job = worker->job;
  gsize frame = strip->begin[0], end = frame + strip->size[0], row_end;
  const gchar *next = values;
  GstCufftBox row = *strip;

  row.begin[0] = 0;
  row.size[0] = 1;
  gsize width = gst_cufft_box_count (&row);
  gchar *dense = gst_cufft_view_dense (&job->output, &row);

  for (; frame < end; frame = row_end) {
    row.begin[0] = gst_cufft_cpu_job_find_row (job, frame, &row_end);
    gsize n_frames = MIN (row_end, end) - frame;
    gchar *totals = dense ? dense + (gssize) row.begin[0] * job->output.strides[0]
                          : gst_cufft_view_read (&job->output, &row,
                                                 gst_cufft_worker_strip (worker, GST_CUFFT_STRIP_SIDE));
    job->kernel->fold (totals, next, n_frames, width);
    if (!dense)
      gst_cufft_view_write (&job->output, &row, totals);
    next += n_frames * width * job->kernel->fold_sample_bytes;
  }
}

void
gst_cufft_tally_block (GstCufftWorker *worker, const GstCufftCpuStage *stage)
{
  const GstCufftKernel *kernel = worker->job->kernel;
  const GstCufftView *totals = &worker->job->operands[stage->tally - kernel->pass->steps];
  GstCufftView values = gst_cufft_worker_view (worker, &stage->to);
  GstCufftBox box = gst_cufft_worker_box (worker, &stage->box);
  gchar *spare = gst_cufft_worker_strip (worker, GST_CUFFT_STRIP_SIDE);
  guint dim = stage->tally->dim;
  GstCufftWalk walk;
  gdouble total = 0;

  gst_cufft_box_set_inner (&box, dim);
  gst_cufft_walk_pieces (&walk, &box);
  do {
    total +=
        kernel->loops->sum_magnitudes (gst_cufft_view_read (&values, &walk.part, spare), walk.part.size[dim]);
    if (walk.part.begin[dim] + walk.part.size[dim] == box.size[dim]) {
      kernel->loops->narrow (gst_cufft_view_first (totals, &walk.part), &total, NULL, 1,
                             (GstCufftAffine){ .scale = 1 });
      total = 0;
    }
  } while (gst_cufft_walk_next (&walk));
}

void
gst_cufft_sum_add (GstCufftWorker *worker, const GstCufftBox *strip, gconstpointer values)
{
  const GstCufftKernel *kernel = worker->job->kernel;
  GstCufftView totals = gst_cufft_worker_view (worker, &kernel->totals);
  gsize width = totals.sample_bytes / sizeof (gdouble), n_rows = 1;
  const gchar *next = values;
  GstCufftWalk walk;

  /* One fold takes the innermost kept dimensions as its width, and the summed ones around them as its rows.
   */
  gst_cufft_walk_lines (&walk, strip);
  gboolean joins = TRUE;
  for (guint i = strip->rank; i-- > 0;) {
    guint d = strip->order[i];
    gsize size = strip->size[d];

    if (joins && totals.strides[d] == 0)
      n_rows *= size;
    else if (joins && n_rows == 1 && totals.strides[d] == (gssize) (width * sizeof (gdouble)))
      width *= size;
    else if (size > 1)
      joins = FALSE;
    walk.shape[d] = walk.part.size[d] = joins ? size : 1;
  }
  do {
    kernel->loops->merge[GST_CUFFT_AVERAGE_MEAN](gst_cufft_view_first (&totals, &walk.part), next, n_rows,
                                                 width);
    next += n_rows * width * kernel->real_bytes;
  } while (gst_cufft_walk_next (&walk));
}

static void
store_totals (GstCufftWorker *worker)
{
  const GstCufftKernel *kernel = worker->job->kernel;
  GstCufftView totals = gst_cufft_worker_view (worker, &kernel->totals);
  GstCufftBox kept = gst_cufft_worker_box (worker, &kernel->stages[0].box);
  gchar *spare = gst_cufft_worker_strip (worker, GST_CUFFT_STRIP_ODD);
  gchar *values = gst_cufft_worker_strip (worker, GST_CUFFT_STRIP_EVEN);
  GstCufftWalk walk;

  for (guint d = 0; d < kept.rank; d++)
    if (kernel->whole_dims >> d & 1)
      kept.size[d] = 1;
  gst_cufft_walk_strips (&walk, &kept);
  do {
    kernel->loops->narrow (values, gst_cufft_view_read (&totals, &walk.part, spare), NULL,
                           gst_cufft_box_count (&walk.part) * totals.sample_bytes / sizeof (gdouble),
                           (GstCufftAffine){ .scale = kernel->pass->gain });
    gst_cufft_view_write (&worker->job->output, &walk.part, values);
  } while (gst_cufft_walk_next (&walk));
}

/* A block's sum, cut along the summed dimension `dim`. */
typedef struct {
  const GstCufftWorker *owner;
  guint dim;
  gsize n_parts, n_totals;
  gdouble *totals; /* of each part */
  gint is_short_of_memory;
} Parts;

static gdouble *
sum_part (GstCufftWorker *worker, const Parts *parts, gsize index)
{
  const GstCufftKernel *kernel = worker->job->kernel;
  gdouble *totals = (gdouble *) (worker->scratch + kernel->totals.offset);
  GstCufftBox part = kernel->stages[0].box;
  gsize size = part.size[parts->dim];

  part.begin[parts->dim] = index * size / parts->n_parts;
  part.size[parts->dim] = (index + 1) * size / parts->n_parts - part.begin[parts->dim];
  memset (totals, 0, parts->n_totals * sizeof *totals);
  gst_cufft_cpu_stage_run (worker, kernel->stages, &part);
  return totals;
}

static void
sum_item (gsize index, G_GNUC_UNUSED guint thread, gpointer data)
{
  Parts *parts = data;
  GstCufftWorker worker = { .job = parts->owner->job, .block = parts->owner->block };

  if (!(worker.scratch = gst_cufft_scratch_take (worker.job->kernel->scratch_bytes))) {
    g_atomic_int_set (&parts->is_short_of_memory, TRUE);
    return;
  }
  memcpy (parts->totals + index * parts->n_totals, sum_part (&worker, parts, index),
          parts->n_totals * sizeof (gdouble));
  gst_cufft_scratch_give ();
}

/* Returns FALSE, with nothing done, if memory is short. */
static gboolean
sum_in_parts (GstCufftWorker *worker, Parts *parts)
{
  g_autofree gdouble *partials = parts->totals = g_try_new (gdouble, parts->n_parts * parts->n_totals);
  gdouble *totals = (gdouble *) (worker->scratch + worker->job->kernel->totals.offset);

  if (!partials)
    return FALSE;
  gst_cufft_parallel_for (parts->n_parts, sum_item, parts);
  /* This thread's own parts have used its strips. */
  memset (worker->gathered, 0, sizeof worker->gathered);
  if (parts->is_short_of_memory)
    return FALSE;
  memcpy (totals, partials, parts->n_totals * sizeof *totals);
  for (gsize part = 1; part < parts->n_parts; part++)
    for (gsize i = 0; i < parts->n_totals; i++)
      totals[i] += partials[part * parts->n_totals + i];
  return TRUE;
}

void
gst_cufft_sum_block (GstCufftWorker *worker)
{
  const GstCufftKernel *kernel = worker->job->kernel;
  const GstCufftBox *box = &kernel->stages[0].box;
  Parts parts = {
    .owner = worker,
    .n_parts = 1,
    .n_totals = (kernel->scratch_bytes - (gsize) kernel->totals.offset) / sizeof (gdouble),
  };
  gsize wanted = MIN (kernel->block_samples / PART_SAMPLES, MAX_PARTS);

  for (guint i = 1; i < box->rank; i++) {
    guint d = box->order[i];
    if (kernel->whole_dims >> d & 1 && MIN (box->size[d], wanted) > parts.n_parts) {
      parts.dim = d;
      parts.n_parts = MIN (box->size[d], wanted);
    }
  }
  if (parts.n_parts == 1 || !sum_in_parts (worker, &parts)) {
    parts.n_parts = 1;
    sum_part (worker, &parts, 0);
  }
  store_totals (worker);
}
