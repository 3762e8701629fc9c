/* Seeks, holes, gaps and new segments, through elements with and without memory. */
#include <gst/app/gstappsrc.h>

#include "support/checks.h"
#include "support/suite.h"
#include "tensor/caps.h"

#define RATE 44100
#define N_SAMPLES 60000ul
#define N_BYTES (N_SAMPLES * sizeof (gfloat))
#define BYTES "cufftchunk format=f32 rate=44100"
#define SIGNAL "format=time caps=application/x-tensor,format=f32,rate=100"

static const struct {
  const gchar *name, *elements;
  guint64 step;     /* samples from one output to the next */
  guint64 n_spoilt; /* outputs on each side of a break that see its padding */
  gboolean averages;
} rows[] = {
  { "spectra", BYTES " size=1024 hop=512 ! cufft window=hann ! cufftpower", 512 },
  { "unfused", BYTES " size=100 hop=130 ! identity drop-allocation=true ! cufft ! queue ! cufftpower", 130 },
  { "average", BYTES " size=64 ! cufft ! cufftpower average=7", 448, .averages = TRUE },
  { "two-framings", BYTES " size=16 ! cufftpower sum=t ! cufftchunk size=1 ! cufftconvert format=f32", 16 },
  { "selection", BYTES " size=64 ! cufft ! cufftselect isel=time=::3 ! cufftpower", 192 },
  { "filter", BYTES " ! cufftfilter tune=5000 decimate=3 transition=2000", 3, 60 },
  { "channels", BYTES " ! cufftchannelize channels=32 taps=4", 32 },
  { "round-trip", BYTES " size=256 hop=64 ! cufft window=hann ! cuifft ! cufftjoin", 1 },
  { "steps", BYTES " size=64 ! cufftalign reference=previous method=plain output=correlation", 64, 1 },
  { "pairs",
    BYTES " size=64 ! tee name=t t. ! queue ! c.sink_0 t. ! queue ! cufftconvert format=f32 scale=2 ! "
          "c.sink_1 cufftcombine name=c",
    64 },
};

static gsize
frame_floats (const RunTap *tap)
{
  g_autoptr (GstCufftInfo) info = gst_cufft_caps_parse (tap->caps, NULL);
  return gst_cufft_info_frame_bytes (info) / sizeof (gfloat);
}

static guint
find_last_run (const RunTap *tap)
{
  guint b = tap->buffers->len - 1;

  while (b && !GST_BUFFER_IS_DISCONT (tap->buffers->pdata[b]))
    b--;
  return b;
}

/* Checks that the buffers from `begin` to before `end` follow each other, and have the times and values of
 * the unbroken stream. Returns the index behind the last frame. */
static guint64
expect_run (const RunTap *got, guint begin, guint end, const RunTap *whole, guint row)
{
  const gfloat *values = (const gfloat *) got->bytes->data, *wanted = (const gfloat *) whole->bytes->data;
  guint64 start = GST_BUFFER_OFFSET (got->buffers->pdata[begin]), next = start;
  gsize n_floats = frame_floats (got), n_wanted = whole->bytes->len / sizeof (gfloat);
  gdouble largest = 0;

  for (gsize i = 0; i < n_wanted; i++)
    largest = fmax (largest, fabsf (wanted[i]));
  for (guint b = 0; b < begin; b++)
    values += g_array_index (got->sizes, gsize, b) / sizeof (gfloat);
  for (guint b = begin; b < end; b++) {
    const GstBuffer *buffer = got->buffers->pdata[b];
    fail_unless_equals_uint64 (GST_BUFFER_OFFSET (buffer), next);
    expect_near ((gdouble) GST_BUFFER_PTS (buffer),
                 (gdouble) gst_util_uint64_scale (next * rows[row].step, GST_SECOND, RATE), 1);
    next += g_array_index (got->sizes, gsize, b) / sizeof (gfloat) / n_floats;
  }
  fail_unless (next * n_floats <= n_wanted && next - start > 2 * rows[row].n_spoilt);
  for (gsize i = (start + rows[row].n_spoilt) * n_floats; i < (next - rows[row].n_spoilt) * n_floats; i++)
    expect_near (values[i - start * n_floats], wanted[i], 1e-5 * largest);
  return next;
}

static Run *
preroll_file (const gfloat *samples, const gchar *elements)
{
  Run *run = run_new ("filesrc location=in ! %s ! " RUN_OUT, elements);

  fail_unless (g_file_set_contents ("in", (const gchar *) samples, N_BYTES, NULL));
  gst_element_set_state (run->pipeline, GST_STATE_PAUSED);
  fail_unless_equals_int (gst_element_get_state (run->pipeline, NULL, NULL, GST_CLOCK_TIME_NONE),
                          GST_STATE_CHANGE_SUCCESS);
  return run;
}

GST_START_TEST (seek_in_time)
{
  const GstClockTime time = 700 * GST_MSECOND + 17;
  g_autofree gfloat *noise = checks_noise (N_SAMPLES);
  g_autoptr (Run) whole = checks_process (noise, N_BYTES, "%s", rows[__i__].elements);
  g_autoptr (Run) run = preroll_file (noise, rows[__i__].elements);
  g_autoptr (GstQuery) seeking = gst_query_new_seeking (GST_FORMAT_TIME);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (run_element (run, "out"), "sink");
  gboolean is_seekable = FALSE;
  const GstSegment *segment;

  fail_unless (gst_element_query (run->pipeline, seeking));
  gst_query_parse_seeking (seeking, NULL, &is_seekable, NULL, NULL);
  fail_unless (is_seekable);
  fail_unless (gst_element_seek_simple (run->pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, time));
  gst_element_get_state (run->pipeline, NULL, NULL, GST_CLOCK_TIME_NONE);
  g_autoptr (GstEvent) event = gst_pad_get_sticky_event (pad, GST_EVENT_SEGMENT, 0);
  gst_event_parse_segment (event, &segment);
  expect_near ((gdouble) segment->start, (gdouble) time, 1e9 / RATE);
  run_expect_success (run);

  guint begin = find_last_run (run->out);
  gdouble late =
      (gdouble) GST_CLOCK_DIFF (time, GST_BUFFER_PTS (run->out->buffers->pdata[begin])) * RATE / 1e9;
  /* A round trip starts with its first frame, whose hop is 64. */
  fail_unless (late >= 0 && late <= (gdouble) MAX (rows[__i__].step, 64), "it starts %g samples late", late);
  fail_unless_equals_uint64 (expect_run (run->out, begin, run->out->buffers->len, whole->out, __i__) *
                                 frame_floats (run->out) * sizeof (gfloat),
                             whole->out->bytes->len);
}
GST_END_TEST

/* Only for rows with no padding, whose stop is exact. */
GST_START_TEST (seek_in_frames)
{
  g_autofree gfloat *noise = checks_noise (N_SAMPLES);
  g_autoptr (Run) whole = checks_process (noise, N_BYTES, "%s", rows[__i__].elements);
  g_autoptr (Run) run = preroll_file (noise, rows[__i__].elements);

  fail_unless (gst_element_seek (run->pipeline, 1, GST_FORMAT_DEFAULT, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET,
                                 31, GST_SEEK_TYPE_SET, 50));
  run_expect_success (run);
  guint begin = find_last_run (run->out);
  fail_unless_equals_uint64 (GST_BUFFER_OFFSET (run->out->buffers->pdata[begin]), 31);
  fail_unless_equals_uint64 (expect_run (run->out, begin, run->out->buffers->len, whole->out, __i__), 50);
}
GST_END_TEST

static void
push_bytes (Run *run, const gfloat *samples, gsize begin, gsize end)
{
  GstBuffer *buffer = gst_buffer_new_memdup ((const guint8 *) samples + begin, end - begin);

  GST_BUFFER_OFFSET (buffer) = begin;
  GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DISCONT);
  run_push (run, "in", buffer);
}

/* Both ends of the hole lie within a sample. */
GST_START_TEST (hole)
{
  g_autofree gfloat *noise = checks_noise (N_SAMPLES);
  g_autoptr (Run) whole = checks_process (noise, N_BYTES, "%s", rows[__i__].elements);
  g_autoptr (Run) run = run_new (RUN_IN " ! %s ! " RUN_OUT, rows[__i__].elements);

  push_bytes (run, noise, 0, 80002);
  push_bytes (run, noise, 4ul * 23040 - 3, N_BYTES);
  run_end_input (run, "in");
  run_expect_success (run);

  guint middle = find_last_run (run->out);
  guint64 end = expect_run (run->out, 0, middle, whole->out, __i__), step = rows[__i__].step;
  guint64 resumed = GST_BUFFER_OFFSET (run->out->buffers->pdata[middle]);
  fail_unless (end * step < 20000 + step && end * step > 20000 - 1024);
  fail_unless (resumed * step >= 23040 && resumed * step < 23040 + MAX (step, 64));
  fail_unless_equals_uint64 (expect_run (run->out, middle, run->out->buffers->len, whole->out, __i__) *
                                 frame_floats (run->out) * sizeof (gfloat),
                             whole->out->bytes->len);
  fail_unless (checks_stat (run, "frames-lost") > 0 && run_structure (run, "GstMessageQOS"));
  if (__i__ == 0)
    fail_unless_equals_uint64 (checks_stat (run, "frames-lost"), resumed - end);
}
GST_END_TEST

static gfloat *
ramp (gsize n)
{
  gfloat *values = g_new (gfloat, n);

  for (gsize i = 0; i < n; i++)
    values[i] = (gfloat) i;
  return values;
}

/* Each sample is its own index, so the least of an average says where that starts. */
GST_START_TEST (coordinates_are_true_behind_holes)
{
  g_autofree gfloat *samples = ramp (1000);
  g_autoptr (Run) run =
      run_new (RUN_IN " ! cufftchunk format=f32 rate=100 size=10 ! cufftselect isel=t=0 ! cufftpower "
                      "scale=magnitude average=4 mode=min ! cufftfilesink location=out.csv");
  const gdouble starts[] = { 40, 80, 130, 170, 190, 510, 550 };
  g_autofree gchar *text = NULL;

  push_bytes (run, samples, 0, 4ul * 5);
  push_bytes (run, samples, 4ul * 12, 4ul * 105);
  push_bytes (run, samples, 4ul * 123, 4ul * 181);
  push_bytes (run, samples, 4ul * 185, 4ul * 200);
  push_bytes (run, samples, 4ul * 501, 4ul * 590);
  run_end_input (run, "in");
  run_expect_success (run);
  fail_unless (g_file_get_contents ("out.csv", &text, NULL, NULL));
  g_auto (GStrv) lines = g_strsplit (g_strchomp (text), "\n", -1);
  fail_unless_equals_int (g_strv_length (lines), 1 + G_N_ELEMENTS (starts));
  for (guint i = 0; i < G_N_ELEMENTS (starts); i++) {
    expect_near (g_ascii_strtod (lines[i + 1], NULL), starts[i] / 100, 1e-8);
    expect_near (g_ascii_strtod (strchr (lines[i + 1], ',') + 1, NULL), starts[i], 1e-4);
  }
}
GST_END_TEST

/* `n` samples of a ramp at 100 Hz, from `first` on. */
static GstBuffer *
timed (guint64 first, gsize n, gboolean has_offsets)
{
  g_autofree gfloat *samples = ramp (first + n);
  GstBuffer *buffer = gst_buffer_new_memdup (samples + first, n * sizeof *samples);

  GST_BUFFER_PTS (buffer) = first * 10 * GST_MSECOND;
  GST_BUFFER_OFFSET (buffer) = has_offsets ? first : GST_BUFFER_OFFSET_NONE;
  GST_BUFFER_OFFSET_END (buffer) = has_offsets ? first + n : GST_BUFFER_OFFSET_NONE;
  return buffer;
}

static GstPadProbeReturn
make_gap (GstPad *pad, GstPadProbeInfo *info, G_GNUC_UNUSED gpointer data)
{
  if (GST_BUFFER_PTS (info->data) != 250 * GST_MSECOND)
    return GST_PAD_PROBE_OK;
  gst_pad_push_event (pad, gst_event_new_gap (250 * GST_MSECOND, 280 * GST_MSECOND));
  return GST_PAD_PROBE_DROP;
}

enum { BY_FLAG, BY_OFFSETS, BY_GAP };

/* Samples 25 to 52 are missing. */
GST_START_TEST (timed_hole)
{
  g_autoptr (Run) run =
      run_new (RUN_IN " " SIGNAL " ! cufftchunk size=10 ! cufftselect isel=t=0/9 ! " RUN_OUT);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (run_element (run, "in"), "src");
  const gfloat wanted[] = { 0, 9, 10, 19, 53, 62, 63, 72 };
  GstBuffer *after = timed (53, 22, __i__ == BY_OFFSETS);

  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, make_gap, NULL, NULL);
  run_push (run, "in", timed (0, 25, __i__ == BY_OFFSETS));
  if (__i__ == BY_GAP)
    run_push (run, "in", timed (25, 28, FALSE));
  if (__i__ == BY_FLAG)
    GST_BUFFER_FLAG_SET (after, GST_BUFFER_FLAG_DISCONT);
  run_push (run, "in", after);
  run_end_input (run, "in");
  run_expect_success (run);
  for (guint i = 0; i < G_N_ELEMENTS (wanted); i++)
    expect_near (checks_floats (run->out, G_N_ELEMENTS (wanted))[i], wanted[i], 0);
  fail_unless_equals_uint64 (GST_BUFFER_PTS (run->out->buffers->pdata[find_last_run (run->out)]),
                             530 * GST_MSECOND);
  fail_unless_equals_uint64 (checks_stat (run, "frames-lost"), 4);
}
GST_END_TEST

static GstPadProbeReturn
note_running_time (GstPad *pad, GstPadProbeInfo *info, gpointer times)
{
  g_autoptr (GstEvent) event = gst_pad_get_sticky_event (pad, GST_EVENT_SEGMENT, 0);
  const GstSegment *segment;

  gst_event_parse_segment (event, &segment);
  g_string_append_printf (
      times, "%" G_GUINT64_FORMAT " ",
      gst_segment_to_running_time (segment, GST_FORMAT_TIME, GST_BUFFER_PTS (info->data)) / GST_MSECOND);
  return GST_PAD_PROBE_OK;
}

/* The second segment goes back to sample 0 and follows the first, as when a seek loops. */
GST_START_TEST (new_segment_ends_frames_and_averages)
{
  g_autoptr (Run) run =
      run_new (RUN_IN " " SIGNAL " handle-segment-change=true ! cufftchunk size=10 frames=1 ! cufftselect "
                      "isel=t=9 ! cufftpower scale=magnitude average=2 mode=max ! " RUN_OUT);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (run_element (run, "out"), "sink");
  g_autoptr (GString) times = g_string_new (NULL);
  const gfloat wanted[] = { 19, 29, 19, 29 };
  GstSegment segment;

  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, note_running_time, times, NULL);
  gst_segment_init (&segment, GST_FORMAT_TIME);
  run_play (run);
  for (; segment.base < 700 * GST_MSECOND; segment.base += 350 * GST_MSECOND) {
    g_autoptr (GstBuffer) buffer = timed (0, 35, FALSE);
    g_autoptr (GstSample) sample = gst_sample_new (buffer, NULL, &segment, NULL);
    gst_app_src_push_sample (GST_APP_SRC (run_element (run, "in")), sample);
  }
  run_end_input (run, "in");
  run_expect_success (run);
  for (guint i = 0; i < G_N_ELEMENTS (wanted); i++)
    expect_near (checks_floats (run->out, G_N_ELEMENTS (wanted))[i], wanted[i], 1e-5);
  fail_unless_equals_string (times->str, "0 200 350 550 ");
}
GST_END_TEST

GST_START_TEST (raw_parts_make_one_stream)
{
  g_autofree gfloat *samples = ramp (20);
  g_autoptr (Run) run = run_new ("concat name=c ! cufftchunk format=f32 rate=100 size=10 frames=1 ! " RUN_OUT
                                 " filesrc location=in ! c. filesrc location=in ! c.");

  fail_unless (g_file_set_contents ("in", (const gchar *) samples, 20 * sizeof *samples, NULL));
  run_expect_success (run);
  fail_unless_equals_int (run->out->buffers->len, 4);
  for (guint b = 0; b < 4; b++) {
    fail_unless_equals_uint64 (GST_BUFFER_OFFSET (run->out->buffers->pdata[b]), b);
    fail_unless_equals_uint64 (GST_BUFFER_PTS (run->out->buffers->pdata[b]), b * GST_SECOND / 10);
  }
}
GST_END_TEST

GST_START_TEST (pairs_stay_paired_behind_a_hole)
{
  g_autofree gfloat *samples = ramp (100);
  g_autoptr (Run) run = run_new (RUN_IN " ! cufftchunk format=f32 ! c.sink_%d appsrc name=whole ! cufftchunk "
                                        "format=f32 ! c.sink_%d cufftcombine name=c ! " RUN_OUT,
                                 __i__, !__i__);

  push_bytes (run, samples, 0, 4ul * 30);
  push_bytes (run, samples, 4ul * 50, 4ul * 100);
  run_end_input (run, "in");
  run_feed (run, "whole", samples, 100 * sizeof *samples, 28);
  run_expect_success (run);
  for (guint i = 0; i < 2 * 80; i++)
    expect_near (checks_floats (run->out, 2ul * 80)[i], samples[i / 2 + (i < 2 * 30 ? 0 : 20)], 0);
  fail_unless_equals_uint64 (GST_BUFFER_OFFSET (run->out->buffers->pdata[find_last_run (run->out)]), 50);
}
GST_END_TEST

static void
add_row (const gchar *kind, TFun function, guint row)
{
  g_autofree gchar *name = g_strdup_printf ("%s/%s", kind, rows[row].name);
  suite_add_row (name, function, (gint) row, SUITE_EACH_DEVICE);
}

static GstPadProbeReturn
stop_element (GstPad *pad, G_GNUC_UNUSED GstPadProbeInfo *info, G_GNUC_UNUSED gpointer unused)
{
  gst_element_set_state (GST_PAD_PARENT (pad), GST_STATE_READY);
  return GST_PAD_PROBE_REMOVE;
}

/* The start of a flush holds no lock, so a change of state does not wait for it. */
GST_START_TEST (a_stop_may_overtake_a_flush)
{
  g_autoptr (GstElement) element = gst_object_ref_sink (gst_element_factory_make ("cufft", NULL));
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, "sink");

  gst_element_set_state (element, GST_STATE_PAUSED);
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH, stop_element,
                     NULL, NULL);
  gst_pad_send_event (pad, gst_event_new_flush_start ());
  fail_unless_equals_int (GST_STATE (element), GST_STATE_READY);
  gst_element_set_state (element, GST_STATE_NULL);
}
GST_END_TEST

int
main (int argc, char **argv)
{
  for (guint r = 0; r < G_N_ELEMENTS (rows); r++) {
    add_row ("seek", seek_in_time, r);
    if (!rows[r].averages)
      add_row ("hole", hole, r);
  }
  for (guint r = 0; r < G_N_ELEMENTS (rows); r++)
    if (!rows[r].n_spoilt && rows[r].step > 1)
      add_row ("seek-frames", seek_in_frames, r);
  suite_add (coordinates_are_true_behind_holes, SUITE_EACH_DEVICE);
  suite_add_row ("timed-hole/flag", timed_hole, BY_FLAG, SUITE_ONCE);
  suite_add_row ("timed-hole/offsets", timed_hole, BY_OFFSETS, SUITE_ONCE);
  suite_add_row ("timed-hole/gap", timed_hole, BY_GAP, SUITE_ONCE);
  suite_add (new_segment_ends_frames_and_averages, SUITE_EACH_DEVICE);
  suite_add (a_stop_may_overtake_a_flush, SUITE_ONCE);
  suite_add (raw_parts_make_one_stream, SUITE_ONCE);
  suite_add_row ("pairs_stay_paired/sink_0", pairs_stay_paired_behind_a_hole, 0, SUITE_ONCE);
  suite_add_row ("pairs_stay_paired/sink_1", pairs_stay_paired_behind_a_hole, 1, SUITE_ONCE);
  return suite_main (argc, argv);
}
