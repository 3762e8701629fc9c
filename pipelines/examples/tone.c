/* Pushes a tone through a power spectrum from a GMainLoop, and prints the strongest frequency of each second.
 *
 *   cc tone.c $(pkg-config --cflags --libs gstreamer-cufft-1.0 gstreamer-app-1.0) -lm */
#include <gst/app/app.h>
#include <gst/cufft/cufft.h>
#include <math.h>

#define RATE 65536
#define N_SECONDS 3

typedef struct {
  GstCufftDevicePool *pool;
  GMainLoop *loop;
  guint n_pushed;
  GError *error;
} App;

/* One second of samples a buffer, written straight into memory that the GPU can read. */
static void
on_need_data (GstAppSrc *source, G_GNUC_UNUSED guint length, App *app)
{
  GstBuffer *buffer = NULL;
  GstMapInfo map;

  if (app->n_pushed++ < N_SECONDS)
    buffer = gst_cufft_device_pool_alloc_buffer (app->pool, RATE * sizeof (gfloat), &app->error);
  if (!buffer) {
    gst_app_src_end_of_stream (source);
    return;
  }
  gst_buffer_map (buffer, &map, GST_MAP_WRITE);
  for (guint i = 0; i < RATE; i++)
    ((gfloat *) map.data)[i] = (gfloat) sin (2 * G_PI * 1024 * app->n_pushed * i / RATE);
  gst_buffer_unmap (buffer, &map);
  gst_app_src_push_buffer (source, buffer);
}

/* A buffer holds any number of frames. */
static GstFlowReturn
on_sample (GstAppSink *sink)
{
  g_autoptr (GstSample) sample = gst_app_sink_pull_sample (sink);
  g_autoptr (GstCufftTensorInfo) info =
      gst_cufft_tensor_info_new_from_caps (gst_sample_get_caps (sample), NULL);
  GstBuffer *buffer = gst_sample_get_buffer (sample);
  GstMapInfo map;
  gsize n_bins;
  g_autofree gdouble *hertz = gst_cufft_tensor_info_get_coordinates (info, "freq", &n_bins, NULL);

  if (!gst_buffer_map (buffer, &map, GST_MAP_READ))
    return GST_FLOW_ERROR;
  for (gsize frame = 0; frame < map.size / gst_cufft_tensor_info_get_frame_size (info); frame++) {
    const gfloat *power = (const gfloat *) map.data + frame * n_bins;
    gsize peak = 0;
    for (gsize bin = 1; bin < n_bins; bin++)
      peak = power[bin] > power[peak] ? bin : peak;
    g_print ("%g s: %g Hz, power %.3f\n",
             gst_cufft_tensor_info_get_time (info, GST_BUFFER_OFFSET (buffer) + frame), hertz[peak],
             power[peak]);
  }
  gst_buffer_unmap (buffer, &map);
  return GST_FLOW_OK;
}

static gboolean
on_message (G_GNUC_UNUSED GstBus *bus, GstMessage *message, gpointer data)
{
  App *app = data;

  if (!(GST_MESSAGE_TYPE (message) & (GST_MESSAGE_ERROR | GST_MESSAGE_EOS)))
    return G_SOURCE_CONTINUE;
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR && !app->error)
    gst_message_parse_error (message, &app->error, NULL);
  g_main_loop_quit (app->loop);
  return G_SOURCE_REMOVE;
}

static void
play (App *app, GstElement *pipeline)
{
  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (pipeline), "in");
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "out");
  g_autoptr (GstCufftTensorInfo) info = gst_cufft_tensor_info_new ("f32", NULL, 0, NULL, RATE, NULL);
  g_autoptr (GstCaps) caps = gst_cufft_tensor_info_to_caps (info);
  g_autoptr (GstContext) context = gst_cufft_device_pool_to_context (app->pool);
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);

  gst_app_src_set_caps (GST_APP_SRC (source), caps);
  gst_element_set_context (pipeline, context);
  g_signal_connect (source, "need-data", G_CALLBACK (on_need_data), app);
  g_signal_connect (sink, "new-sample", G_CALLBACK (on_sample), NULL);
  gst_bus_add_watch (bus, on_message, app);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  g_main_loop_run (app->loop);
  gst_element_set_state (pipeline, GST_STATE_NULL);
}

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);
  App app = { .loop = loop };
  g_autoptr (GstElement) pipeline =
      gst_parse_launch ("appsrc name=in ! cufftchunk size=4096 ! cufft window=hann ! cufftpower average=16 ! "
                        "appsink name=out sync=false emit-signals=true",
                        &app.error);

  if (!app.error && (app.pool = gst_cufft_device_pool_new (NULL, NULL, &app.error)))
    play (&app, pipeline);
  g_clear_object (&app.pool);
  if (app.error)
    g_printerr ("%s\n", app.error->message);
  return app.error != NULL;
}
