/* Streams the pool's buffers from the appsrc `in` to the appsink `out`, as an application does, and prints a
 * `run` structure. The buffers are filled once, as if by a device that writes into them; each result is
 * mapped. */
#include "exit.h"

#include <gst/app/app.h>
#include <gst/cufft/cufft.h>
#include <stdlib.h>

/* More than a pipeline has in flight. */
#define RING 16

static gint n_buffers = 256;
static gchar *input_path, *tail_path;

static const GOptionEntry options[] = {
  { "buffers", 0, 0, G_OPTION_ARG_INT, &n_buffers, "Time this many buffers, after some to warm up", "N" },
  { "input", 0, 0, G_OPTION_ARG_FILENAME, &input_path, "What each buffer holds", "FILE" },
  { "tail", 0, 0, G_OPTION_ARG_FILENAME, &tail_path, "Save the last result", "FILE" },
  { NULL },
};

static void
on_error (G_GNUC_UNUSED GstBus *bus, GstMessage *message)
{
  g_autoptr (GError) error = NULL;

  gst_message_parse_error (message, &error, NULL);
  exit_on (error);
}

static void
on_element (G_GNUC_UNUSED GstBus *bus, GstMessage *message)
{
  g_autofree gchar *text = gst_structure_to_string (gst_message_get_structure (message));
  g_print ("%s\n", text);
}

static GstBuffer *ring[RING];

static gpointer
feed (gpointer source)
{
  for (gint i = 0; i < 2 * RING + n_buffers; i++)
    gst_app_src_push_buffer (source, gst_buffer_copy (ring[i % RING]));
  gst_app_src_end_of_stream (source);
  return NULL;
}

static void
fill_ring (GstCufftDevicePool *pool)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *data = NULL;
  gsize size_bytes = 0;

  g_file_get_contents (input_path, &data, &size_bytes, &error);
  for (guint i = 0; i < RING && !error; i++)
    if ((ring[i] = gst_cufft_device_pool_alloc_buffer (pool, size_bytes, &error)))
      gst_buffer_fill (ring[i], 0, data, size_bytes);
  exit_on (error);
}

/* The row must give as many bytes as it takes. */
static void
drain (GstAppSink *sink)
{
  const guint64 warm_bytes = (guint64) 2 * RING * gst_buffer_get_size (ring[0]);
  g_autoptr (GstBuffer) last = NULL;
  g_autoptr (GError) error = NULL;
  guint64 seen_bytes = 0, start_bytes = 0;
  GstClockTime start = 0, end = 0;
  GstMapInfo map;

  for (GstSample *sample; (sample = gst_app_sink_pull_sample (sink)); gst_sample_unref (sample)) {
    gst_buffer_replace (&last, gst_sample_get_buffer (sample));
    if (!gst_buffer_map (last, &map, GST_MAP_READ))
      g_error ("a result cannot be read");
    seen_bytes += map.size;
    gst_buffer_unmap (last, &map);
    end = gst_util_get_timestamp ();
    if (seen_bytes <= warm_bytes) {
      start = end;
      start_bytes = seen_bytes;
    }
  }
  g_print ("run, bytes=(guint64)%" G_GUINT64_FORMAT ", seconds=(double)%.6f;\n", seen_bytes - start_bytes,
           (gdouble) (end - start) / GST_SECOND);
  if (tail_path && last && gst_buffer_map (last, &map, GST_MAP_READ)) {
    g_file_set_contents (tail_path, (gchar *) map.data, (gssize) map.size, &error);
    gst_buffer_unmap (last, &map);
  }
  exit_on (error);
}

int
main (int argc, char **argv)
{
  g_autoptr (GOptionContext) context = g_option_context_new ("PIPELINE");
  g_autoptr (GError) error = NULL;

  g_option_context_add_main_entries (context, options, NULL);
  g_option_context_add_group (context, gst_init_get_option_group ());
  if (!g_option_context_parse (context, &argc, &argv, NULL) || argc != 2 || !input_path || n_buffers < 1) {
    g_printerr ("Give --input and one pipeline, in quotes; see --help\n");
    return EXIT_FAILURE;
  }
  g_autoptr (GstCufftDevicePool) pool = gst_cufft_device_pool_new (NULL, NULL, &error);
  exit_on (error);
  g_autoptr (GstElement) pipeline = gst_parse_launch (argv[1], &error);
  exit_on (error);
  g_autoptr (GstElement) in = gst_bin_get_by_name (GST_BIN (pipeline), "in");
  g_autoptr (GstElement) out = gst_bin_get_by_name (GST_BIN (pipeline), "out");
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);

  fill_ring (pool);
  gst_bus_enable_sync_message_emission (bus);
  g_signal_connect (bus, "sync-message::error", G_CALLBACK (on_error), NULL);
  g_signal_connect (bus, "sync-message::element", G_CALLBACK (on_element), NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  GThread *feeder = g_thread_new ("feeder", feed, in);
  drain (GST_APP_SINK (out));
  g_thread_join (feeder);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return EXIT_SUCCESS;
}
