/* The elements among others: probes, branches, queries, flushes and new caps. */
#include <gst/check/gstharness.h>

#include "support/checks.h"
#include "support/suite.h"

#define SIZE 64
#define BINS (SIZE / 2 + 1)
#define N_SAMPLES (200ul * SIZE)
#define N_BYTES (N_SAMPLES * sizeof (gfloat))
#define FRAMES "cufftchunk format=f32 rate=6400 size=64 frames=7"
#define AN_HOUR "3600000"

GST_START_TEST (probes_see_what_the_caps_say)
{
  const gchar *const rows[] = { "cufftchunk name=e0 format=f32 rate=6400 size=64 hop=40 frames=7",
                                "cufft name=e1 window=hann",
                                "cufftselect name=e2 isel=freq=3:20",
                                "cufftpower name=e3",
                                "cufftconvert name=e4 format=f32 scale=3",
                                NULL };
  g_autofree gfloat *noise = checks_noise (N_SAMPLES);
  g_autofree gchar *whole = g_strjoinv (" ! ", (gchar **) rows);
  g_autoptr (Run) run = run_new (RUN_IN " ! %s ! " RUN_OUT, whole);
  g_autoptr (GString) front = g_string_new ("identity");
  RunTap *taps[G_N_ELEMENTS (rows)];

  for (guint e = 0; rows[e]; e++)
    taps[e] = run_tap (run, (gchar[]){ 'e', '0' + e, 0 }, "src");
  run_feed (run, "in", noise, N_BYTES, 1000);
  run_expect_success (run);
  for (guint e = 0; rows[e]; e++) {
    g_string_append_printf (front, " ! %s", rows[e]);
    g_autoptr (Run) ending_here = checks_process (noise, N_BYTES, "%s", front->str);
    gst_check_caps_equal (taps[e]->caps, ending_here->out->caps);
    checks_expect_same (taps[e], ending_here->out, 1e-6);
  }
}
GST_END_TEST

GST_START_TEST (inverse_leaves_its_input_alone)
{
  g_autofree gfloat *noise = checks_noise (N_SAMPLES);
  /* 100 is no power of two, so it takes the libraries' real inverse, which overwrites its input. */
  g_autoptr (Run) alone = checks_process (noise, N_BYTES, "cufftchunk format=f32 size=100 ! cufft");
  g_autoptr (Run) run =
      run_new (RUN_IN " ! cufftchunk format=f32 size=100 ! cufft ! %s tee name=t ! cuifft ! " RUN_OUT
                      " async=false t. ! fakesink name=kept async=false enable-last-sample=true",
               __i__ ? "identity drop-allocation=true !" : "");
  RunTap *kept = run_tap (run, "kept", "sink");

  run_feed (run, "in", noise, N_BYTES, 0);
  run_expect_success (run);
  checks_expect_same (kept, alone->out, 1e-6);
  const gfloat *back = checks_floats (run->out, N_SAMPLES);
  for (guint i = 0; i < N_SAMPLES; i++)
    expect_near (back[i], noise[i], 2e-6);
}
GST_END_TEST

GST_START_TEST (inverse_leaves_a_foreign_buffer_alone)
{
  enum { N = 4 * 51 * 2 * 1024 };
  g_autofree gfloat *spectra = checks_noise (N), *original = checks_noise (N);
  g_autoptr (Run) run =
      run_new (RUN_IN " caps=application/x-tensor,format=cf32,shape=51 ! cuifft onesided=true ! " RUN_OUT);

  run_push (
      run, "in",
      gst_buffer_new_wrapped_full (0, spectra, N * sizeof (gfloat), 0, N * sizeof (gfloat), NULL, NULL));
  run_end_input (run, "in");
  run_expect_success (run);
  checks_floats (run->out, N / 102 * 100ul);
  for (guint i = 0; i < N; i++)
    expect_near (spectra[i], original[i], 0);
}
GST_END_TEST

static const struct {
  const gchar *name, *branch;
} slow_branches[] = {
  { "long_average_does_not_stall_a_tee", "cufft ! cufftpower average=-1" },
  { "whole_stream_does_not_stall_a_tee", "cufftchunk axes=x size=-1" },
  { "late_selection_does_not_stall_a_tee", "cufftselect isel=time=199" },
};

GST_START_TEST (slow_branch)
{
  g_autofree gfloat *noise = checks_noise (N_SAMPLES);
  g_autoptr (Run) alone = checks_process (noise, N_BYTES, FRAMES " ! %s", slow_branches[__i__].branch);
  g_autoptr (Run) run =
      run_new (RUN_IN " ! " FRAMES " ! tee name=t ! queue max-size-buffers=1 ! %s ! " RUN_OUT
                      " t. ! queue max-size-buffers=1 ! filesink location=copy",
               slow_branches[__i__].branch);

  run_feed (run, "in", noise, N_BYTES, 1000);
  run_expect_success (run);
  checks_expect_same (run->out, alone->out, 1e-6);
  checks_expect_file ("copy", noise, N_BYTES);
}
GST_END_TEST

GST_START_TEST (branches_of_ours_each_get_their_own_result)
{
  g_autofree gfloat *noise = checks_noise (N_SAMPLES);
  g_autoptr (Run) power = checks_process (noise, N_BYTES, FRAMES " ! cufft ! cufftpower average=9");
  g_autoptr (Run) band = checks_process (noise, N_BYTES, FRAMES " ! cufft ! cufftselect isel=freq=2:7");
  g_autoptr (Run) run =
      run_new (RUN_IN " ! " FRAMES " ! cufft ! tee name=t ! queue ! cufftpower average=9 ! " RUN_OUT
                      " t. ! queue ! cufftselect isel=freq=2:7 ! fakesink name=band");
  RunTap *tap = run_tap (run, "band", "sink");

  run_feed (run, "in", noise, N_BYTES, 1000);
  run_expect_success (run);
  checks_expect_same (run->out, power->out, 1e-6);
  checks_expect_same (tap, band->out, 1e-6);
}
GST_END_TEST

GST_START_TEST (chunks_hold_at_most_frames)
{
  g_autofree gfloat *noise = checks_noise (N_SAMPLES);
  g_autoptr (Run) run = checks_process (noise, N_BYTES, FRAMES " ! cufft ! cufftpower");

  checks_floats (run->out, 200ul * BINS);
  for (guint b = 0; b < run->out->sizes->len; b++)
    fail_unless (g_array_index (run->out->sizes, gsize, b) <= 7 * sizeof (gfloat) * BINS);
}
GST_END_TEST

GST_START_TEST (stalled_input_holds_no_frame_back)
{
  g_autofree gfloat *noise = checks_noise (N_SAMPLES);
  g_autoptr (Run) run =
      run_new (RUN_IN " ! cufftchunk format=f32 size=64 latency=%d ! cufft ! cufftpower ! " RUN_OUT, __i__);

  /* A frame and a half at a time, and no more until the whole ones are out. */
  for (gsize n = 1; n <= 4; n++) {
    run_push (run, "in", gst_buffer_new_memdup (noise, SIZE * sizeof (gfloat) * 3 / 2));
    run_wait_for_bytes (run, run->out, n * 3 / 2 * BINS * sizeof (gfloat));
  }
  run_end_input (run, "in");
  run_expect_success (run);
  checks_floats (run->out, 6ul * BINS);
}
GST_END_TEST

GST_START_TEST (second_play_starts_afresh)
{
  g_autofree gfloat *noise = checks_noise (N_SAMPLES);
  g_autoptr (Run) run =
      run_new (RUN_IN " ! " FRAMES " hop=50 skip=8 ! cufft ! cufftpower average=7 ! " RUN_OUT);

  run_feed (run, "in", noise, N_BYTES, 0);
  run_expect_success (run);
  guint n_floats = run->out->bytes->len / sizeof (gfloat), n_buffers = run->out->buffers->len;
  run_feed (run, "in", noise, N_BYTES, 0);
  run_expect_success (run);

  const gfloat *both = checks_floats (run->out, 2ul * n_floats);
  for (guint i = 0; i < n_floats; i++)
    expect_near (both[n_floats + i], both[i], 1e-6);
  fail_unless_equals_uint64 (GST_BUFFER_OFFSET (run->out->buffers->pdata[n_buffers]), 0);
  fail_unless_equals_uint64 (GST_BUFFER_PTS (run->out->buffers->pdata[n_buffers]), 0);
}
GST_END_TEST

static GstHarness *
harness_new (const gchar *elements)
{
  GstHarness *harness = gst_harness_new_parse (elements);

  gst_harness_set_src_caps_str (harness, "application/x-tensor,format=f32,rate=6400");
  return harness;
}

static void
push_level (GstHarness *harness, gfloat level, gsize n_samples)
{
  gfloat *samples = g_new (gfloat, n_samples);

  for (gsize i = 0; i < n_samples; i++)
    samples[i] = level;
  fail_unless_equals_int (
      gst_harness_push (harness, gst_buffer_new_wrapped (samples, n_samples * sizeof level)), GST_FLOW_OK);
}

/* Ends the stream, and checks the first bin of each spectrum that is still to be pulled. */
static void
expect_levels (GstHarness *harness, const gfloat *levels, gsize n_levels)
{
  GstBuffer *buffer;
  gsize n = 0;

  fail_unless (gst_harness_push_event (harness, gst_event_new_eos ()));
  while (gst_harness_pull_until_eos (harness, &buffer) && buffer) {
    gfloat level;
    for (gsize at = 0; gst_buffer_extract (buffer, at, &level, sizeof level); at += BINS * sizeof level) {
      fail_unless (n < n_levels, "more than %zu spectra", n_levels);
      expect_near (level, levels[n++], 1e-5);
    }
    gst_buffer_unref (buffer);
  }
  fail_unless_equals_int (n, n_levels);
  gst_harness_teardown (harness);
}

GST_START_TEST (drain_brings_out_finished_frames)
{
  GstHarness *harness = harness_new ("cufftchunk size=64 latency=" AN_HOUR " ! cufft ! cufftpower");
  g_autoptr (GstQuery) drain = gst_query_new_drain ();

  push_level (harness, 1, 3 * SIZE + SIZE / 2);
  gst_pad_peer_query (harness->srcpad, drain);
  g_autoptr (GstBuffer) drained = gst_harness_take_all_data_as_buffer (harness);
  fail_unless_equals_int (gst_buffer_get_size (drained), 3 * sizeof (gfloat) * BINS);
  push_level (harness, 3, SIZE / 2);
  expect_levels (harness, (gfloat[]){ 4 }, 1);
}
GST_END_TEST

GST_START_TEST (flush_forgets_samples_and_averages)
{
  GstHarness *harness = harness_new ("cufftchunk size=64 hop=32 frames=1 ! cufft ! cufftpower average=100");
  GstSegment segment;

  push_level (harness, 9, 20 * SIZE + 5);
  gst_segment_init (&segment, GST_FORMAT_TIME);
  fail_unless (gst_harness_push_event (harness, gst_event_new_flush_start ()));
  fail_unless (gst_harness_push_event (harness, gst_event_new_flush_stop (TRUE)));
  fail_unless (gst_harness_push_event (harness, gst_event_new_segment (&segment)));
  push_level (harness, 2, 3ul * SIZE);
  expect_levels (harness, (gfloat[]){ 4 }, 1);
}
GST_END_TEST

GST_START_TEST (no_frame_spans_a_discontinuity)
{
  GstHarness *harness = harness_new ("cufftchunk size=64 ! cufft ! cufftpower");
  GstBuffer *silence = gst_buffer_new_wrapped (g_new0 (gfloat, SIZE), SIZE * sizeof (gfloat));

  push_level (harness, 2, SIZE + SIZE / 2);
  GST_BUFFER_FLAG_SET (silence, GST_BUFFER_FLAG_DISCONT);
  fail_unless_equals_int (gst_harness_push (harness, silence), GST_FLOW_OK);
  expect_levels (harness, (gfloat[]){ 4, 0 }, 2);
}
GST_END_TEST

/* The first buffer's job cannot start before the second buffer has been filled. */
GST_START_TEST (pooled_buffer_is_not_refilled_too_soon)
{
  enum { N = 1 << 20 };
  g_autoptr (Run) run = run_new (RUN_IN " ! cufftchunk name=chunk format=f32 size=65536 ! queue name=gate "
                                        "max-size-bytes=0 ! cufftpower scale=magnitude ! " RUN_OUT);
  g_autoptr (GstPad) gate = gst_element_get_static_pad (run_element (run, "gate"), "src");
  gulong probe =
      gst_pad_add_probe (gate, GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER, NULL, NULL, NULL);
  g_autoptr (GstBufferPool) pool = gst_buffer_pool_new ();
  GstStructure *config = gst_buffer_pool_get_config (pool);

  gst_buffer_pool_config_set_params (config, NULL, N * sizeof (gfloat), 0, 1);
  fail_unless (gst_buffer_pool_set_config (pool, config) && gst_buffer_pool_set_active (pool, TRUE));
  for (guint8 byte = 0; byte <= 0x40; byte += 0x40) {
    GstBuffer *buffer;
    fail_unless_equals_int (gst_buffer_pool_acquire_buffer (pool, &buffer, NULL), GST_FLOW_OK);
    gst_buffer_memset (buffer, 0, byte, N * sizeof (gfloat));
    run_push (run, "in", buffer);
  }
  gst_pad_remove_probe (gate, probe);
  run_end_input (run, "in");
  run_expect_success (run);
  gst_buffer_pool_set_active (pool, FALSE);
  expect_near (checks_floats (run->out, 2ul * N)[0], 0, 0);
  expect_near (checks_floats (run->out, 2ul * N)[N], 3.0039215, 1e-6);
}
GST_END_TEST

static GstPadProbeReturn
note_frames_so_far (G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  gsize *counts = data;

  if (GST_IS_BUFFER (info->data))
    counts[0] += gst_buffer_get_size (info->data) / (BINS * sizeof (gfloat));
  else if (GST_EVENT_TYPE (info->data) == GST_EVENT_CUSTOM_DOWNSTREAM)
    counts[1] = counts[0];
  return GST_PAD_PROBE_OK;
}

GST_START_TEST (events_keep_their_place)
{
  GstHarness *harness = harness_new ("cufftchunk size=64 frames=2 latency=" AN_HOUR " ! cufft ! cufftpower");
  gsize counts[2] = { 0 };

  gst_pad_add_probe (harness->sinkpad, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, note_frames_so_far, counts, NULL);
  push_level (harness, 1, 5ul * SIZE);
  gst_harness_push_event (
      harness, gst_event_new_custom (GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty ("mark")));
  push_level (harness, 2, SIZE);
  expect_levels (harness, (gfloat[]){ 1, 1, 1, 1, 1, 4 }, 6);
  fail_unless_equals_int (counts[1], 5);
}
GST_END_TEST

GST_START_TEST (latency_covers_frames_waits_and_averages)
{
  const struct {
    const gchar *elements;
    gdouble milliseconds;
  } rows[] = {
    { "cufftchunk size=64 latency=0 ! cufft", 10 },
    { "cufftchunk size=640 hop=64 ! cufft ! cufftpower", 100 + 20 },
    { "cufftchunk size=64 latency=50 ! cufft ! cufftpower average=30", 300 + 50 },
  };

  for (guint r = 0; r < G_N_ELEMENTS (rows); r++) {
    GstHarness *harness = harness_new (rows[r].elements);
    gst_harness_set_upstream_latency (harness, GST_SECOND);
    push_level (harness, 1, 30ul * SIZE);
    gst_buffer_unref (gst_harness_pull (harness));
    gdouble added = (gdouble) (gst_harness_query_latency (harness) - GST_SECOND) / GST_MSECOND;
    gst_harness_teardown (harness);
    /* It may count one frame more, but never a sample less. */
    fail_unless (added >= rows[r].milliseconds - 0.2 && added <= rows[r].milliseconds + 10, "%s adds %g ms",
                 rows[r].elements, added);
  }
}
GST_END_TEST

GST_START_TEST (position_and_duration_count_frames)
{
  g_autofree gfloat *noise = checks_noise (N_SAMPLES);
  g_autoptr (Run) run =
      run_new ("filesrc location=in ! " FRAMES " ! cufft ! cufftpower name=power average=4 ! " RUN_OUT);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (run_element (run, "power"), "src");
  gint64 n_frames = 0, position = 0, duration = 0;

  fail_unless (g_file_set_contents ("in", (const gchar *) noise, N_BYTES, NULL));
  run_play (run);
  run_wait_for_bytes (run, run->out, 50 * sizeof (gfloat) * BINS);
  gst_pad_query_duration (pad, GST_FORMAT_DEFAULT, &n_frames);
  gst_pad_query_position (pad, GST_FORMAT_DEFAULT, &position);
  gst_pad_query_duration (pad, GST_FORMAT_TIME, &duration);
  run_expect_success (run);
  fail_unless_equals_int64 (n_frames, 50);
  fail_unless_equals_int64 (position, 50);
  fail_unless_equals_int64 (duration, 2 * GST_SECOND);
}
GST_END_TEST

GST_START_TEST (new_size_forgets_the_average)
{
  GstHarness *harness = harness_new ("cufftchunk size=1024 ! cufft ! cufftpower average=4 mode=exponential");
  g_autoptr (GstElement) chunk = gst_harness_find_element (harness, "cufftchunk");
  gfloat level;

  push_level (harness, 1, 4 * 1024ul);
  gst_buffer_unref (gst_harness_pull (harness));
  gst_util_set_object_arg (G_OBJECT (chunk), "size", "2048");
  push_level (harness, 0, 4 * 2048ul);
  g_autoptr (GstBuffer) after = gst_harness_pull (harness);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (harness->sinkpad);
  fail_unless_equals_string (gst_structure_get_string (gst_caps_get_structure (caps, 0), "shape"), "1025");
  fail_unless_equals_int (gst_buffer_get_size (after), 1025 * sizeof level);
  gst_buffer_extract (after, 0, &level, sizeof level);
  expect_near (level, 0, 0);
  gst_harness_teardown (harness);
}
GST_END_TEST

int
main (int argc, char **argv)
{
  suite_add (probes_see_what_the_caps_say, SUITE_EACH_DEVICE);
  suite_add (inverse_leaves_its_input_alone, SUITE_EACH_DEVICE);
  suite_add_row ("inverse_leaves_a_computed_input_alone", inverse_leaves_its_input_alone, TRUE,
                 SUITE_EACH_DEVICE);
  suite_add (inverse_leaves_a_foreign_buffer_alone, SUITE_EACH_DEVICE);
  for (guint i = 0; i < G_N_ELEMENTS (slow_branches); i++)
    suite_add_row (slow_branches[i].name, slow_branch, i, SUITE_EACH_DEVICE);
  suite_add (branches_of_ours_each_get_their_own_result, SUITE_EACH_DEVICE);
  suite_add (chunks_hold_at_most_frames, SUITE_EACH_DEVICE);
  suite_add_row ("stalled_input_holds_no_frame_back", stalled_input_holds_no_frame_back, 5,
                 SUITE_EACH_DEVICE);
  suite_add_row ("no_latency_holds_no_frame_back", stalled_input_holds_no_frame_back, 0, SUITE_EACH_DEVICE);
  suite_add (second_play_starts_afresh, SUITE_EACH_DEVICE);
  suite_add (drain_brings_out_finished_frames, SUITE_EACH_DEVICE);
  suite_add (flush_forgets_samples_and_averages, SUITE_EACH_DEVICE);
  suite_add (no_frame_spans_a_discontinuity, SUITE_EACH_DEVICE);
  suite_add (pooled_buffer_is_not_refilled_too_soon, SUITE_EACH_DEVICE);
  suite_add (events_keep_their_place, SUITE_EACH_DEVICE);
  suite_add (latency_covers_frames_waits_and_averages, SUITE_ONCE);
  suite_add (position_and_duration_count_frames, SUITE_ONCE);
  suite_add (new_size_forgets_the_average, SUITE_EACH_DEVICE);
  return suite_main (argc, argv);
}
