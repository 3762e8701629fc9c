/* cuffttestsrc and cuffttestsink. */
#include <complex.h>
#include <math.h>

#include "support/run.h"
#include "support/suite.h"

static Run *
made (const gchar *settings)
{
  Run *run = run_new ("cuffttestsrc %s ! " RUN_OUT, settings);

  run_expect_success (run);
  return run;
}

static gboolean
same_bytes (const Run *a, const Run *b)
{
  const GByteArray *x = a->out->bytes, *y = b->out->bytes;
  return x->len > 0 && x->len == y->len && memcmp (x->data, y->data, x->len) == 0;
}

GST_START_TEST (tones_and_chirps_follow_their_formulas)
{
  g_autoptr (Run) tone = made ("format=cf64 rate=48000 frequency=-1234.5 amplitude=2 num-frames=5000");
  g_autoptr (Run) chirp =
      made ("signal=chirp format=f64 shape=5x10 frequency=0.1 end-frequency=0.3 sweep=1500 num-frames=100");

  fail_unless_equals_int (tone->out->bytes->len, 5000 * sizeof (double complex));
  fail_unless_equals_int (chirp->out->bytes->len, 5000 * sizeof (double));
  for (gint i = 0; i < 5000; i++) {
    gdouble n = i % 1500;
    double complex z = 2 * cexp (-2 * G_PI * I * 1234.5 * i / 48000);
    /* A chirp's rounding grows with the square of the 1024 steps between exact values. */
    fail_unless (cabs (((double complex *) tone->out->bytes->data)[i] - z) < 1e-11, "tone sample %d", i);
    fail_unless (fabs (((double *) chirp->out->bytes->data)[i] -
                       cos (2 * G_PI * (0.1 + 0.1 * n / 1500) * n) / 2) < 1e-9,
                 "chirp sample %d", i);
  }
}
GST_END_TEST

GST_START_TEST (formats_hold_the_signal_at_their_full_scale)
{
  /* A quarter turn a sample, at half of full scale: 0.5, 0.5i. */
  static const struct {
    const gchar *format, *bytes;
    guint size_bytes;
  } cases[] = {
    { "u8", "\xc0\x80", 2 },      { "cs8", "\x40\0\0\x40", 4 },   { "cs4", "\x40\x04", 2 },
    { "s16be", "\x40\0\0\0", 4 }, { "s24", "\0\0\x40\0\0\0", 6 }, { "f16", "\0\x38\0\0", 4 },
  };

  for (guint c = 0; c < G_N_ELEMENTS (cases); c++) {
    g_autofree gchar *settings = g_strdup_printf ("format=%s frequency=0.25 num-frames=2", cases[c].format);
    g_autoptr (Run) run = made (settings);
    fail_unless_equals_int (run->out->bytes->len, cases[c].size_bytes);
    fail_if (memcmp (run->out->bytes->data, cases[c].bytes, cases[c].size_bytes) != 0, "%s", cases[c].format);
  }
}
GST_END_TEST

GST_START_TEST (noise_is_white_at_its_level)
{
  const gint n = 1 << 18;
  g_autoptr (Run) run = made ("signal=noise noise=3 format=f32 num-frames=262144");
  const gfloat *x = (gfloat *) run->out->bytes->data;
  gdouble mean = 0, power = 0, lagged = 0;

  for (gint i = 0; i < n; i++) {
    mean += x[i] / 3.0 / n;
    power += x[i] * x[i] / 9.0 / n;
    lagged += x[i] * x[(i + 1) % n] / 9.0 / n;
  }
  /* Each estimate has a standard deviation below 0.003. */
  fail_unless (fabs (mean) < 0.015 && fabs (power - 1) < 0.015 && fabs (lagged) < 0.015, "%g %g %g", mean,
               power, lagged);
}
GST_END_TEST

GST_START_TEST (only_the_seed_changes_the_bytes)
{
#define NOISY "signal=chirp noise=0.1 format=cf64 shape=3 num-frames=30001 "
  g_autoptr (Run) whole = made (NOISY "seed=7 frames=30001");
  g_autoptr (Run) pieces = made (NOISY "seed=7 frames=77");
  g_autoptr (Run) resident = made (NOISY "seed=7 frames=9999 resident=true");
  g_autoptr (Run) other = made (NOISY "seed=8");

  fail_unless_equals_int (pieces->out->buffers->len, 390);
  fail_unless (same_bytes (whole, pieces));
  fail_unless (same_bytes (whole, resident));
  fail_if (same_bytes (whole, other));
}
GST_END_TEST

GST_START_TEST (a_resident_signal_repeats_after_its_replay)
{
  g_autoptr (Run) once = made ("signal=noise format=u8 num-frames=100");
  g_autoptr (Run) thrice = made ("signal=noise format=u8 num-frames=300 resident=true replay-frames=100");

  fail_unless_equals_int (thrice->out->bytes->len, 300);
  for (gsize at = 0; at < 300; at += 100)
    fail_unless (memcmp (thrice->out->bytes->data + at, once->out->bytes->data, 100) == 0);
}
GST_END_TEST

GST_START_TEST (buffers_are_stamped_and_the_length_is_known)
{
  g_autoptr (Run) run = made ("rate=1000 num-frames=25 frames=10 is-live=true");
  GstBuffer *last = run->out->buffers->pdata[2];

  fail_unless_equals_uint64 (GST_BUFFER_OFFSET (last), 20);
  fail_unless_equals_uint64 (GST_BUFFER_PTS (last) - GST_BUFFER_PTS (run->out->buffers->pdata[0]),
                             20 * GST_MSECOND);
  fail_unless_equals_uint64 (GST_BUFFER_DURATION (last), 5 * GST_MSECOND);

  g_autoptr (Run) long_run = run_new ("cuffttestsrc name=src rate=1000 num-frames=6000000000 ! fakesink");
  gint64 n_frames, time;
  gst_element_set_state (long_run->pipeline, GST_STATE_PAUSED);
  fail_unless (gst_element_query_duration (run_element (long_run, "src"), GST_FORMAT_DEFAULT, &n_frames));
  fail_unless (gst_element_query_duration (run_element (long_run, "src"), GST_FORMAT_TIME, &time));
  fail_unless_equals_int64 (n_frames, 6000000000);
  fail_unless_equals_int64 (time, 6000000 * GST_SECOND);
}
GST_END_TEST

static guint64
count_in (const GstStructure *report, const gchar *field)
{
  guint64 count = 0;

  fail_unless (report && gst_structure_get_uint64 (report, field, &count), "there is no %s", field);
  return count;
}

/* Two whole replays of 2^18 frames, and a part of one. */
GST_START_TEST (the_sink_times_all_but_the_first_buffer)
{
  g_autoptr (Run) run = run_new ("cuffttestsrc resident=true format=f32 shape=1024 num-frames=524293 ! "
                                 "cuffttestsink name=sink silent=true");
  g_autoptr (GstStructure) property = NULL;

  run_expect_success (run);
  const GstStructure *report = run_structure (run, "cufft-rate");
  fail_unless_equals_uint64 (count_in (report, "total-buffers"), 3);
  fail_unless_equals_uint64 (count_in (report, "total-frames"), 524293);
  fail_unless_equals_uint64 (count_in (report, "frames"), 262149);
  fail_unless_equals_uint64 (count_in (report, "bytes"), (guint64) 262149 * 4096);
  g_object_get (run_element (run, "sink"), "report", &property, NULL);
  fail_unless (gst_structure_is_equal (property, report));
}
GST_END_TEST

GST_START_TEST (the_sink_counts_afresh_after_ready)
{
  g_autoptr (GstElement) pipeline =
      gst_parse_launch ("cuffttestsrc num-frames=10 ! cuffttestsink name=sink silent=true", NULL);
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  guint64 n_frames = 0;

  for (guint start = 0; start < 2; start++) {
    gst_element_set_state (pipeline, GST_STATE_PLAYING);
    g_autoptr (GstMessage) report =
        gst_bus_timed_pop_filtered (bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_ELEMENT);
    n_frames = count_in (gst_message_get_structure (report), "total-frames");
    gst_element_set_state (pipeline, GST_STATE_READY);
  }
  gst_element_set_state (pipeline, GST_STATE_NULL);
  fail_unless_equals_uint64 (n_frames, 10);
}
GST_END_TEST

GST_START_TEST (bad_caps_at_the_sink_are_one_error)
{
  g_autoptr (Run) run =
      run_new ("fakesrc num-buffers=2 ! application/x-tensor,format=q7 ! cuffttestsink silent=true");

  run_expect_error (run, "q7");
}
GST_END_TEST

GST_START_TEST (a_bad_setting_is_one_error)
{
  static const gchar *const cases[][2] = {
    { "signal=square", "square|chirp" },
    { "format=q7", "q7|f32" },
    { "shape=4x0", "4x0" },
    { "shape=1048576x1048576", "2^40" },
    { "rate=-1", "rate=-1" },
    { "is-live=true", "is-live|rate" },
    { "frequency=1000", "alias|rate" },
    { "num-frames=-2", "num-frames=-2" },
    { "frames=-1", "frames=-1" },
    { "replay-frames=-1", "replay-frames=-1" },
    { "noise=-1", "noise=-1" },
    { "sweep=0", "sweep=0" },
    { "resident=true device=tpu", "tpu" },
    { "format=u8 ! application/x-tensor,format=f32", "u8|f32" },
  };

  for (guint c = 0; c < G_N_ELEMENTS (cases); c++) {
    g_autoptr (Run) run = run_new ("cuffttestsrc %s ! fakesink", cases[c][0]);
    run_expect_error (run, cases[c][1]);
  }
}
GST_END_TEST

int
main (int argc, char **argv)
{
  suite_add (tones_and_chirps_follow_their_formulas, SUITE_ONCE);
  suite_add (formats_hold_the_signal_at_their_full_scale, SUITE_ONCE);
  suite_add (noise_is_white_at_its_level, SUITE_ONCE);
  suite_add (only_the_seed_changes_the_bytes, SUITE_EACH_DEVICE);
  suite_add (a_resident_signal_repeats_after_its_replay, SUITE_EACH_DEVICE);
  suite_add (buffers_are_stamped_and_the_length_is_known, SUITE_ONCE);
  suite_add (the_sink_times_all_but_the_first_buffer, SUITE_ONCE);
  suite_add (the_sink_counts_afresh_after_ready, SUITE_ONCE);
  suite_add (bad_caps_at_the_sink_are_one_error, SUITE_ONCE);
  suite_add (a_bad_setting_is_one_error, SUITE_ONCE);
  return suite_main (argc, argv);
}
