/* Runs each row of the table on noise, and compares values, caps, offsets and times with the reference. */
#include <gst/app/gstappsrc.h>

#include "reference/reference.h"
#include "rows.h"
#include "support/run.h"
#include "support/suite.h"
#include "tensor/caps.h"

/* The first timestamp of input that has any. */
#define ORIGIN (5 * GST_SECOND)
#define N_RAGGED_CHUNKS 7

typedef enum {
  WHOLE,  /* one buffer, and the default chunks */
  RAGGED, /* buffers of odd sizes, several chunks, and a queue between the elements */
  APART,  /* no element can tell that the next is one of ours, so each gets plain memory */
} Feed;
static const gchar *const feed_names[] = { "whole", "ragged", "apart" };
static const gchar *const feed_links[] = { " ! ", " ! queue ! ", " ! identity drop-allocation=true ! " };

/* One source, and the steps that follow it. */
typedef struct {
  GStrv texts;
  GPtrArray *steps;
  RefLayout *layout;
  GBytes *noise;
  RefStream *expected;
  gsize n_chunked_frames; /* that leave the first cufftchunk */
} Branch;

static void
branch_free (Branch *branch)
{
  g_strfreev (branch->texts);
  g_ptr_array_unref (branch->steps);
  ref_layout_free (branch->layout);
  g_bytes_unref (branch->noise);
  ref_stream_free (branch->expected);
  g_free (branch);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Branch, branch_free)

static gboolean
is_step (const Branch *branch, guint at, const gchar *name)
{
  return gst_structure_has_name (branch->steps->pdata[at], name);
}

static Branch *
branch_new (const gchar *pipeline, gsize n_frames, guint32 seed, const Branch *second)
{
  Branch *branch = g_new0 (Branch, 1);

  branch->texts = g_strsplit (pipeline, " ! ", -1);
  branch->steps = ref_steps_parse (pipeline);
  branch->layout = ref_layout_new (branch->steps->pdata[0]);
  branch->noise = ref_layout_noise (branch->layout, n_frames, seed);
  branch->expected = ref_layout_read (branch->layout, g_bytes_get_data (branch->noise, NULL),
                                      g_bytes_get_size (branch->noise));
  for (guint at = 0; at < branch->steps->len; at++) {
    ref_apply (branch->expected, branch->steps, at, second ? second->expected : NULL);
    if (is_step (branch, at, "cufftchunk") && !branch->n_chunked_frames)
      branch->n_chunked_frames = branch->expected->axes[0].size;
  }
  return branch;
}

static gboolean
is_raw (const Branch *branch)
{
  return is_step (branch, 0, "cufftchunk");
}

static void
branch_write (const Branch *branch, const gchar *source, Feed feed, GString *text)
{
  gboolean sets_frames = feed == RAGGED;

  g_string_append_printf (text, "appsrc name=%s max-bytes=0 ", source);
  if (!is_raw (branch))
    g_string_append_printf (text, "format=time caps=\"%s\"", branch->texts[0]);
  for (guint at = !is_raw (branch); branch->texts[at]; at++) {
    gboolean is_caps = strchr (gst_structure_get_name (branch->steps->pdata[at]), '/') != NULL;
    g_string_append (text, at == 0 || is_caps ? " ! " : feed_links[feed]);
    if (is_step (branch, at, "cufftcombine"))
      g_string_append_printf (text, "both.sink_0 %s name=both", branch->texts[at]);
    else
      g_string_append (text, branch->texts[at]);
    if (sets_frames && is_step (branch, at, "cufftchunk")) {
      g_string_append_printf (text, " frames=%zu", (branch->n_chunked_frames - 1) / N_RAGGED_CHUNKS + 1);
      sets_frames = FALSE;
    }
  }
}

static GstClockTime
time_of (gdouble rate, guint64 frame)
{
  return (GstClockTime) floorl ((long double) frame * GST_SECOND / rate);
}

static gboolean
is_stamped (const Branch *branch)
{
  return !is_raw (branch) && branch->layout->frame->rate > 0;
}

/* Raw bytes are cut anywhere, other input between frames, and video after every frame. */
static void
branch_push (const Branch *branch, const gchar *source, Feed feed, Run *run, GRand *rand)
{
  gsize unit = is_raw (branch) ? 1 : branch->layout->frame_bytes;
  gsize n_units = g_bytes_get_size (branch->noise) / unit;
  const guint8 *data = g_bytes_get_data (branch->noise, NULL);

  for (gsize at = 0, n; at < n_units; at += n) {
    gsize most = g_rand_boolean (rand) ? 3 : n_units / 8 + 1;
    n = is_step (branch, 0, "video/x-raw") ? 1 : feed == RAGGED ? 1 + g_rand_int (rand) % most : n_units;
    n = MIN (n, n_units - at);
    GstBuffer *buffer = gst_buffer_new_memdup (data + at * unit, n * unit);
    if (is_stamped (branch))
      GST_BUFFER_PTS (buffer) = ORIGIN + time_of (branch->layout->frame->rate, at);
    run_push (run, source, buffer);
  }
  run_end_input (run, source);
}

static void
check_text (const gchar *where, const gchar *what, const gchar *got, const gchar *expected)
{
  fail_unless (g_str_equal (got, expected), "%s\n%s is \"%s\", not \"%s\"", where, what, got, expected);
}

static void
check_coords (const gchar *where, const GstCufftAxis *got, const RefAxis *expected)
{
  gdouble rounding =
      1e-12 * (fabs (expected->ticks[0].coord) + fabs (expected->ticks[expected->size / 2].coord));

  for (gsize i = 0; i < expected->size; i++) {
    gdouble coord = gst_cufft_axis_coord (got, i), wanted = expected->ticks[i].coord;
    if (!isnan (wanted) && !(fabs (coord - wanted) <= rounding))
      ck_abort_msg ("%s\n%s[%zu] lies at %.15g, not %.15g", where, expected->name, i, coord, wanted);
  }
}

/* Checks tensor caps, and returns the layout that they describe. */
static RefLayout *
check_tensor_caps (const gchar *where, const GstCaps *caps, const RefStream *expected)
{
  const GstStructure *structure = gst_caps_get_structure (caps, 0);
  g_autoptr (GString) shape = g_string_new (NULL), names = g_string_new (NULL);
  g_autoptr (GstCufftInfo) info = gst_cufft_caps_parse (caps, NULL);
  gdouble rate = 0;

  check_text (where, "the media type", gst_structure_get_name (structure), "application/x-tensor");
  fail_unless (info, "%s\nthe plugin cannot read its own caps", where);
  for (guint a = 1; a < expected->rank; a++) {
    g_string_append_printf (shape, "%s%zu", a > 1 ? "x" : "", expected->axes[a].size);
    g_string_append_printf (names, "%s%s", a > 1 ? ":" : "", expected->axes[a].name);
  }
  check_text (where, "shape", ref_text (structure, "shape", ""), shape->str);
  check_text (where, "axes", ref_text (structure, "axes", ""), names->str);
  if (expected->format)
    check_text (where, "format", ref_text (structure, "format", ""), expected->format);
  fail_unless (info->has_time == expected->has_time, "%s\ntime %s", where,
               info->has_time ? "goes on" : "has ended");
  gst_structure_get_double (structure, "rate", &rate);
  fail_if (expected->has_time && fabs (rate - expected->rate) > 1e-14 * rate, "%s\nrate is %.17g, not %.17g",
           where, rate, expected->rate);
  for (guint a = 1; a < expected->rank; a++)
    check_coords (where, &info->axes[a - 1], &expected->axes[a]);

  g_autoptr (GstStructure) dense = gst_structure_copy (structure);
  gst_structure_remove_fields (dense, "rate", "zero", "scale", NULL);
  RefLayout *layout = ref_layout_new (dense);
  layout->zero = info->zero;
  layout->scale = info->scale;
  return layout;
}

/* Checks the caps of audio or video, and returns the layout that they describe. */
static RefLayout *
check_media_caps (const gchar *where, const GstCaps *caps, const RefStream *expected)
{
  const GstStructure *structure = gst_caps_get_structure (caps, 0);
  g_autoptr (GstStructure) texts = gst_structure_new_empty (gst_structure_get_name (structure));

  for (gint i = 0; i < gst_structure_n_fields (structure); i++) {
    const gchar *key = gst_structure_nth_field_name (structure, i);
    g_autofree gchar *text = gst_value_serialize (gst_structure_get_value (structure, key));
    gst_structure_set (texts, key, G_TYPE_STRING, text, NULL);
  }
  RefLayout *layout = ref_layout_new (texts);
  fail_unless (layout->frame->rank == expected->rank, "%s\nthe rank is wrong", where);
  for (guint a = 1; a < expected->rank; a++)
    fail_unless (layout->frame->axes[a].size == expected->axes[a].size, "%s\n%s has %zu values", where,
                 expected->axes[a].name, layout->frame->axes[a].size);
  fail_if (fabs (layout->frame->rate - expected->rate) > 1e-14 * expected->rate, "%s\nthe rate is %g, not %g",
           where, layout->frame->rate, expected->rate);
  return layout;
}

static void
check_values (const gchar *where, const RefStream *got, const RefStream *expected)
{
  gsize worst = 0;
  gdouble worst_excess = 0;

  fail_unless (got->is_complex == expected->is_complex, "%s\nthe values are %s", where,
               got->is_complex ? "complex" : "real");
  for (gsize i = 0, n = ref_count (expected, 0); i < n; i++) {
    const RefValue *wanted = &expected->values[i];
    /* The second term is for the rounding in this comparison. */
    gdouble excess = cabs (got->values[i].value - wanted->value) /
                     (wanted->slack + 4 * DBL_EPSILON * cabs (wanted->value) + DBL_MIN);
    if (!(excess <= worst_excess)) {
      worst_excess = isnan (excess) ? INFINITY : excess;
      worst = i;
    }
  }
  g_autoptr (GString) index = g_string_new (NULL);
  for (guint a = 0; a < expected->rank; a++)
    g_string_append_printf (index, " %s=%zu", expected->axes[a].name, ref_position (expected, a, worst));
  double complex value = got->values[worst].value, wanted = expected->values[worst].value;
  fail_unless (worst_excess <= 1, "%s\nthe worst value, at%s, is %.12g%+.12gi, not %.12g%+.12gi within %.3g",
               where, index->str, creal (value), cimag (value), creal (wanted), cimag (wanted),
               expected->values[worst].slack);
}

static void
check_stamps (const gchar *where, const RunTap *out, gsize frame_bytes, const RefStream *expected,
              GstClockTime origin)
{
  guint64 frame = 0;

  for (guint b = 0; b < out->buffers->len; b++) {
    const GstBuffer *buffer = out->buffers->pdata[b];
    gsize size_bytes = g_array_index (out->sizes, gsize, b);
    fail_unless (size_bytes && size_bytes % frame_bytes == 0, "%s\nbuffer %u has %zu bytes, and a frame %zu",
                 where, b, size_bytes, frame_bytes);
    fail_unless (GST_BUFFER_OFFSET (buffer) == frame,
                 "%s\nbuffer %u has the offset %" G_GINT64_FORMAT ", not %" G_GUINT64_FORMAT, where, b,
                 GST_BUFFER_OFFSET (buffer), frame);

    GstClockTime pts = GST_BUFFER_PTS (buffer);
    if (b == 0 && expected->is_late && GST_CLOCK_TIME_IS_VALID (pts))
      origin = pts;
    if (expected->has_time && expected->rate > 0) {
      GstClockTime begin = origin + time_of (expected->rate, frame);
      GstClockTime end = origin + time_of (expected->rate, frame + size_bytes / frame_bytes);
      fail_unless (ABS (GST_CLOCK_DIFF (begin, pts)) <= 1 &&
                       ABS (GST_CLOCK_DIFF (end, pts + GST_BUFFER_DURATION (buffer))) <= 1,
                   "%s\nbuffer %u starts at %" GST_TIME_FORMAT " for %" GST_TIME_FORMAT
                   ", not at %" GST_TIME_FORMAT " until %" GST_TIME_FORMAT,
                   where, b, GST_TIME_ARGS (pts), GST_TIME_ARGS (GST_BUFFER_DURATION (buffer)),
                   GST_TIME_ARGS (begin), GST_TIME_ARGS (end));
    } else if (expected->rate == 0) {
      fail_if (GST_CLOCK_TIME_IS_VALID (pts), "%s\nbuffer %u has a timestamp, with no rate", where, b);
    }
    frame += size_bytes / frame_bytes;
  }
  fail_unless (frame == expected->axes[0].size, "%s\n%" G_GUINT64_FORMAT " frames came out, not %zu", where,
               frame, expected->axes[0].size);
}

static void
check_output (const gchar *where, const RunTap *out, const Branch *branch)
{
  const RefStream *expected = branch->expected;
  guint last = branch->steps->len - 1;
  gboolean is_media = is_step (branch, last, "audio/x-raw") || is_step (branch, last, "video/x-raw");

  fail_unless (out->caps && out->saw_eos, "%s\nno caps, or no end of the stream", where);
  g_autoptr (RefLayout) layout =
      (is_media ? check_media_caps : check_tensor_caps) (where, out->caps, expected);
  check_stamps (where, out, layout->frame_bytes, expected, is_stamped (branch) ? ORIGIN : 0);
  if (expected->is_packed) {
    layout->zero = expected->zero;
    layout->scale = 1 / expected->scale;
  }
  g_autoptr (RefStream) got = ref_layout_read (layout, out->bytes->data, out->bytes->len);
  check_values (where, got, expected);
}

GST_START_TEST (row_matches_reference)
{
  const Row *row = &g_array_index (rows_get (), Row, __i__);
  const gchar *joint = strstr (row->pipeline, " ! cufftcombine"),
              *seed_text = g_getenv ("GST_CUFFT_TEST_SEED");
  guint32 seed = seed_text ? g_ascii_strtoull (seed_text, NULL, 10) : g_str_hash (row->name);
  g_autofree gchar *front = joint ? g_strndup (row->pipeline, joint - row->pipeline) : NULL;
  g_autoptr (Branch) second =
      joint ? branch_new (row->second ? row->second : front, row->n_frames, ~seed, NULL) : NULL;
  g_autoptr (Branch) first = branch_new (row->pipeline, row->n_frames, seed, second);
  g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
  /* Handing plain memory on is the same on every device, and on a GPU it would compile many more kernels. */
  Feed last = g_str_equal (suite_device (), "cpu") ? APART : RAGGED;

  for (Feed feed = WHOLE; feed <= last; feed++) {
    g_autoptr (GString) text = g_string_new (NULL);
    if (second) {
      branch_write (second, "second", feed, text);
      g_string_append (text, " ! both.sink_1 ");
    }
    branch_write (first, "first", feed, text);

    g_autoptr (Run) run = run_new ("%s ! " RUN_OUT, text->str);
    g_autofree gchar *where =
        g_strdup_printf ("fed %s, GST_CUFFT_TEST_SEED=%u\n%s", feed_names[feed], seed, text->str);
    branch_push (first, "first", feed, run, rand);
    if (second)
      branch_push (second, "second", feed, run, rand);
    run_expect_success (run);
    check_output (where, run->out, first);
  }
}
GST_END_TEST

GST_START_TEST (reference_is_the_defining_sum)
{
  enum { N = 2 * 2 * 3 * 5 * 7 };
  double complex in[N], out[N];

  for (guint j = 0; j < N; j++)
    in[j] = sin (j * j) + I * cos (3 * j);
  ref_dft (in, out, N, -1);
  for (guint k = 0; k < N; k++) {
    double complex sum = 0;
    for (guint j = 0; j < N; j++)
      sum += in[j] * cexp (-2 * G_PI * I * (j * k % N) / N);
    fail_unless (cabs (out[k] - sum) < 1e-11, "bin %u", k);
  }
}
GST_END_TEST

int
main (int argc, char **argv)
{
  const GArray *rows = rows_get ();

  suite_add (reference_is_the_defining_sum, SUITE_ONCE);
  for (guint i = 0; i < rows->len; i++)
    suite_add_row (g_array_index (rows, Row, i).name, row_matches_reference, i, SUITE_EACH_DEVICE);
  return suite_main (argc, argv);
}
