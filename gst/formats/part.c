#include "formats/part.h"
#include "tensor/caps.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#define GROUP "shard"
#define AVERAGES "none|mean|max|min"
#define END_BYTES 65536

void
gst_cufft_part_clear (GstCufftPart *part)
{
  g_free (part->job);
  g_free (part->type);
  g_clear_pointer (&part->info, gst_cufft_info_unref);
  g_bytes_unref (part->average_frame);
  *part = (GstCufftPart){ 0 };
}

gchar *
gst_cufft_part_path (const gchar *pattern, guint index, GError **error)
{
  g_auto (GStrv) pieces = g_regex_split_simple ("%(0?[1-9]?)d(?=[^/]*$)", pattern, G_REGEX_RAW, 0);

  if (g_strv_length (pieces) != 3) {
    gst_cufft_refuse (
        error,
        "%s: each part of a sharded job needs a file of its own: put one %%d in the file's name, as "
        "in part-%%d.npy",
        pattern);
    return NULL;
  }
  return g_strdup_printf ("%s%0*u%s", pieces[0], (gint) g_ascii_strtoull (pieces[1], NULL, 10), index,
                          pieces[2]);
}

static gboolean
remove_file (const gchar *path, GError **error)
{
  return g_unlink (path) == 0 || errno == ENOENT ||
         gst_cufft_fail (error, "%s cannot be removed: %s", path, g_strerror (errno));
}

gboolean
gst_cufft_part_forget (const gchar *path, GError **error)
{
  g_autofree gchar *note = g_strconcat (path, GST_CUFFT_PART_NOTE, NULL);

  return remove_file (note, error);
}

/* Of a file's size and its two ends, which tells one that was cut short or replaced, and survives a copy. */
static gchar *
digest_file (const gchar *path, GError **error)
{
  g_autoptr (GChecksum) sum = g_checksum_new (G_CHECKSUM_SHA256);
  g_autofree guint8 *bytes = g_malloc (END_BYTES);
  gint fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  gint64 size_bytes = fd < 0 ? -1 : lseek (fd, 0, SEEK_END), n_read = size_bytes;

  for (guint end = 0; end < 2 && n_read >= 0; end++) {
    n_read = pread (fd, bytes, END_BYTES, end ? MAX (size_bytes - END_BYTES, 0) : 0);
    g_checksum_update (sum, bytes, MAX (n_read, 0));
  }
  if (n_read < 0)
    gst_cufft_fail (error, "%s cannot be read: %s", path, g_strerror (errno));
  if (fd >= 0)
    close (fd);
  return n_read < 0 ? NULL
                    : g_strdup_printf ("%" G_GINT64_FORMAT " %s", size_bytes, g_checksum_get_string (sum));
}

gboolean
gst_cufft_part_save (const GstCufftPart *part, const gchar *path, GError **error)
{
  g_autofree gchar *note_path = g_strconcat (path, GST_CUFFT_PART_NOTE, NULL);
  g_autofree gchar *digest = part->n_frames ? digest_file (path, error) : NULL;
  g_autoptr (GstCaps) caps = gst_cufft_caps_new (part->info);
  g_autofree gchar *caps_text = gst_caps_to_string (caps);
  g_auto (GStrv) averages = g_strsplit (AVERAGES, "|", -1);
  g_autoptr (GKeyFile) note = g_key_file_new ();

  if (part->n_frames ? !digest : !remove_file (path, error))
    return FALSE;
  g_key_file_set_uint64 (note, GROUP, "part", part->index);
  g_key_file_set_uint64 (note, GROUP, "parts", part->count);
  g_key_file_set_string (note, GROUP, "job", part->job);
  g_key_file_set_uint64 (note, GROUP, "first", part->first);
  g_key_file_set_uint64 (note, GROUP, "frames", part->n_frames);
  g_key_file_set_string (note, GROUP, "type", part->type);
  g_key_file_set_string (note, GROUP, "file", digest ? digest : "");
  g_key_file_set_string (note, GROUP, "caps", caps_text);
  g_key_file_set_string (note, GROUP, "average", averages[part->average]);
  g_key_file_set_uint64 (note, GROUP, "decibels", (guint64) part->decibels);
  if (part->average_frame) {
    g_autofree gchar *values = g_base64_encode (g_bytes_get_data (part->average_frame, NULL),
                                                g_bytes_get_size (part->average_frame));
    g_key_file_set_value (note, GROUP, "values", values);
  }
  return g_key_file_save_to_file (note, note_path, error);
}

static gboolean
read_count (GKeyFile *note, const gchar *key, guint64 least, guint64 most, guint64 *value, GError **error)
{
  g_autofree gchar *text = g_key_file_get_value (note, GROUP, key, error);

  return text && g_ascii_string_to_unsigned (text, 10, least, most, value, error);
}

static gboolean
read_average (GstCufftPart *part, GKeyFile *note, GError **error)
{
  g_autofree gchar *name = g_key_file_get_string (note, GROUP, "average", error);
  guint64 decibels;
  gint average;

  if (!name || !gst_cufft_text_choice ("average", name, AVERAGES, &average, error) ||
      !read_count (note, "decibels", 0, 20, &decibels, error))
    return FALSE;
  part->average = (GstCufftAverage) average;
  part->decibels = (gdouble) decibels;
  if (!average || !part->n_frames)
    return TRUE;
  g_autofree gchar *values = g_key_file_get_value (note, GROUP, "values", error);
  gsize size_bytes = 0;
  if (!values)
    return FALSE;
  guint8 *bytes = g_base64_decode (values, &size_bytes);
  part->average_frame = g_bytes_new_take (bytes, size_bytes);
  return (size_bytes == gst_cufft_info_frame_bytes (part->info) && !part->info->format.is_complex &&
          !gst_cufft_type_is_integer (part->info->format.type)) ||
         gst_cufft_refuse (error, "its values are not one frame of powers");
}

static gboolean
read_note (GstCufftPart *part, GKeyFile *note, GError **error)
{
  g_autofree gchar *caps_text = g_key_file_get_string (note, GROUP, "caps", error);
  guint64 index, count;

  if (!caps_text || !read_count (note, "parts", 1, GST_CUFFT_MAX_PARTS, &count, error) ||
      !read_count (note, "part", 0, count - 1, &index, error) ||
      !read_count (note, "first", 0, G_MAXINT64, &part->first, error) ||
      !read_count (note, "frames", 0, G_MAXINT64, &part->n_frames, error) ||
      !(part->job = g_key_file_get_string (note, GROUP, "job", error)) ||
      !(part->type = g_key_file_get_string (note, GROUP, "type", error)))
    return FALSE;
  part->index = (guint) index;
  part->count = (guint) count;
  g_autoptr (GstCaps) caps = gst_cufft_caps_from_text (caps_text);
  if (!caps)
    return gst_cufft_refuse (error, "its caps are not those of a stream");
  return (part->info = gst_cufft_caps_parse (caps, error)) && read_average (part, note, error);
}

gboolean
gst_cufft_part_load (GstCufftPart *part, const gchar *path, GError **error)
{
  g_autofree gchar *note_path = g_strconcat (path, GST_CUFFT_PART_NOTE, NULL);
  g_autoptr (GKeyFile) note = g_key_file_new ();

  if (!g_key_file_load_from_file (note, note_path, G_KEY_FILE_NONE, error) ||
      !read_note (part, note, error)) {
    g_prefix_error (error, "%s: ", note_path);
    return FALSE;
  }
  if (!part->n_frames)
    return TRUE;
  g_autofree gchar *said = g_key_file_get_string (note, GROUP, "file", NULL),
                   *digest = digest_file (path, error);
  return digest && (g_strcmp0 (said, digest) == 0 ||
                    gst_cufft_refuse (error, "%s has been changed or cut short since it was written", path));
}
