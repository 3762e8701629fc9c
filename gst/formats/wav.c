/* WAV, RF64 and Wave64, through libsndfile. Plain samples are read straight from the file. */
#include "formats/reader.h"

#include <sndfile.h>

#define AUXI_FREQUENCY_OFFSET 32
#define DS64_DATA_OFFSET 8

typedef struct {
  SNDFILE *file;
  guint64 next; /* the frame that the decoder stands at */
  GMutex lock;

  /* The library reads through us, since it would take a failed read for the file's end, and go on. */
  const GstCufftReader *reader;
  sf_count_t position;
  GError *error; /* the first */
} Sound;

static sf_count_t
sound_length (gpointer sound)
{
  return (sf_count_t) ((Sound *) sound)->reader->size_bytes;
}

static sf_count_t
sound_tell (gpointer sound)
{
  return ((Sound *) sound)->position;
}

static sf_count_t
sound_seek (sf_count_t offset, gint whence, gpointer sound)
{
  sf_count_t position;

  if (__builtin_add_overflow (offset,
                              whence == SEEK_SET   ? 0
                              : whence == SEEK_CUR ? sound_tell (sound)
                                                   : sound_length (sound),
                              &position) ||
      position < 0)
    return -1;
  return ((Sound *) sound)->position = position;
}

/* After a failure it stands at the end, which is what stops the library's loops. */
static sf_count_t
sound_read (gpointer to, sf_count_t size_bytes, gpointer data)
{
  Sound *sound = data;

  size_bytes = MIN (size_bytes, sound_length (sound) - sound->position);
  if (size_bytes <= 0)
    return 0;
  if (sound->error || !gst_cufft_reader_fetch (sound->reader, (guint64) sound->position, (gsize) size_bytes,
                                               to, FALSE, &sound->error)) {
    sound->position = sound_length (sound);
    return 0;
  }
  sound->position += size_bytes;
  return size_bytes;
}

static gboolean
check_reads (const Sound *sound, GError **error)
{
  if (sound->error)
    g_propagate_error (error, g_error_copy (sound->error));
  return !sound->error;
}

static void
sound_free (gpointer data)
{
  Sound *sound = data;

  g_clear_pointer (&sound->file, sf_close);
  g_clear_error (&sound->error);
  g_mutex_clear (&sound->lock);
  g_free (sound);
}

/* The length of the chunk `id`, and its first `size_bytes` if it has that many; 0 if there is none. */
static guint32
read_chunk (SNDFILE *file, const gchar *id, gpointer data, guint size_bytes)
{
  SF_CHUNK_INFO chunk = { .id_size = 4 };

  g_strlcpy (chunk.id, id, sizeof chunk.id);
  SF_CHUNK_ITERATOR *iterator = sf_get_chunk_iterator (file, &chunk);
  if (!iterator || sf_get_chunk_size (iterator, &chunk) || chunk.datalen < size_bytes)
    return 0;
  guint32 length = chunk.datalen;
  chunk.data = data;
  chunk.datalen = size_bytes;
  return !size_bytes || !sf_get_chunk_data (iterator, &chunk) ? length : 0;
}

/* SDR programs write an `auxi` chunk: binary, or SDR Console's XML in UTF-16, which is left alone. */
static gdouble
read_center_frequency (SNDFILE *file)
{
  guint8 auxi[AUXI_FREQUENCY_OFFSET + 4];

  if (!read_chunk (file, "auxi", auxi, sizeof auxi) || auxi[0] == '<' || auxi[0] == 0xff)
    return 0;
  return GST_READ_UINT32_LE (auxi + AUXI_FREQUENCY_OFFSET);
}

/* libsndfile quietly cuts the length to what the file holds, so this asks the header. 0 if that does not say,
 * as when it was written to a pipe. */
static guint64
declared_bytes (SNDFILE *file)
{
  guint8 ds64[DS64_DATA_OFFSET + 8];

  if (read_chunk (file, "ds64", ds64, sizeof ds64))
    return GST_READ_UINT64_LE (ds64 + DS64_DATA_OFFSET);
  guint32 size_bytes = read_chunk (file, "data", NULL, 0);
  return size_bytes == G_MAXUINT32 || (size_bytes >= 0x7fff0000 && size_bytes <= 0x80000000) ? 0 : size_bytes;
}

/* FALSE for a compressed encoding. */
static gboolean
find_format (SNDFILE *file, gint encoding, GstCufftFormat *format)
{
  static const struct {
    gint encoding;
    GstCufftType type;
  } types[] = {
    { SF_FORMAT_PCM_U8, GST_CUFFT_U8 },  { SF_FORMAT_PCM_16, GST_CUFFT_S16 },
    { SF_FORMAT_PCM_24, GST_CUFFT_S24 }, { SF_FORMAT_PCM_32, GST_CUFFT_S32 },
    { SF_FORMAT_FLOAT, GST_CUFFT_F32 },  { SF_FORMAT_DOUBLE, GST_CUFFT_F64 },
  };
  gboolean is_swapped = sf_command (file, SFC_RAW_DATA_NEEDS_ENDSWAP, NULL, 0) != 0;

  for (guint t = 0; t < G_N_ELEMENTS (types); t++)
    if (types[t].encoding == encoding) {
      *format =
          (GstCufftFormat){ types[t].type, .big_endian = types[t].type != GST_CUFFT_U8 &&
                                                         is_swapped == (G_BYTE_ORDER == G_LITTLE_ENDIAN) };
      return TRUE;
    }
  return FALSE;
}

static gboolean
decode (const GstCufftReader *reader, guint64 first, gsize n_frames, guint8 *to, GError **error)
{
  Sound *sound = reader->state;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) lock = g_mutex_locker_new (&sound->lock);
  /* Some codecs cannot seek, not even to where they are. */
  gboolean is_there = first == sound->next || sf_seek (sound->file, (sf_count_t) first, SEEK_SET) >= 0;

  sound->next = first + n_frames;
  gboolean is_whole =
      is_there && sf_readf_float (sound->file, (gfloat *) to, (sf_count_t) n_frames) == (sf_count_t) n_frames;
  if (is_whole || sound->error)
    return check_reads (sound, error);
  return gst_cufft_fail (error, "cannot decode it from sample %" G_GUINT64_FORMAT ": %s", first,
                         sf_error (sound->file) ? sf_strerror (sound->file) : "it has been cut short");
}

gboolean
gst_cufft_wav_open (GstCufftReader *reader, G_GNUC_UNUSED const GstCufftReadOptions *options, GError **error)
{
  SF_INFO header = { 0 };
  GstCufftFormat format;

  if (!gst_cufft_reader_attach (reader, reader->path, error))
    return FALSE;
  Sound *sound = reader->state = g_new0 (Sound, 1);
  reader->free_state = sound_free;
  sound->reader = reader;
  g_mutex_init (&sound->lock);
  SNDFILE *file = sound->file = sf_open_virtual (
      &(SF_VIRTUAL_IO){ sound_length, sound_seek, sound_read, NULL, sound_tell }, SFM_READ, &header, sound);
  if (!file)
    return check_reads (sound, error) &&
           gst_cufft_refuse (error, "it cannot be read as a WAV file: %s", sf_strerror (NULL));

  gint container = header.format & SF_FORMAT_TYPEMASK;
  gboolean is_plain = (container == SF_FORMAT_WAV || container == SF_FORMAT_WAVEX ||
                       container == SF_FORMAT_RF64 || container == SF_FORMAT_W64) &&
                      find_format (file, header.format & SF_FORMAT_SUBMASK, &format);
  GstCufftInfo *info = reader->info =
      gst_cufft_info_new (is_plain ? format : gst_cufft_format_float (FALSE, FALSE));
  gst_cufft_info_set_signal (info, TRUE);
  gst_cufft_info_set_rate (info, header.samplerate);
  if (header.channels > 1)
    gst_cufft_info_insert_axis (info, 0, GST_CUFFT_CHANNEL, (gsize) header.channels, NULL);
  info->center_frequency = read_center_frequency (file);

  GstCufftRun run = { .n_frames = (guint64) header.frames, .center_frequency = info->center_frequency };
  if (is_plain) {
    /* The library does not tell where the samples begin, but it goes there. */
    if (sf_seek (file, 0, SEEK_SET) != 0)
      return gst_cufft_fail (error, "cannot find its samples: %s", sf_strerror (file));
    run.offset_bytes = (guint64) sound->position;
    run.n_frames = MAX (run.n_frames, declared_bytes (file) / gst_cufft_info_frame_bytes (info));
  } else {
    reader->decode = decode;
  }
  gst_cufft_reader_add_frames (reader, run, (guint64) header.frames);
  return check_reads (sound, error);
}
