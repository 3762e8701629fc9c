/* cufftfilesink: a stream as a file, which gets its name only if the job has succeeded. */
#include "elements/elements.h"
#include "elements/partsink.h"
#include "elements/properties.h"
#include "elements/sink.h"
#include "elements/upstream.h"
#include "elements/watch.h"
#include "formats/names.h"
#include "formats/writer.h"
#include "tensor/caps.h"

typedef struct {
  gchar *location, *type;
} Settings;

static const GstCufftProperty properties[] = {
  { "location",
    "The file to write, or - for standard output (give gst-launch-1.0 its -q); in a sharded job, %d becomes "
    "the part's number",
    GST_CUFFT_PROPERTY_TEXT, G_STRUCT_OFFSET (Settings, location) },
  { "type", "auto (by the extension), raw, npy, nc, sigmf, mrc, csv or jsonl", GST_CUFFT_PROPERTY_TEXT,
    G_STRUCT_OFFSET (Settings, type), .text = "auto" },
  { NULL },
};

typedef struct {
  GstBaseSink parent;
  Settings settings;

  /* The streaming thread's. */
  GstCufftWriter *writer; /* NULL once the file is finished or has failed */
  GstCufftPartSink *part; /* in a sharded job */
  guint n_old_errors;     /* from before this file */
  gboolean has_data;
  gboolean has_length; /* as of the first buffer: a source that has been shut down no longer says */
} GstCufftFileSink;

typedef GstBaseSinkClass GstCufftFileSinkClass;
G_DEFINE_TYPE (GstCufftFileSink, gst_cufft_file_sink, GST_TYPE_BASE_SINK)

static gboolean
has_failed (GstCufftFileSink *self)
{
  return gst_cufft_watch_errors (self) != self->n_old_errors;
}

/* Ends the file. An error is posted only if it is the pipeline's first, since later ones follow from that. */
static void
close_file (GstCufftFileSink *self, const GError *error)
{
  g_clear_pointer (&self->writer, gst_cufft_writer_free);
  g_clear_pointer (&self->part, gst_cufft_part_sink_free);
  if (error && !has_failed (self))
    gst_cufft_error_post (self, error);
}

static gboolean
set_caps (GstBaseSink *base, GstCaps *caps)
{
  GstCufftFileSink *self = (GstCufftFileSink *) base;
  g_autoptr (GstCufftInfo) info = NULL;
  g_autoptr (GError) error = NULL;

  if (gst_cufft_caps_is_tensor (caps))
    info = gst_cufft_caps_parse (caps, &error);
  if (gst_structure_has_name (gst_caps_get_structure (caps, 0), "video/x-raw") && self->writer &&
      gst_cufft_name_extension (self->writer->location, ".png|.jpg|.jpeg"))
    gst_cufft_refuse (&error, "%s would hold bare pixels: put pngenc or jpegenc before the sink",
                      self->writer->location);
  if (error || (self->writer && !gst_cufft_writer_set_info (self->writer, info, &error)))
    close_file (self, error);
  /* After a refusal the source would post a second error. The next buffer stops it quietly. */
  return TRUE;
}

/* Only frames that come with their index and time can lie off their grid. */
static void
follow_time (GstCufftWriter *writer, GstBuffer *buffer)
{
  if (writer->info && writer->info->rate > 0 && GST_BUFFER_PTS_IS_VALID (buffer) &&
      GST_BUFFER_OFFSET_END_IS_VALID (buffer) &&
      (GST_BUFFER_OFFSET_END (buffer) - GST_BUFFER_OFFSET (buffer)) *
              gst_cufft_info_frame_bytes (writer->info) ==
          gst_buffer_get_size (buffer))
    gst_cufft_writer_set_time (writer, GST_BUFFER_OFFSET (buffer), GST_BUFFER_PTS (buffer));
}

static GstFlowReturn
render (GstBaseSink *base, GstBuffer *buffer)
{
  GstCufftFileSink *self = (GstCufftFileSink *) base;
  g_autoptr (GError) error = NULL;
  GstMapInfo map;

  if (!self->writer) {
    gst_cufft_refuse (&error, "more data came after the file was finished; go to READY to start another");
  } else if (!gst_buffer_map (buffer, &map, GST_MAP_READ)) {
    gst_cufft_fail (&error, "a buffer for %s cannot be read", self->writer->location);
  } else {
    if (!self->has_data) {
      GstCufftUpstream upstream = gst_cufft_upstream_ask (GST_BASE_SINK_PAD (self));
      self->has_length = upstream.has_length;
      self->has_data = TRUE;
      g_free (upstream.unfinished);
    }
    follow_time (self->writer, buffer);
    if (self->part)
      gst_cufft_part_sink_write (self->part, self->writer, map.data, map.size, GST_BUFFER_OFFSET (buffer),
                                 &error);
    else if (map.size)
      gst_cufft_writer_write (self->writer, map.data, map.size, GST_BUFFER_OFFSET (buffer),
                              GST_BUFFER_OFFSET_END (buffer), &error);
    gst_buffer_unmap (buffer, &map);
  }
  if (!error)
    return GST_FLOW_OK;
  close_file (self, error);
  return GST_FLOW_FLUSHING;
}

/* At the end of the stream, or when the pipeline is stopped before it. */
static void
finish (GstCufftFileSink *self, gboolean is_eos)
{
  GstCufftWriter *writer = self->writer;
  g_autoptr (GError) error = NULL;

  if (writer && !has_failed (self)) {
    GstCufftUpstream upstream = gst_cufft_upstream_ask (GST_BASE_SINK_PAD (self));
    gboolean was_endless = writer->n_frames && !self->has_length && !upstream.has_length;
    if (is_eos && upstream.unfinished && !writer->output->is_direct)
      gst_cufft_fail (&error, "%s, so %s was not written%s%s", upstream.unfinished, writer->location,
                      writer->n_frames ? "; the result so far is in " : "",
                      writer->n_frames ? writer->output->work_path : "");
    else if (is_eos && self->part)
      gst_cufft_part_sink_commit (self->part, writer, &error);
    else if ((is_eos || was_endless) && gst_cufft_writer_commit (writer, &error) && writer->rest->len)
      gst_cufft_warning_post (self,
                              "%s holds %" G_GUINT64_FORMAT " whole frames; %u bytes more were left out",
                              writer->location, writer->n_frames, writer->rest->len);
    g_free (upstream.unfinished);
  }
  close_file (self, error);
}

/* In PAUSED the base class holds EOS back until PLAYING, as a seek may yet undo it. */
static GstFlowReturn
wait_event (GstBaseSink *base, GstEvent *event)
{
  GstFlowReturn flow = GST_BASE_SINK_CLASS (gst_cufft_file_sink_parent_class)->wait_event (base, event);

  if (flow == GST_FLOW_OK && GST_EVENT_TYPE (event) == GST_EVENT_EOS)
    finish ((GstCufftFileSink *) base, TRUE);
  return flow;
}

static gboolean
pad_query (GstBaseSink *base, GstQuery *query)
{
  GstCufftFileSink *self = (GstCufftFileSink *) base;
  GstCufftSurvey *survey = gst_cufft_survey_of_query (query);
  g_autoptr (GError) error = NULL;

  if (!survey)
    return GST_BASE_SINK_CLASS (gst_cufft_file_sink_parent_class)->query (base, query);
  if (self->writer && !gst_cufft_part_sink_answer (&self->part, &self->writer, survey, &error))
    close_file (self, error);
  survey->has_failed |= !self->writer;
  return FALSE;
}

static gboolean
start_file (GstCufftFileSink *self)
{
  g_autoptr (GError) error = NULL;
  Settings settings;

  self->n_old_errors = gst_cufft_watch_errors (self);
  self->has_data = self->has_length = FALSE;
  gst_cufft_properties_copy (properties, self, &self->settings, &settings, sizeof settings);
  if (settings.location)
    self->writer = gst_cufft_writer_new (
        settings.location, g_ascii_strcasecmp (settings.type, "auto") != 0 ? settings.type : NULL, &error);
  else
    gst_cufft_refuse (&error, "location is not set: give the file to write, or - for standard output");
  gst_cufft_properties_clear (properties, &settings);
  if (error)
    close_file (self, error);
  return !error;
}

/* Not start() and stop(): those come with READY, and the base class adds an error of its own to a failure. */
static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  GstCufftFileSink *self = (GstCufftFileSink *) element;

  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && !start_file (self))
    return GST_STATE_CHANGE_FAILURE;
  GstStateChangeReturn result =
      GST_ELEMENT_CLASS (gst_cufft_file_sink_parent_class)->change_state (element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
      (transition == GST_STATE_CHANGE_READY_TO_PAUSED && result == GST_STATE_CHANGE_FAILURE))
    finish (self, FALSE);
  return result;
}

/* A long average sends nothing until its end, so the source knows better how far the job is. */
static gboolean
query (GstElement *element, GstQuery *query)
{
  return (GST_QUERY_TYPE (query) == GST_QUERY_POSITION &&
          gst_pad_peer_query (GST_BASE_SINK_PAD (element), query)) ||
         GST_ELEMENT_CLASS (gst_cufft_file_sink_parent_class)->query (element, query);
}

static void
finalize (GObject *object)
{
  gst_cufft_properties_clear (properties, &((GstCufftFileSink *) object)->settings);
  G_OBJECT_CLASS (gst_cufft_file_sink_parent_class)->finalize (object);
}

static void
gst_cufft_file_sink_init (GstCufftFileSink *self)
{
  gst_cufft_sink_init (&self->parent);
}

static void
gst_cufft_file_sink_class_init (GstCufftFileSinkClass *klass)
{
  static GstStaticPadTemplate pad =
      GST_STATIC_PAD_TEMPLATE ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);

  gst_cufft_properties_install (klass, properties, G_STRUCT_OFFSET (GstCufftFileSink, settings));
  gst_element_class_add_static_pad_template (element_class, &pad);
  gst_element_class_set_static_metadata (element_class, "Tensor file sink", "Sink/File",
                                         "Writes .npy, NetCDF, SigMF, MRC, CSV, JSON Lines and raw files",
                                         PACKAGE);
  G_OBJECT_CLASS (klass)->finalize = finalize;
  element_class->change_state = change_state;
  element_class->query = query;
  klass->set_caps = set_caps;
  klass->query = pad_query;
  klass->render = render;
  klass->wait_event = wait_event;
}
