/* WAV, RF64 and Wave64, through libsndfile. Plain samples are read straight from the file. */
#include "formats/reader.h"

#include <fcntl.h>
#include <sndfile.h>
#include <unistd.h>

#define AUXI_FREQUENCY_OFFSET 32
#define DS64_DATA_OFFSET 8

typedef struct {
  SNDFILE *file;
  guint64 next; /* the frame that the decoder stands at */
  GMutex lock;
} Sound;

static void
sound_free (gpointer data)
{
  Sound *sound = data;

  sf_close (sound->file);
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
  if (is_there && sf_readf_float (sound->file, (gfloat *) to, (sf_count_t) n_frames) == (sf_count_t) n_frames)
    return TRUE;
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
  /* A copy of the descriptor, which shares its position: the library closes it if it fails. */
  SNDFILE *file = sf_open_fd (fcntl (reader->fd, F_DUPFD_CLOEXEC, 0), SFM_READ, &header, SF_TRUE);
  if (!file)
    return gst_cufft_refuse (error, "it cannot be read as a WAV file: %s", sf_strerror (NULL));
  Sound *sound = reader->state = g_new0 (Sound, 1);
  reader->free_state = sound_free;
  sound->file = file;
  g_mutex_init (&sound->lock);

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
    run.offset_bytes = (guint64) lseek (reader->fd, 0, SEEK_CUR);
    run.n_frames = MAX (run.n_frames, declared_bytes (file) / gst_cufft_info_frame_bytes (info));
  } else {
    reader->decode = decode;
  }
  gst_cufft_reader_add_frames (reader, run, (guint64) header.frames);
  return TRUE;
}
