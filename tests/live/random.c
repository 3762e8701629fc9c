/* Seeded property tests. GST_CUFFT_TEST_RUNS sets the count of each kind, and GST_CUFFT_TEST_SEED the first
 * seed. A case's name holds its seed. */
#include "support/checks.h"
#include "support/suite.h"

#define N_USUAL_RUNS 16
#define N_SAMPLES 30000ul
#define N_BYTES (N_SAMPLES * sizeof (gfloat))
#define N_BLOWS 40
#define PATIENCE (120 * G_TIME_SPAN_SECOND)

static gboolean
chance (GRand *rand, gdouble probability)
{
  return g_rand_double (rand) < probability;
}

/* One of "a|b|c". */
static const gchar *
pick (GRand *rand, const gchar *choices)
{
  g_auto (GStrv) parts = g_strsplit (choices, "|", -1);
  return g_intern_string (parts[g_rand_int_range (rand, 0, (gint) g_strv_length (parts))]);
}

/* A property of an element, its first value, and those that it may take at any moment. */
typedef struct {
  guint element;
  const gchar *name, *value, *choices;
} Knob;

typedef struct {
  GRand *rand;
  GPtrArray *elements;
  GArray *knobs;
} Row;

/* `knob` is a property's name, or NULL. */
static void
add (Row *row, const gchar *element, const gchar *knob, const gchar *choices)
{
  const Knob added = { row->elements->len, knob, knob ? pick (row->rand, choices) : "", choices };

  g_ptr_array_add (row->elements, g_strdup_printf ("%s name=e%u %s%s%s", element, added.element,
                                                   knob ? knob : "", knob ? "=" : "", added.value));
  if (knob)
    g_array_append_val (row->knobs, added);
}

static void
add_spectra (Row *row)
{
  GRand *rand = row->rand;

  if (chance (rand, 0.3)) {
    add (row, "cufftchannelize taps=3", "channels", "16|32|20");
  } else {
    add (row, pick (rand, "cufftchunk|cufftchunk hop=24|cufftchunk hop=90|cufftchunk hop=16 edge=center"),
         "size", "32|64|60");
    add (row, "cufft", "window", "none|hann");
  }
  if (chance (rand, 0.15))
    g_ptr_array_add (row->elements,
                     g_strdup ("tee name=t t. ! queue max-size-time=0 ! c.sink_0 t. ! queue ! cufftchunk "
                               "frames=50 ! c.sink_1 cufftcombine name=c mode=multiply"));
  if (chance (rand, 0.4))
    add (row, "cufftselect", "isel", "freq=1:7|freq=::2|time=::3|time=2:40");
  if (chance (rand, 0.7))
    add (row, pick (rand, "cufftpower|cufftpower mode=max|cufftpower mode=exponential"), "average",
         "1|2|7|50");
  if (chance (rand, 0.2))
    add (row, "cufftpower scale=magnitude", "average", "3|-1");
}

/* Elements that keep samples between chunks. Those within a frame are the subject of random_rows.py. */
static Row
row_new (GRand *rand)
{
  Row row = { rand, g_ptr_array_new_with_free_func (g_free), g_array_new (FALSE, FALSE, sizeof (Knob)) };

  for (gint n = g_rand_int_range (rand, 0, 3); n--;)
    if (chance (rand, 0.6)) {
      gboolean tunes = chance (rand, 0.5);
      add (
          &row,
          pick (rand,
                tunes
                    ? "cufftfilter decimate=2 transition=400|cufftfilter band=50:300 transition=300 mode=full"
                    : "cufftfilter transition=300|cufftfilter transition=200 mode=valid"),
          tunes ? "tune" : "band", tunes ? "100|-333" : "100:400|500:900");
    } else {
      add (&row, pick (rand, "cufftchunk edge=pad hop=16|cufftchunk edge=pad hop=25"), "size", "64|60");
      add (&row, "cufft", "window", "hamming|hann");
      add (&row, "cuifft", NULL, NULL);
      add (&row, "cufftjoin", NULL, NULL);
    }
  if (!row.elements->len || chance (rand, 0.7))
    add_spectra (&row);
  return row;
}

static void
row_clear (Row *row)
{
  g_ptr_array_unref (row->elements);
  g_array_unref (row->knobs);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Row, row_clear)

/* From raw bytes on. Unless it `is_plain`, it has other chunks, members and threads, and is cut into several
 * rows. */
static gchar *
row_text (const Row *row, gboolean is_plain)
{
  GString *text = g_string_new ("cufftchunk format=f32 rate=8000 backlog=1e9 ");
  const gchar *device = suite_device ();

  if (!is_plain) {
    g_string_append_printf (text, "%s %s device=%s", pick (row->rand, "|latency=0|latency=1"),
                            pick (row->rand, "|frames=300|frames=1111|memory-limit=1M"), device);
    for (gint n = g_rand_int_range (row->rand, 0, 3); n--;)
      g_string_append_printf (text, ",%s", device);
  }
  for (guint e = 0; e < row->elements->len; e++)
    g_string_append_printf (
        text, " ! %s%s",
        is_plain
            ? ""
            : pick (row->rand, "||queue ! |queue max-size-buffers=1 ! |identity drop-allocation=true ! "),
        (const gchar *) row->elements->pdata[e]);
  return g_string_free (text, FALSE);
}

/* Checks all that has come since the last discontinuity. */
static void
expect_same_end (const Run *run, const Run *plain)
{
  const RunTap *got = run->out, *wanted = plain->out;
  const gfloat *values = (const gfloat *) wanted->bytes->data;
  gsize n = wanted->bytes->len / sizeof *values, size_bytes = 0;
  guint first = got->buffers->len;
  gdouble largest = 0;

  do {
    fail_unless (first, "%s\nhas no first buffer", run->description);
    size_bytes += g_array_index (got->sizes, gsize, --first);
  } while (!GST_BUFFER_IS_DISCONT (got->buffers->pdata[first]));
  fail_unless (size_bytes == wanted->bytes->len && gst_caps_is_equal (got->caps, wanted->caps),
               "%s\ngives %zu bytes, not %u, or other caps", run->description, size_bytes,
               wanted->bytes->len);

  const gfloat *own = (const gfloat *) (got->bytes->data + got->bytes->len - size_bytes);
  for (gsize i = 0; i < n; i++)
    largest = fmax (largest, fabsf (values[i]));
  /* A filter behind another may keep only its stop band, so the input's scale counts too. */
  for (gsize i = 0; i < n; i++)
    if (!(fabsf (own[i] - values[i]) <= 2e-5 * largest + 1e-6))
      ck_abort_msg ("%s\nfloat %zu is %.9g, not %.9g", run->description, i, own[i], values[i]);

  const GstBuffer *a = got->buffers->pdata[got->buffers->len - 1],
                  *b = wanted->buffers->pdata[wanted->buffers->len - 1];
  fail_unless (GST_BUFFER_OFFSET_END (a) == GST_BUFFER_OFFSET_END (b) &&
                   ABS (GST_CLOCK_DIFF (GST_BUFFER_PTS (a) + GST_BUFFER_DURATION (a),
                                        GST_BUFFER_PTS (b) + GST_BUFFER_DURATION (b))) <= 2,
               "%s\nends at another offset or time", run->description);
}

static Run *
run_plain (const Row *row, const gfloat *noise)
{
  g_autofree gchar *text = row_text (row, TRUE);
  return checks_process (noise, N_BYTES, "%s", text);
}

GST_START_TEST (any_route_gives_one_result)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed ((guint32) __i__);
  g_auto (Row) row = row_new (rand);
  g_autofree gfloat *noise = checks_noise (N_SAMPLES);
  g_autoptr (Run) plain = run_plain (&row, noise);
  g_autofree gchar *text = row_text (&row, FALSE);
  g_autoptr (Run) run = run_new (RUN_IN " is-live=%s ! %s ! " RUN_OUT, pick (rand, "true|false"), text);

  for (gsize at = 0, size_bytes; at < N_BYTES; at += size_bytes) {
    gsize drawn = (gsize) g_rand_int_range (rand, 1, 2 << g_rand_int_range (rand, 0, 15));
    size_bytes = MIN (drawn, N_BYTES - at);
    run_push (run, "in", gst_buffer_new_memdup ((const guint8 *) noise + at, size_bytes));
  }
  run_end_input (run, "in");
  run_expect_success (run);
  expect_same_end (run, plain);
}
GST_END_TEST

typedef struct {
  Run *run;
  const Row *row;
  gboolean is_live;
  GString *log;
  GAsyncQueue *done;
} Storm;

static void
turn (const Storm *storm, const Knob *knob, const gchar *value)
{
  g_autofree gchar *name = g_strdup_printf ("e%u", knob->element);

  g_string_append_printf (storm->log, " %s.%s=%s", name, knob->name, value);
  gst_util_set_object_arg (G_OBJECT (run_element (storm->run, name)), knob->name, value);
}

static void
set_state (const Storm *storm, GstState state)
{
  g_string_append_printf (storm->log, " %s", gst_element_state_get_name (state));
  /* GstBin never finishes a change to PAUSED that comes just as it prerolls on its way to PLAYING. */
  if (state == GST_STATE_PAUSED && !storm->is_live)
    gst_element_get_state (storm->run->pipeline, NULL, NULL, GST_CLOCK_TIME_NONE);
  gst_element_set_state (storm->run->pipeline, state);
}

static void
blow (const Storm *storm)
{
  GRand *rand = storm->row->rand;
  GstElement *pipeline = storm->run->pipeline;
  gint kind = g_rand_int_range (rand, 0, 10);

  if (kind < 4) {
    const Knob *knob =
        &g_array_index (storm->row->knobs, Knob, g_rand_int_range (rand, 0, (gint) storm->row->knobs->len));
    turn (storm, knob, pick (rand, knob->choices));
  } else if (kind < 7) {
    const GstState states[] = { GST_STATE_NULL,    GST_STATE_READY,   GST_STATE_PAUSED, GST_STATE_PAUSED,
                                GST_STATE_PLAYING, GST_STATE_PLAYING, GST_STATE_PLAYING };
    set_state (storm, states[g_rand_int_range (rand, 0, G_N_ELEMENTS (states))]);
  } else if (GST_STATE_TARGET (pipeline) >= GST_STATE_PAUSED && storm->is_live) {
    g_string_append (storm->log, " flush");
    gst_element_send_event (run_element (storm->run, "in"), gst_event_new_flush_start ());
    gst_element_send_event (run_element (storm->run, "in"), gst_event_new_flush_stop (FALSE));
  } else if (GST_STATE_TARGET (pipeline) >= GST_STATE_PAUSED) {
    /* A seek that does not flush waits for the stream, which only flows while playing. */
    gboolean flushes = chance (rand, 0.7) ||
                       gst_element_get_state (pipeline, NULL, NULL, 0) != GST_STATE_CHANGE_SUCCESS ||
                       GST_STATE (pipeline) != GST_STATE_PLAYING;
    gboolean in_time = chance (rand, 0.7);
    gint64 place = in_time ? g_rand_int_range (rand, 0, 4000) * GST_MSECOND : g_rand_int_range (rand, 0, 30);
    g_string_append_printf (storm->log, " seek(%d,%" G_GINT64_FORMAT ")", flushes, place);
    gst_element_seek_simple (pipeline, in_time ? GST_FORMAT_TIME : GST_FORMAT_DEFAULT,
                             flushes ? GST_SEEK_FLAG_FLUSH : GST_SEEK_FLAG_NONE, place);
  }
}

/* A file's pipeline is left paused at its start, with the first settings. */
static gpointer
rage (gpointer data)
{
  const Storm *storm = data;
  GstElement *pipeline = storm->run->pipeline;

  set_state (storm, GST_STATE_PLAYING);
  for (guint b = 0; b < N_BLOWS; b++) {
    g_usleep (
        (gulong) g_rand_int_range (storm->row->rand, 0, 1 << g_rand_int_range (storm->row->rand, 0, 13)));
    blow (storm);
  }
  for (guint k = 0; k < storm->row->knobs->len; k++)
    turn (storm, &g_array_index (storm->row->knobs, Knob, k),
          g_array_index (storm->row->knobs, Knob, k).value);
  set_state (storm, storm->is_live ? GST_STATE_NULL : GST_STATE_PAUSED);
  gst_element_get_state (pipeline, NULL, NULL, GST_CLOCK_TIME_NONE);
  if (!storm->is_live && gst_element_seek_simple (pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0))
    gst_element_get_state (pipeline, NULL, NULL, GST_CLOCK_TIME_NONE);
  g_async_queue_push (storm->done, storm->done);
  return NULL;
}

static gboolean
has_ended (GstPad *pad)
{
  g_autoptr (GstEvent) end = gst_pad_get_sticky_event (pad, GST_EVENT_EOS, 0);
  return end != NULL;
}

GST_START_TEST (no_storm_deadlocks)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed ((guint32) __i__);
  g_auto (Row) row = row_new (rand);
  g_autofree gfloat *noise = checks_noise (N_SAMPLES);
  g_autofree gchar *text = row_text (&row, FALSE);
  const gchar *source = pick (rand, "filesrc location=in blocksize=1001|filesrc location=in|cufftfilesrc "
                                    "location=in blocksize=5000|fakesrc is-live=true sizetype=random "
                                    "sizemin=1 filltype=zero ! identity sleep-time=200");
  g_auto (GStrv) words = g_strsplit (source, " ", 2);
  g_autoptr (Run) run = run_new ("%s name=in %s ! %s ! " RUN_OUT, words[0], words[1], text);
  g_autoptr (GString) log = g_string_new (NULL);
  g_autoptr (GAsyncQueue) done = g_async_queue_new ();
  Storm storm = { run, &row, strstr (source, "is-live") != NULL, log, done };

  fail_unless (g_file_set_contents ("in", (const gchar *) noise, N_BYTES, NULL));
  GThread *thread = g_thread_new ("storm", rage, &storm);
  /* The pipeline could not be stopped either, so the case cannot just fail. */
  if (!g_async_queue_timeout_pop (done, PATIENCE))
    g_error ("%s\nhangs after%s", run->description, log->str);
  g_thread_join (thread);
  fail_if (run->errors->len, "%s\nposts %s after%s", run->description, (const gchar *) run->errors->pdata[0],
           log->str);
  if (storm.is_live)
    return;
  /* A seek to the end that does not flush may cut the input off within a sample. */
  g_ptr_array_set_size (run->warnings, 0);
  g_autoptr (Run) plain = run_plain (&row, noise);
  g_string_prepend (log, "\nafter");
  g_string_prepend (log, run->description);
  g_free (run->description);
  run->description = g_strdup (log->str);
  /* GstBin may still hold an end from before the last seek, and post that at once. */
  g_autoptr (GstPad) out = gst_element_get_static_pad (run_element (run, "out"), "sink");
  run_play (run);
  for (gint64 waited = 0; !has_ended (out) && waited < PATIENCE; waited += 1000)
    g_usleep (1000);
  run_expect_success (run);
  expect_same_end (run, plain);
}
GST_END_TEST

int
main (int argc, char **argv)
{
  const gchar *seed_text = g_getenv ("GST_CUFFT_TEST_SEED"), *runs_text = g_getenv ("GST_CUFFT_TEST_RUNS");
  gint first = seed_text ? (gint) g_ascii_strtoll (seed_text, NULL, 10) : 0;
  gint n_runs = runs_text ? (gint) g_ascii_strtoll (runs_text, NULL, 10) : N_USUAL_RUNS;

  for (gint seed = first; seed < first + n_runs; seed++) {
    g_autofree gchar *route = g_strdup_printf ("route/%d", seed), *storm = g_strdup_printf ("storm/%d", seed);
    suite_add_row (route, any_route_gives_one_result, seed, SUITE_ONCE);
    suite_add_row (storm, no_storm_deadlocks, seed, SUITE_ONCE);
  }
  return suite_main (argc, argv);
}
