/* How one sample is stored. */
#pragma once

#include "tensor/error.h"
#include "tensor/kinds.h"

typedef struct {
  GstCufftType type;
  gboolean is_complex;
  gboolean big_endian; /* FALSE for types of one byte or less */
} GstCufftFormat;

/* Takes our spellings (cs16be), SigMF's (ci16_le) and NumPy's names (complex64), in any letter case. */
gboolean gst_cufft_format_parse (const gchar *text, GstCufftFormat *format, GError **error);

/* Our spelling, interned. */
const gchar *gst_cufft_format_name (GstCufftFormat format);

/* The zero and scale that give a raw signal in this format a full scale of 1. */
void gst_cufft_format_full_scale (GstCufftFormat format, gdouble *zero, gdouble *scale);

static inline GstCufftFormat
gst_cufft_format_float (gboolean is_double, gboolean is_complex)
{
  return (GstCufftFormat){ .type = is_double ? GST_CUFFT_F64 : GST_CUFFT_F32, .is_complex = is_complex };
}

/* Of one sample, with both parts of a complex one. */
static inline gsize
gst_cufft_format_bytes (GstCufftFormat format)
{
  return (gsize) gst_cufft_type_bits (format.type) * (format.is_complex ? 2 : 1) / 8;
}

static inline gboolean
gst_cufft_format_equal (GstCufftFormat a, GstCufftFormat b)
{
  return a.type == b.type && a.is_complex == b.is_complex && a.big_endian == b.big_endian;
}
