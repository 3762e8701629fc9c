#include "reference/reference.h"

RefFormat
ref_format (const gchar *name)
{
  const gchar *type = name + (name[0] == 'c');

  return (RefFormat){ type[0], g_ascii_strtoull (type + 1, NULL, 10), name[0] == 'c',
                      g_str_has_suffix (name, "be") };
}

gsize
ref_sample_bytes (RefFormat format)
{
  return format.bits * (1 + format.is_complex) / 8;
}

void
ref_full_scale (RefFormat format, gdouble *zero, gdouble *scale)
{
  gdouble full = format.kind == 'f' ? 1 : ldexp (1, format.bits - 1);

  *scale = 1 / full;
  *zero = format.kind != 'u' ? 0 : format.bits == 8 && format.is_complex ? 127.5 : full;
}

/* The largest exponent of a float, which marks infinity. */
static gint
top_exponent (RefFormat format)
{
  return format.bits == 16 ? 31 : format.bits == 32 ? 255 : 2047;
}

static guint
fraction_bits (RefFormat format)
{
  return format.bits == 16 ? 10 : format.bits == 32 ? 23 : 52;
}

static gdouble
decode (RefFormat format, guint64 word)
{
  gboolean is_negative = word >> (format.bits - 1);

  if (format.kind != 'f')
    return (gdouble) word - (format.kind == 's' && is_negative ? ldexp (1, format.bits) : 0);

  gint n_fraction = fraction_bits (format), top = top_exponent (format);
  gint exponent = (word >> n_fraction) & top;
  gdouble fraction = ldexp (word & (((guint64) 1 << n_fraction) - 1), -n_fraction);
  gdouble size = exponent == top ? (fraction != 0 ? NAN : INFINITY)
                                 : ldexp (fraction + (exponent > 0), MAX (exponent, 1) - top / 2);
  return is_negative ? -size : size;
}

/* The place in a sample of the byte of `part` that is worth 256^`power`. */
static gsize
byte_at (RefFormat format, guint part, guint power)
{
  gsize n_bytes = format.bits / 8;

  return part * n_bytes + (format.big_endian ? n_bytes - 1 - power : power);
}

double complex
ref_load (RefFormat format, const guint8 *sample)
{
  guint64 words[2] = { 0 };

  if (format.bits == 4)
    return decode (format, *sample >> 4) + I * decode (format, *sample & 15);
  for (gint part = 0; part < (format.is_complex ? 2 : 1); part++)
    for (guint b = 0; b < format.bits / 8; b++)
      words[part] |= (guint64) sample[byte_at (format, part, b)] << 8 * b;
  return decode (format, words[0]) + I * decode (format, words[1]);
}

void
ref_store_noise (RefFormat format, guint8 *sample, GRand *rand)
{
  *sample = g_rand_int (rand);
  for (gint part = 0; part < (format.is_complex ? 2 : 1); part++) {
    guint64 word = g_rand_int (rand);
    word = word << 32 | g_rand_int (rand);
    if (format.kind == 'f') {
      guint n_fraction = fraction_bits (format);
      guint64 top = top_exponent (format);
      /* Each octave below 1 is half as likely as the one above it. */
      guint64 exponent = top / 2 - 1 - g_bit_nth_lsf (g_rand_int (rand) | 1 << 14, -1);
      word = (word & ~(top << n_fraction)) | exponent << n_fraction;
    }
    for (guint b = 0; b < format.bits / 8; b++)
      sample[byte_at (format, part, b)] = word >> 8 * b;
  }
}

RefStream *
ref_write_operand (const gchar *name)
{
  g_auto (GStrv) words = g_strsplit_set (name, "-.", -1);
  g_autoptr (GstStructure) caps = gst_structure_new ("application/x-tensor", "format", G_TYPE_STRING,
                                                     words[0], "shape", G_TYPE_STRING, words[1], NULL);
  g_autoptr (RefLayout) layout = ref_layout_new (caps);
  g_autoptr (GBytes) noise = ref_layout_noise (layout, 1, g_str_hash (name));
  g_autofree gchar *header =
      g_strdup_printf ("{'descr': '<%c%zu', 'fortran_order': False, 'shape': (%s,), }",
                       layout->format.is_complex ? 'c' : layout->format.kind,
                       ref_sample_bytes (layout->format), g_strdelimit (words[1], "x", ','));
  g_autoptr (GString) file = g_string_new_len ("\x93NUMPY\1\0\x76\0", 10);

  g_string_append_printf (file, "%-117s\n", header);
  g_string_append_len (file, g_bytes_get_data (noise, NULL), g_bytes_get_size (noise));
  if (!g_file_set_contents_full (name, file->str, file->len, G_FILE_SET_CONTENTS_NONE, 0600, NULL))
    g_error ("cannot write %s", name);
  return ref_layout_read (layout, g_bytes_get_data (noise, NULL), g_bytes_get_size (noise));
}
