#include "tensor/error.h"

GST_DEBUG_CATEGORY (gst_cufft_debug);

gboolean
gst_cufft_refuse (GError **error, const gchar *format, ...)
{
  va_list args;

  va_start (args, format);
  g_propagate_error (error, g_error_new_valist (GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS, format, args));
  va_end (args);
  return FALSE;
}

gboolean
gst_cufft_fail (GError **error, const gchar *format, ...)
{
  va_list args;

  va_start (args, format);
  g_propagate_error (error, g_error_new_valist (GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, format, args));
  va_end (args);
  return FALSE;
}

GstFlowReturn
gst_cufft_error_post (gpointer element, const GError *error)
{
  gst_element_post_message (element, gst_message_new_error (element, (GError *) error, NULL));
  return GST_FLOW_FLUSHING;
}

void
gst_cufft_warning_post (gpointer element, const gchar *format, ...)
{
  va_list args;

  va_start (args, format);
  g_autoptr (GError) warning = g_error_new_valist (GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, format, args);
  va_end (args);
  gst_element_post_message (element, gst_message_new_warning (element, warning, NULL));
}
