/* Stock elements before, between and behind ours. calls.c has appsrc and appsink. */
#include "support/checks.h"
#include "support/suite.h"

#define TONE \
  "audiotestsrc freq=1000 volume=0.5 samplesperbuffer=800 num-buffers=5 ! " \
  "audio/x-raw,rate=8000,channels=1,format=S16LE"
#define SPECTRUM "cufftchunk size=64 ! cufft ! cufftpower average=-1"

static void
need (const gchar *element)
{
  g_autoptr (GstElementFactory) factory = gst_element_factory_find (element);

  if (!factory)
    suite_skip ("there is no %s", element);
}

static void
expect_tone (const RunTap *tap)
{
  const gfloat *power = checks_floats (tap, 33);

  fail_unless_equals_float (checks_coord (tap, 0, checks_argmax (power, 33)), 1000);
  expect_near (power[8], 0.125, 1e-4);
}

static void
write_wav (void)
{
  g_autoptr (Run) run = run_new (TONE " ! wavenc ! filesink location=tone.wav");
  run_expect_success (run);
}

/* With no queue, a sink that waited to preroll would keep the first buffer from the other branches. */
GST_START_TEST (a_tee_needs_no_queues_for_our_sinks)
{
  g_autoptr (Run) run =
      run_new (TONE " ! tee name=t ! " SPECTRUM " ! cufftfilesink name=out location=a.npy "
                    "t. ! cufftchunk size=64 ! tee name=u ! cufftfilesink location=b.npy "
                    "u. ! cufft ! cufftpower average=-1 ! cuffttestsink name=other silent=true");
  const RunTap *other = run_tap (run, "other", "sink");

  run_expect_success (run);
  expect_tone (run->out);
  expect_tone (other);
}
GST_END_TEST

GST_START_TEST (queues_go_anywhere)
{
  g_autoptr (Run) run =
      run_new (TONE " ! queue ! cufftchunk size=64 ! queue max-size-buffers=1 ! cufft ! queue ! "
                    "cufftpower average=-1 ! queue ! " RUN_OUT);

  run_expect_success (run);
  expect_tone (run->out);
  fail_unless_equals_uint64 (checks_stat (run, "passes"), 1);
}
GST_END_TEST

GST_START_TEST (audioconvert_on_both_sides)
{
  g_autoptr (Run) run = run_new (
      TONE " ! audioconvert ! audio/x-raw,format=F64LE ! cufftchunk size=64 ! cufft ! cuifft ! "
           "cufftjoin ! cufftconvert ! audioconvert ! audio/x-raw,format=F32LE ! " SPECTRUM " ! " RUN_OUT);

  run_expect_success (run);
  expect_tone (run->out);
}
GST_END_TEST

/* A width of 30 has padded rows. */
GST_START_TEST (videoconvert_on_both_sides)
{
  g_autoptr (Run) run =
      run_new ("videotestsrc num-buffers=3 ! video/x-raw,format=v308,width=30,height=20 ! videoconvert ! "
               "video/x-raw,format=RGB ! tee name=t ! queue ! cufftchunk ! cufft ! cuifft ! cufftconvert ! "
               "videoconvert ! video/x-raw,format=BGRA ! " RUN_OUT
               " t. ! queue ! videoconvert ! video/x-raw,format=BGRA ! fakesink name=plain");
  const RunTap *plain = run_tap (run, "plain", "sink");

  run_expect_success (run);
  fail_unless (run->out->bytes->len == 3 * 30 * 20 * 4 && plain->bytes->len == run->out->bytes->len);
  fail_if (memcmp (run->out->bytes->data, plain->bytes->data, plain->bytes->len));
}
GST_END_TEST

GST_START_TEST (decodebin_feeds_us)
{
  need ("decodebin");
  write_wav ();
  g_autoptr (Run) run = run_new ("filesrc location=tone.wav ! decodebin ! " SPECTRUM
                                 " ! cufftfilesink name=out location=a.npy");

  run_expect_success (run);
  expect_tone (run->out);
}
GST_END_TEST

static gpointer
play (gpointer pipeline)
{
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  return NULL;
}

/* As on a busy machine, the thread that announces PAUSED does not run again until the application has gone on
 * to PLAYING. */
static void
on_state_changed (G_GNUC_UNUSED GstBus *bus, GstMessage *message)
{
  GstState before, state;

  gst_message_parse_state_changed (message, &before, &state, NULL);
  if (GST_IS_PIPELINE (message->src) && before == GST_STATE_READY && state == GST_STATE_PAUSED)
    g_thread_join (g_thread_new ("application", play, message->src));
}

GST_START_TEST (the_end_is_not_lost_behind_decodebin)
{
  static const gchar *const sinks[] = { "cufftfilesink location=a.npy", "cuffttestsink silent=true" };

  need ("decodebin");
  write_wav ();
  g_autofree gchar *text = g_strdup_printf (RUN_IN " ! decodebin ! " SPECTRUM " ! %s", sinks[__i__]),
                   *wav = NULL;
  g_autoptr (GstElement) pipeline = gst_parse_launch (text, NULL);
  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (pipeline), "in");
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  GstFlowReturn flow;
  gsize size_bytes;

  gst_bus_enable_sync_message_emission (bus);
  g_signal_connect (bus, "sync-message::state-changed", G_CALLBACK (on_state_changed), NULL);
  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  fail_unless (g_file_get_contents ("tone.wav", &wav, &size_bytes, NULL));
  g_autoptr (GstBuffer) buffer = gst_buffer_new_memdup (wav, size_bytes);
  g_signal_emit_by_name (source, "push-buffer", buffer, &flow);
  g_signal_emit_by_name (source, "end-of-stream", &flow);

  g_autoptr (GstMessage) end = gst_bus_timed_pop_filtered (bus, 60 * GST_SECOND, GST_MESSAGE_EOS);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  fail_unless (end, "the pipeline does not end");
}
GST_END_TEST

/* The caps carry the axes and the calibration, so the other side can finish the job. */
GST_START_TEST (gdp_carries_tensors_over_loopback)
{
  gint port;

  need ("gdppay");
  g_autoptr (Run) receiver = run_new (
      "tcpserversrc name=server host=127.0.0.1 port=0 ! gdpdepay ! cufftpower average=-1 ! " RUN_OUT);
  run_play (receiver);
  g_object_get (run_element (receiver, "server"), "current-port", &port, NULL);
  g_autoptr (Run) sender = run_new (
      TONE
      " ! cufftchunk size=64 ! cufft window=hann ! gdppay ! tcpclientsink host=127.0.0.1 port=%d sync=false",
      port);

  run_expect_success (sender);
  run_expect_success (receiver);
  expect_tone (receiver->out);
}
GST_END_TEST

int
main (int argc, char **argv)
{
  suite_add (a_tee_needs_no_queues_for_our_sinks, SUITE_EACH_DEVICE);
  suite_add (queues_go_anywhere, SUITE_EACH_DEVICE);
  suite_add (audioconvert_on_both_sides, SUITE_ONCE);
  suite_add (videoconvert_on_both_sides, SUITE_ONCE);
  suite_add (decodebin_feeds_us, SUITE_ONCE);
  suite_add_row ("the_end_is_not_lost_behind_decodebin/file", the_end_is_not_lost_behind_decodebin, 0,
                 SUITE_ONCE);
  suite_add_row ("the_end_is_not_lost_behind_decodebin/test", the_end_is_not_lost_behind_decodebin, 1,
                 SUITE_ONCE);
  suite_add (gdp_carries_tensors_over_loopback, SUITE_EACH_DEVICE);
  return suite_main (argc, argv);
}
