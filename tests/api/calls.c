/* The public library, through its public header alone. */
#include <gst/cufft/cufft.h>

#include <gst/app/app.h>

#include "backends/manual.h"
#include "support/checks.h"
#include "support/suite.h"

#define expect_refusal(call, words) \
  G_STMT_START \
  { \
    g_autoptr (GError) error = NULL; \
    fail_if (call, "%s succeeds", #call); \
    fail_unless (error &&strstr (error->message, words), "%s says: %s", #call, \
                 error ? error->message : "nothing"); \
  } \
  G_STMT_END

static GstCufftTensorInfo *
row_of (const gchar *format, gsize size)
{
  return gst_cufft_tensor_info_new (format, &size, 1, NULL, 0, NULL);
}

static void
set_floats (Run *run, const gchar *property, const gfloat *values, gsize n)
{
  g_autoptr (GstCufftTensorInfo) info = row_of ("f32", n);
  g_autoptr (GBytes) data = g_bytes_new (values, n * sizeof *values);

  fail_unless (gst_cufft_set_array (run_element (run, "it"), property, info, data, NULL));
}

static void
expect_floats (const Run *run, const gfloat *wanted, gsize n)
{
  const gfloat *got = checks_floats (run->out, n);

  for (gsize i = 0; i < n; i++)
    expect_near (got[i], wanted[i], 1e-5);
}

GST_START_TEST (caps_made_here_give_the_coordinates_of_a_spectrum)
{
  g_autoptr (GstCufftTensorInfo) in = gst_cufft_tensor_info_new ("ci16_le", NULL, 0, NULL, 8000, NULL);
  g_autoptr (GstCaps) caps = gst_cufft_tensor_info_to_caps (in);
  g_autoptr (Run) run = run_new (RUN_IN " ! cufftchunk size=4 hop=2 center-frequency=1e6 ! cufft ! " RUN_OUT);
  const gint16 samples[16] = { 0 };
  gdouble zero, scale;
  gsize size;
  guint rank;

  gst_cufft_tensor_info_get_scaling (in, &zero, &scale);
  fail_unless (zero == 0 && scale == 1.0 / 32768);
  fail_unless_equals_string (gst_cufft_tensor_info_get_format (in), "cs16");
  g_object_set (run_element (run, "in"), "caps", caps, NULL);
  run_feed (run, "in", samples, sizeof samples, 0);
  run_expect_success (run);

  g_autoptr (GstCufftTensorInfo) out = gst_cufft_tensor_info_new_from_caps (run->out->caps, NULL);
  fail_unless (gst_cufft_tensor_info_get_shape (out, &rank)[0] == 4 && rank == 1);
  fail_unless (g_strv_equal (gst_cufft_tensor_info_get_axes (out), (const gchar *[]){ "t_freq", NULL }));
  fail_unless_equals_uint64 (gst_cufft_tensor_info_get_frame_size (out), 32);
  fail_unless_equals_float (gst_cufft_tensor_info_get_rate (out), 4000);
  fail_unless_equals_float (gst_cufft_tensor_info_get_time (out, 2), 0.0005);
  fail_unless_equals_string (gst_cufft_tensor_info_get_unit (out, "time", NULL), "s");
  fail_unless_equals_string (gst_cufft_tensor_info_get_unit (out, "freq", NULL), "Hz");
  fail_if (gst_cufft_tensor_info_get_labels (out, "freq", NULL)[0]);
  g_autofree gdouble *hertz = gst_cufft_tensor_info_get_coordinates (out, "freq", &size, NULL);
  fail_unless (size == 4 && hertz[0] == 1e6 && hertz[1] == 1002000 && hertz[2] == 996000 &&
               hertz[3] == 998000);
}
GST_END_TEST

GST_START_TEST (names_and_labels_survive_caps)
{
  g_autoptr (GstCufftTensorInfo) made =
      gst_cufft_tensor_info_new ("u8", (gsize[]){ 2, 3 }, 2, "row,col", 0, NULL);
  g_autoptr (GstCaps) caps = gst_cufft_tensor_info_to_caps (made);
  g_autoptr (GstStructure) axis = gst_structure_from_string ("axis, labels=<red,blue>", NULL);

  gst_caps_set_simple (caps, "axis0", GST_TYPE_STRUCTURE, axis, "time", G_TYPE_BOOLEAN, FALSE, NULL);
  g_autoptr (GstCufftTensorInfo) read = gst_cufft_tensor_info_new_from_caps (caps, NULL);
  fail_unless_equals_string (gst_cufft_tensor_info_get_axes (read)[1], "col");
  fail_unless_equals_string (gst_cufft_tensor_info_get_labels (read, "row", NULL)[1], "blue");
  fail_unless (isnan (gst_cufft_tensor_info_get_time (read, 0)));
}
GST_END_TEST

GST_START_TEST (taps_come_from_memory)
{
  g_autoptr (Run) run =
      run_new (RUN_IN " ! cufftchunk format=f32 ! cufftfilter name=it mode=full ! " RUN_OUT);

  set_floats (run, "taps", (const gfloat[]){ 1, 2, 3 }, 3);
  run_feed (run, "in", (const gfloat[]){ 1, 0, 0, -1 }, 16, 0);
  run_expect_success (run);
  expect_floats (run, (const gfloat[]){ 1, 2, 3, -1, -2, -3 }, 6);
}
GST_END_TEST

GST_START_TEST (a_reference_comes_from_memory)
{
  g_autofree gfloat *noise = checks_noise (32);
  gfloat rolled[32];
  g_autoptr (Run) run =
      run_new (RUN_IN " ! cufftchunk format=f32 shape=32 ! cufftalign name=it method=plain ! " RUN_OUT);

  for (guint i = 0; i < 32; i++)
    rolled[(i + 5) % 32] = noise[i];
  set_floats (run, "reference", noise, 32);
  run_feed (run, "in", rolled, sizeof rolled, 0);
  run_expect_success (run);
  expect_floats (run, (const gfloat[]){ 5, 1 }, 2);
}
GST_END_TEST

GST_START_TEST (a_window_from_memory_is_undone_by_the_join)
{
  g_autofree gfloat *noise = checks_noise (20);
  g_autoptr (Run) run = run_new (
      RUN_IN " ! cufftchunk format=f32 size=4 hop=2 ! cufft name=it ! cuifft ! cufftjoin ! " RUN_OUT);

  set_floats (run, "window", (const gfloat[]){ 1, 3, 4, 2 }, 4);
  run_feed (run, "in", noise, 20 * sizeof *noise, 0);
  run_expect_success (run);
  expect_floats (run, noise, 20);
}
GST_END_TEST

GST_START_TEST (an_operand_is_replaced_while_playing)
{
  g_autoptr (Run) run =
      run_new (RUN_IN " ! cufftchunk format=f32 shape=2 latency=0 ! cufftmultiply name=it ! " RUN_OUT);
  const gfloat frame[] = { 1, 10 };

  set_floats (run, "by", (const gfloat[]){ 2, 3 }, 2);
  run_push (run, "in", gst_buffer_new_memdup (frame, sizeof frame));
  run_wait_for_bytes (run, run->out, sizeof frame);
  set_floats (run, "by", (const gfloat[]){ -1 }, 1);
  run_feed (run, "in", frame, sizeof frame, 0);
  run_expect_success (run);
  expect_floats (run, (const gfloat[]){ 2, 30, -1, -10 }, 4);
}
GST_END_TEST

GST_START_TEST (an_array_that_does_not_suit_is_a_bus_error)
{
  g_autoptr (Run) run =
      run_new (RUN_IN " ! cufftchunk format=f32 shape=2 ! cufftmultiply name=it ! " RUN_OUT);

  set_floats (run, "by", (const gfloat[]){ 1, 2, 3 }, 3);
  run_feed (run, "in", (const gfloat[]){ 1, 2 }, 8, 0);
  run_expect_error (run, "by=memory|shape (3)");
}
GST_END_TEST

static void
share (Run *run, GstCufftDevicePool *pool)
{
  g_autoptr (GstContext) context = gst_cufft_device_pool_to_context (pool);
  gst_element_set_context (run->pipeline, context);
}

static const gchar *
devices_of (const Run *run)
{
  return gst_structure_get_string (run_structure (run, "cufft-stats"), "devices");
}

GST_START_TEST (a_context_picks_the_devices_unless_the_pipeline_does)
{
  const gchar *const rows[][2] = { { "cufftpower", "cpu,cpu" },
                                   { "cufftchunk latency=0 ! cufftpower", "cpu,cpu" },
                                   { "cufftchunk device=cpu ! cufftpower", "cpu" } };
  g_autoptr (GstCufftDevicePool) pool = gst_cufft_device_pool_new ("cpu,cpu", NULL, NULL);

  fail_unless (
      g_strv_equal (gst_cufft_device_pool_get_devices (pool), (const gchar *[]){ "cpu", "cpu", NULL }));
  for (guint r = 0; r < G_N_ELEMENTS (rows); r++) {
    g_autoptr (Run) run =
        run_new (RUN_IN " caps=application/x-tensor,format=f32 ! %s ! " RUN_OUT, rows[r][0]);
    share (run, pool);
    for (guint again = 0; again < 2; again++) {
      run_feed (run, "in", (const gfloat[]){ 3 }, 4, 0);
      run_expect_success (run);
      fail_unless_equals_string (devices_of (run), rows[r][1]);
    }
  }
}
GST_END_TEST

/* A job takes 512 KiB of the 768 that may be used, so there is room for one. */
GST_START_TEST (pipelines_of_one_pool_share_its_limit)
{
  g_autoptr (GstCufftDevicePool) pool = gst_cufft_device_pool_new ("manual", "1M", NULL);
  g_autoptr (GAsyncQueue) launches = g_async_queue_new ();
  g_autofree gfloat *frame = checks_noise (1 << 16);
  Run *runs[2];

  g_object_set_data (G_OBJECT (gst_registry_get ()), MANUAL_QUEUE, launches);
  for (guint r = 0; r < 2; r++) {
    runs[r] = run_new (RUN_IN " ! cufftchunk format=f32 shape=65536 ! cufftpower ! " RUN_OUT);
    share (runs[r], pool);
    run_feed (runs[r], "in", frame, sizeof *frame << 16, 0);
  }
  const ManualLaunch *running = g_async_queue_pop (launches);
  const ManualLaunch *early = g_async_queue_timeout_pop (launches, 200 * G_TIME_SPAN_MILLISECOND);
  g_async_queue_push (running->verdict, MANUAL_RUN);
  g_async_queue_push ((early ? early : (const ManualLaunch *) g_async_queue_pop (launches))->verdict,
                      MANUAL_RUN);
  for (guint r = 0; r < 2; r++) {
    run_expect_success (runs[r]);
    fail_unless_equals_uint64 (checks_stat (runs[r], "chunks"), 1);
    run_free (runs[r]);
  }
  g_object_set_data (G_OBJECT (gst_registry_get ()), MANUAL_QUEUE, NULL);
  fail_if (early, "both jobs ran at once");
}
GST_END_TEST

GST_START_TEST (buffers_of_the_pool_go_from_appsrc_to_appsink)
{
  const gsize n = 1 << 20;
  g_autoptr (GstCufftDevicePool) pool = gst_cufft_device_pool_new (NULL, NULL, NULL);
  g_autoptr (Run) run =
      run_new (RUN_IN " caps=application/x-tensor,format=f32 ! cufftpower ! appsink name=app");
  g_autofree gfloat *noise = checks_noise (n);
  GstBuffer *buffer = gst_cufft_device_pool_alloc_buffer (pool, n * sizeof *noise, NULL);
  gsize n_seen = 0;

  fail_unless_equals_uint64 (gst_buffer_fill (buffer, 0, noise, n * sizeof *noise), n * sizeof *noise);
  share (run, pool);
  run_push (run, "in", buffer);
  run_end_input (run, "in");
  for (GstSample *sample; (sample = gst_app_sink_pull_sample (GST_APP_SINK (run_element (run, "app"))));) {
    GstMapInfo map;
    fail_unless (gst_buffer_map (gst_sample_get_buffer (sample), &map, GST_MAP_READ));
    for (gsize i = 0; i < map.size / sizeof *noise; i++, n_seen++)
      expect_near (((gfloat *) map.data)[i], noise[n_seen] * noise[n_seen], 1e-6);
    gst_buffer_unmap (gst_sample_get_buffer (sample), &map);
    gst_sample_unref (sample);
  }
  run_expect_success (run);
  fail_unless_equals_uint64 (n_seen, n);
}
GST_END_TEST

static void
signal_release (gpointer queue)
{
  g_async_queue_push (queue, queue);
}

static void
signal_end (gpointer queue, G_GNUC_UNUSED GstMiniObject *memory)
{
  signal_release (queue);
}

/* On the pretended device, whose streams are mutexes. interop.c does the same on a GPU. */
GST_START_TEST (device_memory_goes_in_and_out_in_the_order_of_a_stream)
{
  static GMutex stream;
  static gfloat input[4] __attribute__ ((aligned (16)));
  g_autoptr (GstCufftDevicePool) pool = gst_cufft_device_pool_new ("manual", NULL, NULL);
  g_autoptr (GAsyncQueue) released = g_async_queue_new ();
  g_autoptr (Run) run = run_new (RUN_IN " caps=application/x-tensor,format=f32 ! cufftpower ! queue ! "
                                        "appsink name=app enable-last-sample=false");
  GstAppSink *sink = GST_APP_SINK (run_element (run, "app"));
  gint device = -1;

  share (run, pool);
  gst_cufft_keep_resident (GST_ELEMENT (sink));
  g_mutex_lock (&stream);
  run_push (
      run, "in",
      gst_cufft_device_pool_wrap_buffer (pool, input, sizeof input, &stream, signal_release, released, NULL));
  run_end_input (run, "in");
  fail_if (gst_app_sink_try_pull_sample (sink, 100 * GST_MSECOND), "the input was read too early");
  memcpy (input, (const gfloat[]){ 1, 2, 3, 4 }, sizeof input);
  g_mutex_unlock (&stream);

  GstSample *sample = gst_app_sink_pull_sample (sink);
  GstBuffer *result = gst_sample_get_buffer (sample);
  const gfloat *squares = (const gfloat *) gst_cufft_buffer_get_address (result, &device, NULL);
  fail_unless (squares && device == 0 && squares[0] == 1 && squares[3] == 16);
  g_async_queue_pop (released);

  g_mutex_lock (&stream);
  gst_mini_object_weak_ref (GST_MINI_OBJECT (gst_buffer_peek_memory (result, 0)), signal_end, released);
  fail_unless (gst_cufft_buffer_keep_for_stream (result, &stream, NULL));
  gst_sample_unref (sample);
  run_expect_success (run);
  fail_unless_equals_uint64 (checks_stat (run, "bytes-uploaded") + checks_stat (run, "bytes-downloaded"), 0);
  /* An appsink holds on to its last sample. */
  run_free (g_steal_pointer (&run));
  fail_if (g_async_queue_try_pop (released), "the result was recycled too early");
  g_mutex_unlock (&stream);
  g_async_queue_pop (released);

  g_autoptr (GstBuffer) wrapped =
      gst_cufft_device_pool_wrap_buffer (pool, input, sizeof input, NULL, NULL, NULL, NULL);
  fail_if (gst_buffer_memcmp (wrapped, 4, input + 1, 12));
}
GST_END_TEST

GST_START_TEST (wrong_values_give_errors)
{
  g_autoptr (GstCufftDevicePool) pool = gst_cufft_device_pool_new ("cpu", NULL, NULL);
  g_autoptr (GstCufftTensorInfo) info = row_of ("f32", 2);
  g_autoptr (GstElement) filter = gst_object_ref_sink (gst_element_factory_make ("cufftfilter", NULL));
  g_autoptr (GstElement) bin = gst_object_ref_sink (g_object_new (GST_TYPE_BIN, NULL));
  g_autoptr (GBytes) three = g_bytes_new_static ("abc", 3);
  g_autoptr (GstBuffer) empty = gst_buffer_new (), host = gst_cufft_device_pool_alloc_buffer (pool, 8, NULL);
  const gsize huge[9] = { G_MAXSIZE, G_MAXSIZE }, ones[9] = { 1, 1, 1, 1, 1, 1, 1, 1, 1 };
  gsize size;

  expect_refusal (gst_cufft_tensor_info_new ("", NULL, 0, NULL, 0, &error), "not a sample format");
  expect_refusal (gst_cufft_tensor_info_new ("f32", ones, 9, NULL, 0, &error), "limited to 8");
  expect_refusal (gst_cufft_tensor_info_new ("f32", huge, 2, NULL, 0, &error), "2^40");
  expect_refusal (gst_cufft_tensor_info_new ("f32", huge + 2, 1, NULL, 0, &error), "empty");
  expect_refusal (gst_cufft_tensor_info_new ("f32", ones, 1, "y,x", 0, &error), "2 names");
  expect_refusal (gst_cufft_tensor_info_new ("f32", NULL, 0, NULL, NAN, &error), "rate=");
  expect_refusal (gst_cufft_tensor_info_new ("f32", NULL, 0, NULL, -1, &error), "rate=-1");
  expect_refusal (gst_cufft_tensor_info_new_from_caps (GST_CAPS_ANY, &error), "ANY");
  expect_refusal (gst_cufft_tensor_info_new_from_caps (GST_CAPS_NONE, &error), "EMPTY");
  expect_refusal (gst_cufft_tensor_info_get_unit (info, "z", &error), "a frame has x");
  expect_refusal (gst_cufft_tensor_info_get_coordinates (info, "", &size, &error), "a frame has x");
  expect_refusal (gst_cufft_tensor_info_get_labels (info, "freq", &error), "a frame has x");
  expect_refusal (gst_cufft_set_array (filter, "taps", info, three, &error), "3 bytes");
  expect_refusal (gst_cufft_set_array (filter, "band", info, three, &error), "takes no array");
  expect_refusal (gst_cufft_set_array (bin, "taps", info, three, &error), "takes no array");
  expect_refusal (gst_cufft_device_pool_new ("cpu:7", NULL, &error), "there is no cpu:7");
  expect_refusal (gst_cufft_device_pool_new ("cpu", "lots", &error), "memory-limit=lots");
  expect_refusal (gst_cufft_device_pool_alloc_buffer (pool, 0, &error), "0 bytes");
  expect_refusal (gst_cufft_device_pool_alloc_buffer (pool, G_MAXSIZE, &error), "2^40");
  expect_refusal (gst_cufft_device_pool_wrap_buffer (pool, &size, 8, NULL, NULL, NULL, &error), "(cpu)");
  expect_refusal (gst_cufft_buffer_get_address (empty, NULL, &error), "on the host");
  expect_refusal (gst_cufft_buffer_keep_for_stream (host, NULL, &error), "on the host");
}
GST_END_TEST

/* Each object in turn is NULL, of another type, and made behind the library's back. */
GST_START_TEST (wrong_objects_give_criticals)
{
  g_autoptr (GstElement) source = gst_object_ref_sink (gst_element_factory_make ("fakesrc", NULL));
  g_autoptr (GstCufftDevicePool) good_pool = gst_cufft_device_pool_new ("cpu", NULL, NULL);
  g_autoptr (GstCufftTensorInfo) good_info = row_of ("u8", 3);
  g_autoptr (GObject) blank_info = g_object_new (GST_CUFFT_TYPE_TENSOR_INFO, NULL);
  g_autoptr (GObject) blank_pool = g_object_new (GST_CUFFT_TYPE_DEVICE_POOL, NULL);
  g_autoptr (GBytes) data = g_bytes_new_static ("abc", 3);
  gpointer infos[] = { NULL, good_pool, blank_info }, pools[] = { NULL, good_info, blank_pool };
  gsize size;
  guint rank;

  /* The suite makes criticals fatal, and GstCheck catches only those of the domains that it knows. */
  g_log_set_always_fatal (G_LOG_FATAL_MASK);
#define expect_critical(call) \
  g_test_expect_message ("GstCufft", G_LOG_LEVEL_CRITICAL, "*assertion*"); \
  call; \
  g_test_assert_expected_messages ()

  for (guint i = 0; i < G_N_ELEMENTS (infos); i++) {
    expect_critical (gst_cufft_tensor_info_to_caps (infos[i]));
    expect_critical (gst_cufft_tensor_info_get_format (infos[i]));
    expect_critical (gst_cufft_tensor_info_get_scaling (infos[i], NULL, NULL));
    expect_critical (gst_cufft_tensor_info_get_shape (infos[i], &rank));
    expect_critical (gst_cufft_tensor_info_get_frame_size (infos[i]));
    expect_critical (gst_cufft_tensor_info_get_rate (infos[i]));
    expect_critical (gst_cufft_tensor_info_get_time (infos[i], 0));
    expect_critical (gst_cufft_tensor_info_get_axes (infos[i]));
    expect_critical (gst_cufft_tensor_info_get_unit (infos[i], "x", NULL));
    expect_critical (gst_cufft_tensor_info_get_coordinates (infos[i], "x", &size, NULL));
    expect_critical (gst_cufft_tensor_info_get_labels (infos[i], "x", NULL));
    expect_critical (gst_cufft_set_array (source, "taps", infos[i], data, NULL));
    expect_critical (gst_cufft_set_array (infos[i], "taps", good_info, data, NULL));
    expect_critical (gst_cufft_device_pool_get_devices (pools[i]));
    expect_critical (gst_cufft_device_pool_to_context (pools[i]));
    expect_critical (gst_cufft_device_pool_alloc_buffer (pools[i], 8, NULL));
    expect_critical (gst_cufft_device_pool_wrap_buffer (pools[i], &size, 8, NULL, NULL, NULL, NULL));
    expect_critical (gst_cufft_tensor_info_new_from_caps (infos[i], NULL));
    expect_critical (gst_cufft_keep_resident (infos[i]));
    expect_critical (gst_cufft_buffer_get_address (infos[i], NULL, NULL));
    expect_critical (gst_cufft_buffer_keep_for_stream (infos[i], NULL, NULL));
  }
  expect_critical (gst_cufft_tensor_info_new (NULL, NULL, 0, NULL, 0, NULL));
  expect_critical (gst_cufft_tensor_info_new ("f32", NULL, 1, NULL, 0, NULL));
  expect_critical (gst_cufft_tensor_info_get_shape (good_info, NULL));
  expect_critical (gst_cufft_tensor_info_get_unit (good_info, NULL, NULL));
  expect_critical (gst_cufft_tensor_info_get_coordinates (good_info, "x", NULL, NULL));
  expect_critical (gst_cufft_set_array (source, NULL, good_info, data, NULL));
  expect_critical (gst_cufft_set_array (source, "taps", good_info, NULL, NULL));
  expect_critical (gst_cufft_device_pool_wrap_buffer (good_pool, NULL, 8, NULL, NULL, NULL, NULL));
  expect_critical (gst_cufft_keep_resident (source));
}
GST_END_TEST

int
main (int argc, char **argv)
{
  suite_add (caps_made_here_give_the_coordinates_of_a_spectrum, SUITE_ONCE);
  suite_add (names_and_labels_survive_caps, SUITE_ONCE);
  suite_add (taps_come_from_memory, SUITE_ONCE);
  suite_add (a_reference_comes_from_memory, SUITE_ONCE);
  suite_add (a_window_from_memory_is_undone_by_the_join, SUITE_ONCE);
  suite_add (an_operand_is_replaced_while_playing, SUITE_EACH_DEVICE);
  suite_add (an_array_that_does_not_suit_is_a_bus_error, SUITE_ONCE);
  suite_add (a_context_picks_the_devices_unless_the_pipeline_does, SUITE_ONCE);
  suite_add (pipelines_of_one_pool_share_its_limit, SUITE_ONCE);
  suite_add (buffers_of_the_pool_go_from_appsrc_to_appsink, SUITE_EACH_DEVICE);
  suite_add (device_memory_goes_in_and_out_in_the_order_of_a_stream, SUITE_ONCE);
  suite_add (wrong_values_give_errors, SUITE_ONCE);
  suite_add (wrong_objects_give_criticals, SUITE_ONCE);
  return suite_main (argc, argv);
}
