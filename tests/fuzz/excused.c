/* What other libraries do wrong is no finding. Two parsers leak on bad text, and GStreamer's complains of it;
 * the linker sends calls to them here. GLib drops its table of quarks on purpose each time that grows. */
#include <dlfcn.h>
#include <gst/gst.h>
#include <json-glib/json-glib.h>
#include <sanitizer/lsan_interface.h>

__typeof__ (json_parser_load_from_data) __real_json_parser_load_from_data, __wrap_json_parser_load_from_data;

static void
ignore (G_GNUC_UNUSED const gchar *domain, G_GNUC_UNUSED GLogLevelFlags level,
        G_GNUC_UNUSED const gchar *message, G_GNUC_UNUSED gpointer data)
{
}

GstCaps *
gst_caps_from_string (const gchar *text)
{
  __typeof__ (gst_caps_from_string) *real = dlsym (RTLD_NEXT, __func__);
  GLogLevelFlags fatal = g_log_set_always_fatal (G_LOG_LEVEL_ERROR);
  GLogFunc handler = g_log_set_default_handler (ignore, NULL);

  __lsan_disable ();
  GstCaps *caps = real (text);
  __lsan_enable ();
  g_log_set_default_handler (handler, NULL);
  g_log_set_always_fatal (fatal);
  return caps;
}

gboolean
__wrap_json_parser_load_from_data (JsonParser *parser, const gchar *text, gssize length, GError **error)
{
  __lsan_disable ();
  gboolean is_parsed = __real_json_parser_load_from_data (parser, text, length, error);
  __lsan_enable ();
  return is_parsed;
}

GQuark
g_quark_from_string (const gchar *text)
{
  static __typeof__ (g_quark_from_string) *real;

  real = real ? real : dlsym (RTLD_NEXT, __func__);
  __lsan_disable ();
  GQuark quark = real (text);
  __lsan_enable ();
  return quark;
}

const gchar *
g_intern_string (const gchar *text)
{
  return g_quark_to_string (g_quark_from_string (text));
}

/* The first table is made by GLib's constructor, which runs between these two. */
__attribute__ ((used, section (".preinit_array"))) static void (*before_glib) (void) = __lsan_disable;
__attribute__ ((used, section (".init_array"))) static void (*after_glib) (void) = __lsan_enable;
