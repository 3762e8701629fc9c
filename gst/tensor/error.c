#include "tensor/error.h"

#include <locale.h>

GST_DEBUG_CATEGORY (gst_cufft_debug);

/* A message quotes numbers as they must be typed, whatever the locale. */
G_GNUC_PRINTF (3, 0)
static GError *
error_new (GQuark domain, gint code, const gchar *format, va_list args)
{
  locale_t plain = newlocale (LC_ALL_MASK, "C", NULL), before = uselocale (plain);
  GError *error = g_error_new_valist (domain, code, format, args);

  uselocale (before);
  freelocale (plain);
  return error;
}

void
gst_cufft_debug_init (void)
{
  GST_DEBUG_CATEGORY_INIT (gst_cufft_debug, "cufft", 0, "gst-cufft");
}

gboolean
gst_cufft_refuse (GError **error, const gchar *format, ...)
{
  va_list args;

  va_start (args, format);
  g_propagate_error (error, error_new (GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS, format, args));
  va_end (args);
  return FALSE;
}

gboolean
gst_cufft_fail (GError **error, const gchar *format, ...)
{
  va_list args;

  va_start (args, format);
  g_propagate_error (error, error_new (GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, format, args));
  va_end (args);
  return FALSE;
}

gboolean
gst_cufft_run_out (GError **error, const gchar *format, ...)
{
  va_list args;

  va_start (args, format);
  g_propagate_error (error, error_new (GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT, format, args));
  va_end (args);
  return FALSE;
}

gboolean
gst_cufft_ran_out (const GError *error)
{
  return g_error_matches (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT);
}

gboolean
gst_cufft_check_room (const gchar *purpose, gsize size_bytes, GError **error)
{
  g_autofree gpointer untouched = g_try_malloc (size_bytes);

  return untouched || !size_bytes ||
         gst_cufft_fail (error, "there is no memory for %zu bytes of %s", size_bytes, purpose);
}

GstElement *
gst_cufft_pipeline_of (gpointer element)
{
  GstObject *top = gst_object_ref (element);

  for (GstObject *parent; (parent = gst_object_get_parent (top)); top = parent)
    gst_object_unref (top);
  return GST_ELEMENT (top);
}

/* A message must be UTF-8, and may quote a file or its name. */
static GError *
valid_copy (const GError *error)
{
  g_autofree gchar *message = g_utf8_make_valid (error->message, -1);
  return g_error_new_literal (error->domain, error->code, message);
}

GstFlowReturn
gst_cufft_error_post (gpointer element, const GError *error)
{
  g_autoptr (GError) valid = valid_copy (error);

  gst_element_post_message (element, gst_message_new_error (element, valid, NULL));

  /* gst-launch-1.0 misses an error that comes before its main loop runs, and then waits for ever. The EOS
   * that stock elements send after an error is what ends that wait, so one is posted in its place. */
  g_autoptr (GstElement) top = gst_cufft_pipeline_of (element);
  GST_OBJECT_LOCK (top);
  gboolean is_early = top != element && GST_STATE (top) != GST_STATE_PLAYING;
  GST_OBJECT_UNLOCK (top);
  if (is_early)
    gst_element_post_message (top, gst_message_new_eos (GST_OBJECT (top)));
  return GST_FLOW_FLUSHING;
}

void
gst_cufft_warning_post (gpointer element, const gchar *format, ...)
{
  va_list args;

  va_start (args, format);
  g_autoptr (GError) warning = error_new (GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, format, args);
  va_end (args);
  g_autoptr (GError) valid = valid_copy (warning);
  gst_element_post_message (element, gst_message_new_warning (element, valid, NULL));
}
