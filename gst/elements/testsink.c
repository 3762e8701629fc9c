/* cuffttestsink: takes results where they lie, never maps them, and reports how fast they came. */
#include "elements/elements.h"
#include "elements/properties.h"
#include "elements/sink.h"
#include "engine/memory.h"
#include "tensor/caps.h"

/* What had arrived by some moment. */
typedef struct {
  guint64 n_frames, size_bytes;
  GstClockTime time;
} Mark;

typedef struct {
  gboolean silent;
} Settings;

typedef struct {
  GstBaseSink parent;
  Settings settings;
  gsize frame_bytes; /* 0 until there are caps */
  GstFlowReturn flow;

  /* Under the object lock. The rate is taken between the first buffer and the latest, so start-up is left
   * out, and with it the first buffer, whose work was done before the clock started. */
  guint64 n_buffers;
  Mark first, latest;
} GstCufftTestSink;

typedef GstBaseSinkClass GstCufftTestSinkClass;
G_DEFINE_TYPE (GstCufftTestSink, gst_cufft_test_sink, GST_TYPE_BASE_SINK)

/* Call with the object lock held. */
static Mark
timed_part (const GstCufftTestSink *self)
{
  return (Mark){ self->latest.n_frames - self->first.n_frames,
                 self->latest.size_bytes - self->first.size_bytes, self->latest.time - self->first.time };
}

static GstStructure *
report_new (GstCufftTestSink *self)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) lock = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));
  Mark timed = timed_part (self);

  return gst_structure_new ("cufft-rate", "frames", G_TYPE_UINT64, timed.n_frames, "bytes", G_TYPE_UINT64,
                            timed.size_bytes, "seconds", G_TYPE_DOUBLE, (gdouble) timed.time / GST_SECOND,
                            "total-frames", G_TYPE_UINT64, self->latest.n_frames, "total-bytes",
                            G_TYPE_UINT64, self->latest.size_bytes, "total-buffers", G_TYPE_UINT64,
                            self->n_buffers, NULL);
}

static void
read_report (gpointer element, GValue *value)
{
  g_value_take_boxed (value, report_new (element));
}

static const GstCufftProperty properties[] = {
  { "silent", "Print nothing at the end of the stream", GST_CUFFT_PROPERTY_FLAG,
    G_STRUCT_OFFSET (Settings, silent) },
  { "report", "The frames, bytes and seconds since the first buffer, and the totals",
    GST_CUFFT_PROPERTY_REPORT, .read = read_report },
  { NULL },
};

static void
print_rate (GstCufftTestSink *self)
{
  GST_OBJECT_LOCK (self);
  Mark timed = timed_part (self), all = self->latest;
  gboolean silent = self->settings.silent;
  GST_OBJECT_UNLOCK (self);
  if (silent)
    return;

  gdouble seconds = (gdouble) timed.time / GST_SECOND;
  g_autofree gchar *name = gst_element_get_name (self);
  gchar digits[3][G_ASCII_DTOSTR_BUF_SIZE];
  g_ascii_formatd (digits[0], sizeof digits[0], "%.4g", (gdouble) timed.n_frames / seconds);
  g_ascii_formatd (digits[1], sizeof digits[1], "%.4g", (gdouble) timed.size_bytes / seconds / 1e9);
  g_ascii_formatd (digits[2], sizeof digits[2], "%.3f", seconds);
  g_autofree gchar *rate =
      seconds > 0 ? g_strdup_printf ("%s frames/s and %s GB/s over %s s", digits[0], digits[1], digits[2])
                  : g_strdup ("a rate needs two buffers or more");
  g_print ("%s: %" G_GUINT64_FORMAT " frames, %" G_GUINT64_FORMAT " bytes; %s\n", name, all.n_frames,
           all.size_bytes, rate);
}

/* Not start(), which comes with READY, and so only once for several runs. */
static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  GstCufftTestSink *self = (GstCufftTestSink *) element;

  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) {
    GST_OBJECT_LOCK (self);
    self->frame_bytes = 0;
    self->flow = GST_FLOW_OK;
    self->n_buffers = 0;
    self->first = self->latest = (Mark){ 0 };
    GST_OBJECT_UNLOCK (self);
  }
  return GST_ELEMENT_CLASS (gst_cufft_test_sink_parent_class)->change_state (element, transition);
}

static gboolean
set_caps (GstBaseSink *base, GstCaps *caps)
{
  GstCufftTestSink *self = (GstCufftTestSink *) base;
  g_autoptr (GError) error = NULL;
  g_autoptr (GstCufftInfo) info = gst_cufft_caps_parse (caps, &error);

  /* After a refusal the source would post a second error. The next buffer stops it quietly. */
  self->flow = info ? GST_FLOW_OK : gst_cufft_error_post (base, error);
  self->frame_bytes = info ? gst_cufft_info_frame_bytes (info) : 0;
  return TRUE;
}

static gboolean
propose_allocation (G_GNUC_UNUSED GstBaseSink *base, GstQuery *query)
{
  gst_query_add_allocation_meta (query, gst_cufft_resident_api_get_type (), NULL);
  return TRUE;
}

static GstFlowReturn
render (GstBaseSink *base, GstBuffer *buffer)
{
  GstCufftTestSink *self = (GstCufftTestSink *) base;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) lock = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));
  gsize size_bytes = gst_buffer_get_size (buffer);

  self->latest.time = gst_util_get_timestamp ();
  self->latest.size_bytes += size_bytes;
  self->latest.n_frames += self->frame_bytes ? size_bytes / self->frame_bytes : 0;
  if (self->n_buffers++ == 0)
    self->first = self->latest;
  return self->flow;
}

static gboolean
handle_event (GstBaseSink *base, GstEvent *event)
{
  GstCufftTestSink *self = (GstCufftTestSink *) base;

  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS) {
    print_rate (self);
    gst_element_post_message (GST_ELEMENT (self),
                              gst_message_new_element (GST_OBJECT (self), report_new (self)));
  }
  return GST_BASE_SINK_CLASS (gst_cufft_test_sink_parent_class)->event (base, event);
}

static void
gst_cufft_test_sink_init (GstCufftTestSink *self)
{
  gst_cufft_sink_init (&self->parent);
}

static void
gst_cufft_test_sink_class_init (GstCufftTestSinkClass *klass)
{
  static GstStaticPadTemplate pad =
      GST_STATIC_PAD_TEMPLATE ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS (GST_CUFFT_TENSOR_CAPS));

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Tensor test sink", "Sink/Tensor",
                                         "Leaves results on the device and reports their rate", PACKAGE);
  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &pad);
  gst_cufft_properties_install (klass, properties, G_STRUCT_OFFSET (GstCufftTestSink, settings));
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  klass->set_caps = set_caps;
  klass->propose_allocation = propose_allocation;
  klass->render = render;
  klass->event = handle_event;
}
