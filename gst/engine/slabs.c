#include "engine/slabs.h"
#include "engine/job.h"
#include "plan/edit.h"
#include "plan/slab.h"

/* Of working memory, a fifth of which is data. More would hide no more latency, and take long to pin. */
#define GOOD_SLAB_BYTES ((gsize) 160 << 20)
/* A smaller frame is done before anyone could read of its progress. */
#define MIN_REPORTED_BYTES ((gsize) 64 << 20)
#define PROGRESS_STEPS 20

typedef struct {
  const GstCufftRow *row;
  const GstCufftProgram *program;
  const GstCufftPass *pass;
  const GstCufftLaunch *launch;
  gpointer element;
  gsize box[GST_CUFFT_MAX_DIMS]; /* 0 along what is not cut */
  gsize n_slabs;
  guint n_earlier_passes, n_passes; /* of those that go in slabs */

  GMutex lock;
  gsize next_slab, n_done;
  GstCufftRow *rows[2]; /* for a whole box, and for one that the frame cuts short */
  GError *error;
} Sweep;

/* Fills the box from the innermost dimension outwards, so that it is made of long runs of bytes. */
static void
choose_box (Sweep *sweep)
{
  const GstCufftPass *pass = sweep->pass;
  gsize n_tiles = MAX (MIN (sweep->row->slab_bytes, GOOD_SLAB_BYTES) / gst_cufft_plan_tile_bytes (pass), 1);

  sweep->n_slabs = 1;
  for (guint d = pass->rank - 1; d > 0; d--)
    if (!(gst_cufft_pass_transformed (pass) & 1u << d)) {
      sweep->box[d] = MIN (pass->dims[d].length, n_tiles);
      n_tiles /= sweep->box[d];
      sweep->n_slabs *= (pass->dims[d].length - 1) / sweep->box[d] + 1;
    }
}

static gboolean
run_on_host (const Sweep *sweep, const GstCufftPass *pass, GstCufftLaunch *launch, gchar *staging,
             GError **error)
{
  launch->slots[GST_CUFFT_SLAB_SLOT] = staging;
  return gst_cufft_device_run_once (sweep->program->device, pass, launch, error);
}

static GstCufftRow *
find_row (Sweep *sweep, const GstCufftSlab *slab, gboolean is_short)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&sweep->lock);

  if (!sweep->rows[is_short]) {
    g_autoptr (GstCufftStage) stage = gst_cufft_slab_stage (slab);
    const GstCufftChain source = { { gst_cufft_layout_dense (stage->in) } };
    sweep->rows[is_short] = gst_cufft_row_new (sweep->row->pool, &source, stage, 1);
  }
  return sweep->rows[is_short];
}

/* Between the host's two passes, a slab is a chunk of one frame like any other. */
static gboolean
move_slab (Sweep *sweep, GstCufftSlab *slab, GstCufftRow *row, GError **error)
{
  g_autoptr (GstMemory) in =
      gst_cufft_memory_new_host (gst_cufft_pool_lead (row->pool), row->chain.inputs[0].span_bytes, error);
  g_autoptr (GstMemory) out = NULL;

  if (!in || !gst_cufft_row_prepare (row, error) ||
      !run_on_host (sweep, &slab->gather, &slab->launch, gst_cufft_memory_address (in), error))
    return FALSE;
  g_autoptr (GstCufftJob) job = gst_cufft_job_start (
      &(GstCufftJobRequest){ row, { { g_steal_pointer (&in) }, .n_frames = 1 }, sweep->element });
  return gst_cufft_job_finish (job, &out, error) &&
         run_on_host (sweep, &slab->scatter, &slab->launch, gst_cufft_memory_address (out), error);
}

static gboolean
run_slab (Sweep *sweep, gsize index, unsigned long long *clips, GError **error)
{
  gsize origin[GST_CUFFT_MAX_DIMS] = { 0 }, sizes[GST_CUFFT_MAX_DIMS] = { 0 };
  gboolean is_short = FALSE;
  GstCufftSlab slab;

  for (guint d = sweep->pass->rank - 1; d > 0; d--)
    if (sweep->box[d]) {
      gsize length = sweep->pass->dims[d].length, n_boxes = (length - 1) / sweep->box[d] + 1;
      origin[d] = index % n_boxes * sweep->box[d];
      sizes[d] = MIN (sweep->box[d], length - origin[d]);
      is_short |= sizes[d] < sweep->box[d];
      index /= n_boxes;
    }
  gst_cufft_slab_init (&slab, sweep->pass, sweep->launch, origin, sizes);
  slab.launch.clips = clips;
  gboolean has_moved = move_slab (sweep, &slab, find_row (sweep, &slab, is_short), error);
  gst_cufft_pass_clear (&slab.gather);
  return has_moved;
}

static void
post_progress (const Sweep *sweep, GstProgressType type, gint percent)
{
  g_autofree gchar *text = g_strdup_printf ("%d%% of a frame that exceeds memory-limit", percent);

  if (!sweep->element || sweep->row->working_bytes < MIN_REPORTED_BYTES)
    return;
  GstMessage *message = gst_message_new_progress (sweep->element, type, "transform", text);
  gst_structure_set (gst_message_writable_structure (message), "percent", G_TYPE_INT, percent, NULL);
  gst_element_post_message (sweep->element, message);
}

/* With the lock. */
static void
count_slab (Sweep *sweep)
{
  gsize total = sweep->n_passes * sweep->n_slabs,
        done = sweep->n_earlier_passes * sweep->n_slabs + ++sweep->n_done;

  g_atomic_int_set (&sweep->row->pool->progress,
                    done < total ? (gint) (done * GST_FORMAT_PERCENT_MAX / total) : -1);
  if (done * PROGRESS_STEPS / total > (done - 1) * PROGRESS_STEPS / total)
    post_progress (sweep, done < total ? GST_PROGRESS_TYPE_CONTINUE : GST_PROGRESS_TYPE_COMPLETE,
                   (gint) (done * 100 / total));
}

static gpointer
work (gpointer data)
{
  Sweep *sweep = data;
  g_autoptr (GError) error = NULL;
  unsigned long long clips = 0;

  g_mutex_lock (&sweep->lock);
  while (!error && !sweep->error && sweep->next_slab < sweep->n_slabs) {
    gsize index = sweep->next_slab++;
    g_mutex_unlock (&sweep->lock);
    gboolean has_run = run_slab (sweep, index, &clips, &error);
    g_mutex_lock (&sweep->lock);
    if (has_run)
      count_slab (sweep);
  }
  *sweep->launch->clips += clips;
  if (!sweep->error)
    sweep->error = g_steal_pointer (&error);
  g_mutex_unlock (&sweep->lock);
  return NULL;
}

gboolean
gst_cufft_slabs_run (const GstCufftRow *row, guint index, const GstCufftLaunch *launch, gpointer element,
                     GError **error)
{
  const GstCufftProgram *program = gst_cufft_row_program (row, NULL);
  Sweep sweep = { row, program, &gst_cufft_plan_pass (program->plan, index)->pass, launch, element };
  /* One more than the pool has lanes, so that the host gathers while they are all busy. */
  guint n_threads = row->pool->n_lanes + 1;
  g_autofree GThread **threads = g_new (GThread *, n_threads);

  for (guint p = 0; p < program->plan->passes->len; p++) {
    sweep.n_passes += !program->kernels[p];
    sweep.n_earlier_passes += !program->kernels[p] && p < index;
  }
  choose_box (&sweep);
  g_mutex_init (&sweep.lock);
  if (!sweep.n_earlier_passes)
    post_progress (&sweep, GST_PROGRESS_TYPE_START, 0);

  for (guint t = 0; t < n_threads; t++)
    threads[t] = g_thread_new ("cufft-slabs", work, &sweep);
  for (guint t = 0; t < n_threads; t++)
    g_thread_join (threads[t]);
  for (guint r = 0; r < G_N_ELEMENTS (sweep.rows); r++)
    g_clear_pointer (&sweep.rows[r], gst_cufft_row_unref);
  g_mutex_clear (&sweep.lock);

  if (sweep.error) {
    post_progress (&sweep, GST_PROGRESS_TYPE_ERROR, 0);
    g_propagate_error (error, sweep.error);
  }
  return !sweep.error;
}
