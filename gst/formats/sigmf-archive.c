/* Reads a SigMF archive. A plain tar file is read in place; the samples of a compressed one are unpacked into
 * a nameless temporary file. */
#include "formats/names.h"
#include "formats/sigmf.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#define BLOCK_BYTES (1 << 20)

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Archive, archive_read_free)

static gboolean
fail_in_archive (Archive *archive, GError **error)
{
  const gchar *cause = archive_error_string (archive);
  return gst_cufft_fail (error, "it cannot be read as a SigMF archive: %s", cause ? cause : "it is damaged");
}

/* Starts at the first entry. */
static Archive *
open_archive (const GstCufftReader *reader, GError **error)
{
  g_autoptr (Archive) archive = archive_read_new ();

  archive_read_support_format_tar (archive);
  archive_read_support_format_zip (archive);
  archive_read_support_filter_gzip (archive);
  archive_read_support_filter_xz (archive);
  lseek (reader->fd, 0, SEEK_SET);
  if (archive_read_open_fd (archive, reader->fd, BLOCK_BYTES) == ARCHIVE_OK ||
      fail_in_archive (archive, error))
    return g_steal_pointer (&archive);
  return NULL;
}

/* The name of the next regular file, but for those in which macOS keeps attributes. NULL at the end, and
 * where the archive is damaged. */
static const gchar *
next_file (Archive *archive, struct archive_entry **entry)
{
  for (gint status;
       (status = archive_read_next_header (archive, entry)) == ARCHIVE_OK || status == ARCHIVE_WARN;) {
    const gchar *name = archive_entry_pathname (*entry);
    if (name && archive_entry_filetype (*entry) == AE_IFREG && !g_str_has_prefix (name, "._") &&
        !strstr (name, "/._"))
      return name;
  }
  return NULL;
}

static JsonObject *
read_metadata (const GstCufftReader *reader, gchar **meta_name, GError **error)
{
  g_autoptr (Archive) archive = open_archive (reader, error);
  g_autofree gchar *text = NULL;
  struct archive_entry *entry;

  if (!archive)
    return NULL;
  for (const gchar *name; (name = next_file (archive, &entry));) {
    if (!gst_cufft_name_extension (name, GST_CUFFT_SIGMF_META))
      continue;
    if (text) {
      gst_cufft_refuse (error, "it holds several recordings, %s and %s; unpack it and give one", *meta_name,
                        name);
      return NULL;
    }
    la_int64_t size_bytes = archive_entry_size (entry);
    *meta_name = g_strdup (name);
    if (!(text = gst_cufft_sigmf_text_new ((guint64) size_bytes, error)) ||
        (archive_read_data (archive, text, (gsize) size_bytes) != size_bytes &&
         !fail_in_archive (archive, error)))
      return NULL;
  }
  if (text)
    return gst_cufft_sigmf_parse (text, error);
  if (archive_errno (archive))
    fail_in_archive (archive, error);
  else
    gst_cufft_refuse (error, "it holds no " GST_CUFFT_SIGMF_META " file");
  return NULL;
}

/* Makes the current entry the reader's file. */
static gboolean
unpack (GstCufftReader *reader, Archive *archive, GError **error)
{
  g_autofree gchar *path = NULL;
  gint fd = g_file_open_tmp ("gst-cufft-XXXXXX", &path, error);

  if (fd < 0)
    return FALSE;
  unlink (path);
  gint status = archive_read_data_into_fd (archive, fd);
  close (reader->fd);
  reader->fd = fd;
  reader->size_bytes = (guint64) lseek (fd, 0, SEEK_END);
  if (status == ARCHIVE_OK)
    return TRUE;
  fail_in_archive (archive, error);
  g_prefix_error (error, "while unpacking into %s, ", g_get_tmp_dir ());
  return FALSE;
}

gboolean
gst_cufft_sigmf_archive_open (GstCufftReader *reader, G_GNUC_UNUSED const GstCufftReadOptions *options,
                              GError **error)
{
  g_autofree gchar *meta_name = NULL;
  struct archive_entry *entry;
  const gchar *name;

  if (!gst_cufft_reader_attach (reader, reader->path, error))
    return FALSE;
  g_autoptr (JsonObject) root = read_metadata (reader, &meta_name, error);
  g_autofree gchar *data_name = root ? gst_cufft_sigmf_data_path (meta_name, root, error) : NULL;
  g_autoptr (Archive) archive = data_name ? open_archive (reader, error) : NULL;
  if (!archive)
    return FALSE;
  do
    name = next_file (archive, &entry);
  while (name && !g_str_equal (name, data_name));
  if (!name)
    return gst_cufft_refuse (error, "it lacks its data file, %s", data_name);

  if (archive_filter_code (archive, 0) != ARCHIVE_FILTER_NONE || archive_entry_sparse_count (entry) ||
      (archive_format (archive) & ARCHIVE_FORMAT_BASE_MASK) != ARCHIVE_FORMAT_TAR)
    return unpack (reader, archive, error) &&
           gst_cufft_sigmf_describe (reader, root, 0, reader->size_bytes, error);

  guint64 begin_bytes = (guint64) archive_filter_bytes (archive, 0),
          size_bytes = (guint64) archive_entry_size (entry);
  guint64 held_bytes = MIN (size_bytes, reader->size_bytes - begin_bytes);
  if (!gst_cufft_sigmf_describe (reader, root, begin_bytes, begin_bytes + held_bytes, error))
    return FALSE;
  if (held_bytes < size_bytes) {
    g_free (reader->warning);
    reader->warning = g_strdup_printf ("it is cut short, and holds %" G_GUINT64_FORMAT
                                       " of the %" G_GUINT64_FORMAT " bytes of %s",
                                       held_bytes, size_bytes, data_name);
  }
  return TRUE;
}
