#include "support/run.h"

#include <gst/app/gstappsrc.h>

/* Only a hang takes this long. */
#define PATIENCE_SECONDS 60

typedef struct {
  RunTap seen;
  Run *run;
} Tap;

G_LOCK_DEFINE_STATIC (live_runs);
static GSList *live_runs;

static void
tap_free (gpointer data)
{
  RunTap *tap = data;

  gst_clear_caps (&tap->caps);
  g_byte_array_unref (tap->bytes);
  g_ptr_array_unref (tap->buffers);
  g_array_unref (tap->sizes);
  g_free (tap);
}

static GstPadProbeReturn
on_data (G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  RunTap *tap = data;
  Run *run = ((Tap *) data)->run;
  GstMapInfo map;

  if (GST_IS_EVENT (info->data)) {
    GstCaps *caps;
    tap->saw_eos |= GST_EVENT_TYPE (info->data) == GST_EVENT_EOS;
    if (GST_EVENT_TYPE (info->data) == GST_EVENT_CAPS) {
      gst_event_parse_caps (info->data, &caps);
      gst_caps_replace (&tap->caps, caps);
    }
  } else if (gst_buffer_map (info->data, &map, GST_MAP_READ)) {
    GstBuffer *stamps = gst_buffer_new ();
    gst_buffer_copy_into (stamps, info->data, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
    g_mutex_lock (&run->lock);
    g_byte_array_append (tap->bytes, map.data, map.size);
    g_array_append_val (tap->sizes, map.size);
    g_ptr_array_add (tap->buffers, stamps);
    g_cond_broadcast (&run->changed);
    g_mutex_unlock (&run->lock);
    gst_buffer_unmap (info->data, &map);
  }
  return GST_PAD_PROBE_OK;
}

static GstBusSyncReply
on_message (G_GNUC_UNUSED GstBus *bus, GstMessage *message, gpointer data)
{
  Run *run = data;
  GstMessageType type = GST_MESSAGE_TYPE (message);
  g_autoptr (GError) error = NULL;

  g_mutex_lock (&run->lock);
  if (type == GST_MESSAGE_ERROR || type == GST_MESSAGE_WARNING) {
    (type == GST_MESSAGE_ERROR ? gst_message_parse_error : gst_message_parse_warning) (message, &error, NULL);
    g_ptr_array_add (type == GST_MESSAGE_ERROR ? run->errors : run->warnings,
                     g_strdup_printf ("%s: %s", GST_MESSAGE_SRC_NAME (message), error->message));
  } else if (type == GST_MESSAGE_ELEMENT || type == GST_MESSAGE_PROGRESS || type == GST_MESSAGE_QOS) {
    g_ptr_array_add (run->structures, gst_structure_copy (gst_message_get_structure (message)));
  }
  run->ended |= type == GST_MESSAGE_ERROR || type == GST_MESSAGE_EOS;
  g_cond_broadcast (&run->changed);
  g_mutex_unlock (&run->lock);
  gst_message_unref (message);
  return GST_BUS_DROP;
}

Run *
run_new (const gchar *format, ...)
{
  Run *run = g_new0 (Run, 1);
  g_autoptr (GError) error = NULL;
  va_list args;

  va_start (args, format);
  run->description = g_strdup_vprintf (format, args);
  va_end (args);
  run->pipeline = gst_parse_launch_full (run->description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  fail_unless (run->pipeline, "%s\n%s", run->description, error->message);
  gst_object_ref_sink (run->pipeline);
  run->errors = g_ptr_array_new_with_free_func (g_free);
  run->warnings = g_ptr_array_new_with_free_func (g_free);
  run->structures = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_structure_free);
  run->taps = g_ptr_array_new_with_free_func (tap_free);
  g_mutex_init (&run->lock);
  g_cond_init (&run->changed);

  g_autoptr (GstBus) bus = gst_element_get_bus (run->pipeline);
  g_autoptr (GstElement) out = gst_bin_get_by_name (GST_BIN (run->pipeline), "out");
  gst_bus_set_sync_handler (bus, on_message, run, NULL);
  if (out)
    run->out = run_tap (run, "out", "sink");
  G_LOCK (live_runs);
  live_runs = g_slist_prepend (live_runs, run);
  G_UNLOCK (live_runs);
  return run;
}

void
run_free (Run *run)
{
  G_LOCK (live_runs);
  live_runs = g_slist_remove (live_runs, run);
  G_UNLOCK (live_runs);
  gst_element_set_state (run->pipeline, GST_STATE_NULL);
  gst_object_unref (run->pipeline);
  g_ptr_array_unref (run->errors);
  g_ptr_array_unref (run->warnings);
  g_ptr_array_unref (run->structures);
  g_ptr_array_unref (run->taps);
  g_mutex_clear (&run->lock);
  g_cond_clear (&run->changed);
  g_free (run->description);
  g_free (run);
}

void
run_stop_all (void)
{
  g_autoptr (GSList) left = g_slist_copy (live_runs);

  for (GSList *item = left; item; item = item->next)
    run_free (item->data);
}

GstElement *
run_element (Run *run, const gchar *name)
{
  GstElement *element = gst_bin_get_by_name (GST_BIN (run->pipeline), name);

  fail_unless (element, "%s\nhas no element called %s", run->description, name);
  gst_object_unref (element);
  return element;
}

RunTap *
run_tap (Run *run, const gchar *element, const gchar *pad)
{
  g_autoptr (GstPad) tapped = gst_element_get_static_pad (run_element (run, element), pad);
  Tap *tap = g_new0 (Tap, 1);

  tap->run = run;
  tap->seen.bytes = g_byte_array_new ();
  tap->seen.buffers = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
  tap->seen.sizes = g_array_new (FALSE, FALSE, sizeof (gsize));
  g_ptr_array_add (run->taps, tap);
  gst_pad_add_probe (tapped, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, on_data, tap,
                     NULL);
  return &tap->seen;
}

void
run_play (Run *run)
{
  if (GST_STATE_TARGET (run->pipeline) == GST_STATE_PLAYING)
    return;
  run->ended = FALSE;
  if (gst_element_set_state (run->pipeline, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE)
    fail_unless (run->ended, "%s\ndoes not start, and posts no error", run->description);
}

void
run_push (Run *run, const gchar *source, GstBuffer *buffer)
{
  run_play (run);
  gst_app_src_push_buffer (GST_APP_SRC (run_element (run, source)), buffer);
}

void
run_end_input (Run *run, const gchar *source)
{
  run_play (run);
  gst_app_src_end_of_stream (GST_APP_SRC (run_element (run, source)));
}

void
run_feed (Run *run, const gchar *source, gconstpointer data, gsize size_bytes, gsize piece_bytes)
{
  gsize step = piece_bytes ? piece_bytes : size_bytes;

  for (gsize at = 0; at < size_bytes; at += step)
    run_push (run, source, gst_buffer_new_memdup ((const guint8 *) data + at, MIN (step, size_bytes - at)));
  run_end_input (run, source);
}

/* Until the run ends or, with a `tap`, until that has seen `size_bytes`. FALSE after too long. */
static gboolean
wait_for (Run *run, const RunTap *tap, gsize size_bytes)
{
  const gchar *multiplier = g_getenv ("CK_TIMEOUT_MULTIPLIER");
  gdouble seconds = PATIENCE_SECONDS * (multiplier ? g_ascii_strtod (multiplier, NULL) : 1);
  gint64 deadline = g_get_monotonic_time () + (gint64) (seconds * G_TIME_SPAN_SECOND);
  gboolean in_time = TRUE;

  g_mutex_lock (&run->lock);
  while (in_time && !run->ended && !(tap && tap->bytes->len >= size_bytes))
    in_time = g_cond_wait_until (&run->changed, &run->lock, deadline);
  g_mutex_unlock (&run->lock);
  return in_time;
}

void
run_wait_for_bytes (Run *run, const RunTap *tap, gsize size_bytes)
{
  wait_for (run, tap, size_bytes);
  g_mutex_lock (&run->lock);
  guint n_seen = tap->bytes->len;
  const gchar *error = run->errors->len ? run->errors->pdata[0] : "";
  g_mutex_unlock (&run->lock);
  fail_unless (n_seen >= size_bytes, "%s\ngave %u bytes of %zu %s", run->description, n_seen, size_bytes,
               error);
}

void
run_finish (Run *run)
{
  run_play (run);
  fail_unless (wait_for (run, NULL, 0), "%s\ndoes not end", run->description);
  gst_element_set_state (run->pipeline, GST_STATE_NULL);
}

static void
expect_messages (const Run *run, const gchar *kind, const GPtrArray *messages, const gchar *words)
{
  g_autoptr (GString) all = g_string_new (NULL);

  for (guint i = 0; i < messages->len; i++)
    g_string_append_printf (all, "\n%s", (const gchar *) messages->pdata[i]);
  fail_unless (messages->len == (words != NULL), "%s\nposts %u %s, not %d%s", run->description, messages->len,
               kind, words != NULL, all->str);

  g_auto (GStrv) wanted = g_strsplit (words ? words : "", "|", -1);
  for (gchar **word = wanted; *word; word++)
    fail_unless (strcasestr (all->str, *word), "%s\ndoes not say \"%s\" in%s", run->description, *word,
                 all->str);
}

void
run_expect_warning (Run *run, const gchar *words)
{
  run_finish (run);
  expect_messages (run, "errors", run->errors, NULL);
  expect_messages (run, "warnings", run->warnings, words);
}

void
run_expect_success (Run *run)
{
  run_expect_warning (run, NULL);
}

void
run_expect_error (Run *run, const gchar *words)
{
  run_finish (run);
  expect_messages (run, "errors", run->errors, words);
}

const GstStructure *
run_structure (const Run *run, const gchar *name)
{
  for (guint i = run->structures->len; i-- > 0;)
    if (gst_structure_has_name (run->structures->pdata[i], name))
      return run->structures->pdata[i];
  return NULL;
}
