/* cufftfilesink as an element: when NAME.partial becomes NAME, and what happens to an older NAME. */
#include "support/checks.h"
#include "support/suite.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define INPUT "0123456789abcdef"
#define OLDER "older"
#define SINK "cufftfilesink name=sink location=out.bin"

static void
set_up (void)
{
  fail_unless (g_file_set_contents ("in.bin", INPUT, -1, NULL) &&
               g_file_set_contents ("out.bin", OLDER, -1, NULL));
}

/* NULL: there is no such file. */
static void
expect (const gchar *path, const gchar *text)
{
  if (text)
    checks_expect_file (path, text, strlen (text));
  else
    fail_if (g_file_test (path, G_FILE_TEST_EXISTS), "%s exists", path);
}

static void
expect_files (const gchar *named, const gchar *partial)
{
  expect ("out.bin", named);
  expect ("out.bin.partial", partial);
}

static GstBuffer *
buffer_of (const gchar *text)
{
  return gst_buffer_new_memdup (text, strlen (text));
}

/* Returns once `text` has been written. A serialized query waits for the buffer in hand. */
static void
push_and_wait (Run *run, const gchar *text)
{
  RunTap *tap = run_tap (run, "sink", "sink");
  g_autoptr (GstQuery) drain = gst_query_new_drain ();

  run_push (run, "in", buffer_of (text));
  run_wait_for_bytes (run, tap, strlen (text));
  gst_pad_query (run_element (run, "sink")->sinkpads->data, drain);
}

static const struct {
  const gchar *name, *pipeline;
  const gchar *error; /* or NULL */
  const gchar *named, *partial;
} jobs[] = {
  { "job/our-source", "cufftfilesrc location=in.bin blocksize=3 ! queue ! " SINK, NULL, INPUT },
  { "job/stock-source", "filesrc location=in.bin blocksize=3 ! ( queue ! " SINK " )", NULL, INPUT },
  { "job/onto-the-input", "cufftfilesrc location=out.bin blocksize=1 ! " SINK, NULL, OLDER },
  { "job/frames-in-pieces", "filesrc location=in.bin blocksize=3 ! application/x-tensor,format=f64 ! " SINK,
    NULL, INPUT },
  { "job/two-sources", "concat name=c ! " SINK " filesrc location=in.bin ! c. filesrc location=out.bin ! c.",
    NULL, INPUT OLDER },
  { "job/our-source-stops-early", "cufftfilesrc location=in.bin blocksize=3 num-buffers=2 ! " SINK,
    "6 of 16 bytes|out.bin.partial", OLDER, "012345" },
  { "job/stock-source-stops-early", "( filesrc location=in.bin blocksize=3 num-buffers=2 ) ! tee ! " SINK,
    "6 of 16 bytes", OLDER, "012345" },
  { "job/second-source-stops-early",
    "concat name=c ! " SINK
    " filesrc location=in.bin ! c. filesrc location=in.bin blocksize=1 num-buffers=1 ! c.",
    "1 of 16", OLDER, INPUT "0" },
  { "job/empty", "fakesrc num-buffers=2 ! " SINK, "out.bin|not written", OLDER },
  { "job/source-fails-to-start", "cufftfilesrc location=absent ! " SINK, "absent", OLDER },
  { "job/bad-caps", "filesrc location=in.bin ! application/x-tensor,format=f33 ! " SINK, "f33", OLDER },
  { "job/not-tensors", "filesrc location=in.bin ! " SINK " type=npy", "cufftchunk", OLDER },
  { "job/bad-type", "filesrc location=in.bin ! " SINK " type=xls", "type=xls|npy", OLDER },
  { "job/no-location", "filesrc location=in.bin ! cufftfilesink", "location", OLDER },
  { "job/no-folder", "filesrc location=in.bin ! cufftfilesink location=absent/out", "absent/out|no such",
    OLDER },
  { "job/folder", "filesrc location=in.bin ! cufftfilesink location=.", "folder", OLDER },
  { "job/null-device", "filesrc location=in.bin ! cufftfilesink location=/dev/null", NULL, OLDER },
  { "job/full-device", "filesrc location=in.bin ! cufftfilesink location=/dev/full", "/dev/full|no space",
    OLDER },
  { "job/one-name-twice",
    "filesrc location=in.bin ! tee name=t ! " SINK " t. ! cufftfilesink location=out.bin",
    "location of its own", OLDER, INPUT },
};

GST_START_TEST (job)
{
  set_up ();
  g_autoptr (Run) run = run_new ("%s", jobs[__i__].pipeline);

  if (jobs[__i__].error)
    run_expect_error (run, jobs[__i__].error);
  else
    run_expect_success (run);
  expect_files (jobs[__i__].named, jobs[__i__].partial);
}
GST_END_TEST

GST_START_TEST (stopping_names_only_a_stream_of_unknown_length)
{
  set_up ();
  g_autoptr (Run) run = run_new (RUN_IN " size=%d ! " SINK, __i__);

  push_and_wait (run, "abc");
  expect_files (OLDER, "abc");
  gst_element_set_state (run->pipeline, GST_STATE_NULL);
  expect_files (__i__ < 0 ? "abc" : OLDER, __i__ < 0 ? NULL : "abc");
  fail_unless_equals_int (run->errors->len, 0);
}
GST_END_TEST

/* The run's own handler drops every message, as an application's may. */
GST_START_TEST (error_elsewhere_then_eos)
{
  set_up ();
  g_autoptr (Run) run = run_new (RUN_IN " ! " SINK " ( fakesrc name=other num-buffers=0 ! fakesink )");
  g_autoptr (GstEvent) eos = gst_event_new_eos ();

  push_and_wait (run, "abc");
  GST_ELEMENT_ERROR (run_element (run, "other"), CORE, FAILED, ("elsewhere"), (NULL));
  gst_pad_send_event (run_element (run, "sink")->sinkpads->data, g_steal_pointer (&eos));
  run_expect_error (run, "elsewhere");
  expect_files (OLDER, "abc");

  g_ptr_array_set_size (run->errors, 0);
  run_feed (run, "in", "again", 5, 0);
  run_expect_success (run);
  expect_files ("again", NULL);
}
GST_END_TEST

/* An allocator whose memory cannot be mapped. */
typedef GstAllocator Sealed;
typedef GstAllocatorClass SealedClass;
GType sealed_get_type (void);
G_DEFINE_TYPE (Sealed, sealed, GST_TYPE_ALLOCATOR)

static gpointer
sealed_map (G_GNUC_UNUSED GstMemory *memory, G_GNUC_UNUSED gsize size_bytes, G_GNUC_UNUSED GstMapFlags flags)
{
  return NULL;
}

static void
sealed_free (G_GNUC_UNUSED GstAllocator *allocator, GstMemory *memory)
{
  g_free (memory);
}

static void
sealed_class_init (SealedClass *klass)
{
  klass->free = sealed_free;
}

static void
sealed_init (Sealed *self)
{
  self->mem_map = sealed_map;
}

GST_START_TEST (buffer_that_cannot_be_mapped)
{
  set_up ();
  g_autoptr (GstAllocator) allocator = gst_object_ref_sink (g_object_new (sealed_get_type (), NULL));
  g_autoptr (Run) run = run_new (RUN_IN " ! " SINK);
  GstMemory *memory = g_new (GstMemory, 1);
  GstBuffer *buffer = gst_buffer_new ();

  gst_memory_init (memory, 0, allocator, NULL, 3, 0, 0, 3);
  gst_buffer_append_memory (buffer, memory);
  run_push (run, "in", buffer_of ("abc"));
  run_push (run, "in", buffer);
  run_end_input (run, "in");
  run_expect_error (run, "out.bin|cannot be read");
  expect_files (OLDER, "abc");
}
GST_END_TEST

GST_START_TEST (shape_changes)
{
  set_up ();
  g_autoptr (Run) run = run_new (RUN_IN " caps=application/x-tensor,format=u8,shape=3 ! " SINK);
  g_autoptr (GstCaps) caps = gst_caps_from_string ("application/x-tensor,format=u8,shape=2x2");

  push_and_wait (run, "abc");
  g_object_set (run_element (run, "in"), "caps", caps, NULL);
  run_feed (run, "in", "defg", 4, 0);
  run_expect_error (run, "shape=3|shape=2x2");
  expect_files (OLDER, "abc");
}
GST_END_TEST

GST_START_TEST (part_of_a_frame_is_left_out)
{
  set_up ();
  g_autoptr (Run) run = run_new ("filesrc location=in.bin ! application/x-tensor,format=s24 ! " SINK);

  run_expect_warning (run, "5 whole frames|1 bytes");
  expect_files ("0123456789abcde", NULL);
}
GST_END_TEST

GST_START_TEST (seek_sets_the_end)
{
  set_up ();
  fail_unless (rename ("in.bin", "in.cs8") == 0);
  g_autoptr (Run) run =
      run_new ("%s blocksize=2 ! " SINK, __i__ ? "cufftfilesrc location=in.cs8" : "filesrc location=in.cs8");
  GstFormat format = __i__ ? GST_FORMAT_DEFAULT : GST_FORMAT_BYTES;
  gint64 position;

  gst_element_set_state (run->pipeline, GST_STATE_PAUSED);
  fail_unless (gst_element_seek (run->pipeline, 1, format, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET, 2,
                                 GST_SEEK_TYPE_SET, 6));
  fail_unless (gst_element_query_position (run->pipeline, format, &position) && position >= 2 &&
               position <= 4);
  run_expect_success (run);
  expect_files (__i__ ? "456789ab" : "2345", NULL);
}
GST_END_TEST

GST_START_TEST (stock_sources_that_end_by_count)
{
  g_autoptr (Run) writing = run_new ("audiotestsrc num-buffers=7 ! wavenc ! filesink location=in.wav");
  g_autoptr (Run) run =
      run_new ("filesrc location=in.wav ! wavparse ! cufftfilesink location=parsed "
               "audiotestsrc num-buffers=7 ! cufftfilesink location=audio "
               "videotestsrc num-buffers=2 ! video/x-raw,framerate=3/1 ! cufftfilesink location=video");

  run_expect_success (writing);
  run_expect_success (run);
  fail_unless (access ("parsed", F_OK) == 0 && access ("audio", F_OK) == 0 && access ("video", F_OK) == 0);
}
GST_END_TEST

GST_START_TEST (link_and_permissions_stay)
{
  struct stat status;

  set_up ();
  fail_unless (symlink ("out.bin", "link") == 0 && chmod ("out.bin", 0640) == 0);
  g_autoptr (Run) run = run_new ("filesrc location=in.bin ! cufftfilesink location=link");
  run_expect_success (run);
  expect_files (INPUT, NULL);
  fail_unless (g_file_test ("link", G_FILE_TEST_IS_SYMLINK) && stat ("out.bin", &status) == 0);
  fail_unless_equals_int (status.st_mode & 0777, 0640);
}
GST_END_TEST

GST_START_TEST (fifo_is_written_directly)
{
  gchar text[sizeof INPUT] = "";

  set_up ();
  fail_unless (mkfifo ("fifo", 0600) == 0);
  gint fd = open ("fifo", O_RDONLY | O_NONBLOCK);
  g_autoptr (Run) run = run_new ("filesrc location=in.bin ! cufftfilesink location=fifo");
  run_expect_success (run);
  fail_unless (read (fd, text, sizeof text - 1) > 0 && close (fd) == 0);
  fail_unless_equals_string (text, INPUT);
}
GST_END_TEST

GST_START_TEST (text_appears_as_frames_arrive)
{
  g_autoptr (Run) run = run_new (RUN_IN " caps=application/x-tensor,format=u8,rate=2 ! " SINK " type=%s",
                                 __i__ ? "jsonl" : "csv");

  push_and_wait (run, "AB");
  expect_files (NULL, __i__ ? "{\"time\":0,\"data\":65}\n{\"time\":0.5,\"data\":66}\n"
                            : "time,value\n0,65\n0.5,66\n");
}
GST_END_TEST

int
main (int argc, char **argv)
{
  for (guint i = 0; i < G_N_ELEMENTS (jobs); i++)
    suite_add_row (jobs[i].name, job, (gint) i, SUITE_ONCE);
  suite_add_row ("stop/unknown-length", stopping_names_only_a_stream_of_unknown_length, -1, SUITE_ONCE);
  suite_add_row ("stop/known-length", stopping_names_only_a_stream_of_unknown_length, 100, SUITE_ONCE);
  suite_add_row ("seek/stock-source", seek_sets_the_end, 0, SUITE_ONCE);
  suite_add_row ("seek/our-source", seek_sets_the_end, 1, SUITE_ONCE);
  suite_add_row ("flush/csv", text_appears_as_frames_arrive, 0, SUITE_ONCE);
  suite_add_row ("flush/jsonl", text_appears_as_frames_arrive, 1, SUITE_ONCE);
  suite_add (error_elsewhere_then_eos, SUITE_ONCE);
  suite_add (buffer_that_cannot_be_mapped, SUITE_ONCE);
  suite_add (shape_changes, SUITE_ONCE);
  suite_add (part_of_a_frame_is_left_out, SUITE_ONCE);
  suite_add (stock_sources_that_end_by_count, SUITE_ONCE);
  suite_add (link_and_permissions_stay, SUITE_ONCE);
  suite_add (fifo_is_written_directly, SUITE_ONCE);
  return suite_main (argc, argv);
}
