#include "elements/element-private.h"
#include "elements/media.h"

typedef struct {
  GstElementClass parent;
  const GstCufftElementSpec *spec;
} GstCufftElementClass;

G_DEFINE_ABSTRACT_TYPE (GstCufftElement, gst_cufft_element, GST_TYPE_ELEMENT)

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  GstCufftElement *self = (GstCufftElement *) element;

  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    gst_cufft_setup_start (self);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_PLAYING) {
    GST_OBJECT_LOCK (self);
    self->resumed_us = g_get_monotonic_time ();
    GST_OBJECT_UNLOCK (self);
  }
  GstStateChangeReturn result =
      GST_ELEMENT_CLASS (gst_cufft_element_parent_class)->change_state (element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    gst_cufft_setup_stop (self);
  return result;
}

static void
notify (GObject *object, GParamSpec *pspec)
{
  if (pspec->flags & G_PARAM_WRITABLE && pspec->owner_type == G_OBJECT_TYPE (object))
    g_atomic_int_set (&((GstCufftElement *) object)->is_stale, TRUE);
}

static void
finalize (GObject *object)
{
  GstCufftElement *self = (GstCufftElement *) object;

  gst_cufft_properties_clear (self->spec->properties, GST_CUFFT_ELEMENT_SETTINGS (self));
  gst_clear_structure (&self->last_stats);
  G_OBJECT_CLASS (gst_cufft_element_parent_class)->finalize (object);
}

static void
gst_cufft_element_class_init (GstCufftElementClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = finalize;
  G_OBJECT_CLASS (klass)->notify = notify;
  klass->parent.change_state = change_state;
}

static void
gst_cufft_element_init (G_GNUC_UNUSED GstCufftElement *self)
{
}

static void
add_template (GstElementClass *klass, const gchar *name, GstPadDirection direction, const gchar *text)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (text);
  gst_element_class_add_pad_template (klass, gst_pad_template_new (name, direction, GST_PAD_ALWAYS, caps));
}

static void
spec_class_init (gpointer klass, gpointer data)
{
  const GstCufftElementSpec *spec = data;

  ((GstCufftElementClass *) klass)->spec = spec;
  gst_element_class_set_static_metadata (klass, spec->title, "Filter/Tensor", spec->description, PACKAGE);
  add_template (klass, "sink", GST_PAD_SINK, spec->read_entry ? "ANY" : GST_CUFFT_TENSOR_CAPS);
  add_template (klass, "src", GST_PAD_SRC,
                spec->tail && spec->tail->caps ? spec->tail->caps
                : spec->exports                ? GST_CUFFT_TENSOR_CAPS
                    "; " GST_CUFFT_AUDIO_CAPS "; " GST_CUFFT_VIDEO_OUT_CAPS "; " GST_CUFFT_NNSTREAMER_CAPS
                                : GST_CUFFT_TENSOR_CAPS);
  gst_cufft_properties_install (klass, spec->properties, sizeof (GstCufftElement));
}

static void
spec_init (GTypeInstance *instance, gpointer klass)
{
  GstCufftElement *self = (GstCufftElement *) instance;

  self->spec = ((GstCufftElementClass *) klass)->spec;
  self->sinkpad = gst_pad_new_from_template (gst_element_class_get_pad_template (klass, "sink"), "sink");
  self->srcpad = gst_pad_new_from_template (gst_element_class_get_pad_template (klass, "src"), "src");
  gst_pad_set_chain_function (self->sinkpad, gst_cufft_stream_chain);
  gst_pad_set_event_function (self->sinkpad, gst_cufft_events_sink);
  gst_pad_set_event_function (self->srcpad, gst_cufft_events_src);
  gst_pad_set_query_function (self->sinkpad, gst_cufft_queries_sink);
  gst_pad_set_query_function (self->srcpad, gst_cufft_queries_src);
  GST_PAD_SET_ACCEPT_TEMPLATE (self->sinkpad);
  if (self->spec->read_entry)
    gst_cufft_nnstreamer_mend (self->sinkpad);
  gst_element_add_pad (&self->parent, self->sinkpad);
  gst_element_add_pad (&self->parent, self->srcpad);
}

GType
gst_cufft_element_register (const GstCufftElementSpec *spec)
{
  const GTypeInfo info = { .class_size = sizeof (GstCufftElementClass),
                           .class_init = spec_class_init,
                           .class_data = spec,
                           .instance_size = (guint16) (sizeof (GstCufftElement) + spec->settings_bytes),
                           .instance_init = spec_init };
  GType type = g_type_from_name (spec->type_name);

  return type ? type : g_type_register_static (gst_cufft_element_get_type (), spec->type_name, &info, 0);
}

gboolean
gst_cufft_element_count_input (GstCufftElement *self, guint64 *n_frames)
{
  return gst_cufft_entry_ask_units (&self->entry, self->sinkpad, GST_QUERY_DURATION, n_frames);
}

const GstCufftEntry *
gst_cufft_element_entry (GstCufftElement *self)
{
  return &self->inlet.entry;
}

GstPad *
gst_cufft_element_srcpad (GstCufftElement *self)
{
  return self->srcpad;
}

void
gst_cufft_element_read_stats (gpointer element, GValue *value)
{
  GstCufftElement *self = element;

  GST_OBJECT_LOCK (self);
  g_value_take_boxed (value, self->last_stats ? gst_structure_copy (self->last_stats)
                                              : gst_cufft_pool_stats (self->pool));
  GST_OBJECT_UNLOCK (self);
}

void
gst_cufft_element_read_clips (gpointer element, GValue *value)
{
  GstCufftElement *self = element;

  GST_OBJECT_LOCK (self);
  g_value_set_uint64 (value, self->last_clips +
                                 (self->stage ? (gsize) g_atomic_pointer_get (&self->stage->clips) : 0));
  GST_OBJECT_UNLOCK (self);
}
