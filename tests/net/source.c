/* cufftudpsrc, on a free loopback port that it binds itself. */
#include "support/checks.h"
#include "support/suite.h"

#include <gio/gio.h>

#define BARE_SOURCE "cufftudpsrc name=udp port=0"
/* No test depends on how soon a packet comes. */
#define SOURCE BARE_SOURCE " reorder=8 reorder-time=50000"
#define CHUNK "cufftchunk backlog=-1"
#define PACKET_SAMPLES ((gsize) 256)
/* These fit the smallest socket buffer that Linux has by default. */
#define MOST_IN_FLIGHT 32

typedef struct {
  Run *run;
  GSocket *socket;
  guint64 n_sent;
} Sender;

static void
sender_clear (Sender *sender)
{
  g_object_unref (sender->socket);
  run_free (sender->run);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Sender, sender_clear)

static guint64
get_bound_port (Run *run)
{
  guint64 port;

  g_object_get (run_element (run, "udp"), "bound-port", &port, NULL);
  fail_unless (port, "%s\nhas bound no port", run->description);
  return port;
}

/* Takes the run, and starts it. */
static Sender
sender_start (Run *run)
{
  run_play (run);
  g_autoptr (GSocketAddress) address =
      g_inet_socket_address_new_from_string ("127.0.0.1", get_bound_port (run));
  GSocket *socket = g_socket_new (G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_DATAGRAM, G_SOCKET_PROTOCOL_UDP, NULL);

  fail_unless (socket && g_socket_connect (socket, address, NULL, NULL));
  return (Sender){ run, socket };
}

static guint64
get_field (const GstStructure *structure, const gchar *name)
{
  guint64 value = 0;

  fail_unless (structure && gst_structure_get_uint64 (structure, name, &value), "there is no %s", name);
  return value;
}

static guint64
get_count (const Sender *sender, const gchar *name)
{
  g_autoptr (GstStructure) stats = NULL;

  g_object_get (run_element (sender->run, "udp"), "stats", &stats, NULL);
  return get_field (stats, name);
}

static void
send_now (Sender *sender, gconstpointer data, gsize size_bytes)
{
  ck_assert_int_eq (g_socket_send (sender->socket, data, size_bytes, NULL, NULL), size_bytes);
  sender->n_sent++;
}

static void
send_bytes (Sender *sender, gconstpointer data, gsize size_bytes)
{
  while (sender->n_sent > MOST_IN_FLIGHT + get_count (sender, "packets") + get_count (sender, "duplicates") +
                              get_count (sender, "ignored"))
    g_usleep (100);
  send_now (sender, data, size_bytes);
}

static void
send_numbered (Sender *sender, guint32 number, gconstpointer payload, gsize size_bytes)
{
  g_autofree guint8 *packet = g_malloc (4 + size_bytes);

  GST_WRITE_UINT32_BE (packet, number);
  memcpy (packet + 4, payload, size_bytes);
  send_bytes (sender, packet, 4 + size_bytes);
}

/* Packets `first` to before `end`, whose floats count the samples from 1 on. */
static void
send_ramp (Sender *sender, guint first, guint end)
{
  gfloat samples[PACKET_SAMPLES];

  for (guint p = first; p < end; p++) {
    for (guint i = 0; i < PACKET_SAMPLES; i++)
      samples[i] = p * PACKET_SAMPLES + i + 1;
    send_numbered (sender, p, samples, sizeof samples);
  }
}

/* Finishes, and checks that the warnings, however many, say this. */
static void
expect_trouble (Run *run, const gchar *words)
{
  run_finish (run);
  fail_if (run->errors->len, "%s", run->errors->len ? (gchar *) run->errors->pdata[0] : "");
  g_ptr_array_add (run->warnings, NULL);
  g_autofree gchar *all = g_strjoinv ("\n", (GStrv) run->warnings->pdata);
  g_ptr_array_remove (run->warnings, NULL);
  fail_unless (strstr (all, words), "\"%s\" is not in: %s", words, all);
}

static void
expect_ramp (const RunTap *tap, gsize n_samples)
{
  const gfloat *values = checks_floats (tap, n_samples);

  for (gsize i = 0; i < n_samples; i++)
    expect_near (values[i], i + 1, 0);
}

static void
send_with_hole (Sender *sender)
{
  send_ramp (sender, 0, 40);
  send_ramp (sender, 45, 100);
  expect_trouble (sender->run, "lost so far: 5 of");
  const GstStructure *loss = run_structure (sender->run, "cufft-loss");
  ck_assert_uint_eq (get_field (loss, "packets"), 5);
  ck_assert_uint_eq (get_field (loss, "samples"), 1280);
  ck_assert_uint_eq (get_field (loss, "sample"), 10240);
  ck_assert_uint_eq (get_field (run_structure (sender->run, "cufft-udp-stats"), "packets-lost"), 5);
}

GST_START_TEST (no_frame_spans_a_hole)
{
  g_auto (Sender) sender = sender_start (run_new (SOURCE " sequence=u32be num-packets=100 ! queue ! " CHUNK
                                                         " format=f32 rate=1e6 size=1000 ! " RUN_OUT));
  const RunTap *out = sender.run->out;

  send_with_hole (&sender);
  const gfloat *values = checks_floats (out, (10 + 13) * (gsize) 1000);
  for (gsize i = 0; i < 23000; i++)
    expect_near (values[i], i < 10000 ? i + 1 : i - 10000 + 12001, 0);
  GstClockTime origin = GST_BUFFER_PTS (out->buffers->pdata[0]);
  for (gsize b = 0, at = 0; b < out->buffers->len; at += g_array_index (out->sizes, gsize, b++) / 4)
    expect_near (GST_BUFFER_PTS (out->buffers->pdata[b]) - origin, (values[at] - 1) * 1e3, 1);
  ck_assert_uint_eq (checks_stat (sender.run, "frames-lost"), 2);
}
GST_END_TEST

GST_START_TEST (zeros_fill_a_hole)
{
  g_auto (Sender) sender = sender_start (
      run_new (SOURCE " sequence=u32be num-packets=100 on-loss=zero ! " CHUNK " format=f32 ! " RUN_OUT));

  send_with_hole (&sender);
  const gfloat *values = checks_floats (sender.run->out, 25600);
  for (gsize i = 0; i < 25600; i++)
    expect_near (values[i], i >= 10240 && i < 11520 ? 0 : i + 1, 0);
}
GST_END_TEST

GST_START_TEST (unsigned_zeros_are_half_scale)
{
  g_auto (Sender) sender =
      sender_start (run_new (BARE_SOURCE " sequence=u32be num-packets=3 on-loss=zero reorder=0 ! " CHUNK " "
                                         "format=u16be ! cufftconvert format=f32 ! " RUN_OUT));

  send_numbered (&sender, 0, "\xc0\0\xc0\0", 4);
  send_numbered (&sender, 2, "\x40\0\x40\0", 4);
  expect_trouble (sender.run, "lost");
  const gfloat *values = checks_floats (sender.run->out, 6), wanted[] = { 0.5f, 0.5f, 0, 0, -0.5f, -0.5f };
  for (guint i = 0; i < 6; i++)
    expect_near (values[i], wanted[i], 0);
}
GST_END_TEST

GST_START_TEST (a_tone_keeps_its_level_with_5_percent_lost)
{
  enum { N_PACKETS = 2000 };
  g_auto (Sender) sender = sender_start (
      run_new (SOURCE " sequence=u32be num-packets=%d ! " CHUNK " format=cf32 rate=1e6 size=1024 ! cufft "
                      "window=hann ! cufftpower average=-1 db=true ! " RUN_OUT,
               N_PACKETS));
  g_autofree gfloat *tone = checks_tone (N_PACKETS * PACKET_SAMPLES, 101.0 / 1024);
  g_autoptr (GRand) rand = g_rand_new_with_seed (5);
  guint64 n_dropped = 0, n_reported = 0;

  for (guint p = 0; p < N_PACKETS; p++)
    if (p && p < N_PACKETS - 10 && g_rand_double (rand) < 0.05)
      n_dropped++;
    else
      send_numbered (&sender, p, tone + 2 * PACKET_SAMPLES * p, 2 * PACKET_SAMPLES * sizeof *tone);
  expect_trouble (sender.run, "lost");
  expect_near (checks_floats (sender.run->out, 1024)[101], 0, 0.1);
  for (guint i = 0; i < sender.run->structures->len; i++)
    if (gst_structure_has_name (sender.run->structures->pdata[i], "cufft-loss"))
      n_reported += get_field (sender.run->structures->pdata[i], "samples");
  expect_near (n_dropped, 100, 20);
  ck_assert_uint_eq (get_count (&sender, "packets-lost"), n_dropped);
  ck_assert_uint_eq (n_reported, n_dropped * PACKET_SAMPLES);
}
GST_END_TEST

GST_START_TEST (large_rates_give_exact_frequencies)
{
  const gdouble rates[] = { 2.5e9, 6103515.625 };
  g_autofree gfloat *tone = checks_tone (4 * PACKET_SAMPLES, 101.0 / 1024);

  for (guint r = 0; r < G_N_ELEMENTS (rates); r++) {
    g_auto (Sender) sender =
        sender_start (run_new (BARE_SOURCE " sequence=u32be num-packets=4 ! " CHUNK
                                           " format=cf32 rate=%.3f size=1024 ! cufft ! cufftpower ! " RUN_OUT,
                               rates[r]));
    for (guint p = 0; p < 4; p++)
      send_numbered (&sender, p, tone + 2 * PACKET_SAMPLES * p, 2 * PACKET_SAMPLES * sizeof *tone);
    run_expect_success (sender.run);
    gsize peak = checks_argmax (checks_floats (sender.run->out, 1024), 1024);
    expect_near (checks_coord (sender.run->out, 0, peak), 101 * rates[r] / 1024, 0);
  }
}
GST_END_TEST

GST_START_TEST (shuffled_and_repeated_packets_come_out_in_order)
{
  g_auto (Sender) sender = sender_start (run_new (SOURCE " sequence=u32be num-packets=60 ! " RUN_OUT));
  const guint order[] = { 1, 0, 5, 3, 3, 2, 4, 6, 7, 8, 9 };

  for (guint base = 0; base < 60; base += 10)
    for (guint i = 0; i < G_N_ELEMENTS (order); i++)
      send_ramp (&sender, base + order[i], base + order[i] + 1);
  run_expect_success (sender.run);
  expect_ramp (sender.run->out, 60 * PACKET_SAMPLES);
  ck_assert_uint_eq (get_count (&sender, "duplicates"), 6);
  ck_assert_uint_eq (get_count (&sender, "reordered"), 24);
}
GST_END_TEST

GST_START_TEST (packets_of_any_size_are_joined)
{
  const gsize sizes[] = { 100, 100, 100, 1, 100, 100, 15000, 7, 7, 7, 2000, 2000, 2000, 3 };
  g_auto (Sender) sender =
      sender_start (run_new (SOURCE " header-bytes=8 num-packets=%zu ! " RUN_OUT, G_N_ELEMENTS (sizes)));
  gsize n_samples = 0;

  for (guint p = 0; p < G_N_ELEMENTS (sizes); p++) {
    g_autofree gfloat *packet = g_new0 (gfloat, 2 + sizes[p]);
    for (gsize i = 0; i < sizes[p]; i++)
      packet[2 + i] = ++n_samples;
    send_bytes (&sender, packet, (2 + sizes[p]) * sizeof *packet);
  }
  run_expect_success (sender.run);
  expect_ramp (sender.run->out, n_samples);
}
GST_END_TEST

GST_START_TEST (a_restarted_sender_is_a_break)
{
  g_auto (Sender) sender = sender_start (
      run_new (SOURCE " sequence=u32be num-packets=40 ! " CHUNK " format=f32 size=1000 ! " RUN_OUT));

  send_ramp (&sender, 1000, 1020);
  send_ramp (&sender, 0, 20);
  expect_trouble (sender.run, "restarts of the sender");
  const gfloat *values = checks_floats (sender.run->out, 10000);
  expect_near (values[4999], 1000 * PACKET_SAMPLES + 5000, 0);
  expect_near (values[5000], 1, 0);
  ck_assert_uint_eq (get_count (&sender, "restarts"), 1);
  ck_assert_uint_eq (get_count (&sender, "packets-lost"), 0);
}
GST_END_TEST

GST_START_TEST (bad_packets_are_counted_and_the_stream_goes_on)
{
  g_auto (Sender) sender = sender_start (run_new (SOURCE " sequence=u32be num-packets=40 ! " RUN_OUT));

  send_ramp (&sender, 0, 20);
  send_bytes (&sender, "abc", 3);
  send_ramp (&sender, 20, 30);
  send_numbered (&sender, 123456789, "junk", 4);
  send_ramp (&sender, 30, 40);
  expect_trouble (sender.run, "3 bytes is too short to hold samples behind a header of 4 bytes");
  expect_ramp (sender.run->out, 40 * PACKET_SAMPLES);
  ck_assert_uint_eq (get_count (&sender, "bad"), 2);
}
GST_END_TEST

GST_START_TEST (vita49_gives_one_stream_and_counts_a_long_hole)
{
  g_auto (Sender) sender =
      sender_start (run_new (SOURCE " sequence=vita49 stream-id=7 num-packets=100 on-loss=zero ! " CHUNK
                                    " format=u32be ! " RUN_OUT));

  for (guint p = 0; p < 100; p = p == 19 ? 52 : p + 1) {
    /* The header, with a stream identifier and a count of samples; two samples; the trailer. */
    guint32 words[] = { 0x14300007 | p % 16 << 16, 7, 0, 2 * p, 2 * p, 2 * p + 1, 0xffffffff };
    for (guint i = 0; i < G_N_ELEMENTS (words); i++)
      words[i] = GUINT32_TO_BE (words[i]);
    if (p % 10 == 5) {
      send_bytes (&sender, "\x40\0\0\3\0\0\0\7\0\0\0\0", 12);
      send_bytes (&sender, "\x10\0\0\3\0\0\0\6junk", 12);
    }
    send_bytes (&sender, words, sizeof words);
  }
  expect_trouble (sender.run, "stream 6 is ignored");
  ck_assert_uint_eq (sender.run->out->bytes->len, 800);
  for (gsize i = 0; i < 200; i++)
    ck_assert_uint_eq (GST_READ_UINT32_BE (sender.run->out->bytes->data + 4 * i),
                       i >= 40 && i < 104 ? 0x80000000 : i);
  ck_assert_uint_eq (get_count (&sender, "packets-lost"), 32);
  ck_assert_uint_eq (get_count (&sender, "ignored"), 14);
}
GST_END_TEST

/* Nothing is taken from the element while its pad is blocked, so its buffers overflow. */
GST_START_TEST (overflows_are_counted_without_sequence_numbers)
{
  g_autoptr (Run) paused = run_new (SOURCE " buffer-size=16K on-loss=zero ! " RUN_OUT);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (run_element (paused, "udp"), "src");
  gulong block =
      gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER, NULL, NULL, NULL);
  g_auto (Sender) sender = sender_start (g_steal_pointer (&paused));
  guint32 packet[PACKET_SAMPLES] = { 0 };

  while (packet[0]++ < 500)
    send_now (&sender, packet, sizeof packet);
  gst_pad_remove_probe (pad, block);
  for (; get_count (&sender, "packets") + get_count (&sender, "packets-lost") <= 500; packet[0]++) {
    g_usleep (1000);
    send_now (&sender, packet, sizeof packet);
  }
  run_wait_for_bytes (sender.run, sender.run->out, 501 * sizeof packet);
  gst_element_send_event (sender.run->pipeline, gst_event_new_eos ());
  expect_trouble (sender.run, "rmem_max");
  const guint32 *values = (const guint32 *) sender.run->out->bytes->data;
  for (gsize p = 0; p <= 500; p++)
    fail_unless (!values[p * PACKET_SAMPLES] || values[p * PACKET_SAMPLES] == p + 1, "packet %zu has moved",
                 p);
  fail_unless (get_count (&sender, "overflows") > 300);
}
GST_END_TEST

GST_START_TEST (silence_ends_the_stream)
{
  g_auto (Sender) sender = sender_start (run_new (BARE_SOURCE " sequence=u32be timeout=0.05 ! " RUN_OUT));

  send_ramp (&sender, 0, 1);
  run_expect_success (sender.run);
  expect_ramp (sender.run->out, PACKET_SAMPLES);
  fail_unless (sender.run->out->saw_eos);
}
GST_END_TEST

GST_START_TEST (a_pause_is_a_break)
{
  g_auto (Sender) sender = sender_start (run_new (BARE_SOURCE " sequence=u32be ! " RUN_OUT));
  const RunTap *out = sender.run->out;

  send_ramp (&sender, 0, 1);
  run_wait_for_bytes (sender.run, out, 4 * PACKET_SAMPLES);
  gst_element_set_state (sender.run->pipeline, GST_STATE_PAUSED);
  run_play (sender.run);
  send_ramp (&sender, 1, 2);
  run_wait_for_bytes (sender.run, out, 8 * PACKET_SAMPLES);
  gst_element_set_state (sender.run->pipeline, GST_STATE_NULL);
  fail_unless (GST_BUFFER_IS_DISCONT (out->buffers->pdata[1]) &&
               GST_BUFFER_PTS_IS_VALID (out->buffers->pdata[1]));
}
GST_END_TEST

GST_START_TEST (a_port_in_use_is_named)
{
  g_auto (Sender) first = sender_start (run_new (SOURCE " ! " RUN_OUT));
  g_autofree gchar *port = g_strdup_printf ("port=%" G_GUINT64_FORMAT, get_bound_port (first.run));
  g_autofree gchar *words = g_strconcat (port, " is in use|another port", NULL);
  g_autoptr (Run) second = run_new ("cufftudpsrc %s ! " RUN_OUT, port);

  run_expect_error (second, words);
}
GST_END_TEST

GST_START_TEST (wrong_settings_are_named)
{
  const gchar *const cases[][2] = {
    { "port=70000", "port=70000|65535" },
    { "address=radio", "address=radio|numeric" },
    { "sequence=u32", "sequence=u32|u32be" },
    { "sequence-offset=4", "sequence-offset=4|sequence=" },
    { "sequence=u32be sequence-offset=4 header-bytes=6", "header-bytes=6|give 8" },
    { "sequence=vita49 header-bytes=28", "header-bytes=28|sequence-offset" },
    { "stream-id=3", "stream-id=3|vita49" },
    { "on-loss=hide", "on-loss=hide|zero" },
    { "reorder=-1", "reorder=-1|4096" },
    { "buffer-size=lots", "buffer-size=lots" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Run) run = run_new ("cufftudpsrc %s %s ! " RUN_OUT, i ? "port=0" : "", cases[i][0]);
    run_expect_error (run, cases[i][1]);
  }
}
GST_END_TEST

int
main (int argc, char **argv)
{
  suite_add (no_frame_spans_a_hole, SUITE_EACH_DEVICE);
  suite_add (zeros_fill_a_hole, SUITE_EACH_DEVICE);
  suite_add (unsigned_zeros_are_half_scale, SUITE_ONCE);
  suite_add (a_tone_keeps_its_level_with_5_percent_lost, SUITE_EACH_DEVICE);
  suite_add (large_rates_give_exact_frequencies, SUITE_ONCE);
  suite_add (shuffled_and_repeated_packets_come_out_in_order, SUITE_ONCE);
  suite_add (packets_of_any_size_are_joined, SUITE_ONCE);
  suite_add (a_restarted_sender_is_a_break, SUITE_ONCE);
  suite_add (bad_packets_are_counted_and_the_stream_goes_on, SUITE_ONCE);
  suite_add (vita49_gives_one_stream_and_counts_a_long_hole, SUITE_ONCE);
  suite_add (overflows_are_counted_without_sequence_numbers, SUITE_ONCE);
  suite_add (silence_ends_the_stream, SUITE_ONCE);
  suite_add (a_pause_is_a_break, SUITE_ONCE);
  suite_add (a_port_in_use_is_named, SUITE_ONCE);
  suite_add (wrong_settings_are_named, SUITE_ONCE);
  return suite_main (argc, argv);
}
