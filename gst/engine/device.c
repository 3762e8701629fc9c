#include "engine/device.h"

#include <dlfcn.h>
#include <gmodule.h>

static GMutex registry_lock;
static GHashTable *registry; /* of devices, by name */
static gint own_turn = -1;   /* atomic */

static const GstCufftBackend *
load_backend (const gchar *name, GError **error)
{
  Dl_info library;
  gpointer backend;

  dladdr (&registry, &library);
  g_autofree gchar *folder = g_path_get_dirname (library.dli_fname);
  g_autofree gchar *path = g_strdup_printf ("%s/libgstcufft-%s.so.0", folder, name);
  if (!g_file_test (path, G_FILE_TEST_EXISTS)) {
    gst_cufft_refuse (
        error, "this build has no %s back end; use auto, cpu, cuda or a list such as cuda:0,cuda:1", name);
    return NULL;
  }
  GModule *module = g_module_open (path, G_MODULE_BIND_LOCAL);
  if (!module || !g_module_symbol (module, "gst_cufft_backend", &backend)) {
    gst_cufft_fail (error, "the %s back end cannot be loaded: %s", name, g_module_error ());
    return NULL;
  }
  return backend;
}

static GstCufftDevice *
open_device (const GstCufftBackend *backend, const gchar *backend_name, guint index, GError **error)
{
  g_autofree gchar *name = g_strdup_printf ("%s:%u", backend_name, index);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&registry_lock);
  GstCufftTraits traits = { 0 };

  if (!registry)
    registry = g_hash_table_new (g_str_hash, g_str_equal);
  GstCufftDevice *device = g_hash_table_lookup (registry, name);
  if (device)
    return device;
  gpointer handle = backend->open (index, &traits, error);
  if (!handle)
    return NULL;

  device = g_new (GstCufftDevice, 1);
  *device =
      (GstCufftDevice){ g_intern_string (traits.is_host ? backend_name : name), backend, handle, traits };
  device->own_blocks = gst_cufft_blocks_new (traits.is_host ? NULL : backend, handle, FALSE);
  device->host_blocks = traits.is_host ? device->own_blocks : gst_cufft_blocks_new (backend, handle, TRUE);
  device->idle_streams = g_async_queue_new ();
  g_hash_table_insert (registry, g_steal_pointer (&name), device);
  return device;
}

/* `word` is a back end's name, for all of its devices, or NAME:INDEX. */
static gboolean
add_devices (GPtrArray *devices, const gchar *word, GError **error)
{
  g_auto (GStrv) parts = g_strsplit (word, ":", 2);
  guint64 first = 0;

  if (!parts[0] || parts[0][strspn (parts[0], G_CSET_a_2_z)] ||
      (parts[1] && !g_ascii_string_to_unsigned (parts[1], 10, 0, G_MAXINT, &first, NULL)))
    return gst_cufft_refuse (error, "use auto, cpu, cuda or a list such as cuda:0,cuda:1");
  const GstCufftBackend *backend = load_backend (parts[0], error);
  guint n_devices = backend ? backend->count (error) : 0;
  if (!n_devices)
    return FALSE;
  if (first >= n_devices)
    return gst_cufft_refuse (error, "there is no %s; the last is %s:%u", word, parts[0], n_devices - 1);

  gint turn = parts[1] ? (gint) first : g_atomic_int_get (&own_turn);
  first = (guint) MAX (turn, 0) % n_devices;
  for (guint index = (guint) first; index < (turn >= 0 ? first + 1 : n_devices); index++) {
    GstCufftDevice *device = open_device (backend, parts[0], index, error);
    if (!device)
      return FALSE;
    g_ptr_array_add (devices, device);
  }
  return TRUE;
}

void
gst_cufft_devices_keep_to_one (guint local_rank)
{
  g_atomic_int_set (&own_turn, (gint) local_rank);
}

GPtrArray *
gst_cufft_devices_open (const gchar *text, GError **error)
{
  const gchar *what = text ? "device" : "GST_CUFFT_DEVICE";
  g_autoptr (GPtrArray) devices = g_ptr_array_new ();
  g_autoptr (GError) no_gpu = NULL;

  text = text ? text : g_getenv (what);
  g_autofree gchar *list = g_strstrip (g_ascii_strdown (text ? text : "", -1));
  if (!*list || g_str_equal (list, "auto")) {
    if (!add_devices (devices, "cuda", &no_gpu))
      GST_INFO ("not every GPU can be used: %s", no_gpu->message);
    return devices->len || add_devices (devices, "cpu", error) ? g_steal_pointer (&devices) : NULL;
  }

  g_auto (GStrv) words = g_strsplit (list, ",", -1);
  for (gchar **word = words; *word; word++)
    if (!add_devices (devices, g_strstrip (*word), error)) {
      g_prefix_error (error, "%s=%s: ", what, text);
      return NULL;
    }
  return g_steal_pointer (&devices);
}

GstCufftDevice *
gst_cufft_device_host (GError **error)
{
  g_autoptr (GPtrArray) devices = gst_cufft_devices_open ("cpu", error);
  return devices ? devices->pdata[0] : NULL;
}

gboolean
gst_cufft_device_run_once (const GstCufftDevice *host, const GstCufftPass *pass, const GstCufftLaunch *launch,
                           GError **error)
{
  gpointer kernel = host->backend->prepare (host->handle, pass, error);
  gboolean has_run = kernel && host->backend->launch (NULL, kernel, launch, error);

  g_clear_pointer (&kernel, host->backend->discard);
  return has_run;
}

gboolean
gst_cufft_device_take_stream (GstCufftDevice *device, gpointer *stream, GError **error)
{
  *stream = g_async_queue_try_pop (device->idle_streams);
  if (*stream || device->traits.is_host)
    return TRUE;
  *stream = device->backend->stream_new (device->handle, error);
  return *stream != NULL;
}

void
gst_cufft_device_give_stream (GstCufftDevice *device, gpointer stream)
{
  if (stream)
    g_async_queue_push_front (device->idle_streams, stream);
}

gboolean
gst_cufft_device_copy (GstCufftDevice *device, gpointer to, gconstpointer from, gsize size_bytes,
                       GError **error)
{
  gpointer stream;

  if (device->traits.is_host) {
    memcpy (to, from, size_bytes);
    return TRUE;
  }
  if (!gst_cufft_device_take_stream (device, &stream, error))
    return FALSE;
  gboolean copied = device->backend->copy (stream, to, from, size_bytes, error) &&
                    device->backend->finish (stream, TRUE, error);
  gst_cufft_device_give_stream (device, stream);
  return copied;
}
