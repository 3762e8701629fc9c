/* NNStreamer's caps in and out, as its own elements spell and stamp them. */
#include "support/checks.h"
#include "support/suite.h"

#define TENSORS "other/tensors,format=static,num_tensors=1"

static void
expect_field (const Run *run, const gchar *field, const gchar *wanted)
{
  const GValue *value = gst_structure_get_value (gst_caps_get_structure (run->out->caps, 0), field);
  g_autofree gchar *text = !value                         ? g_strdup ("")
                           : G_VALUE_HOLDS_STRING (value) ? g_value_dup_string (value)
                                                          : gst_value_serialize (value);
  fail_unless_equals_string (text, wanted);
}

static const struct {
  const gchar *name, *caps, *settings, *format, *shape;
} inputs[] = {
  { "in/innermost-first", TENSORS ",types=uint8,dimensions=(string)4:3:1:1", "", "u8", "3x4" },
  { "in/inner-ones-stay", TENSORS ",types=int16,dimensions=(string)1:6", "", "s16", "6x1" },
  { "in/typed-as-a-number", TENSORS ",types=float32,dimensions=3", "", "f32", "3" },
  { "in/one-value", TENSORS ",types=float16,dimensions=(string)1:1", "", "f16", "" },
  { "in/iq", TENSORS ",types=int16,dimensions=(string)2:3", "iq=true", "cs16", "3" },
  { "in/described-anew", TENSORS ",types=uint8,dimensions=(string)1:6", "shape=6", "u8", "6" },
  { "in/older-form", "other/tensor,type=int8,dimension=(string)2:3:2:1", "", "s8", "2x3x2" },
};

GST_START_TEST (input_is_described)
{
  g_autoptr (Run) run =
      run_new (RUN_IN " caps=\"%s\" ! cufftchunk %s ! " RUN_OUT, inputs[__i__].caps, inputs[__i__].settings);

  run_feed (run, "in", "twelve bytes", 12, 0);
  run_expect_success (run);
  expect_field (run, "format", inputs[__i__].format);
  expect_field (run, "shape", inputs[__i__].shape);
  fail_unless (run->out->bytes->len == 12 && !memcmp (run->out->bytes->data, "twelve bytes", 12));
}
GST_END_TEST

/* Each has two tensors a second. */
static const struct {
  const gchar *name;
  gint framerate, duration_ms;
  guint n_tensors;
} timings[] = {
  { "time/pictures", 2, 500, 4 },
  { "time/audio", 8, 500, 4 },
  { "time/overlapping-audio", 4, 1000, 4 },
  { "time/one-tensor-of-audio", 8, 500, 1 },
};

GST_START_TEST (the_rate_counts_tensors)
{
  guint n_tensors = timings[__i__].n_tensors;
  g_autoptr (Run) run =
      run_new (RUN_IN " format=time caps=\"" TENSORS ",types=int16,dimensions=(string)1:4,framerate=%d/1\" "
                      "! cufftchunk ! cufftpower average=4 ! " RUN_OUT,
               timings[__i__].framerate);

  for (guint i = 0; i < n_tensors; i++) {
    GstBuffer *tensor = gst_buffer_new_memdup ((const gint16[]){ 1, 2, 3, i ? 0 : -4 }, 8);
    GST_BUFFER_DURATION (tensor) = timings[__i__].duration_ms * GST_MSECOND;
    GST_BUFFER_PTS (tensor) = i * GST_SECOND / 2;
    /* As on all the tensors that are cut from the first buffer of audio. It must not end the average. */
    if (timings[__i__].framerate > 2)
      GST_BUFFER_FLAG_SET (tensor, GST_BUFFER_FLAG_DISCONT);
    run_push (run, "in", tensor);
  }
  run_end_input (run, "in");
  run_expect_success (run);
  expect_field (run, "rate", "0.5");
  fail_unless_equals_float (checks_floats (run->out, 4)[3], 16.0 / n_tensors);
}
GST_END_TEST

GST_START_TEST (output_is_one_frame_a_buffer_and_comes_back)
{
  g_autofree gfloat *noise = checks_noise (80);
  g_autoptr (Run) run =
      run_new (RUN_IN " ! cufftchunk format=cf32 rate=100 size=8 ! cufft ! cufftconvert ! other/tensors ! "
                      "identity name=middle ! cufftchunk iq=true ! cuifft ! " RUN_OUT);
  const RunTap *middle = run_tap (run, "middle", "src");
  g_autoptr (GstCaps) wanted =
      gst_caps_from_string (TENSORS ",types=float32,dimensions=(string)2:8,framerate=25/2");

  run_feed (run, "in", noise, 80 * sizeof *noise, 0);
  run_expect_success (run);
  fail_unless (gst_caps_is_equal (middle->caps, wanted));
  fail_unless_equals_int (middle->buffers->len, 5);
  for (guint f = 0; f < 5; f++) {
    fail_unless_equals_uint64 (g_array_index (middle->sizes, gsize, f), 64);
    fail_unless_equals_uint64 (GST_BUFFER_PTS (middle->buffers->pdata[f]), 80 * GST_MSECOND * f);
  }
  for (guint i = 0; i < 80; i++)
    expect_near (checks_floats (run->out, 80)[i], noise[i], 1e-5);
}
GST_END_TEST

GST_START_TEST (output_takes_the_type_and_spelling_of_a_model)
{
  g_autoptr (Run) run = checks_process ((const gfloat[]){ 1, 2, 3, 4, 5, 300 }, 24,
                                        "cufftchunk format=f32 shape=2x3 ! cufftconvert ! "
                                        "other/tensors,types=uint8,dimensions=(string)3:2:1:1");

  expect_field (run, "dimensions", "3:2:1:1");
  expect_field (run, "framerate", "0/1");
  fail_unless (run->out->bytes->len == 6 && !memcmp (run->out->bytes->data, "\1\2\3\4\5\377", 6));
}
GST_END_TEST

static const struct {
  const gchar *name, *row, *words;
} refusals[] = {
  { "refused/flexible", "caps=other/tensors,format=flexible ! cufftchunk", "flexible|tensor_converter" },
  { "refused/two", "caps=other/tensors,format=static,num_tensors=2 ! cufftchunk", "2 tensors|tensor_demux" },
  { "refused/int64", "caps=" TENSORS ",types=int64,dimensions=1 ! cufftchunk", "int64|tensor_transform" },
  { "refused/no-dimensions", "caps=" TENSORS ",types=int8 ! cufftchunk", "dimensions=" },
  { "refused/rank", "caps=" TENSORS ",types=int8,dimensions=2:2:2:2:2:2:2:2:2 ! cufftchunk", "up to 8" },
  { "refused/huge", "caps=" TENSORS ",types=int8,dimensions=(string)4000000000:4000000000 ! cufftchunk",
    "2^40" },
  { "refused/other-shape", "! cufftchunk format=u8 shape=2x6 ! cufftconvert ! other/tensors,dimensions=2:6",
    "dimensions=6:2" },
  { "refused/other-format", "! cufftchunk format=u8 shape=12 ! cufftconvert format=s24 ! other/tensors",
    "format=s24" },
};

GST_START_TEST (it_is_refused)
{
  g_autoptr (Run) run = run_new (RUN_IN " %s ! " RUN_OUT, refusals[__i__].row);

  run_feed (run, "in", "twelve bytes", 12, 0);
  run_expect_error (run, refusals[__i__].words);
}
GST_END_TEST

int
main (int argc, char **argv)
{
  for (guint i = 0; i < G_N_ELEMENTS (inputs); i++)
    suite_add_row (inputs[i].name, input_is_described, (gint) i, SUITE_ONCE);
  for (guint i = 0; i < G_N_ELEMENTS (refusals); i++)
    suite_add_row (refusals[i].name, it_is_refused, (gint) i, SUITE_ONCE);
  for (guint i = 0; i < G_N_ELEMENTS (timings); i++)
    suite_add_row (timings[i].name, the_rate_counts_tensors, (gint) i, SUITE_ONCE);
  suite_add (output_is_one_frame_a_buffer_and_comes_back, SUITE_EACH_DEVICE);
  suite_add (output_takes_the_type_and_spelling_of_a_model, SUITE_ONCE);
  return suite_main (argc, argv);
}
