#include "formats/reader.h"

#include "formats/names.h"
#include "tensor/parallel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIECE_BYTES ((gsize) 1 << 20)

static const struct {
  const gchar *extensions; /* NULL: any */
  GstCufftOpenFunc *open;
  gboolean has_axes, has_variables;
} formats[] = {
  { GST_CUFFT_SIGMF_PAIR, gst_cufft_sigmf_open },
  { GST_CUFFT_SIGMF_ARCHIVES, gst_cufft_sigmf_archive_open },
  { ".wav|.wave|.rf64|.w64", gst_cufft_wav_open },
  { GST_CUFFT_MRC_EXTENSIONS, gst_cufft_mrc_open, .has_axes = TRUE },
  { GST_CUFFT_NETCDF_EXTENSIONS, gst_cufft_netcdf_open, .has_axes = TRUE, .has_variables = TRUE },
  { ".npy", gst_cufft_npy_open, .has_axes = TRUE },
  { ".cu8|.cs8|.cs16|.cf32|.cfile", gst_cufft_iq_open },
  { NULL, gst_cufft_raw_open },
};

static gboolean
open_format (GstCufftReader *reader, const GstCufftReadOptions *options, GError **error)
{
  const gchar *name = options->extension ? options->extension : reader->path;
  guint f = 0;

  while (formats[f].extensions && !gst_cufft_name_extension (name, formats[f].extensions))
    f++;
  if (options->axes && !formats[f].has_axes)
    return gst_cufft_refuse (
        error, "axes=%s is for .npy, MRC and NetCDF files; give it to cufftchunk instead", options->axes);
  if (options->variables && !formats[f].has_variables)
    return gst_cufft_refuse (error, "variables=%s is for NetCDF files (.nc)", options->variables);
  if (!formats[f].open (reader, options, error))
    return FALSE;
  if (!reader->runs->len)
    return gst_cufft_refuse (error, "there is nothing to read: %s",
                             reader->warning ? reader->warning : "it holds no samples");
  reader->frame_bytes = reader->info ? gst_cufft_info_frame_bytes (reader->info) : 1;
  return TRUE;
}

GstCufftReader *
gst_cufft_reader_open (const gchar *path, const GstCufftReadOptions *options, GError **error)
{
  g_autoptr (GstCufftReader) reader = g_new0 (GstCufftReader, 1);

  reader->path = g_strdup (path);
  reader->fd = -1;
  reader->runs = g_array_new (FALSE, FALSE, sizeof (GstCufftRun));
  if (open_format (reader, options, error))
    return g_steal_pointer (&reader);
  g_prefix_error (error, "%s: ", path);
  return NULL;
}

void
gst_cufft_reader_free (GstCufftReader *reader)
{
  if (reader->state)
    reader->free_state (reader->state);
  if (reader->fd >= 0)
    close (reader->fd);
  g_clear_pointer (&reader->info, gst_cufft_info_unref);
  g_array_unref (reader->runs);
  g_free (reader->warning);
  g_free (reader->path);
  g_free (reader);
}

gboolean
gst_cufft_reader_attach (GstCufftReader *reader, const gchar *path, GError **error)
{
  struct stat status;

  if (reader->fd >= 0)
    close (reader->fd);
  /* Without O_NONBLOCK, opening a FIFO would wait for its writer. */
  reader->fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (reader->fd < 0 || fstat (reader->fd, &status) != 0)
    return gst_cufft_fail (error, "cannot open it: %s", g_strerror (errno));
  if (!S_ISREG (status.st_mode))
    return gst_cufft_refuse (error, S_ISDIR (status.st_mode)
                                        ? "it is a folder; give a file"
                                        : "it is not a regular file; read pipes and devices with filesrc");
  reader->size_bytes = (guint64) status.st_size;
  return reader->size_bytes || gst_cufft_refuse (error, "it is empty");
}

static const gchar *
frame_noun (const GstCufftInfo *info)
{
  return info && info->rank > gst_cufft_info_first_axis (info) ? "frames" : "samples";
}

void
gst_cufft_reader_add_frames (GstCufftReader *reader, GstCufftRun run, guint64 n_present)
{
  if (!reader->warning && run.n_frames > n_present)
    reader->warning = g_strdup_printf (
        "it is cut short, and holds %" G_GUINT64_FORMAT " whole %s where its header says %" G_GUINT64_FORMAT,
        run.first + n_present, frame_noun (reader->info), run.first + run.n_frames);
  run.n_frames = MIN (run.n_frames, n_present);
  if (run.n_frames)
    g_array_append_val (reader->runs, run);
}

void
gst_cufft_reader_add_run (GstCufftReader *reader, GstCufftRun run, guint64 end_bytes)
{
  gsize frame_bytes = reader->info ? gst_cufft_info_frame_bytes (reader->info) : 1;
  guint64 room_bytes = end_bytes - MIN (end_bytes, run.offset_bytes), n_whole = room_bytes / frame_bytes;

  if (run.n_frames == GST_CUFFT_TO_THE_END) {
    run.n_frames = n_whole;
    if (!reader->warning && room_bytes % frame_bytes)
      reader->warning = g_strdup_printf (
          "it holds %" G_GUINT64_FORMAT " whole %s of %zu bytes, and %zu bytes "
          "more, which are left out",
          run.first + n_whole, frame_noun (reader->info), frame_bytes, (gsize) (room_bytes % frame_bytes));
  }
  gst_cufft_reader_add_frames (reader, run, n_whole);
}

const GstCufftRun *
gst_cufft_reader_find_run (const GstCufftReader *reader, guint64 index)
{
  const GstCufftRun *runs = (const GstCufftRun *) reader->runs->data;
  guint low = 0, high = reader->runs->len;

  while (low < high) {
    guint middle = low + (high - low) / 2;
    if (index < runs[middle].first + runs[middle].n_frames)
      high = middle;
    else
      low = middle + 1;
  }
  return low < reader->runs->len ? &runs[low] : NULL;
}

guint64
gst_cufft_reader_end (const GstCufftReader *reader)
{
  const GstCufftRun *last = &g_array_index (reader->runs, GstCufftRun, reader->runs->len - 1);
  return last->first + last->n_frames;
}

typedef struct {
  gint fd;
  guint64 offset_bytes;
  gsize size_bytes, piece_bytes;
  guint8 *to;
  gint failure; /* an errno, or -1 at the end of the file */
} Fetch;

static void
fetch_piece (gsize piece, G_GNUC_UNUSED guint worker, gpointer data)
{
  Fetch *fetch = data;
  gsize at = piece * fetch->piece_bytes, end = MIN (at + fetch->piece_bytes, fetch->size_bytes);

  while (at < end && !g_atomic_int_get (&fetch->failure)) {
    gssize n_read = pread (fetch->fd, fetch->to + at, end - at, (off_t) (fetch->offset_bytes + at));
    if (n_read > 0)
      at += (gsize) n_read;
    else if (n_read == 0 || errno != EINTR)
      g_atomic_int_set (&fetch->failure, n_read ? errno : -1);
  }
}

static gboolean
refuse_short (guint64 end_bytes, GError **error)
{
  return gst_cufft_fail (error, "it ends before byte %" G_GUINT64_FORMAT ": it has been cut short",
                         end_bytes);
}

gboolean
gst_cufft_reader_fetch (const GstCufftReader *reader, guint64 offset_bytes, gsize size_bytes, gpointer to,
                        gboolean in_parallel, GError **error)
{
  Fetch fetch = { reader->fd, offset_bytes, size_bytes, in_parallel ? PIECE_BYTES : size_bytes, to };

  if (in_parallel)
    gst_cufft_parallel_for ((size_bytes + PIECE_BYTES - 1) / PIECE_BYTES, fetch_piece, &fetch);
  else
    fetch_piece (0, 0, &fetch);
  if (fetch.failure < 0)
    return refuse_short (offset_bytes + size_bytes, error);
  return !fetch.failure || gst_cufft_fail (error, "cannot read it: %s", g_strerror (fetch.failure));
}

gboolean
gst_cufft_reader_check_size (const GstCufftReader *reader, guint64 end_bytes, GError **error)
{
  struct stat status;

  return (fstat (reader->fd, &status) == 0 && (guint64) status.st_size >= end_bytes) ||
         refuse_short (end_bytes, error);
}

static guint64
frame_offset (const GstCufftReader *reader, guint64 index)
{
  const GstCufftRun *run = gst_cufft_reader_find_run (reader, index);
  return run->offset_bytes + (index - run->first) * reader->frame_bytes;
}

gboolean
gst_cufft_reader_read (const GstCufftReader *reader, guint64 first, gsize n_frames, guint8 *to,
                       gboolean in_parallel, GError **error)
{
  if (reader->decode ? reader->decode (reader, first, n_frames, to, error)
                     : gst_cufft_reader_fetch (reader, frame_offset (reader, first),
                                               n_frames * reader->frame_bytes, to, in_parallel, error))
    return TRUE;
  g_prefix_error (error, "%s: ", reader->path);
  return FALSE;
}
