#include "tensor/arrays.h"

/* An array is called memory://SLOT#VERSION. The version only makes the caps change with a window. It is not
 * looked at, so an element that has just read the name of the array before does not fail. */
typedef struct {
  gchar *prefix; /* of its names, up to the version */
  GstCufftInfo *info;
  GBytes *data;
} Slot;

static GMutex lock;
static GSList *slots;
static guint64 n_given;

static void
slot_empty (Slot *slot)
{
  g_clear_pointer (&slot->info, gst_cufft_info_unref);
  g_clear_pointer (&slot->data, g_bytes_unref);
}

static void
slot_free (gpointer data)
{
  g_autofree Slot *slot = data;

  g_mutex_lock (&lock);
  slots = g_slist_remove (slots, slot);
  g_mutex_unlock (&lock);
  slot_empty (slot);
  g_free (slot->prefix);
}

gchar *
gst_cufft_arrays_give (GObject *owner, const gchar *key, const GstCufftInfo *info, GBytes *data)
{
  g_autofree gchar *own_key = g_strconcat ("gst-cufft-array-", key, NULL);

  g_mutex_lock (&lock);
  Slot *slot = g_object_get_data (owner, own_key);
  guint64 version = ++n_given;
  if (!slot) {
    slot = g_new0 (Slot, 1);
    slot->prefix = g_strdup_printf ("memory://%" G_GUINT64_FORMAT "#", version);
    slots = g_slist_prepend (slots, slot);
    g_object_set_data_full (owner, own_key, slot, slot_free);
  }
  Slot before = *slot;
  slot->info = gst_cufft_info_copy (info);
  slot->info->has_time = FALSE;
  slot->data = g_bytes_ref (data);
  g_mutex_unlock (&lock);

  /* Outside the lock, since the bytes may have a destructor of the application's. */
  slot_empty (&before);
  return g_strdup_printf ("%s%" G_GUINT64_FORMAT, before.prefix, version);
}

GBytes *
gst_cufft_arrays_find (const gchar *name, GstCufftInfo **info)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  for (const GSList *link = slots; link; link = link->next) {
    const Slot *slot = link->data;
    if (g_str_has_prefix (name, slot->prefix)) {
      *info = gst_cufft_info_ref (slot->info);
      return g_bytes_ref (slot->data);
    }
  }
  return NULL;
}
