/* MRC2014: a header of 256 words, an extended header, and images or volumes. */
#include "formats/array.h"
#include "formats/names.h"
#include "formats/writer.h"

#include <math.h>

#define HEADER_BYTES 1024
#define UNIT "angstrom"
#define VOLUME 1
#define VOLUME_STACK 401
#define LAST_VOLUME_STACK 630
#define IMOD_MARK 1146047817

/* Places in the header, in words. Triples are for columns, rows and sections, or for X, Y and Z. */
enum {
  SIZES = 0,
  MODE = 3,
  STARTS = 4,
  GRID = 7,
  CELL = 10,
  ANGLES = 13,
  AXIS_MAP = 16,
  DENSITY = 19,
  SPACE_GROUP = 22,
  EXTENDED_BYTES = 23,
  FORMAT_VERSION = 27,
  IMOD_STAMP = 38,
  IMOD_FLAGS = 39,
  ORIGIN = 49,
  MAP_MARK = 52,
  MACHINE_STAMP = 53,
  DEVIATION = 54,
};

typedef union {
  gint32 whole[HEADER_BYTES / 4];
  gfloat real[HEADER_BYTES / 4];
  guint8 bytes[HEADER_BYTES / 4][4];
} Header;

static const struct {
  gint32 mode;
  GstCufftFormat format;
} modes[] = {
  { 0, { GST_CUFFT_S8 } },        { 1, { GST_CUFFT_S16 } },       { 2, { GST_CUFFT_F32 } },
  { 3, { GST_CUFFT_S16, TRUE } }, { 4, { GST_CUFFT_F32, TRUE } }, { 6, { GST_CUFFT_U16 } },
  { 12, { GST_CUFFT_F16 } },
};

/* Old files have no machine stamp; there, only one byte order makes the mode and the axis map small. */
static gboolean
is_big_endian (const Header *header)
{
  guint8 stamp = header->bytes[MACHINE_STAMP][0];

  if (stamp == 0x44 || stamp == 0x11)
    return stamp == 0x11;
  return header->bytes[MODE][3] || header->bytes[AXIS_MAP][3];
}

static gboolean
find_format (const Header *header, gboolean big_endian, GstCufftFormat *format, GError **error)
{
  for (guint m = 0; m < G_N_ELEMENTS (modes); m++)
    if (modes[m].mode == header->whole[MODE]) {
      *format = modes[m].format;
      format->big_endian = big_endian && format->type != GST_CUFFT_S8;
      /* IMOD's bytes are unsigned unless it says otherwise. */
      if (format->type == GST_CUFFT_S8 && header->whole[IMOD_STAMP] == IMOD_MARK &&
          !(header->whole[IMOD_FLAGS] & 1))
        format->type = GST_CUFFT_U8;
      return TRUE;
    }
  return gst_cufft_refuse (error, "it has MRC mode %d; modes 0, 1, 2, 3, 4, 6 and 12 can be read",
                           header->whole[MODE]);
}

/* `stored` is 0 for columns, 1 for rows and 2 for sections. */
static void
add_space_dim (GstCufftArrayShape *shape, const Header *header, gint stored, gint32 size)
{
  GstCufftAxis *dim =
      gst_cufft_array_add_dim (shape, (const gchar *[]){ "x", "y", "z" }[stored], (guint64) size, NULL);
  gint32 mapped = header->whole[AXIS_MAP + stored];
  gint xyz = mapped >= 1 && mapped <= 3 ? mapped - 1 : stored;
  gdouble step =
      header->whole[GRID + xyz] > 0 ? (gdouble) header->real[CELL + xyz] / header->whole[GRID + xyz] : 0;
  gdouble origin = header->real[ORIGIN + xyz];

  if (step > 0 && isfinite (step)) {
    dim->unit = g_intern_static_string (UNIT);
    dim->step = step;
    dim->start = isnormal (origin) ? origin : header->whole[STARTS + stored] * step;
  }
}

static gboolean
find_shape (const Header *header, GstCufftArrayShape *shape, GError **error)
{
  const gint32 *sizes = &header->whole[SIZES], group = header->whole[SPACE_GROUP];
  gboolean is_volume_stack = group >= VOLUME_STACK && group <= LAST_VOLUME_STACK;
  gint32 depth = is_volume_stack ? header->whole[GRID + 2] : group ? sizes[2] : 1;

  if (sizes[0] < 1 || sizes[1] < 1 || sizes[2] < 1 || header->whole[EXTENDED_BYTES] < 0)
    return gst_cufft_refuse (error,
                             "it is not an MRC file: its header says %dx%dx%d samples after %d more bytes",
                             sizes[2], sizes[1], sizes[0], header->whole[EXTENDED_BYTES]);
  if (depth < 1 || sizes[2] % depth)
    return gst_cufft_refuse (error, "its %d sections are not a whole number of volumes of %d", sizes[2],
                             depth);
  if (is_volume_stack || (!group && sizes[2] > 1))
    gst_cufft_array_add_dim (shape, GST_CUFFT_TIME, (guint64) (sizes[2] / depth), NULL);
  if (group)
    add_space_dim (shape, header, 2, depth);
  add_space_dim (shape, header, 1, sizes[1]);
  add_space_dim (shape, header, 0, sizes[0]);
  return TRUE;
}

gboolean
gst_cufft_mrc_open (GstCufftReader *reader, const GstCufftReadOptions *options, GError **error)
{
  g_auto (GstCufftArrayShape) shape = { 0 };
  GstCufftArrayLayout layout = { 0 };
  Header header;

  if (!gst_cufft_reader_attach (reader, reader->path, error) ||
      !gst_cufft_reader_fetch (reader, 0, HEADER_BYTES, &header, FALSE, error))
    return FALSE;
  gboolean big_endian = is_big_endian (&header);
  for (guint w = 0; w < G_N_ELEMENTS (header.whole); w++)
    header.whole[w] = big_endian ? GINT32_FROM_BE (header.whole[w]) : GINT32_FROM_LE (header.whole[w]);
  layout.offset_bytes = HEADER_BYTES + (guint64) header.whole[EXTENDED_BYTES];
  return find_shape (&header, &shape, error) && find_format (&header, big_endian, &layout.format, error) &&
         gst_cufft_array_name (&shape, options->axes, error) &&
         gst_cufft_array_open (reader, &shape, &layout, error);
}

/* -1 if there is none. Mode 3 is left to the reader, as few programs know it. */
static gint32
mode_for (GstCufftFormat format)
{
  for (guint m = 0; m < G_N_ELEMENTS (modes); m++)
    if (modes[m].mode != 3 && gst_cufft_format_equal (modes[m].format, format))
      return modes[m].mode;
  return -1;
}

static gboolean
fill_header (const GstCufftWriter *writer, Header *header, GError **error)
{
  const GstCufftInfo *info = writer->info;

  *header = (Header){ 0 };
  for (guint i = 0; i < 3; i++) {
    const GstCufftAxis *axis = i < info->rank ? &info->axes[info->rank - 1 - i] : NULL;
    guint64 size = axis ? axis->size : 1, total = i == 2 ? size * writer->n_frames : size;
    if (MAX (size, total) > G_MAXINT32)
      return gst_cufft_refuse (error, "%s: MRC is limited to 2^31 - 1 samples along an axis; write .npy",
                               writer->location);
    header->whole[SIZES + i] = (gint32) total;
    header->whole[GRID + i] = (gint32) size;
    header->whole[AXIS_MAP + i] = (gint32) i + 1;
    header->real[ANGLES + i] = 90;
    if (axis && g_str_equal (axis->unit, UNIT) && gst_cufft_axis_is_even (axis) && axis->step > 0) {
      header->real[CELL + i] = (gfloat) (axis->step * (gdouble) size);
      header->real[ORIGIN + i] = (gfloat) axis->start;
    }
    /* A maximum below the minimum, and a mean below both, say that they are not known. */
    header->real[DENSITY + i] = (gfloat) - (gint) i;
  }
  header->real[DEVIATION] = -1;
  header->whole[MODE] = mode_for (writer->stored);
  header->whole[SPACE_GROUP] = info->rank == 2 ? 0 : info->has_time ? VOLUME_STACK : VOLUME;
  header->whole[FORMAT_VERSION] = 20141;
  for (guint w = 0; w < G_N_ELEMENTS (header->whole); w++)
    header->whole[w] = GINT32_TO_LE (header->whole[w]);
  GST_WRITE_UINT32_LE (header->bytes[MAP_MARK], GST_MAKE_FOURCC ('M', 'A', 'P', ' '));
  GST_WRITE_UINT32_LE (header->bytes[MACHINE_STAMP], 0x4444);
  return TRUE;
}

static gboolean
mrc_begin (GstCufftWriter *writer, GError **error)
{
  GstCufftFormat *stored = &writer->stored;
  Header header;

  if (writer->info->rank != 2 && writer->info->rank != 3)
    return gst_cufft_refuse (error,
                             "%s: MRC holds frames of 2 or 3 axes, and these have %u; write .npy or .nc",
                             writer->location, writer->info->rank);
  writer->output->states_length = TRUE;
  stored->big_endian = FALSE;
  if (stored->type == GST_CUFFT_U8)
    stored->type = GST_CUFFT_U16;
  if (mode_for (*stored) < 0)
    stored->type = GST_CUFFT_F32;
  return fill_header (writer, &header, error) && gst_cufft_output_open (writer->output, TRUE, error) &&
         gst_cufft_output_append (writer->output, &header, HEADER_BYTES, error);
}

static gboolean
mrc_update (GstCufftWriter *writer, GError **error)
{
  Header header;

  return fill_header (writer, &header, error) &&
         gst_cufft_output_rewrite (writer->output, 0, &header, HEADER_BYTES, error);
}

const GstCufftWriterFormat gst_cufft_mrc_writer = {
  .name = "mrc",
  .extensions = GST_CUFFT_MRC_EXTENSIONS,
  .begin = mrc_begin,
  .write = gst_cufft_writer_append,
  .update = mrc_update,
};
