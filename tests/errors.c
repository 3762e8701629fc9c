/* What cannot work gives one error that names the cause, and leaves an older output alone. */
#include <glib/gstdio.h>
#include <sys/statvfs.h>

#include "reference/reference.h"
#include "support/checks.h"
#include "support/suite.h"

#define OLDER "an older result"
#define TO_FILE "cufftfilesink location=out.npy"
#define INPUT_BYTES (1 << 20)

/* The file `in` has INPUT_BYTES, and `short` 40. */
#define CHUNK "filesrc location=in ! cufftchunk "
#define SAMPLES CHUNK "format=f32 rate=1000 "
#define FRAMES SAMPLES "size=64 ! "
#define IMAGES CHUNK "format=f32 shape=8x16 ! "
#define CAPS "filesrc location=in ! application/x-tensor"
#define PAIR(a, b) a " ! both.sink_0 " b " ! both.sink_1 cufftcombine name=both"

/* clang-format off */
static const struct {
  const gchar *name, *pipeline;
  const gchar *words; /* that the message must hold */
} refusals[] = {
  { "format/unknown", CHUNK "format=f33 size=64 ! cufft", "cufftchunk|f33|f32" },
  { "format/missing", CHUNK "size=64 ! cufft", "cufftchunk|format" },
  { "format/missing-from-caps", CAPS ",shape=64 ! cufft", "format" },
  { "format/unknown-in-caps", CAPS ",format=f33,shape=64 ! cufft", "f33" },
  { "chunk/shape", CHUNK "format=f32 shape=8x0 ! cufft", "shape|8x0" },
  { "chunk/shape-text", CHUNK "format=f32 shape=big ! cufft", "shape|big" },
  { "chunk/rank", CHUNK "format=f32 shape=2x2x2x2x2x2x2x2x2", "shape|8" },
  { "chunk/rank-with-t", CHUNK "format=f32 shape=2x2x2x2x2x2x2x2 size=2", "rank|8" },
  { "chunk/frame-limit", CHUNK "format=f32 shape=1000000x1000000x1000000x1000000 ! cufft", "2^40" },
  { "chunk/size", SAMPLES "size=-2 ! cufft", "size|-2" },
  { "chunk/hop", SAMPLES "size=64 hop=-5 ! cufft", "hop|-5" },
  { "chunk/edge", SAMPLES "size=64 edge=mirror ! cufft", "edge|mirror|center" },
  { "chunk/rate", CHUNK "format=f32 rate=-1 size=64 ! cufft", "rate|-1" },
  { "chunk/axes", CHUNK "format=f32 shape=8x16 axes=a,b,c ! cufft", "axes|a,b,c" },
  { "chunk/iq-odd", SAMPLES "channels=3 iq=true", "iq|3" },
  { "chunk/device", SAMPLES "device=tpu size=64 ! cufft", "device|tpu|cpu" },
  { "chunk/device-index", SAMPLES "device=cuda:99 size=64 ! cufft", "cuda" },
  { "chunk/memory-limit", SAMPLES "memory-limit=lots size=64 ! cufft", "memory-limit|lots" },
  { "input/missing-file", "cufftfilesrc location=absent.cf32 ! cufftchunk size=64 ! cufft", "absent.cf32" },
  { "input/empty", "filesrc location=empty ! cufftchunk format=f32 size=64 ! cufft", "cufftchunk|empty" },
  { "input/empty-whole", "filesrc location=empty ! cufftchunk format=f32 size=-1 ! cufft", "cufftchunk|empty" },
  { "input/too-short", "filesrc location=short ! cufftchunk format=f32 size=64 ! cufft ! cufftpower average=-1",
    "cufftchunk|10|64" },
  { "input/short-of-a-frame", "filesrc location=short ! cufftchunk format=f32 shape=8x8 ! cufft", "40|256" },
  { "input/all-skipped", "filesrc location=short ! cufftchunk format=f32 skip=100 size=4 ! cufft", "skip" },
  { "fft/no-axis", SAMPLES "! cufft", "cufftchunk size=N|size=-1" },
  { "fft/only-channels", SAMPLES "channels=2 ! cufft", "cufftchunk size=N|size=-1" },
  { "fft/axis", IMAGES "cufft axes=q", "cufft|q|y, x" },
  { "fft/axis-twice", IMAGES "cufft axes=x,x", "axes=x,x|once" },
  { "fft/name-taken", FRAMES "cufft ! cufftpower ! cufftchunk size=8 ! cufft axes=t", "t_freq|axes=" },
  { "fft/size-zero", FRAMES "cufft size=0", "size=0" },
  { "fft/size-count", IMAGES "cufft size=8x8x8", "size|8x8x8" },
  { "fft/size-limit", IMAGES "cufft size=10000000x10000000", "2^40" },
  { "fft/window", FRAMES "cufft window=hanning2", "window|hanning2|blackman" },
  { "fft/window-parameter", FRAMES "cufft window=kaiser", "kaiser|beta" },
  { "fft/window-length", FRAMES "cufft window=f32-16x1.npy", "f32-16x1.npy|16|64" },
  { "fft/norm", FRAMES "cufft norm=unit", "norm|unit|ortho" },
  { "fft/detrend", FRAMES "cufft detrend=linear", "detrend|linear|mean" },
  { "ifft/axis", FRAMES "cufft ! cuifft axes=x", "cuifft|x|t_freq" },
  { "ifft/selected", FRAMES "cufft ! cufftselect isel=freq=2:9 ! cuifft", "cuifft|fill=zero" },
  { "select/empty-slice", IMAGES "cufftselect isel=x=9:3", "cufftselect|empty" },
  { "select/empty-band", FRAMES "cufft ! cufftselect sel=freq=600:700", "empty|500" },
  { "select/empty-time", FRAMES "cufftselect isel=time=100000:", "cufftselect|empty" },
  { "select/index", IMAGES "cufftselect isel=x=16", "x=16|15" },
  { "select/axis", IMAGES "cufftselect isel=z=0", "z|y, x" },
  { "power/scale", FRAMES "cufft ! cufftpower scale=psd", "scale|psd|density" },
  { "power/average", FRAMES "cufft ! cufftpower average=0", "average=0" },
  { "power/mode", FRAMES "cufft ! cufftpower average=2 mode=median", "mode|median|mean" },
  { "power/exponential-of-all", FRAMES "cufft ! cufftpower average=-1 mode=exponential", "exponential|-1" },
  { "power/sum", FRAMES "cufft ! cufftpower sum=x", "sum|t_freq" },
  { "convert/format", FRAMES "cufftconvert format=s12", "cufftconvert|s12" },
  { "convert/complex-to-real", FRAMES "cufft ! cufftconvert format=s16", "s16|complex" },
  { "multiply/no-operand", IMAGES "cufftmultiply", "cufftmultiply|by" },
  { "multiply/missing-file", IMAGES "cufftmultiply by=absent.npy", "absent.npy" },
  { "multiply/broadcast", IMAGES "cufftmultiply by=f32-16x1.npy", "16x1|8x16" },
  { "combine/shapes", PAIR (CHUNK "format=f32 shape=8x16", CHUNK "format=f32 shape=16x8"), "both|8x16|16x8" },
  { "combine/first-longer", PAIR (SAMPLES, "filesrc location=short ! cufftchunk format=f32 rate=1000"),
    "both|sink_1|10" },
  { "combine/second-longer", PAIR ("filesrc location=short ! cufftchunk format=f32 rate=1000", SAMPLES),
    "both|sink_0|10" },
  { "combine/mode", PAIR (SAMPLES, SAMPLES) " mode=add", "mode|add|cross" },
  { "filter/other-shape", FRAMES "cufft ! application/x-tensor,shape=64", "33|64" },
};
/* clang-format on */

static void
write_files (void)
{
  g_autofree gchar *zeros = g_malloc0 (INPUT_BYTES);
  const struct {
    const gchar *name, *data;
    gssize size_bytes;
  } files[] = { { "in", zeros, INPUT_BYTES },
                { "short", zeros, 40 },
                { "empty", "", 0 },
                { "out.npy", OLDER, sizeof OLDER } };

  for (guint f = 0; f < G_N_ELEMENTS (files); f++)
    fail_unless (g_file_set_contents_full (files[f].name, files[f].data, files[f].size_bytes,
                                           G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  ref_stream_free (ref_write_operand ("f32-16x1.npy"));
}

static void
expect_refusal (Run *run, const gchar *words)
{
  run_expect_error (run, words);
  checks_expect_file ("out.npy", OLDER, sizeof OLDER);
}

GST_START_TEST (refusal)
{
  write_files ();
  g_autoptr (Run) run = run_new ("%s ! " TO_FILE, refusals[__i__].pipeline);
  expect_refusal (run, refusals[__i__].words);
}
GST_END_TEST

GST_START_TEST (bad_caps_in_mid_stream)
{
  g_autoptr (Run) run =
      run_new (RUN_IN " caps=application/x-tensor,format=f32,shape=8x16 ! cufft axes=y ! " TO_FILE);
  g_autoptr (GstCaps) without_y = gst_caps_from_string ("application/x-tensor,format=f32,shape=128");
  const gfloat frame[128] = { 1 };

  write_files ();
  run_push (run, "in", gst_buffer_new_memdup (frame, sizeof frame));
  g_object_set (run_element (run, "in"), "caps", without_y, NULL);
  run_feed (run, "in", frame, sizeof frame, 0);
  expect_refusal (run, "cufft|axes=y");
}
GST_END_TEST

/* After someone else's error the source still sends the end of the stream. */
GST_START_TEST (foreign_error_in_mid_stream)
{
  g_autoptr (Run) run = run_new ("filesrc location=in ! identity name=faulty error-after=9 ! "
                                 "cufftchunk format=f32 size=64 ! cufft ! " TO_FILE);

  write_files ();
  run_finish (run);
  fail_unless (run->errors->len && g_str_has_prefix (run->errors->pdata[0], "faulty"));
  checks_expect_file ("out.npy", OLDER, sizeof OLDER);
}
GST_END_TEST

/* As Ctrl-C does under gst-launch-1.0 -e. */
GST_START_TEST (file_job_ended_early)
{
  g_autoptr (Run) run = run_new (
      "filesrc location=in ! identity eos-after=9 ! cufftchunk format=f32 size=64 ! cufft ! %s" TO_FILE,
      __i__ ? "cufftpower average=-1 ! " : "");

  write_files ();
  run_finish (run);
  checks_expect_file ("out.npy", OLDER, sizeof OLDER);
  fail_unless (g_file_test ("out.npy.partial", G_FILE_TEST_EXISTS));
}
GST_END_TEST

static GstPadProbeReturn
block_after_a_while (G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, G_GNUC_UNUSED gpointer data)
{
  return GST_BUFFER_OFFSET (info->data) < INPUT_BYTES / 2 ? GST_PAD_PROBE_PASS : GST_PAD_PROBE_OK;
}

/* As Ctrl-C does without -e. */
GST_START_TEST (file_job_stopped)
{
  g_autoptr (Run) run =
      run_new ("filesrc location=in ! cufftchunk name=chunk format=f32 size=64 frames=8 ! cufft ! " TO_FILE
               " name=out");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (run_element (run, "chunk"), "sink");

  write_files ();
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER, block_after_a_while, NULL,
                     NULL);
  run_play (run);
  run_wait_for_bytes (run, run->out, 1);
  gst_element_set_state (run->pipeline, GST_STATE_NULL);
  checks_expect_file ("out.npy", OLDER, sizeof OLDER);
}
GST_END_TEST

GST_START_TEST (scratch_disk_too_small)
{
  g_autoptr (Run) run =
      run_new ("filesrc location=short ! cufftchunk format=cf32 shape=5x1 memory-limit=1M scratch=spill ! "
               "cufft size=262144x524288 ! " TO_FILE);
  struct statvfs disk;

  fail_unless (g_mkdir ("spill", 0700) == 0 && statvfs ("spill", &disk) == 0);
  if ((gdouble) disk.f_bavail * disk.f_frsize >= 0x1p40)
    suite_skip ("the temporary folder has room for the largest frame");
  write_files ();
  expect_refusal (run, "scratch|spill");
  fail_unless (g_rmdir ("spill") == 0, "a scratch file was left behind");
}
GST_END_TEST

GST_START_TEST (part_of_a_sample_is_a_warning)
{
  const gfloat samples[] = { 1, 2, 3, 4, 5 };
  g_autoptr (Run) run = run_new (RUN_IN " ! cufftchunk format=f32 ! cufftpower ! " RUN_OUT);

  run_feed (run, "in", samples, sizeof samples - 1, 0);
  run_expect_warning (run, "3|4");
  expect_near (checks_floats (run->out, 4)[3], 16, 0);
}
GST_END_TEST

GST_START_TEST (launch_exits_with_a_failure)
{
  g_autofree gchar *out = NULL, *said = NULL;
  gint status;

  write_files ();
  fail_unless (g_spawn_command_line_sync ("gst-launch-1.0 " FRAMES "cufft window=hanning2 ! " TO_FILE, &out,
                                          &said, &status, NULL));
  fail_unless (WIFEXITED (status) && WEXITSTATUS (status) != 0 && strstr (said, "hanning2"), "status %d: %s",
               status, said);
}
GST_END_TEST

int
main (int argc, char **argv)
{
  for (guint i = 0; i < G_N_ELEMENTS (refusals); i++)
    suite_add_row (refusals[i].name, refusal, i, SUITE_ONCE);
  suite_add (bad_caps_in_mid_stream, SUITE_EACH_DEVICE);
  suite_add (foreign_error_in_mid_stream, SUITE_EACH_DEVICE);
  suite_add (file_job_ended_early, SUITE_ONCE);
  suite_add_row ("average_ended_early", file_job_ended_early, TRUE, SUITE_ONCE);
  suite_add (file_job_stopped, SUITE_EACH_DEVICE);
  suite_add (scratch_disk_too_small, SUITE_ONCE);
  suite_add (part_of_a_sample_is_a_warning, SUITE_ONCE);
  suite_add (launch_exits_with_a_failure, SUITE_ONCE);
  return suite_main (argc, argv);
}
