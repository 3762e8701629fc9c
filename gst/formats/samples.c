#include "formats/samples.h"

#define GST_CUFFT_DOUBLE 1
#include "tensor/sample.h"

gdouble
gst_cufft_samples_get (GstCufftFormat format, const guint8 *data, gsize index)
{
  gsize size_bytes = (gsize) gst_cufft_type_bits (format.type) / 8;
  guint64 bits = 0;

  if (format.type == GST_CUFFT_S4)
    bits = data[index / 2] >> (index % 2 ? 0 : 4);
  for (gsize i = 0; i < size_bytes; i++)
    bits |= (guint64) data[index * size_bytes + i] << 8 * i;
  return gst_cufft_unpack (bits, format.type, format.big_endian, 0, 1);
}

void
gst_cufft_samples_recode (GstCufftFormat to_format, guint8 *to, GstCufftFormat from_format,
                          const guint8 *from, gsize n_samples, gdouble zero, gdouble scale)
{
  gsize size_bytes = (gsize) gst_cufft_type_bits (to_format.type) / 8;
  unsigned clips = 0;

  for (gsize i = 0; i < n_samples * (to_format.is_complex ? 2 : 1); i++) {
    guint64 bits = gst_cufft_pack ((gst_cufft_samples_get (from_format, from, i) - zero) * scale,
                                   to_format.type, to_format.big_endian, &clips);
    for (gsize k = 0; k < size_bytes; k++)
      *to++ = (guint8) (bits >> 8 * k);
  }
}

GstCufftFormat
gst_cufft_samples_unpacked (GstCufftFormat format)
{
  if (format.type == GST_CUFFT_S24 || format.type == GST_CUFFT_S4)
    return (GstCufftFormat){ format.type == GST_CUFFT_S4 ? GST_CUFFT_S8 : GST_CUFFT_S32, format.is_complex };
  return format;
}

void
gst_cufft_samples_from_int64 (guint8 *data, gsize n_values, gboolean is_unsigned, gboolean big_endian)
{
  for (gsize i = 0; i < n_values; i++, data += sizeof (guint64)) {
    guint64 bits = big_endian ? GST_READ_UINT64_BE (data) : GST_READ_UINT64_LE (data);
    GST_WRITE_DOUBLE_LE (data, is_unsigned ? (gdouble) bits : (gdouble) (gint64) bits);
  }
}
