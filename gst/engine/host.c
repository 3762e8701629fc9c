#include "engine/host.h"
#include "tensor/parallel.h"
#include "tensor/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define COPY_PIECE_BYTES ((gsize) 1 << 20)

/* The number behind `key` in a file of the kernel's, or G_MAXSIZE. */
static gsize
read_number (const gchar *path, const gchar *key, gsize unit)
{
  g_autofree gchar *text = NULL;
  const gchar *found = g_file_get_contents (path, &text, NULL, NULL) ? strstr (text, key) : NULL;
  guint64 number = found ? g_ascii_strtoull (found + strlen (key), NULL, 10) : 0;

  return number ? number * unit : G_MAXSIZE;
}

gsize
gst_cufft_host_free_bytes (void)
{
  const gchar *text = g_getenv ("GST_CUFFT_HOST_MEMORY");
  gsize size_bytes;

  if (text && gst_cufft_text_bytes ("", text, &size_bytes, NULL))
    return size_bytes;
  gsize available = read_number ("/proc/meminfo", "MemAvailable:", 1024);
  gsize container = read_number ("/sys/fs/cgroup/memory.max", "", 1);
  return MIN (available, container);
}

static gint
open_scratch (gsize size_bytes, const gchar *scratch, GError **error)
{
  const gchar *folder = scratch ? scratch : g_get_user_cache_dir ();
  g_autofree gchar *path = g_build_filename (folder, "gst-cufft-XXXXXX", NULL);
  struct statvfs disk;

  if (!scratch)
    g_mkdir_with_parents (folder, 0700);
  gint fd = g_mkstemp_full (path, O_RDWR | O_CLOEXEC, 0600), code = errno;
  if (fd >= 0) {
    /* With no name, the file goes when the process does, however that ends. */
    g_unlink (path);
    gboolean is_short = fstatvfs (fd, &disk) == 0 && disk.f_bavail < size_bytes / disk.f_frsize;
    code = is_short ? ENOSPC : posix_fallocate (fd, 0, (off_t) size_bytes);
    if (!code)
      return fd;
    close (fd);
  }
  gst_cufft_fail (
      error,
      "%zu bytes do not fit in memory, nor in the scratch folder %s: %s; set scratch to another folder",
      size_bytes, folder, g_strerror (code));
  return -1;
}

gchar *
gst_cufft_host_map (gsize size_bytes, const gchar *scratch, GError **error)
{
  /* A third, because a pass's input and output are both alive, and pages count only once they are written. */
  gboolean fits = size_bytes <= gst_cufft_host_free_bytes () / 3;
  gint fd = fits ? -1 : open_scratch (size_bytes, scratch, error);

  if (!fits && fd < 0)
    return NULL;
  gchar *address =
      mmap (NULL, size_bytes, PROT_READ | PROT_WRITE, fits ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);
  if (address == MAP_FAILED) {
    gst_cufft_run_out (error, "the host has no memory for %zu more bytes: %s", size_bytes,
                       g_strerror (errno));
    address = NULL;
  } else if (fits) {
    madvise (address, size_bytes, MADV_HUGEPAGE);
  }
  if (!fits)
    close (fd);
  return address;
}

typedef struct {
  gchar *to;
  const gchar *from;
  gsize size_bytes;
} Copy;

static void
copy_piece (gsize piece, G_GNUC_UNUSED guint worker, gpointer data)
{
  const Copy *copy = data;
  gsize offset = piece * COPY_PIECE_BYTES;

  memcpy (copy->to + offset, copy->from + offset, MIN (COPY_PIECE_BYTES, copy->size_bytes - offset));
}

void
gst_cufft_host_copy (gchar *to, const gchar *from, gsize size_bytes)
{
  if (size_bytes <= COPY_PIECE_BYTES)
    memcpy (to, from, size_bytes);
  else
    gst_cufft_parallel_for ((size_bytes - 1) / COPY_PIECE_BYTES + 1, copy_piece,
                            &(Copy){ to, from, size_bytes });
}
