/* Properties and caps that change while playing. */
#include "support/checks.h"
#include "support/suite.h"
#include "tensor/caps.h"

#define N_SAMPLES 40000ul
#define BYTES "format=f32 rate=8000"
/* In the middle of a frame, and of a sample. */
#define CHANGE_BYTES (4 * 20011ul + 2)

/* A run whose element `it` gets `setting` just before the second buffer, with what came out under each caps.
 */
typedef struct {
  Run *run;
  const gchar *setting;
  guint n_buffers;
  gsize old_bytes; /* that had come out before the last caps */
} Change;

static GstPadProbeReturn
apply (G_GNUC_UNUSED GstPad *pad, G_GNUC_UNUSED GstPadProbeInfo *info, gpointer data)
{
  Change *change = data;
  g_auto (GStrv) parts = g_strsplit (change->setting, "=", 2);

  if (change->n_buffers++ == 1)
    gst_util_set_object_arg (G_OBJECT (run_element (change->run, "it")), parts[0], parts[1]);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
note_caps (G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Change *change = data;

  if (GST_EVENT_TYPE (info->data) == GST_EVENT_CAPS)
    change->old_bytes = change->run->out->bytes->len;
  return GST_PAD_PROBE_OK;
}

static void
start (Change *change, const gchar *elements, const gchar *setting)
{
  *change = (Change){ run_new (RUN_IN " ! %s ! " RUN_OUT, elements), setting };
  g_autoptr (GstPad) in = gst_element_get_static_pad (run_element (change->run, "in"), "src");
  g_autoptr (GstPad) out = gst_element_get_static_pad (run_element (change->run, "out"), "sink");

  gst_pad_add_probe (in, GST_PAD_PROBE_TYPE_BUFFER, apply, change, NULL);
  gst_pad_add_probe (out, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, note_caps, change, NULL);
}

/* The rest comes in pieces that are shorter than a frame. */
static void
feed (const Change *change, const gfloat *samples)
{
  run_push (change->run, "in", gst_buffer_new_memdup (samples, CHANGE_BYTES));
  run_feed (change->run, "in", (const guint8 *) samples + CHANGE_BYTES,
            N_SAMPLES * sizeof *samples - CHANGE_BYTES, 333);
}

static const struct {
  const gchar *name, *elements, *setting;
  gsize size, hop, new_size, new_hop;
} framings[] = {
  { "framing/larger", "size=100", "size=256", 100, 100, 256, 256 },
  { "framing/smaller", "size=256", "size=10", 256, 256, 10, 10 },
  { "framing/overlapping", "size=100 hop=30", "size=64", 100, 30, 64, 30 },
  { "framing/hop", "size=100 hop=130", "hop=7", 100, 130, 100, 7 },
  { "framing/first", "size=0", "size=50", 1, 1, 50, 50 },
  { "framing/tuning", "size=100", "center-frequency=1e6", 100, 100, 100, 100 },
};

/* Each sample is its own index. Frames that have begun keep the old size, and the next starts where it would
 * have. */
GST_START_TEST (new_framing_leaves_no_sample_out)
{
  g_autofree gchar *elements = g_strdup_printf ("cufftchunk name=it " BYTES " %s", framings[__i__].elements);
  g_autofree gfloat *ramp = g_new (gfloat, N_SAMPLES);
  gsize size = framings[__i__].size, hop = framings[__i__].hop, new_size = framings[__i__].new_size,
        new_hop = framings[__i__].new_hop;
  Change change;

  for (gsize i = 0; i < N_SAMPLES; i++)
    ramp[i] = (gfloat) i;
  start (&change, elements, framings[__i__].setting);
  g_autoptr (Run) run = change.run;
  feed (&change, ramp);
  run_expect_success (run);

  gsize n_old = CHANGE_BYTES / sizeof *ramp / hop + 1,
        n_new = (N_SAMPLES - n_old * hop - new_size) / new_hop + 1;
  const gfloat *values = checks_floats (run->out, n_old * size + n_new * new_size);
  fail_unless_equals_uint64 (change.old_bytes, n_old * size * sizeof *values);
  for (gsize i = 0; i < n_old * size; i++)
    expect_near (values[i], ramp[i / size * hop + i % size], 0);
  for (gsize i = 0; i < n_new * new_size; i++)
    expect_near (values[n_old * size + i], ramp[n_old * hop + i / new_size * new_hop + i % new_size], 0);
  for (guint b = 0; b < run->out->buffers->len;
       values += g_array_index (run->out->sizes, gsize, b++) / sizeof *values)
    expect_near ((gdouble) GST_BUFFER_PTS (run->out->buffers->pdata[b]), *values * 125000.0, 2);
}
GST_END_TEST

GST_START_TEST (no_tone_follows_a_new_size)
{
  g_autofree gfloat *samples = g_new0 (gfloat, N_SAMPLES);
  Change change;

  for (gsize i = 0; i < CHANGE_BYTES / sizeof *samples; i++)
    samples[i] = sinf ((gfloat) i);
  start (&change,
         "cufftchunk name=it " BYTES " size=1024 hop=512 ! cufft ! cufftpower average=3 mode=exponential",
         "size=2048");
  g_autoptr (Run) run = change.run;
  feed (&change, samples);
  run_expect_success (run);
  const gfloat *values = (const gfloat *) run->out->bytes->data;
  gsize n_old = change.old_bytes / sizeof *values, n_all = run->out->bytes->len / sizeof *values;
  fail_unless (n_old % 513 == 0 && (n_all - n_old) % 1025 == 0 && n_all > n_old &&
               values[checks_argmax (values, n_old)] > 0.1);
  for (gsize i = n_old; i < n_all; i++)
    expect_near (values[i], 0, 0);
}
GST_END_TEST

#define FRAMES "cufftchunk " BYTES " latency=0 size=64 ! "
#define SAMPLES "cufftchunk " BYTES " latency=0 ! "
static const struct {
  const gchar *name, *front, *old, *new, *behind; /* `front` ends with the element that is changed */
} settings[] = {
  { "setting/window", FRAMES "cufft", "", "window=hann", "! cufftpower" },
  { "setting/length", FRAMES "cufft", "", "size=128", "! cufftpower average=2" },
  { "setting/selection", FRAMES "cufft ! cufftselect", "sel=freq=0:500", "sel=freq=1000:3000",
    "! cufftpower" },
  { "setting/average", FRAMES "cufft ! cufftpower", "average=3", "average=4", "" },
  { "setting/mask", FRAMES "cufft ! cufftselect fill=zero", "sel=freq=0:500", "sel=freq=1000:3000",
    "! cuifft ! cufftjoin" },
  { "setting/band", SAMPLES "cufftfilter transition=200", "band=500:1000", "band=2000:3000", "" },
  { "setting/tuning", SAMPLES "cufftfilter decimate=3 transition=400", "tune=100", "tune=-1234", "" },
  { "setting/prototype", SAMPLES "cufftchannelize channels=32", "", "window=blackman", "" },
};

static gsize
count_equal (const gfloat *a, const gfloat *b, gsize n, gssize step, gdouble slack)
{
  gsize i = 0;

  while (i < n && fabsf (a[(gssize) i * step] - b[(gssize) i * step]) <= slack)
    i++;
  return i;
}

/* The output starts as if the setting were never made, and ends as if it had always been, with nothing
 * between. */
GST_START_TEST (new_setting_takes_over_at_once)
{
  g_autofree gfloat *noise = checks_noise (N_SAMPLES);
  g_autofree gchar *elements =
      g_strjoin (" ", settings[__i__].front, "name=it", settings[__i__].old, settings[__i__].behind, NULL);
  g_autoptr (Run) before = checks_process (noise, N_SAMPLES * sizeof *noise, "%s", elements);
  g_autoptr (Run) after = checks_process (noise, N_SAMPLES * sizeof *noise, "%s %s %s", settings[__i__].front,
                                          settings[__i__].new, settings[__i__].behind);
  Change change;

  start (&change, elements, settings[__i__].new);
  g_autoptr (Run) run = change.run;
  feed (&change, noise);
  run_expect_success (run);
  gst_check_caps_equal (run->out->caps, after->out->caps);

  const gfloat *got = (const gfloat *) run->out->bytes->data,
               *old = (const gfloat *) before->out->bytes->data,
               *new = (const gfloat *) after->out->bytes->data;
  gsize n = run->out->bytes->len / sizeof *got, n_old = before->out->bytes->len / sizeof *got,
        n_new = after->out->bytes->len / sizeof *got;
  gdouble slack = 1e-5 * fmax (old[checks_argmax (old, n_old)], new[checks_argmax (new, n_new)]);
  gsize head = count_equal (got, old, MIN (n, n_old), 1, slack),
        tail = count_equal (got + n - 1, new + n_new - 1, MIN (n, n_new), -1, slack);
  fail_unless (head + tail >= n, "of %zu values, %zu are old and %zu new", n, head, tail);
  expect_near ((gdouble) head / (gdouble) n_old + (gdouble) tail / (gdouble) n_new, 1, 0.01);
  expect_near ((gdouble) head / (gdouble) n_old, 0.5, 0.06);
}
GST_END_TEST

/* Whatever the filter's own blocks, a framing behind it does not see the change. */
GST_START_TEST (new_band_is_no_discontinuity)
{
  g_autofree gfloat *noise = checks_noise (N_SAMPLES);
  Change change;

  start (&change, "cufftchunk " BYTES " ! cufftfilter name=it band=500:1000 ! cufftchunk size=1000",
         "band=100:200");
  g_autoptr (Run) run = change.run;
  feed (&change, noise);
  run_expect_success (run);
  checks_floats (run->out, N_SAMPLES);
  for (guint b = 1; b < run->out->buffers->len; b++)
    fail_if (GST_BUFFER_IS_DISCONT (run->out->buffers->pdata[b]));
}
GST_END_TEST

GST_START_TEST (round_trip_survives_a_new_size)
{
  g_autofree gfloat *noise = checks_noise (N_SAMPLES);
  Change change;

  start (&change, "cufftchunk name=it " BYTES " size=256 hop=50 ! cufft window=hann ! cuifft ! cufftjoin",
         "size=128");
  g_autoptr (Run) run = change.run;
  feed (&change, noise);
  run_expect_success (run);
  const gfloat *values = checks_floats (run->out, N_SAMPLES);
  for (gsize i = 0; i < N_SAMPLES; i++)
    expect_near (values[i], noise[i], 1e-5);
}
GST_END_TEST

/* Frames under two windows cannot be added, so the samples that they share are missing. */
GST_START_TEST (round_trip_stays_true_behind_a_new_window)
{
  g_autofree gfloat *noise = checks_noise (N_SAMPLES);
  Change change;

  start (&change,
         "cufftchunk " BYTES " size=256 hop=64 latency=0 ! cufft name=it window=hann ! cuifft ! cufftjoin",
         "window=hamming");
  g_autoptr (Run) run = change.run;
  feed (&change, noise);
  run_expect_success (run);
  const gfloat *values = checks_floats (run->out, N_SAMPLES - 192);
  for (guint b = 0; b < run->out->buffers->len; b++) {
    const GstBuffer *buffer = run->out->buffers->pdata[b];
    for (guint64 i = GST_BUFFER_OFFSET (buffer); i < GST_BUFFER_OFFSET_END (buffer); i++)
      expect_near (*values++, noise[i], 1e-5);
  }
}
GST_END_TEST

GST_START_TEST (new_rate_goes_on_from_the_old_time)
{
  g_autofree gfloat *noise = checks_noise (N_SAMPLES);
  Change change;

  start (&change, "cufftchunk name=it " BYTES " size=100", "rate=1000");
  g_autoptr (Run) run = change.run;
  feed (&change, noise);
  run_expect_success (run);
  const GstBuffer *last = run->out->buffers->pdata[run->out->buffers->len - 1];
  expect_near ((gdouble) (GST_BUFFER_PTS (last) + GST_BUFFER_DURATION (last)),
               1e9 * (20100 / 8000.0 + 19900 / 1000.0), 2);
}
GST_END_TEST

GST_START_TEST (new_mode_of_pairing)
{
  g_autoptr (Run) run =
      run_new (RUN_IN " ! cufftchunk format=cf32 latency=0 ! tee name=t t. ! queue ! it.sink_0 t. ! queue ! "
                      "it.sink_1 cufftcombine name=it mode=multiply ! " RUN_OUT);
  const gfloat i[] = { 0, 1 };

  run_push (run, "in", gst_buffer_new_memdup (i, sizeof i));
  run_wait_for_bytes (run, run->out, sizeof i);
  g_object_set (run_element (run, "it"), "mode", "cross", NULL);
  run_feed (run, "in", i, sizeof i, 0);
  run_expect_success (run);
  expect_near (checks_floats (run->out, 4)[0], -1, 0);
  expect_near (checks_floats (run->out, 4)[2], 1, 0);
}
GST_END_TEST

/* One input comes in smaller chunks, so the other has frames left when its new caps come. */
GST_START_TEST (pairs_follow_a_new_size)
{
  g_autofree gfloat *noise = checks_noise (N_SAMPLES);
  Change change;

  start (&change,
         "cufftchunk name=it " BYTES " size=100 ! tee name=t t. ! queue ! c.sink_0 t. ! queue ! cufftchunk "
         "frames=3 ! c.sink_1 cufftcombine name=c",
         "size=50");
  g_autoptr (Run) run = change.run;
  feed (&change, noise);
  run_expect_success (run);
  const gfloat *values = checks_floats (run->out, 2 * N_SAMPLES);
  for (gsize i = 0; i < 2 * N_SAMPLES; i++)
    expect_near (values[i], noise[i / 2], 0);
  fail_unless_equals_uint64 (change.old_bytes, 2 * sizeof *values * 20100);
}
GST_END_TEST

GST_START_TEST (bad_setting_is_one_error)
{
  g_autofree gfloat *noise = checks_noise (N_SAMPLES);
  Change change;

  start (&change, "cufftchunk name=it " BYTES " size=100", "hop=-4");
  g_autoptr (Run) run = change.run;
  feed (&change, noise);
  run_expect_error (run, "hop=-4");
  checks_floats (run->out, 20100);
}
GST_END_TEST

int
main (int argc, char **argv)
{
  for (guint i = 0; i < G_N_ELEMENTS (framings); i++)
    suite_add_row (framings[i].name, new_framing_leaves_no_sample_out, (gint) i, SUITE_ONCE);
  for (guint i = 0; i < G_N_ELEMENTS (settings); i++)
    suite_add_row (settings[i].name, new_setting_takes_over_at_once, (gint) i, SUITE_EACH_DEVICE);
  suite_add (no_tone_follows_a_new_size, SUITE_EACH_DEVICE);
  suite_add (new_band_is_no_discontinuity, SUITE_EACH_DEVICE);
  suite_add (round_trip_survives_a_new_size, SUITE_EACH_DEVICE);
  suite_add (round_trip_stays_true_behind_a_new_window, SUITE_EACH_DEVICE);
  suite_add (new_rate_goes_on_from_the_old_time, SUITE_ONCE);
  suite_add (new_mode_of_pairing, SUITE_ONCE);
  suite_add (pairs_follow_a_new_size, SUITE_ONCE);
  suite_add (bad_setting_is_one_error, SUITE_ONCE);
  return suite_main (argc, argv);
}
