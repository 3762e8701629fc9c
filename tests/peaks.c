/* cufftpeaks: its rows, its messages, and its tables as text. */
#include "support/checks.h"
#include "support/suite.h"

static const gdouble *
rows_of (const Run *run, gsize n_numbers)
{
  fail_unless_equals_int (run->out->bytes->len, n_numbers * sizeof (gdouble));
  return (const gdouble *) run->out->bytes->data;
}

/* The slacks are those that the manual gives, in bins and dB. */
static const struct {
  const gchar *name, *elements;
  gdouble factor, bins, decibels;
} tones[] = {
  { "no_window", "cufft", 10, 1e-3, 0.01 },
  { "hann", "cufft window=hann shift=true ! cufftpower db=true", 0, 1e-3, 0.01 },
  { "magnitude", "cufft norm=forward ! cufftpower scale=magnitude", 20, 1e-3, 0.01 },
  { "band", "cufft window=hann ! cufftselect sel=freq=99.9e6:100.1e6 ! cufftpower", 10, 1e-3, 0.01 },
  { "hamming", "cufft window=hamming", 10, 0.02, 0.45 },
  { "blackmanharris", "cufft window=blackmanharris", 10, 0.005, 0.05 },
  { "padded", "cufft size=1024", 10, 0.005, 0.05 },
};

/* Each frame has a tone a tenth of a bin above the one before, across 0 Hz, where an unshifted spectrum has
 * its ends. */
GST_START_TEST (tone)
{
  enum { SIZE = 256, FRAMES = 21 };
  gfloat samples[FRAMES][2 * SIZE];

  for (gint f = 0; f < FRAMES; f++) {
    g_autofree gfloat *frame = checks_tone (SIZE, (f - 10) / 10.0 / SIZE);
    memcpy (samples[f], frame, sizeof samples[f]);
  }
  g_autoptr (Run) run = checks_process (samples, sizeof samples,
                                        "cufftchunk format=cf32 scale=0.1 rate=256000 center-frequency=100e6 "
                                        "size=256 frames=4 ! %s ! cufftpeaks",
                                        tones[__i__].elements);
  const gdouble *row = rows_of (run, 2ul * FRAMES);
  for (gint f = 0; f < FRAMES; f++, row += 2) {
    expect_near (row[0], 100e6 + 100 * (f - 10), 1000 * tones[__i__].bins);
    expect_near (tones[__i__].factor ? tones[__i__].factor * log10 (row[1]) : row[1], -20,
                 tones[__i__].decibels);
  }
}
GST_END_TEST

GST_START_TEST (a_tone_at_the_nyquist_frequency_is_one_peak)
{
  g_autofree gfloat *samples = checks_tone (64, 31.3 / 64);
  g_autoptr (Run) run = checks_process (
      samples, 64 * 8ul,
      "cufftchunk format=cf32 rate=64 size=64 ! cufft window=hann ! cufftpeaks count=2 threshold=1e-6");
  const gdouble *rows = rows_of (run, 4);

  expect_near (rows[0], 31.3, 1e-3);
  fail_unless (isnan (rows[2]) && isnan (rows[3]));
}
GST_END_TEST

#define LIST(type, ...) (const type[]){ __VA_ARGS__ }, sizeof ((const type[]){ __VA_ARGS__ }) / sizeof (type)
#define IN(...) LIST (gfloat, __VA_ARGS__)
#define OUT(...) LIST (gdouble, __VA_ARGS__)
#define COMB IN (0, 5, 0, 9, 0, 7, 0, 0, 0, 2, 0)
static const struct {
  const gchar *name, *elements;
  const gfloat *in;
  gsize n_in;
  const gdouble *out;
  gsize n_out;
} small[] = {
  { "strongest_first", "shape=11 ! cufftpeaks count=3", COMB, OUT (3, 9, 5, 7, 1, 5) },
  { "threshold", "shape=11 ! cufftpeaks count=3 threshold=7", COMB, OUT (3, 9, 5, 7, NAN, NAN) },
  { "distance", "shape=11 ! cufftpeaks count=2 distance=3", COMB, OUT (3, 9, 9, 2) },
  { "distance_is_enough", "shape=11 ! cufftpeaks count=2 distance=6", COMB, OUT (3, 9, 9, 2) },
  { "parabola", "shape=3 ! cufftpeaks", IN (-11.5625, -10.0625, -10.5625), OUT (1.25, -10) },
  { "plateau_and_shoulder", "shape=9 ! cufftpeaks count=2", IN (0, 1, 1, 4, 4, 4, 2, 2, 0),
    OUT (4, 4, NAN, NAN) },
  { "ends", "shape=4 ! cufftpeaks count=2", IN (3, 1, 0, 2), OUT (0, 3, 3, 2) },
  { "silence_and_nan", "shape=3 ! cufftpeaks", IN (0, 0, 0, NAN, NAN, NAN, NAN, 2, 1),
    OUT (NAN, NAN, NAN, NAN, 1, 2) },
  { "channels", "shape=2x3 axes=channel,x ! cufftpeaks", IN (0, 1, 0, 0, 0, 6), OUT (1, 1, 2, 6) },
  { "image", "shape=4x4 ! cufftpeaks count=3", IN (0, 1, 0, 7, 2, 8, 2, 0, 0, 1, 3, 0, 0, 0, 0, 0),
    OUT (1, 1, 8, 0, 3, 7, NAN, NAN, NAN) },
  { "uneven_axis", "shape=9 ! cufftselect isel=x=8/0/4/1 ! cufftpeaks", IN (0, 5, 0, 0, 5, 0, 0, 0, 0),
    OUT (2.5, 5.625) },
  { "slope_at_the_end_of_a_band", "size=8 ! cufft ! cufftselect isel=freq=1:4 ! cufftpeaks",
    IN (1, 1, 0, 0, 0, 0, 0, 0), OUT (NAN, NAN) },
};

GST_START_TEST (small_input)
{
  g_autoptr (Run) run = checks_process (small[__i__].in, small[__i__].n_in * sizeof (gfloat),
                                        "cufftchunk format=f32 %s", small[__i__].elements);
  const gdouble *rows = rows_of (run, small[__i__].n_out), *wanted = small[__i__].out;

  for (gsize i = 0; i < small[__i__].n_out; i++)
    fail_unless (isnan (wanted[i]) ? isnan (rows[i]) : fabs (rows[i] - wanted[i]) < 1e-9,
                 "number %zu is %g, not %g", i, rows[i], wanted[i]);
}
GST_END_TEST

/* Against a search that takes the highest sample that is left, each time. Zeros in between keep the peaks on
 * them. */
GST_START_TEST (many_peaks_in_noise)
{
  enum { N = 6001, COUNT = 50, DISTANCE = 12 };
  g_autofree gfloat *values = checks_noise (N);

  for (guint i = 0; i < N; i++)
    values[i] = i % 2 ? values[i] + 2 : 0;
  g_autoptr (Run) run = checks_process (values, N * sizeof *values,
                                        "cufftchunk format=f32 shape=6001 ! cufftpeaks count=50 distance=12");
  const gdouble *row = rows_of (run, 2ul * COUNT);
  for (guint p = 0; p < COUNT; p++, row += 2) {
    gint at = (gint) checks_argmax (values, N);
    expect_near (row[0], at, 0);
    expect_near (row[1], values[at], 0);
    for (gint i = MAX (at - DISTANCE + 1, 0); i < MIN (at + DISTANCE, N); i++)
      values[i] = 0;
  }
}
GST_END_TEST

static const gfloat three_frames[] = { 0, 4, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 8, 0 };
#define THREE_FRAMES "cufftchunk format=f32 shape=6 axes=range rate=4 ! cufftpeaks count=2"

GST_START_TEST (frames_with_peaks_are_posted)
{
  g_autoptr (Run) run = checks_process (three_frames, sizeof three_frames, THREE_FRAMES);
  g_autoptr (Run) quiet =
      checks_process (three_frames, sizeof three_frames, THREE_FRAMES " post-messages=false");
  g_autoptr (GstStructure) last =
      gst_structure_from_string ("cufft-peaks, frame=(guint64)2, timestamp=(guint64)500000000, time=0.5, "
                                 "channel=(uint)0, axes=<range>, coords=<<4.0>>, values=<8.0>",
                                 NULL);
  guint n_posted = 0;

  for (guint i = 0; i < run->structures->len; i++)
    n_posted += gst_structure_has_name (run->structures->pdata[i], "cufft-peaks");
  fail_unless_equals_int (n_posted, 2);
  fail_unless (gst_structure_is_equal (run_structure (run, "cufft-peaks"), last));
  fail_if (run_structure (quiet, "cufft-peaks"));
}
GST_END_TEST

static const struct {
  const gchar *location, *text;
} tables[] = {
  { "peaks.csv", "time,peak,range,value\n0,0,1,4\n0,1,4,2\n0.5,0,4,8\n" },
#define COORDS ",\"coords\":{\"peak\":[0,1],\"field\":[\"range\",\"value\"]},\"data\":"
  { "peaks.jsonl", "{\"time\":0" COORDS "[[1,4],[4,2]]}\n{\"time\":0.25" COORDS "[[null,null],[null,null]]}\n"
                   "{\"time\":0.5" COORDS "[[4,8],[null,null]]}\n" },
};

/* The text is there while the stream is still open. */
GST_START_TEST (table)
{
  const gchar *location = tables[__i__].location, *text = tables[__i__].text;
  g_autofree gchar *partial = g_strconcat (location, ".partial", NULL);
  g_autoptr (Run) run =
      run_new (RUN_IN " ! " THREE_FRAMES " ! tee name=both ! cufftfilesink location=%s both. ! " RUN_OUT
                      " async=false",
               location);

  run_push (run, "in", gst_buffer_new_memdup (three_frames, sizeof three_frames));
  run_wait_for_bytes (run, run->out, 12 * sizeof (gdouble));
  checks_expect_file (partial, text, strlen (text));
  run_end_input (run, "in");
  run_expect_success (run);
  checks_expect_file (location, text, strlen (text));
}
GST_END_TEST

GST_START_TEST (refusals)
{
  const gchar *const cases[][2] = { { "! cufftpeaks", "no axis|cufftchunk size=" },
                                    { "size=8 ! cufftpeaks count=0", "count=0|4096" },
                                    { "size=8 ! cufftpeaks distance=-2", "distance=-2|bins" } };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Run) run = run_new ("cuffttestsrc num-frames=64 ! cufftchunk %s ! " RUN_OUT, cases[i][0]);
    run_expect_error (run, cases[i][1]);
  }
}
GST_END_TEST

int
main (int argc, char **argv)
{
  for (guint i = 0; i < G_N_ELEMENTS (tones); i++) {
    g_autofree gchar *name = g_strconcat ("tone/", tones[i].name, NULL);
    suite_add_row (name, tone, i, SUITE_EACH_DEVICE);
  }
  for (guint i = 0; i < G_N_ELEMENTS (small); i++)
    suite_add_row (small[i].name, small_input, i, SUITE_EACH_DEVICE);
  for (guint i = 0; i < G_N_ELEMENTS (tables); i++)
    suite_add_row (tables[i].location, table, i, SUITE_ONCE);
  suite_add (a_tone_at_the_nyquist_frequency_is_one_peak, SUITE_EACH_DEVICE);
  suite_add (many_peaks_in_noise, SUITE_ONCE);
  suite_add (frames_with_peaks_are_posted, SUITE_EACH_DEVICE);
  suite_add (refusals, SUITE_ONCE);
  return suite_main (argc, argv);
}
