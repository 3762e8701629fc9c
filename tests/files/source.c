/* cufftfilesrc as an element: its buffers, caps, queries, seeks and failures. */
#include "support/run.h"
#include "support/suite.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define N_WORDS 10000
#define RATE 44100

/* Each sample holds its own index. */
static guint32 words[N_WORDS];

static void
write_words (const gchar *path)
{
  for (guint32 i = 0; i < N_WORDS; i++)
    words[i] = GUINT32_TO_LE (i);
  fail_unless (g_file_set_contents (path, (const gchar *) words, sizeof words, NULL));
}

static void
write_recording (const gchar *captures)
{
  g_autofree gchar *meta = g_strdup_printf (
      "{\"global\": {\"core:datatype\": \"ru32_le\", \"core:sample_rate\": %d}, \"captures\": [%s]}", RATE,
      captures);

  write_words ("in.sigmf-data");
  fail_unless (g_file_set_contents ("in.sigmf-meta", meta, -1, NULL));
}

static void
expect_words (const RunTap *tap, guint first, guint end)
{
  gsize size_bytes = (end - first) * sizeof *words;

  fail_unless (tap->bytes->len >= size_bytes);
  fail_unless (!memcmp (tap->bytes->data + tap->bytes->len - size_bytes, words + first, size_bytes));
}

static void
expect_place (Run *run, GstFormat format, gint64 position, gint64 duration)
{
  gint64 value;

  fail_unless (gst_element_query_position (run_element (run, "source"), format, &value));
  fail_unless_equals_int64 (value, position);
  fail_unless (gst_element_query_duration (run_element (run, "source"), format, &value));
  fail_unless_equals_int64 (value, duration);
}

/* The sink then holds the first buffer, and the source waits. */
static void
preroll (Run *run)
{
  gst_element_set_state (run->pipeline, GST_STATE_PAUSED);
  fail_unless_equals_int (gst_element_get_state (run->pipeline, NULL, NULL, GST_CLOCK_TIME_NONE),
                          GST_STATE_CHANGE_SUCCESS);
}

GST_START_TEST (raw_bytes_come_in_order)
{
  write_words ("in.bin");
  g_autoptr (Run) run =
      run_new ("cufftfilesrc name=source location=in.bin blocksize=333 threads=%d ! " RUN_OUT, __i__);

  preroll (run);
  expect_place (run, GST_FORMAT_BYTES, 333, sizeof words);
  run_expect_success (run);
  fail_unless (!run->out->caps);
  fail_unless_equals_int (run->out->bytes->len, sizeof words);
  expect_words (run->out, 0, N_WORDS);
  run_expect_success (run);
  expect_words (run->out, 0, N_WORDS);
}
GST_END_TEST

GST_START_TEST (buffers_hold_whole_stamped_frames)
{
  write_recording ("");
  g_autoptr (Run) run = run_new ("cufftfilesrc name=source location=in.sigmf-meta blocksize=1001 threads=3 ! "
                                 "application/x-tensor,rate=44100 ! " RUN_OUT);

  preroll (run);
  expect_place (run, GST_FORMAT_DEFAULT, 250, N_WORDS);
  expect_place (run, GST_FORMAT_TIME, 250 * GST_SECOND / RATE, N_WORDS * GST_SECOND / RATE);
  run_expect_success (run);
  fail_unless_equals_int (run->out->buffers->len, 40);
  for (guint64 i = 0; i < 40; i++) {
    fail_unless_equals_uint64 (GST_BUFFER_OFFSET (run->out->buffers->pdata[i]), i * 250);
    fail_unless_equals_uint64 (GST_BUFFER_PTS (run->out->buffers->pdata[i]), i * 250 * GST_SECOND / RATE);
  }
  expect_words (run->out, 0, N_WORDS);
}
GST_END_TEST

static GstPadProbeReturn
log_stream (G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer log)
{
  gdouble frequency = 0;
  GstCaps *caps;

  if (GST_IS_BUFFER (info->data)) {
    g_string_append_printf (log, "%s%" G_GUINT64_FORMAT " ", GST_BUFFER_IS_DISCONT (info->data) ? "!" : "",
                            GST_BUFFER_OFFSET (info->data));
  } else if (GST_EVENT_TYPE (info->data) == GST_EVENT_CAPS) {
    gst_event_parse_caps (info->data, &caps);
    gst_structure_get_double (gst_caps_get_structure (caps, 0), "center-frequency", &frequency);
    g_string_append_printf (log, "%gHz ", frequency);
  }
  return GST_PAD_PROBE_OK;
}

static void
probe (Run *run, GstPadProbeType type, GstPadProbeCallback callback, gpointer data)
{
  gst_pad_add_probe (run_element (run, "source")->srcpads->data, type, callback, data, NULL);
}

GST_START_TEST (retune_gives_caps_and_gap_gives_discont)
{
  write_recording ("{\"core:sample_start\": 0, \"core:global_index\": 70, \"core:frequency\": 5},"
                   "{\"core:sample_start\": 10, \"core:global_index\": 80, \"core:frequency\": 5},"
                   "{\"core:sample_start\": 100, \"core:global_index\": 170, \"core:frequency\": 6},"
                   "{\"core:sample_start\": 200, \"core:global_index\": 300, \"core:frequency\": 6},"
                   "{\"core:sample_start\": 300, \"core:global_index\": 0}");
  g_autoptr (GString) log = g_string_new (NULL);
  g_autoptr (Run) run = run_new ("cufftfilesrc name=source location=in.sigmf-meta threads=3 ! " RUN_OUT);

  probe (run, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, log_stream, log);
  run_expect_success (run);
  fail_unless_equals_string (log->str, "5Hz !0 6Hz 100 !230 0Hz !330 ");
  expect_words (run->out, 0, N_WORDS);
}
GST_END_TEST

static const struct {
  const gchar *name, *location;
  GstFormat format;
  gint64 start, stop;
  guint first, end; /* in words */
} seeks[] = {
  { "seek/bytes", "in.bin", GST_FORMAT_BYTES, 400, 8000, 100, 2000 },
  { "seek/time", "in.sigmf-meta", GST_FORMAT_TIME, 100 * GST_MSECOND + 1, 200 * GST_MSECOND, 4411, 8820 },
  { "seek/frames", "in.sigmf-meta", GST_FORMAT_DEFAULT, 7, 9001, 7, 9001 },
  { "seek/frames-with-no-rate", "in.cs16", GST_FORMAT_DEFAULT, 9000, -1, 9000, N_WORDS },
  { "seek/rewind-with-no-rate", "in.cs16", GST_FORMAT_TIME, 0, -1, 0, N_WORDS },
};

GST_START_TEST (seek)
{
  write_recording ("");
  write_words ("in.bin");
  write_words ("in.cs16");
  g_autoptr (Run) run =
      run_new ("cufftfilesrc location=%s blocksize=400 threads=3 ! " RUN_OUT, seeks[__i__].location);

  preroll (run);
  fail_if (gst_element_seek_simple (run->pipeline, GST_FORMAT_BUFFERS, GST_SEEK_FLAG_FLUSH, 1));
  fail_unless (gst_element_seek (run->pipeline, 1, seeks[__i__].format, GST_SEEK_FLAG_FLUSH,
                                 GST_SEEK_TYPE_SET, seeks[__i__].start, GST_SEEK_TYPE_SET,
                                 seeks[__i__].stop));
  run_expect_success (run);
  fail_unless_equals_int (run->out->bytes->len, 400 + 4 * (seeks[__i__].end - seeks[__i__].first));
  expect_words (run->out, seeks[__i__].first, seeks[__i__].end);
}
GST_END_TEST

/* An allocator that runs out at every other call. */
typedef GstAllocator Fickle;
typedef GstAllocatorClass FickleClass;
GType fickle_get_type (void);
G_DEFINE_TYPE (Fickle, fickle, GST_TYPE_ALLOCATOR)
static gint n_allocations;

static GstMemory *
fickle_alloc (G_GNUC_UNUSED GstAllocator *allocator, gsize size_bytes, GstAllocationParams *params)
{
  return g_atomic_int_add (&n_allocations, 1) % 2 ? NULL : gst_allocator_alloc (NULL, size_bytes, params);
}

static void
fickle_class_init (FickleClass *klass)
{
  klass->alloc = fickle_alloc;
}

static void
fickle_init (G_GNUC_UNUSED Fickle *self)
{
}

static GstPadProbeReturn
offer_allocator (G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer allocator)
{
  if (GST_QUERY_TYPE (info->data) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  gst_query_add_allocation_param (info->data, allocator, NULL);

  return GST_PAD_PROBE_HANDLED;
}

GST_START_TEST (reads_ahead_into_offered_memory)
{
  write_words ("in.bin");
  g_autoptr (GstAllocator) allocator = gst_object_ref_sink (g_object_new (fickle_get_type (), NULL));
  g_autoptr (Run) run =
      run_new ("cufftfilesrc name=source location=in.bin blocksize=400 threads=3 ! " RUN_OUT);

  probe (run, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH, offer_allocator, allocator);
  preroll (run);
  /* Stopping waits for the reads under way, so the count is final. */
  gst_element_set_state (run->pipeline, GST_STATE_READY);
  fail_unless_equals_int (n_allocations, 3 + 2);
  run_expect_success (run);
  fail_unless_equals_int (n_allocations, 3 + 2 + 100);
  expect_words (run->out, 0, N_WORDS);
}
GST_END_TEST

static GstPadProbeReturn
truncate_and_read (G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer last)
{
  fail_unless (truncate ("in.npy", 100) == 0);
  gst_buffer_extract (info->data, gst_buffer_get_size (info->data) - 1, last, 1);
  return GST_PAD_PROBE_OK;
}

/* The file is sparse, so it takes no space. */
GST_START_TEST (huge_frame_outlives_its_file)
{
  static const gchar header[] =
      "\x93NUMPY\1\0\x46\0{'descr': '|u1', 'fortran_order': False, 'shape': (2, 1, 1073741824)}\n";
  gint fd = open ("in.npy", O_WRONLY | O_CREAT, 0600);
  guint8 last = 0;

  fail_unless (pwrite (fd, header, 80, 0) == 80 && pwrite (fd, "\7", 1, 79 + (1LL << 30)) == 1 &&
               ftruncate (fd, 80 + (2LL << 30)) == 0 && close (fd) == 0);
  g_autoptr (Run) run = run_new ("cufftfilesrc name=source location=in.npy ! fakesink");
  g_autoptr (Run) crowded = run_new ("cufftfilesrc location=in.npy ! cufftchunk scratch=absent ! fakesink");

  g_setenv ("GST_CUFFT_HOST_MEMORY", "1G", TRUE);
  run_expect_error (crowded, "scratch folder absent");
  g_unsetenv ("GST_CUFFT_HOST_MEMORY");
  probe (run, GST_PAD_PROBE_TYPE_BUFFER, truncate_and_read, &last);
  run_expect_error (run, "in.npy|cut short");
  fail_unless_equals_int (last, 7);
}
GST_END_TEST

GST_START_TEST (input_that_shrinks)
{
  write_words ("in.bin");
  g_autoptr (Run) run = run_new ("cufftfilesrc location=in.bin blocksize=400 threads=3 ! " RUN_OUT);

  preroll (run);
  fail_unless (truncate ("in.bin", 20000) == 0);
  run_expect_error (run, "in.bin|cut short");
  fail_if (run->out->saw_eos);
}
GST_END_TEST

static const struct {
  const gchar *name, *settings, *words;
} refusals[] = {
  { "refuse/no-location", "", "location" },
  { "refuse/missing", "location=absent.nc", "absent.nc|no such file" },
  { "refuse/folder", "location=.", "folder" },
  { "refuse/fifo", "location=fifo", "filesrc" },
  { "refuse/empty", "location=empty", "empty" },
  { "refuse/less-than-a-sample", "location=short.cf32", "0 whole samples|3 bytes" },
  { "refuse/threads", "location=in.cu8 threads=-1", "threads=-1" },
  { "refuse/axes", "location=in.cu8 axes=x", "axes=x|cufftchunk" },
  { "refuse/caps", "location=in.cu8 ! audioconvert", "cu8|audio/x-raw" },
};

GST_START_TEST (refuse)
{
  write_words ("in.cu8");
  fail_unless (mkfifo ("fifo", 0600) == 0 && g_file_set_contents ("empty", "", 0, NULL) &&
               g_file_set_contents ("short.cf32", "abc", 3, NULL));
  g_autoptr (Run) run = run_new ("cufftfilesrc %s ! " RUN_OUT, refusals[__i__].settings);

  run_expect_error (run, refusals[__i__].words);
}
GST_END_TEST

int
main (int argc, char **argv)
{
  suite_add_row ("raw_bytes_come_in_order/one-thread", raw_bytes_come_in_order, 1, SUITE_ONCE);
  suite_add_row ("raw_bytes_come_in_order/many-threads", raw_bytes_come_in_order, 14, SUITE_ONCE);
  suite_add (buffers_hold_whole_stamped_frames, SUITE_ONCE);
  suite_add (retune_gives_caps_and_gap_gives_discont, SUITE_ONCE);
  suite_add (reads_ahead_into_offered_memory, SUITE_ONCE);
  suite_add (huge_frame_outlives_its_file, SUITE_ONCE);
  suite_add (input_that_shrinks, SUITE_ONCE);
  for (guint i = 0; i < G_N_ELEMENTS (seeks); i++)
    suite_add_row (seeks[i].name, seek, (gint) i, SUITE_ONCE);
  for (guint i = 0; i < G_N_ELEMENTS (refusals); i++)
    suite_add_row (refusals[i].name, refuse, (gint) i, SUITE_ONCE);
  return suite_main (argc, argv);
}
