#include "engine/slabs.h"
#include "plan/edit.h"

/* A larger slab would hide no more latency, and its staging memory takes long to pin. */
#define GOOD_SLAB_BYTES ((gsize) 64 << 20)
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
  GError *error;
} Sweep;

/* One thread of a sweep, on one member. */
typedef struct {
  Sweep *sweep;
  GstCufftMember *member;
  GThread *thread;
  gpointer stream;
  GstCufftPass transform; /* what `kernel` was made for */
  gpointer kernel;
} Worker;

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
  const GstCufftDevice *host = sweep->program->device;
  gpointer kernel = host->backend->prepare (host->handle, pass, error);

  launch->slots[GST_CUFFT_SLAB_SLOT] = staging;
  gboolean has_run = kernel && host->backend->launch (NULL, kernel, launch, error);
  g_clear_pointer (&kernel, host->backend->discard);
  return has_run;
}

static gboolean
transform (Worker *worker, const GstCufftPass *pass, gchar *in, gchar *out, GError **error)
{
  GstCufftDevice *device = worker->member->device;
  const GstCufftBackend *backend = device->backend;
  gsize in_bytes = (gsize) pass->inputs[0].array.strides[0], out_bytes = (gsize) pass->output.strides[0];
  GstCufftLaunch launch = { { out, in }, { 1, 1, 0, 1 } };

  /* Boxes differ only along the one dimension that is cut unevenly, so their sizes tell them apart. */
  if (!worker->kernel || worker->transform.output.strides[0] != pass->output.strides[0]) {
    g_clear_pointer (&worker->kernel, backend->discard);
    worker->transform = *pass;
    if (!(worker->kernel = backend->prepare (device->handle, &worker->transform, error)))
      return FALSE;
  }
  if (device->traits.is_host)
    return backend->launch (NULL, worker->kernel, &launch, error);

  g_autoptr (GstCufftBlock) device_in = gst_cufft_blocks_take (device->own_blocks, in_bytes, error);
  g_autoptr (GstCufftBlock) device_out =
      device_in ? gst_cufft_blocks_take (device->own_blocks, out_bytes, error) : NULL;
  if (!device_out)
    return FALSE;
  launch.slots[0] = device_out->address;
  launch.slots[1] = device_in->address;
  g_atomic_pointer_add (&worker->sweep->row->pool->uploaded_bytes, in_bytes);
  g_atomic_pointer_add (&worker->sweep->row->pool->downloaded_bytes, out_bytes);
  gboolean is_queued = backend->copy (worker->stream, device_in->address, in, in_bytes, error) &&
                       backend->launch (worker->stream, worker->kernel, &launch, error) &&
                       backend->copy (worker->stream, out, device_out->address, out_bytes, error);
  return backend->finish (worker->stream, FALSE, is_queued ? error : NULL) && is_queued;
}

static gboolean
run_slab (Worker *worker, gsize index, unsigned long long *clips, GError **error)
{
  const Sweep *sweep = worker->sweep;
  GstCufftBlocks *blocks = worker->member->device->host_blocks;
  gsize origin[GST_CUFFT_MAX_DIMS] = { 0 }, sizes[GST_CUFFT_MAX_DIMS] = { 0 };
  GstCufftSlab slab;

  for (guint d = sweep->pass->rank - 1; d > 0; d--)
    if (sweep->box[d]) {
      gsize length = sweep->pass->dims[d].length, n_boxes = (length - 1) / sweep->box[d] + 1;
      origin[d] = index % n_boxes * sweep->box[d];
      sizes[d] = MIN (sweep->box[d], length - origin[d]);
      index /= n_boxes;
    }
  gst_cufft_slab_init (&slab, sweep->pass, sweep->launch, origin, sizes);
  slab.launch.clips = clips;

  g_autoptr (GstCufftBlock) in = gst_cufft_blocks_take (blocks, (gsize) slab.gather.output.strides[0], error);
  g_autoptr (GstCufftBlock) out =
      in ? gst_cufft_blocks_take (blocks, (gsize) slab.transform.output.strides[0], error) : NULL;
  gboolean has_run = out && run_on_host (sweep, &slab.gather, &slab.launch, in->address, error) &&
                     transform (worker, &slab.transform, in->address, out->address, error) &&
                     run_on_host (sweep, &slab.scatter, &slab.launch, out->address, error);
  gst_cufft_pass_clear (&slab.gather);
  gst_cufft_pool_count_chunk (sweep->row->pool, worker->member);
  return has_run;
}

static void
post_progress (const Sweep *sweep, GstProgressType type, gint percent)
{
  g_autofree gchar *text = g_strdup_printf ("%d%% of a frame that exceeds memory-limit", percent);

  /* A frame of a few slabs is over before anyone could read of it. */
  if (sweep->row->working_bytes < GOOD_SLAB_BYTES)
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
  Worker *worker = data;
  Sweep *sweep = worker->sweep;
  GstCufftDevice *device = worker->member->device;
  g_autoptr (GError) error = NULL;
  unsigned long long clips = 0;

  gst_cufft_device_take_stream (device, &worker->stream, &error);
  g_mutex_lock (&sweep->lock);
  while (!error && !sweep->error && sweep->next_slab < sweep->n_slabs) {
    gsize index = sweep->next_slab++;
    g_mutex_unlock (&sweep->lock);
    gboolean has_run = run_slab (worker, index, &clips, &error);
    g_mutex_lock (&sweep->lock);
    if (has_run)
      count_slab (sweep);
  }
  *sweep->launch->clips += clips;
  if (!sweep->error)
    sweep->error = g_steal_pointer (&error);
  g_mutex_unlock (&sweep->lock);

  g_clear_pointer (&worker->kernel, device->backend->discard);
  gst_cufft_device_give_stream (device, worker->stream);
  return NULL;
}

gboolean
gst_cufft_slabs_run (const GstCufftRow *row, guint index, const GstCufftLaunch *launch, gpointer element,
                     GError **error)
{
  const GstCufftProgram *program = gst_cufft_row_program (row, NULL);
  Sweep sweep = { row, program, &gst_cufft_plan_pass (program->plan, index)->pass, launch, element };
  g_autofree Worker *workers = g_new0 (Worker, row->pool->n_lanes);
  guint n_workers = 0;

  for (guint p = 0; p < program->plan->passes->len; p++) {
    sweep.n_passes += !program->kernels[p];
    sweep.n_earlier_passes += !program->kernels[p] && p < index;
  }
  choose_box (&sweep);
  g_mutex_init (&sweep.lock);
  if (!sweep.n_earlier_passes)
    post_progress (&sweep, GST_PROGRESS_TYPE_START, 0);

  for (guint lane = 0; n_workers < MIN (row->pool->n_lanes, sweep.n_slabs); lane++)
    for (GstCufftMember *member = row->pool->members; member < row->pool->members + row->pool->n_members;
         member++)
      if (lane < member->device->traits.n_lanes) {
        Worker *worker = &workers[n_workers++];
        worker->sweep = &sweep;
        worker->member = member;
        worker->thread = g_thread_new ("cufft-slabs", work, worker);
      }
  for (guint w = 0; w < n_workers; w++)
    g_thread_join (workers[w].thread);
  g_mutex_clear (&sweep.lock);

  if (sweep.error) {
    post_progress (&sweep, GST_PROGRESS_TYPE_ERROR, 0);
    g_propagate_error (error, sweep.error);
  }
  return !sweep.error;
}
