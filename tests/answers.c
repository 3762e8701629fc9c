/* Inputs whose answers are known from physics or from NumPy and SciPy, each chosen to show a common fault. */
#include "support/checks.h"
#include "support/suite.h"

GST_START_TEST (noise_density_is_averaged_before_decibels)
{
  enum { SIZE = 1024, N = 400 * SIZE, BINS = SIZE / 2 + 1 };
  g_autofree gfloat *noise = checks_noise (N);
  /* Uniform noise from -a to a has the variance a^2 / 3. */
  g_autoptr (Run) run = checks_process (noise, N * sizeof *noise,
                                        "cufftchunk format=f32 scale=0.17320508 rate=48000 size=1024 ! "
                                        "cufft window=hann ! cufftpower scale=density average=400 db=true");
  const gfloat *levels = checks_floats (run->out, BINS);
  gdouble mean = 0;

  for (guint k = 0; k < BINS; k++)
    mean += levels[k] / BINS;
  expect_near (mean, -63.80, 0.1);
}
GST_END_TEST

GST_START_TEST (level_is_free_of_window_and_size)
{
  const gchar *const windows[] = { "none", "hann", "flattop", "kaiser:8.6", "chebwin:100", "gaussian:40" };
  g_autofree gfloat *tone = checks_tone (4096, 64 / 1024.0);

  for (guint w = 0; w < G_N_ELEMENTS (windows); w++) {
    for (guint size = 1024; size <= 4096; size *= 4) {
#define LEVEL "cufftchunk format=cf32 rate=48000 size=%u ! cufft window=%s ! cufftpower scale=%s"
      g_autoptr (Run) spectrum = checks_process (tone, 8ul * size, LEVEL, size, windows[w], "spectrum");
      g_autoptr (Run) density = checks_process (tone, 8ul * size, LEVEL, size, windows[w], "density");
      const gfloat *densities = checks_floats (density->out, size);
      gdouble integral = 0;

      for (guint k = 0; k < size; k++)
        integral += densities[k] * 48000.0 / size;
      expect_near (checks_floats (spectrum->out, size)[size / 16], 1, 1e-5);
      expect_near (integral, 1, 1e-5);
    }
  }
}
GST_END_TEST

#define VALUES(...) \
  (const gfloat[]){ __VA_ARGS__ }, sizeof ((const gfloat[]){ __VA_ARGS__ }) / sizeof (gfloat)
static const struct {
  const gchar *name, *elements;
  const gfloat *in;
  gsize n_in;
  const gfloat *out;
  gsize n_out;
} small[] = {
  { "nyquist_bin_is_not_doubled", "cufftchunk format=f32 rate=1 size=8 ! cufft ! cufftpower scale=density",
    VALUES (1, -1, 1, -1, 1, -1, 1, -1), VALUES (0, 0, 0, 0, 8) },
  { "mean_stays_unless_asked", "cufftchunk format=f32 rate=1 size=5 ! cufft ! cufftpower scale=density",
    VALUES (1, 2, 1, -1, 1.5), VALUES (4.05, 2.823607, 2.376393) },
  { "silence_is_averaged_as_power",
    "cufftchunk format=f32 size=2 ! cufft ! cufftselect isel=freq=0 ! cufftpower average=2 db=true",
    VALUES (0, 0, 1, 1), VALUES (-3.0103) },
  { "decibels_have_a_floor", "cufftchunk format=f32 ! cufftpower db=true", VALUES (0, 10),
    VALUES (-379.29779, 20) },
  { "padding_goes_behind", "cufftchunk format=f32 size=4 ! cufft size=8 ! cufftselect isel=freq=1",
    VALUES (1, 2, 3, 4), VALUES (-0.414214, -7.242641) },
  { "exponential_starts_at_the_first_frame",
    "cufftchunk format=f32 ! cufftpower scale=magnitude average=2 mode=exponential", VALUES (8, 0, 2, 2, 0),
    VALUES (4, 2.5, 1.25) },
  { "mask_hides_what_is_not_a_number", "cufftchunk format=f32 shape=3 ! cufftselect isel=x=1 fill=zero",
    VALUES (NAN, 2, INFINITY), VALUES (0, 2, 0) },
  { "shape_with_a_channel_axis_is_in_c_order", "cufftchunk format=f32 shape=2x3 axes=channel,x",
    VALUES (1, 2, 3, 4, 5, 6), VALUES (1, 2, 3, 4, 5, 6) },
  { "format_in_numpy_spelling", "cufftchunk format=Complex64 size=2 ! cufft", VALUES (1, 2, 3, 5),
    VALUES (4, 7, -2, -3) },
  { "format_in_sigmf_spelling", "cufftchunk format=RF32_LE size=2 ! cufft", VALUES (1, 2),
    VALUES (3, 0, -1, 0) },
  { "filter_with_an_integer_shape",
    "cufftchunk format=f32 rate=4 size=2 ! cufft ! application/x-tensor,shape=2,rate=2 ! cufftpower "
    "scale=raw",
    VALUES (1, 2), VALUES (9, 1) },
};

GST_START_TEST (small_input)
{
  g_autoptr (Run) run =
      checks_process (small[__i__].in, small[__i__].n_in * sizeof (gfloat), "%s", small[__i__].elements);
  const gfloat *out = checks_floats (run->out, small[__i__].n_out);

  for (gsize i = 0; i < small[__i__].n_out; i++)
    expect_near (out[i], small[__i__].out[i], 1e-6 * (1 + fabsf (small[__i__].out[i])));
}
GST_END_TEST

GST_START_TEST (centring_moves_only_frequencies)
{
  const gfloat frames[4 * 8 * 2] = { 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0 };
  g_autoptr (Run) run =
      checks_process (frames, sizeof frames, "cufftchunk format=cf32 size=8 ! cufft shift=true");
  const gfloat *out = checks_floats (run->out, G_N_ELEMENTS (frames));

  for (guint i = 0; i < G_N_ELEMENTS (frames); i++)
    expect_near (out[i], i == 2 * 4 ? 8 : 0, 1e-6);
}
GST_END_TEST

GST_START_TEST (i_comes_before_q)
{
  for (gint hz = -3000; hz <= 3000; hz += 6000) {
    g_autofree gfloat *tone = checks_tone (64, hz / 48000.0);
    g_autoptr (Run) run =
        checks_process (tone, 64 * 8ul,
                        "audio/x-raw,format=F32LE,layout=interleaved,channels=2,rate=48000 ! "
                        "cufftchunk iq=true size=64 ! cufft shift=true ! cufftpower");
    gsize peak = checks_argmax (checks_floats (run->out, 64), 64);

    fail_unless_equals_int (peak, hz > 0 ? 36 : 28);
    expect_near (checks_coord (run->out, 0, peak), hz, 1e-9);
  }
}
GST_END_TEST

GST_START_TEST (one_nan_does_not_last)
{
  enum { SIZE = 64, N_FRAMES = 40 };
  g_autofree gfloat *tone = checks_tone ((gsize) SIZE * N_FRAMES, 1 / 16.0);

  /* Once in the frame that starts the average, and once later. */
  tone[5] = tone[2 * SIZE * 9 + 5] = NAN;
  g_autoptr (Run) run = checks_process (
      tone, 8ul * SIZE * N_FRAMES,
      "cufftchunk format=cf32 size=64 frames=3 ! cufft ! cufftpower average=4 mode=exponential");
  const gfloat *out = checks_floats (run->out, SIZE * N_FRAMES / 4);
  for (guint i = 0; i < SIZE * N_FRAMES / 4; i++)
    expect_near (out[i], i % SIZE == 4, 1e-5);
}
GST_END_TEST

/* In one long chunk, whose frames a GPU shares out among its threads. */
GST_START_TEST (exponential_skips_long_stretches)
{
  enum { N = 5000, AVERAGE = 50 };
  g_autofree gfloat *samples = checks_noise (N);
  gdouble y = NAN;

  for (guint i = 0; i < N; i++)
    samples[i] = i < 20 || (i > 2000 && i < 2900) ? NAN : i % 7 == 0 ? INFINITY : samples[i];
  g_autoptr (Run) run =
      checks_process (samples, N * sizeof *samples,
                      "cufftchunk format=f32 ! cufftpower scale=magnitude average=50 mode=exponential");
  const gfloat *out = checks_floats (run->out, N / AVERAGE);
  for (guint i = 0; i < N; i++) {
    if (isfinite (samples[i]))
      y = isnan (y) ? fabsf (samples[i]) : y + (fabsf (samples[i]) - y) / AVERAGE;
    if (i % AVERAGE == AVERAGE - 1)
      expect_near (out[i / AVERAGE], y, 1e-6);
  }
}
GST_END_TEST

GST_START_TEST (tiny_values_survive)
{
  enum { SIZE = 256, N = 16 * SIZE, BINS = SIZE / 2 + 1 };
  g_autofree gfloat *noise = checks_noise (N);
  gdouble tiny[N], power = 0, integral = 0;

  for (guint i = 0; i < N; i++) {
    tiny[i] = 1e-21 * noise[i];
    power += tiny[i] * tiny[i] / N;
  }
  g_autoptr (Run) run = checks_process (
      tiny, sizeof tiny,
      "cufftchunk format=f64 rate=4096 size=256 ! cufft ! cufftpower scale=density average=-1");
  fail_unless_equals_int (run->out->bytes->len, BINS * sizeof (gdouble));
  for (guint k = 0; k < BINS; k++)
    integral += ((const gdouble *) run->out->bytes->data)[k] * 4096 / SIZE;
  expect_near (integral / power, 1, 1e-12);
}
GST_END_TEST

GST_START_TEST (long_average_keeps_its_digits)
{
  enum { N = 1 << 22 };
  g_autofree guint8 *samples = memset (g_malloc (N), 77, N);
  g_autoptr (Run) run =
      checks_process (samples, N, "cufftchunk format=s8 size=2 ! cufft ! cufftpower average=-1");

  expect_near (checks_floats (run->out, 2)[0], pow (77 / 128.0, 2), 1e-6);
}
GST_END_TEST

GST_START_TEST (buffer_sizes_do_not_matter)
{
#define WELCH "cufftchunk format=cf32 skip=3 size=100 hop=37 ! cufft window=hann ! cufftpower average=3"
  enum { N_BYTES = 3 + 8 * 1200 };
  const gsize pieces[] = { 1, 7, 4096 };
  g_autofree gfloat *noise = checks_noise (N_BYTES);
  const guint8 *bytes = (const guint8 *) noise + 1;
  g_autoptr (Run) whole = checks_process (bytes, N_BYTES, WELCH);

  for (guint p = 0; p < G_N_ELEMENTS (pieces); p++) {
    g_autoptr (Run) run = run_new (RUN_IN " ! " WELCH " ! " RUN_OUT);
    run_feed (run, "in", bytes, N_BYTES, pieces[p]);
    run_expect_success (run);
    checks_expect_same (run->out, whole->out, 1e-6);
  }
}
GST_END_TEST

GST_START_TEST (a_round_trip_keeps_its_ends)
{
#define ROUND_TRIP "cufftchunk format=f32 size=1024 hop=%d ! cufft window=hann ! cuifft ! cufftjoin"
  enum { N = 96000 };
  g_autofree gfloat *samples = checks_noise (N);
  g_autoptr (Run) run = checks_process (samples, N * sizeof *samples, ROUND_TRIP, 256);
  g_autoptr (Run) refused = run_new (RUN_IN " ! " ROUND_TRIP " ! " RUN_OUT, 1024);
  const gfloat *out = checks_floats (run->out, N);

  for (guint i = 0; i < N; i++)
    expect_near (out[i], samples[i], 1e-5);
  run_feed (refused, "in", samples, N * sizeof *samples, 0);
  run_expect_error (refused, "hann|hop=1024");
}
GST_END_TEST

GST_START_TEST (no_sample_is_wrong_at_a_seam)
{
  enum { N = 10000 };
  const gint n_taps = __i__;
  g_autofree gfloat *samples = checks_noise (N + n_taps);
  const gfloat *taps = samples + N;
  g_autoptr (GString) text = g_string_new (NULL);

  for (gint k = 0; k < n_taps; k++)
    g_string_append_printf (text, "%.17g\n", taps[k]);
  fail_unless (g_file_set_contents ("taps.txt", text->str, -1, NULL));
  g_autoptr (Run) run = checks_process (samples, N * sizeof *samples,
                                        "cufftchunk format=f32 frames=777 ! cufftfilter taps=taps.txt");
  const gfloat *out = checks_floats (run->out, N);
  for (gint i = 0; i < N; i++) {
    gint full = i + (n_taps - 1) / 2;
    gdouble sum = 0;
    for (gint k = MAX (full - N + 1, 0); k < n_taps && k <= full; k++)
      sum += (gdouble) taps[k] * samples[full - k];
    /* Ten times single precision's error, on values that grow as the root of the taps. */
    expect_near (out[i], sum, 3e-6 * sqrt (n_taps));
  }
}
GST_END_TEST

GST_START_TEST (half_precision_refuses_other_sizes)
{
  g_autoptr (Run) run =
      run_new ("cuffttestsrc format=u8 shape=528x422 num-frames=1 ! cufft precision=half ! " RUN_OUT);
  run_expect_error (run, "half|528");
}
GST_END_TEST

GST_START_TEST (timestamps_do_not_drift_in_an_hour)
{
  /* An hour at 44.1 kHz is 3101 buffers of 51200 samples. */
  g_autoptr (Run) run =
      run_new ("fakesrc num-buffers=3101 sizetype=fixed sizemax=51200 filltype=zero ! "
               "cufftchunk format=u8 rate=44100 size=2 hop=512 frames=97 ! cufft ! " RUN_OUT);
  guint64 frame = 0;

  run_expect_success (run);
  for (guint b = 0; b < run->out->buffers->len; b++) {
    const GstBuffer *buffer = run->out->buffers->pdata[b];
    expect_near (GST_BUFFER_OFFSET (buffer), frame, 0);
    expect_near (GST_BUFFER_PTS (buffer), gst_util_uint64_scale (frame, 512 * GST_SECOND, 44100), 1);
    frame += g_array_index (run->out->sizes, gsize, b) / 16;
  }
  fail_unless_equals_uint64 (frame, 310100);
}
GST_END_TEST

GST_START_TEST (large_rates_give_exact_frequencies)
{
  const gchar *const rates[] = { "2.5e9", "6103515.625" };
  const guint8 samples[32] = { 0 };

  for (guint r = 0; r < G_N_ELEMENTS (rates); r++) {
    g_autoptr (Run) run =
        checks_process (samples, sizeof samples, "cufftchunk format=cs8 rate=%s size=16 ! cufft", rates[r]);
    expect_near (checks_coord (run->out, 0, 8) / g_ascii_strtod (rates[r], NULL), -0.5, DBL_EPSILON);
  }
}
GST_END_TEST

GST_START_TEST (conversion_rounds_saturates_and_counts)
{
  const gfloat values[] = { 0.4, 0.6, -0.6, 126.6, 127.4, 127.6, 1e30, INFINITY, -128.4, -128.6, -INFINITY };
  const gint8 stored[] = { 0, 1, -1, 127, 127, 127, 127, 127, -128, -128, -128 };
  g_autoptr (Run) run = run_new (
      RUN_IN " ! cufftchunk format=f32 frames=2 ! cufftconvert name=convert format=s8 scale=1 ! " RUN_OUT);
  guint64 n_clips;

  run_feed (run, "in", values, sizeof values, 0);
  run_expect_success (run);
  fail_unless (run->out->bytes->len == sizeof stored &&
               memcmp (run->out->bytes->data, stored, sizeof stored) == 0);
  g_object_get (run_element (run, "convert"), "clips", &n_clips, NULL);
  fail_unless_equals_uint64 (n_clips, 5);
}
GST_END_TEST

GST_START_TEST (half_precision_holds_a_large_sum)
{
  enum { N = 64 * 64 * 64 };
  g_autofree gfloat *halves = g_new (gfloat, N);

  for (guint i = 0; i < N; i++)
    halves[i] = 0.5;
  g_autoptr (Run) run = checks_process (halves, N * sizeof *halves,
                                        "cufftchunk format=f32 shape=64x64x64 ! cufft precision=half");
  const gfloat *out = checks_floats (run->out, 2ul * 64 * 64 * 33);
  for (guint i = 0; i < 2 * 64 * 64 * 33; i++)
    expect_near (out[i], i == 0 ? 131072 : 0, 131072 * 0x1p-10);
}
GST_END_TEST

GST_START_TEST (half_precision_holds_an_offset)
{
  enum { N = 1 << 18 };
  g_autofree gfloat *noise = checks_noise (N);
  g_autofree guint8 *samples = g_malloc (N);
  gdouble error = 0, energy = 0;

  for (guint i = 0; i < N; i++)
    samples[i] = 200 + 50 * noise[i];
  g_autoptr (Run) half =
      checks_process (samples, N, "cufftchunk format=u8 shape=262144 ! cufft precision=half");
  g_autoptr (Run) single = checks_process (samples, N, "cufftchunk format=u8 shape=262144 ! cufft");
  const gfloat *got = checks_floats (half->out, N + 2), *wanted = checks_floats (single->out, N + 2);

  /* The other bins are judged apart from DC, which would hide them. */
  for (guint i = 2; i < N + 2; i++) {
    error += pow (got[i] - wanted[i], 2);
    energy += pow (wanted[i], 2);
  }
  expect_near (got[0] / wanted[0], 1, 0.005);
  expect_near (sqrt (error / energy), 0, 0.005);
}
GST_END_TEST

int
main (int argc, char **argv)
{
  for (guint i = 0; i < G_N_ELEMENTS (small); i++)
    suite_add_row (small[i].name, small_input, i, SUITE_EACH_DEVICE);
  suite_add (noise_density_is_averaged_before_decibels, SUITE_EACH_DEVICE);
  suite_add (level_is_free_of_window_and_size, SUITE_EACH_DEVICE);
  suite_add (centring_moves_only_frequencies, SUITE_EACH_DEVICE);
  suite_add (i_comes_before_q, SUITE_EACH_DEVICE);
  suite_add (one_nan_does_not_last, SUITE_EACH_DEVICE);
  suite_add (exponential_skips_long_stretches, SUITE_EACH_DEVICE);
  suite_add (tiny_values_survive, SUITE_EACH_DEVICE);
  suite_add (long_average_keeps_its_digits, SUITE_EACH_DEVICE);
  suite_add (buffer_sizes_do_not_matter, SUITE_EACH_DEVICE);
  suite_add (timestamps_do_not_drift_in_an_hour, SUITE_EACH_DEVICE);
  suite_add (large_rates_give_exact_frequencies, SUITE_EACH_DEVICE);
  suite_add (conversion_rounds_saturates_and_counts, SUITE_EACH_DEVICE);
  suite_add (half_precision_holds_a_large_sum, SUITE_EACH_DEVICE);
  suite_add (half_precision_holds_an_offset, SUITE_EACH_DEVICE);
  suite_add (half_precision_refuses_other_sizes, SUITE_EACH_DEVICE);
  suite_add (a_round_trip_keeps_its_ends, SUITE_EACH_DEVICE);
  const gint n_taps[] = { 1, 2, 255, 256, 257, 4097 };
  for (guint i = 0; i < G_N_ELEMENTS (n_taps); i++) {
    g_autofree gchar *name = g_strdup_printf ("no_sample_is_wrong_at_a_seam/%d", n_taps[i]);
    suite_add_row (name, no_sample_is_wrong_at_a_seam, n_taps[i], SUITE_EACH_DEVICE);
  }
  return suite_main (argc, argv);
}
