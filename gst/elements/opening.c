#include "elements/opening.h"

#include "tensor/error.h"

static gboolean
open_element (const GstCufftOpening *opening, GstElement *element)
{
  g_autofree gpointer settings = g_malloc (opening->settings_bytes);
  g_autoptr (GError) error = NULL;

  gst_cufft_properties_copy (opening->properties, element,
                             G_STRUCT_MEMBER_P (element, opening->settings_offset), settings,
                             opening->settings_bytes);
  gboolean is_open = opening->open (element, settings, &error);

  gst_cufft_properties_clear (opening->properties, settings);
  if (!is_open)
    gst_cufft_error_post (element, error);
  return is_open;
}

GstStateChangeReturn
gst_cufft_opening_change_state (const GstCufftOpening *opening, gpointer parent_class, GstElement *element,
                                GstStateChange transition)
{
  gboolean opens = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
  GstStateChangeReturn result = GST_STATE_CHANGE_FAILURE;

  if (!opens || open_element (opening, element))
    result = GST_ELEMENT_CLASS (parent_class)->change_state (element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY || (opens && result == GST_STATE_CHANGE_FAILURE))
    opening->close (element);
  return result;
}
