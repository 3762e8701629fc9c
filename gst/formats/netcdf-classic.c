/* Walks the header of a NetCDF file in a classic format (CDF-1, 2 or 5). libnetcdf allocates whatever a count
 * in it says, passes on names of any length, and reads data that the file lacks as zeros. */
#include "formats/netcdf-common.h"

#include <math.h>

#define WINDOW_BYTES 4096
/* Of a list's tag, and of a type. Names and values are padded to as many. */
#define WORD_BYTES 4

typedef struct {
  const GstCufftReader *reader;
  guint count_bytes, offset_bytes;
  guint64 at, window_at;
  guint8 window[WINDOW_BYTES];
  GError *error; /* once it is set, every number reads as 0 */
} Header;

static void
skip (Header *header, gdouble size_bytes)
{
  gdouble end = (gdouble) header->at + ceil (size_bytes / WORD_BYTES) * WORD_BYTES;

  if (header->error)
    return;
  if (end > (gdouble) header->reader->size_bytes)
    gst_cufft_refuse (&header->error, "it is cut short or damaged: its header runs past its end");
  else if (end > GST_CUFFT_MAX_METADATA_BYTES)
    gst_cufft_refuse (&header->error, "its header is past the limit of 64 MiB");
  else
    header->at = (guint64) end;
}

static guint64
read_number (Header *header, guint size_bytes, guint64 most)
{
  guint64 at = header->at;

  skip (header, size_bytes);
  if (!header->error && (!at || header->at > header->window_at + WINDOW_BYTES)) {
    header->window_at = at;
    gst_cufft_reader_fetch (header->reader, at, MIN (WINDOW_BYTES, header->reader->size_bytes - at),
                            header->window, FALSE, &header->error);
  }
  if (header->error)
    return 0;
  guint64 number = 0;
  for (guint64 i = at; i < header->at; i++)
    number = number << 8 | header->window[i - header->window_at];
  if (number > most)
    gst_cufft_refuse (&header->error, "its header is damaged at byte %" G_GUINT64_FORMAT, at);
  return header->error ? 0 : number;
}

static guint64
read_count (Header *header)
{
  return read_number (header, header->count_bytes, G_MAXINT64);
}

static guint64
read_list_length (Header *header)
{
  skip (header, WORD_BYTES);
  return read_count (header);
}

static void
skip_name (Header *header)
{
  skip (header, (gdouble) read_number (header, header->count_bytes, NC_MAX_NAME));
}

static gdouble
read_item_bytes (Header *header)
{
  static const guint8 sizes[] = { 0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8 };
  guint64 type = read_number (header, WORD_BYTES, NC_UINT64);

  if (type == NC_NAT && !header->error)
    gst_cufft_refuse (&header->error, "its header is damaged: it names no type");
  return sizes[type];
}

static void
skip_attributes (Header *header)
{
  for (guint64 n_left = read_list_length (header); n_left && !header->error; n_left--) {
    skip_name (header);
    gdouble item_bytes = read_item_bytes (header);
    skip (header, item_bytes * (gdouble) read_count (header));
  }
}

/* The bytes of a variable's values, or of those in one record. The dimension of records has length 0. */
static gdouble
read_variable (Header *header, const GArray *lengths, gboolean *has_records)
{
  gdouble n_values = 1;

  skip_name (header);
  guint64 rank = read_number (header, header->count_bytes, lengths->len ? NC_MAX_VAR_DIMS : 0);
  for (guint64 d = 0; d < rank; d++) {
    guint64 dim = read_number (header, header->count_bytes, lengths->len - 1);
    *has_records |= !g_array_index (lengths, guint64, dim);
    n_values *= (gdouble) MAX (g_array_index (lengths, guint64, dim), 1);
  }
  skip_attributes (header);
  gdouble size_bytes = n_values * read_item_bytes (header);
  if (size_bytes > 0x1p60 && !header->error)
    gst_cufft_refuse (&header->error, "its header is damaged: a variable would take %g bytes", size_bytes);
  /* The size that the header gives is cut off at 4 GiB. */
  skip (header, header->count_bytes);
  return size_bytes;
}

static void
measure (Header *header, GstCufftClassicExtent *extent)
{
  g_autoptr (GArray) lengths = g_array_new (FALSE, FALSE, sizeof (guint64));
  gdouble n_records = (gdouble) read_count (header), record_bytes = 0;
  gdouble ends[2] = { 0 }; /* of the other variables, and of the first record */

  for (guint64 n_left = read_list_length (header); n_left && !header->error; n_left--) {
    skip_name (header);
    g_array_append_vals (lengths, &(guint64){ read_count (header) }, 1);
  }
  skip_attributes (header);
  for (guint64 n_left = read_list_length (header), n_in_record = 0; n_left && !header->error; n_left--) {
    gboolean has_records = FALSE;
    gdouble size_bytes = read_variable (header, lengths, &has_records);
    gdouble begin = (gdouble) read_number (header, header->offset_bytes, G_MAXINT64 / 4);
    ends[has_records] = fmax (ends[has_records], begin + size_bytes);
    /* The records of a single variable are not padded. */
    if (has_records)
      record_bytes = n_in_record++
                         ? (ceil (record_bytes / WORD_BYTES) + ceil (size_bytes / WORD_BYTES)) * WORD_BYTES
                         : size_bytes;
  }
  gdouble end = fmax (ends[0], n_records > 0 ? ends[1] + (n_records - 1) * record_bytes : 0);
  extent->record_bytes = (guint64) fmin (record_bytes, 0x1p62);
  extent->missing_bytes = (guint64) fmin (fmax (end - (gdouble) header->reader->size_bytes, 0), 0x1p62);
}

gboolean
gst_cufft_netcdf_check_classic (const GstCufftReader *reader, GstCufftClassicExtent *extent, GError **error)
{
  Header header = { reader };
  guint64 magic = read_number (&header, WORD_BYTES, G_MAXUINT32), version = magic & 0xff;

  *extent = (GstCufftClassicExtent){ 0 };
  header.count_bytes = version == 5 ? 8 : 4;
  header.offset_bytes = version == 1 ? 4 : 8;
  if (magic >> 8 == ('C' << 16 | 'D' << 8 | 'F'))
    measure (&header, extent);
  if (header.error)
    g_propagate_error (error, header.error);
  return !header.error;
}
