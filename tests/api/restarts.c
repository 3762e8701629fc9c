/* A process that starts and stops pipelines for as long as it lives. */
#include <gst/cufft/cufft.h>

#include <malloc.h>
#include <unistd.h>

#include "support/checks.h"
#include "support/suite.h"

#include "engine/device.h"

#define N_STARTS 200
#define ROUND_STARTS 20
#define HEAP_NOISE_BYTES 1024
#define N_SAMPLES 8192

/* Framing, a filter with taps from memory, an average and a file. 1009 points take cuFFT's route. */
#define PIPELINE \
  RUN_IN " ! cufftchunk format=f32 rate=1000 latency=0 ! cufftfilter name=filter ! cufftchunk size=1009 ! " \
         "cufft window=hann ! tee name=t ! queue ! cufftpower average=-1 ! cufftfilesink location=out.npy " \
         "t. ! queue ! cuifft ! fakesink name=out async=false"

static Run *
make (GstCufftDevicePool *pool)
{
  Run *run = run_new (PIPELINE);
  g_autoptr (GstContext) context = gst_cufft_device_pool_to_context (pool);
  g_autoptr (GstCufftTensorInfo) info = gst_cufft_tensor_info_new ("u8", (gsize[]){ 3 }, 1, NULL, 0, NULL);
  g_autoptr (GBytes) taps = g_bytes_new ("\1\2\1", 3);

  gst_element_set_context (run->pipeline, context);
  fail_unless (gst_cufft_set_array (run_element (run, "filter"), "taps", info, taps, NULL));
  return run;
}

/* Each pipeline starts twice: it is stopped in mid-stream, and then runs to its end. */
static void
start_and_stop (guint n_starts)
{
  g_autoptr (GstCufftDevicePool) pool = gst_cufft_device_pool_new (NULL, NULL, NULL);

  for (guint start = 0; start < n_starts; start += 2) {
    g_autoptr (Run) run = make (pool);
    for (guint again = 0; again < 2; again++) {
      GstBuffer *buffer = gst_cufft_device_pool_alloc_buffer (pool, N_SAMPLES * sizeof (gfloat), NULL);
      gst_buffer_memset (buffer, 0, 0, N_SAMPLES * sizeof (gfloat));
      run_push (run, "in", buffer);
      run_wait_for_bytes (run, run->out, 1);
      if (!again)
        gst_element_set_state (run->pipeline, GST_STATE_NULL);
    }
    run_end_input (run, "in");
    run_expect_success (run);
  }
}

typedef struct {
  gssize heap_bytes, device_bytes, n_files;
} Use;

static Use
measure (void)
{
  g_autoptr (GPtrArray) devices = gst_cufft_devices_open (NULL, NULL);
  const GstCufftDevice *device = devices->pdata[0];
  g_autoptr (GDir) files = g_dir_open ("/proc/self/fd", 0, NULL);
  const struct mallinfo2 heap = mallinfo2 ();
  Use use = { (gssize) (heap.uordblks + heap.hblkhd),
              device->traits.is_host ? 0 : -(gssize) device->backend->free_bytes (device->handle) };

  while (g_dir_read_name (files))
    use.n_files++;
  return use;
}

/* Caches of blocks, streams and threads grow now and then, as the timing varies. A leak grows in every round.
 */
GST_START_TEST (memory_does_not_grow)
{
  start_and_stop (ROUND_STARTS);
  const Use first = measure ();
  Use last = first, least = { G_MAXSSIZE, G_MAXSSIZE, G_MAXSSIZE };

  for (guint start = 0; start < N_STARTS; start += ROUND_STARTS) {
    start_and_stop (ROUND_STARTS);
    const Use now = measure ();
    least = (Use){ MIN (least.heap_bytes, now.heap_bytes - last.heap_bytes),
                   MIN (least.device_bytes, now.device_bytes - last.device_bytes),
                   MIN (least.n_files, now.n_files - last.n_files) };
    last = now;
  }
  g_print ("# %d starts added %zd bytes of heap and %zd on the device; the best round added %zd and %zd\n",
           N_STARTS, last.heap_bytes - first.heap_bytes, last.device_bytes - first.device_bytes,
           least.heap_bytes, least.device_bytes);
  fail_unless (least.heap_bytes <= HEAP_NOISE_BYTES && least.device_bytes <= 0 && least.n_files <= 0);
}
GST_END_TEST

/* The objects made since the last call, less those freed. Adds the former to `n_made`. */
static gint
count_new_objects (GstTracer *tracer, guint *n_made)
{
  g_autoptr (GstStructure) changes = NULL;

  g_signal_emit_by_name (tracer, "activity-get-checkpoint", &changes);
  guint n_new = gst_value_list_get_size (gst_structure_get_value (changes, "objects-created-list"));
  *n_made += n_new;
  return (gint) n_new -
         (gint) gst_value_list_get_size (gst_structure_get_value (changes, "objects-removed-list"));
}

GST_START_TEST (the_leak_tracer_finds_nothing)
{
  GList *tracers = gst_tracing_get_active_tracers ();
  g_autoptr (GstTracer) tracer = tracers ? gst_object_ref (tracers->data) : NULL;
  guint n_made = 0;
  gint n_left = 0;

  g_list_free_full (tracers, gst_object_unref);
  if (!tracer)
    suite_skip ("GStreamer's coretracers plugin is missing");
  start_and_stop (2);
  g_signal_emit_by_name (tracer, "activity-start-tracking");
  for (guint start = 0; start < N_STARTS; start += 2) {
    start_and_stop (2);
    n_left += count_new_objects (tracer, &n_made);
  }
  /* A lane may still hold the last job. */
  for (guint waited_ms = 0; n_left > 0 && waited_ms < 10000;
       waited_ms++, n_left += count_new_objects (tracer, &n_made))
    g_usleep (G_TIME_SPAN_MILLISECOND);
  g_signal_emit_by_name (tracer, "activity-stop-tracking");
  fail_unless (n_made > N_STARTS && n_left <= 0, "%u objects were made, and %d are left", n_made, n_left);
}
GST_END_TEST

int
main (int argc, char **argv)
{
  /* What malloc() keeps for each thread would count as in use. Only a new process can be told not to. */
  if (!g_getenv ("GLIBC_TUNABLES")) {
    g_setenv ("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0", TRUE);
    execv ("/proc/self/exe", argv);
  }
  g_setenv ("GST_TRACERS", "leaks", TRUE);
  suite_add (memory_does_not_grow, SUITE_EACH_DEVICE);
  suite_add (the_leak_tracer_finds_nothing, SUITE_EACH_DEVICE);
  return suite_main (argc, argv);
}
