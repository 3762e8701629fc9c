/* A file system lets one write() at a time into a file, but page faults run side by side. Faults that
 * allocate contend, and are slower together than one fallocate(). So while the others copy one step, one
 * thread sets aside the pages of the next, and one unmaps the step before.
 *
 * A fault on such a page cannot fail. On a disk it could, by SIGBUS, and so only tmpfs is written this way.
 */
#include "formats/mapped.h"

#include "tensor/error.h"
#include "tensor/parallel.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

/* A fault costs more a byte than write(), so a mapping pays only for large buffers. */
#define MIN_BYTES ((gsize) 4 << 20)
#define STEP_BYTES ((gsize) 32 << 20)
#define PIECE_BYTES ((gsize) 256 << 10)

enum { ITEM_RESERVE, ITEM_UNMAP, FIRST_PIECE };

typedef struct {
  GstCufftMapped *mapped;
  gint fd;
  guint64 next_end_bytes; /* in the file, if the next step is like this one */
  guint8 *mapping;
  gsize begin, end; /* of the new bytes in the mapping */
  const guint8 *data;
} Step;

/* tmpfs would answer a call past the process's limit with SIGXFSZ. */
static gboolean
reserve (GstCufftMapped *mapped, gint fd, guint64 end_bytes)
{
  struct rlimit limit;

  if (end_bytes > mapped->reserved_bytes && getrlimit (RLIMIT_FSIZE, &limit) == 0 &&
      end_bytes <= limit.rlim_cur &&
      fallocate (fd, FALLOC_FL_KEEP_SIZE, (off_t) mapped->reserved_bytes,
                 (off_t) (end_bytes - mapped->reserved_bytes)) == 0)
    mapped->reserved_bytes = end_bytes;
  return end_bytes <= mapped->reserved_bytes;
}

static void
unmap (GstCufftMapped *mapped)
{
  if (mapped->mapping)
    munmap (g_steal_pointer (&mapped->mapping), mapped->mapping_bytes);
}

static void
run_item (gsize item, G_GNUC_UNUSED guint worker, gpointer data)
{
  const Step *step = data;

  if (item == ITEM_RESERVE) {
    reserve (step->mapped, step->fd, step->next_end_bytes);
  } else if (item == ITEM_UNMAP) {
    unmap (step->mapped);
  } else {
    gsize piece = (item - FIRST_PIECE) * PIECE_BYTES;
    gsize begin = MAX (piece, step->begin), end = MIN (piece + PIECE_BYTES, step->end);

    memcpy (step->mapping + begin, step->data + (begin - step->begin), end - begin);
  }
}

static gboolean
append_step (GstCufftMapped *mapped, gint fd, guint64 offset_bytes, const guint8 *data, gsize size_bytes)
{
  guint64 end_bytes = offset_bytes + size_bytes;
  Step step = { mapped, fd, end_bytes + size_bytes + 1, .begin = offset_bytes % PIECE_BYTES, .data = data };

  step.end = step.begin + size_bytes;
  mapped->reserved_bytes = MAX (mapped->reserved_bytes, offset_bytes);
  if (!reserve (mapped, fd, end_bytes) || ftruncate (fd, (off_t) end_bytes) != 0)
    return FALSE;
  step.mapping =
      mmap (NULL, step.end, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t) (offset_bytes - step.begin));
  if (step.mapping == MAP_FAILED)
    return FALSE;
  gst_cufft_parallel_for (FIRST_PIECE + (step.end + PIECE_BYTES - 1) / PIECE_BYTES, run_item, &step);
  mapped->mapping = step.mapping;
  mapped->mapping_bytes = step.end;
  return TRUE;
}

gsize
gst_cufft_mapped_append (GstCufftMapped *mapped, gint fd, guint64 offset_bytes, gconstpointer data,
                         gsize size_bytes)
{
  struct statfs system;
  gsize done = 0;

  if (size_bytes < MIN_BYTES || fstatfs (fd, &system) != 0 || system.f_type != TMPFS_MAGIC)
    return 0;
  /* The last byte is left to write(), so that the file has its full length only when it has all its data. */
  for (gsize most = size_bytes - 1; done < most;) {
    gsize step_bytes = MIN (most - done, STEP_BYTES);

    if (!append_step (mapped, fd, offset_bytes + done, (const guint8 *) data + done, step_bytes))
      break;
    done += step_bytes;
  }
  return done;
}

void
gst_cufft_mapped_end (GstCufftMapped *mapped, gint fd, guint64 size_bytes)
{
  unmap (mapped);
  if (mapped->reserved_bytes > size_bytes && ftruncate (fd, (off_t) size_bytes) != 0)
    GST_WARNING ("cannot give back a file's spare pages: %s", g_strerror (errno));
  mapped->reserved_bytes = 0;
}
