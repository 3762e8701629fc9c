/* What cufftalign holds on to through flushes, discontinuities, new settings and new caps. */
#include <gst/check/gstharness.h>

#include "support/checks.h"
#include "support/suite.h"

#define SIZE 64
#define ALIGN "cufftalign method=plain upsample=1 reference=%s"
#define CAPS(size) "application/x-tensor,format=f32,rate=10.0,shape=" G_STRINGIFY (size)

static GstHarness *
harness_new (const gchar *reference)
{
  g_autofree gchar *row = g_strdup_printf ("cufftchunk latency=0 ! " ALIGN, reference);
  GstHarness *harness = gst_harness_new_parse (row);

  gst_harness_set_src_caps_str (harness, CAPS (SIZE));
  return harness;
}

/* A frame with one pulse. */
static GstBuffer *
pulse_new (gsize size, gsize place)
{
  gfloat *values = g_new0 (gfloat, size);

  values[place] = 1;
  return gst_buffer_new_wrapped (values, size * sizeof *values);
}

/* Takes `frame`, and returns its shift. */
static gfloat
shift_of (GstHarness *harness, GstBuffer *frame)
{
  g_autoptr (GstBuffer) result = gst_harness_push_and_pull (harness, frame);
  gfloat values[2];

  ck_assert_uint_eq (gst_buffer_get_size (result), sizeof values);
  gst_buffer_extract (result, 0, values, sizeof values);
  expect_near (values[1], 1, 1e-4);
  return values[0];
}

static void
flush (GstHarness *harness)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (harness, gst_event_new_flush_start ());
  gst_harness_push_event (harness, gst_event_new_flush_stop (TRUE));
  gst_harness_push_event (harness, gst_event_new_segment (&segment));
}

GST_START_TEST (first_frame_outlives_flushes_and_settings)
{
  GstHarness *harness = harness_new ("first");

  expect_near (shift_of (harness, pulse_new (SIZE, 10)), 0, 0);
  flush (harness);
  expect_near (shift_of (harness, pulse_new (SIZE, 13)), 3, 0);
  gst_harness_set (harness, "cufftalign", "upsample", 10, NULL);
  expect_near (shift_of (harness, pulse_new (SIZE, 5)), -5, 0);
  gst_harness_teardown (harness);
}
GST_END_TEST

GST_START_TEST (previous_frame_ends_with_its_run)
{
  GstHarness *harness = harness_new ("previous");
  GstBuffer *after_gap = pulse_new (SIZE, 30);

  expect_near (shift_of (harness, pulse_new (SIZE, 10)), 0, 0);
  gst_harness_set (harness, "cufftalign", "upsample", 10, NULL);
  expect_near (shift_of (harness, pulse_new (SIZE, 13)), 3, 0);
  GST_BUFFER_FLAG_SET (after_gap, GST_BUFFER_FLAG_DISCONT);
  expect_near (shift_of (harness, after_gap), 0, 0);
  flush (harness);
  expect_near (shift_of (harness, pulse_new (SIZE, 20)), 0, 0);
  expect_near (shift_of (harness, pulse_new (SIZE, 18)), -2, 0);
  gst_harness_set_src_caps_str (harness, CAPS (100));
  expect_near (shift_of (harness, pulse_new (100, 90)), 0, 0);
  expect_near (shift_of (harness, pulse_new (100, 94)), 4, 0);
  gst_harness_teardown (harness);
}
GST_END_TEST

GST_START_TEST (first_frame_refuses_another_shape)
{
  g_autoptr (Run) run = run_new (RUN_IN " caps=" CAPS (SIZE) " ! " ALIGN " ! " RUN_OUT, "first");
  g_autoptr (GstCaps) longer = gst_caps_from_string (CAPS (100));

  run_push (run, "in", pulse_new (SIZE, 0));
  g_object_set (run_element (run, "in"), "caps", longer, NULL);
  run_push (run, "in", pulse_new (100, 0));
  run_end_input (run, "in");
  run_expect_error (run, "reference=first|(64)|(100)|previous");
  checks_floats (run->out, 2);
}
GST_END_TEST

GST_START_TEST (steps_keep_their_frames_times)
{
  const gsize n_frames = 11;
  g_autofree gfloat *noise = checks_noise (n_frames * SIZE);
  g_autoptr (Run) run =
      checks_process (noise, n_frames * SIZE * sizeof *noise,
                      "cufftchunk format=f32 shape=64 rate=10 frames=4 ! " ALIGN, "previous");
  guint64 next = 0;

  for (guint i = 0; i < run->out->buffers->len; i++) {
    const GstBuffer *buffer = run->out->buffers->pdata[i];
    ck_assert_uint_eq (GST_BUFFER_OFFSET (buffer), next);
    ck_assert_uint_eq (GST_BUFFER_PTS (buffer), next * GST_SECOND / 10);
    next = GST_BUFFER_OFFSET_END (buffer);
  }
  ck_assert_uint_eq (next, n_frames);
  ck_assert_uint_le (checks_stat (run, "bytes-downloaded"), n_frames * 2 * sizeof (gfloat));
}
GST_END_TEST

int
main (int argc, char **argv)
{
  suite_add (first_frame_outlives_flushes_and_settings, SUITE_EACH_DEVICE);
  suite_add (previous_frame_ends_with_its_run, SUITE_EACH_DEVICE);
  suite_add (first_frame_refuses_another_shape, SUITE_EACH_DEVICE);
  suite_add (steps_keep_their_frames_times, SUITE_EACH_DEVICE);
  return suite_main (argc, argv);
}
