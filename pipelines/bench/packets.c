/* Sends numbered packets at a steady rate to a pipeline of its own, on a free loopback port that the
 * pipeline's source `in` binds, and prints a `run` structure with the bytes that have reached its sink `out`.
 */
#include "exit.h"

#include <gio/gio.h>
#include <gst/gst.h>
#include <netinet/udp.h>
#include <stdlib.h>

/* The kernel cuts one write into up to this many datagrams. Otherwise the sender would be the slower side. */
#define MOST_IN_BURST 32
#define MAX_WRITE_BYTES 65000
#define SETTLE_US 50000

static gint packet_bytes = 1024;
static gdouble rate = 1e5, seconds = 1;

static const GOptionEntry options[] = {
  { "bytes", 0, 0, G_OPTION_ARG_INT, &packet_bytes, "The size of a packet, with its u32be number", "N" },
  { "rate", 0, 0, G_OPTION_ARG_DOUBLE, &rate, "Packets a second", "R" },
  { "seconds", 0, 0, G_OPTION_ARG_DOUBLE, &seconds, "How long to send", "S" },
  { NULL },
};

static _Atomic guint64 n_received_bytes;

static GstPadProbeReturn
on_buffer (G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, G_GNUC_UNUSED gpointer data)
{
  n_received_bytes += gst_buffer_get_size (GST_PAD_PROBE_INFO_BUFFER (info));
  return GST_PAD_PROBE_OK;
}

static GSocket *
connect_to (GstElement *source)
{
  g_auto (GValue) port = G_VALUE_INIT;
  g_autoptr (GError) error = NULL;

  g_value_init (&port, G_TYPE_UINT);
  g_object_get_property (
      G_OBJECT (source),
      g_object_class_find_property (G_OBJECT_GET_CLASS (source), "bound-port") ? "bound-port" : "port",
      &port);
  g_autoptr (GSocketAddress) address =
      g_inet_socket_address_new_from_string ("127.0.0.1", g_value_get_uint (&port));
  GSocket *socket =
      g_socket_new (G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_DATAGRAM, G_SOCKET_PROTOCOL_UDP, &error);
  if (socket && g_socket_set_option (socket, SOL_UDP, UDP_SEGMENT, packet_bytes, &error))
    g_socket_connect (socket, address, NULL, &error);
  exit_on (error);
  return socket;
}

/* Returns how many packets it has sent. */
static guint32
send_packets (GSocket *socket)
{
  guint32 n_burst = (guint32) MIN (MAX_WRITE_BYTES / packet_bytes, MOST_IN_BURST), n_sent = 0;
  g_autofree gchar *burst = g_malloc0_n (n_burst, (gsize) packet_bytes);
  g_autoptr (GError) error = NULL;

  for (gint64 start_us = g_get_monotonic_time (); n_sent < rate * seconds;) {
    gint64 early_us = start_us + (gint64) (n_sent / rate * 1e6) - g_get_monotonic_time ();
    if (early_us > 0)
      g_usleep ((gulong) early_us);
    for (gsize i = 0; i < n_burst; i++, n_sent++)
      GST_WRITE_UINT32_BE (burst + i * (gsize) packet_bytes, n_sent);
    g_socket_send (socket, burst, (gsize) n_burst * (gsize) packet_bytes, NULL, &error);
    exit_on (error);
  }
  return n_sent;
}

static gdouble
cpu_seconds (clockid_t clock)
{
  struct timespec time;

  clock_gettime (clock, &time);
  return (gdouble) GST_TIMESPEC_TO_TIME (time) / GST_SECOND;
}

/* That of all threads but the sender's. */
static gdouble
receiver_seconds (void)
{
  return cpu_seconds (CLOCK_PROCESS_CPUTIME_ID) - cpu_seconds (CLOCK_THREAD_CPUTIME_ID);
}

static void
run (GstElement *pipeline)
{
  g_autoptr (GstElement) in = gst_bin_get_by_name (GST_BIN (pipeline), "in");
  g_autoptr (GstElement) out = gst_bin_get_by_name (GST_BIN (pipeline), "out");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (out, "sink");

  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, on_buffer, NULL, NULL);
  if (gst_element_set_state (pipeline, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE)
    g_error ("the pipeline does not start");
  g_autoptr (GSocket) socket = connect_to (in);
  g_usleep (SETTLE_US);

  gdouble start_cpu = receiver_seconds ();
  gint64 start_us = g_get_monotonic_time ();
  guint32 n_sent = send_packets (socket);
  gdouble took = (gdouble) (g_get_monotonic_time () - start_us) / 1e6;
  for (guint64 before = G_MAXUINT64; before != n_received_bytes; g_usleep (SETTLE_US))
    before = n_received_bytes;

  g_autoptr (GstStructure) result = gst_structure_new (
      "run", "packets", G_TYPE_UINT, n_sent, "seconds", G_TYPE_DOUBLE, took, "received-bytes", G_TYPE_UINT64,
      n_received_bytes, "cpu-seconds", G_TYPE_DOUBLE, receiver_seconds () - start_cpu, NULL);
  g_autofree gchar *text = gst_structure_to_string (result);
  g_print ("%s\n", text);
  gst_element_set_state (pipeline, GST_STATE_NULL);
}

int
main (int argc, char **argv)
{
  g_autoptr (GOptionContext) context = g_option_context_new ("PIPELINE");
  g_autoptr (GError) error = NULL;

  g_option_context_add_main_entries (context, options, NULL);
  g_option_context_add_group (context, gst_init_get_option_group ());
  g_option_context_parse (context, &argc, &argv, &error);
  exit_on (error);
  if (argc != 2 || packet_bytes < 8 || packet_bytes > MAX_WRITE_BYTES ||
      !(rate > 0 && rate * seconds < 1e9)) {
    g_printerr ("Give one pipeline, in quotes, and fewer than 10^9 packets of 8 to %d bytes\n",
                MAX_WRITE_BYTES);
    return EXIT_FAILURE;
  }
  g_autoptr (GstElement) pipeline = gst_parse_launch (argv[1], &error);
  exit_on (error);
  run (pipeline);
  return EXIT_SUCCESS;
}
