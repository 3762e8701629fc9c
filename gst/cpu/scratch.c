#include "cpu/scratch.h"

#include <sys/mman.h>

/* More than this goes back to the system after each use. */
#define KEPT_BYTES ((gsize) 64 << 20)

typedef struct {
  gchar *address;
  gsize size_bytes;
} Scratch;

static void
scratch_empty (Scratch *scratch)
{
  if (scratch->address)
    munmap (scratch->address, scratch->size_bytes);
  *scratch = (Scratch){ 0 };
}

static void
scratch_free (gpointer scratch)
{
  scratch_empty (scratch);
  g_free (scratch);
}

static GPrivate own_scratch = G_PRIVATE_INIT (scratch_free);

gchar *
gst_cufft_scratch_take (gsize size_bytes)
{
  Scratch *scratch = g_private_get (&own_scratch);

  if (!scratch) {
    scratch = g_new0 (Scratch, 1);
    g_private_set (&own_scratch, scratch);
  }
  if (scratch->size_bytes < size_bytes) {
    scratch_empty (scratch);
    gchar *address = mmap (NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address == MAP_FAILED)
      return NULL;
    /* A long transform strides over more small pages than the TLB holds. */
    madvise (address, size_bytes, MADV_HUGEPAGE);
    *scratch = (Scratch){ address, size_bytes };
  }
  return scratch->address;
}

void
gst_cufft_scratch_give (void)
{
  Scratch *scratch = g_private_get (&own_scratch);

  if (scratch->size_bytes > KEPT_BYTES)
    scratch_empty (scratch);
}

gboolean
gst_cufft_scratch_fail (GError **error, gsize size_bytes)
{
  g_autofree gchar *size = g_format_size_full (size_bytes, G_FORMAT_SIZE_IEC_UNITS);

  return gst_cufft_run_out (error, "out of memory: the CPU needs %s to work in; set a lower memory-limit",
                            size);
}
