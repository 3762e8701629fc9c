#include "elements/testsignal.h"

#define GST_CUFFT_DOUBLE 1
#include "tensor/parallel.h"
#include "tensor/sample.h"

/* Tiles lie at multiples of their size and are always made whole, so that rounding cannot depend on where a
 * buffer begins. */
#define TILE_COMPONENTS 1024
#define TILES_AN_ITEM 64

#ifdef __x86_64__
#define VECTORISED __attribute__ ((target_clones ("avx2", "default")))
#else
#define VECTORISED
#endif

typedef struct {
  const GstCufftTestSignal *signal;
  guint64 begin, end; /* in components */
  guint8 *data;
} Request;

/* SplitMix64's output function. */
GST_CUFFT_INLINE guint64
mix (guint64 x)
{
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

/* The sum of two uniform values of 16 bits, from MurmurHash3's finaliser, which vectorises well. */
GST_CUFFT_INLINE gint
uniform_pair (guint32 x)
{
  x = (x ^ x >> 16) * 0x85ebca6b;
  x = (x ^ x >> 13) * 0xc2b2ae35;
  x ^= x >> 16;
  return (gint) ((x & 0xffff) + (x >> 16));
}

/* A sum of four uniform values is white and nearly normal, and stays within 3.5 standard deviations. */
static VECTORISED void
make_noise (const GstCufftTestSignal *signal, guint64 first, gdouble *restrict values)
{
  const guint64 gamma = 0x9e3779b97f4a7c15, key = mix (mix (signal->seed + gamma) + first * gamma);
  guint32 a = key, b = key >> 32;
  gdouble gain = signal->noise * sqrt (3) / 0x10000;

  for (guint i = 0; i < TILE_COMPONENTS; i++, a += 0x9e3779b9, b += 0x7f4a7c15)
    values[i] = gain * (uniform_pair (a) + uniform_pair (b) - 2 * 0xffff);
}

static Complex
turn (long double cycles)
{
  gdouble angle = 2 * G_PI * (gdouble) (cycles - floorl (cycles));
  return gst_cufft_complex (cos (angle), sin (angle));
}

/* The phase at sample n of a sweep is f n + r n^2 / 2 cycles. From one sample to the next the wave is turned
 * by `step`, and `step` by `bend`. */
static void
add_wave (const GstCufftTestSignal *signal, guint64 first, gdouble *values)
{
  const guint parts = signal->format.is_complex ? 2 : 1;
  const guint64 sweep = signal->sweep_samples ? signal->sweep_samples : G_MAXUINT64;
  const long double f = signal->frequency,
                    r = signal->sweep_samples ? (signal->end_frequency - f) / (long double) sweep : 0;

  for (guint i = 0; i < TILE_COMPONENTS;) {
    guint64 n = (first + i) / parts % sweep;
    Complex wave = turn ((f + r * n / 2) * n), step = turn (f + r * (n + 0.5L)), bend = turn (r);
    for (; i < TILE_COMPONENTS && n < sweep; i += parts, n++) {
      values[i] += signal->amplitude * wave.re;
      if (parts == 2)
        values[i + 1] += signal->amplitude * wave.im;
      wave = gst_cufft_multiply (wave, step);
      step = gst_cufft_multiply (step, bend);
    }
  }
}

GST_CUFFT_INLINE void
pack_as (GstCufftType type, gboolean big_endian, const gdouble *restrict values, gdouble zero, gdouble gain,
         guint8 *restrict bytes)
{
  const gsize width = gst_cufft_type_bits (type) / 8;
  unsigned clips = 0;

  for (gsize i = 0; i < TILE_COMPONENTS; i++) {
    guint64 bits = gst_cufft_pack (values[i] * gain + zero, type, big_endian, &clips);
    guint16 half_word = bits;
    guint32 word = bits;
    if (type == GST_CUFFT_S4)
      bytes[i / 2] = i % 2 ? bytes[i / 2] | bits : bits << 4;
    else if (width == 1)
      bytes[i] = bits;
    else if (width == 2)
      memcpy (bytes + i * 2, &half_word, 2);
    else if (width == 4)
      memcpy (bytes + i * 4, &word, 4);
    else
      memcpy (bytes + i * width, &bits, width);
  }
}

static VECTORISED void
pack_tile (GstCufftFormat format, const gdouble *restrict values, guint8 *restrict bytes)
{
  gdouble zero, scale;

  gst_cufft_format_full_scale (format, &zero, &scale);
  /* The common formats get loops of their own, in which the branches on the type fold away. */
  if (format.type == GST_CUFFT_U8)
    pack_as (GST_CUFFT_U8, FALSE, values, zero, 1 / scale, bytes);
  else if (format.type == GST_CUFFT_S8)
    pack_as (GST_CUFFT_S8, FALSE, values, zero, 1 / scale, bytes);
  else if (format.type == GST_CUFFT_S16 && !format.big_endian)
    pack_as (GST_CUFFT_S16, FALSE, values, zero, 1 / scale, bytes);
  else if (format.type == GST_CUFFT_F32 && !format.big_endian)
    pack_as (GST_CUFFT_F32, FALSE, values, zero, 1 / scale, bytes);
  else
    pack_as (format.type, format.big_endian, values, zero, 1 / scale, bytes);
}

static void
fill_item (gsize item, G_GNUC_UNUSED guint worker, gpointer data)
{
  const Request *request = data;
  const GstCufftTestSignal *signal = request->signal;
  const gsize bits = gst_cufft_type_bits (signal->format.type);
  guint64 first = (request->begin / TILE_COMPONENTS + item * TILES_AN_ITEM) * TILE_COMPONENTS;
  gdouble values[TILE_COMPONENTS];
  guint8 bytes[sizeof values];

  for (guint t = 0; t < TILES_AN_ITEM && first < request->end; t++, first += TILE_COMPONENTS) {
    make_noise (signal, first, values);
    if (signal->amplitude != 0)
      add_wave (signal, first, values);
    pack_tile (signal->format, values, bytes);
    guint64 begin = MAX (first, request->begin), end = MIN (first + TILE_COMPONENTS, request->end);
    memcpy (request->data + (begin - request->begin) * bits / 8, bytes + (begin - first) * bits / 8,
            (end - begin) * bits / 8);
  }
}

void
gst_cufft_test_signal_fill (const GstCufftTestSignal *signal, guint64 first, gsize n_samples, guint8 *data)
{
  const guint parts = signal->format.is_complex ? 2 : 1;
  Request request = { signal, first * parts, (first + n_samples) * parts, data };
  gsize n_tiles = (request.end - 1) / TILE_COMPONENTS - request.begin / TILE_COMPONENTS + 1;

  gst_cufft_parallel_for ((n_tiles + TILES_AN_ITEM - 1) / TILES_AN_ITEM, fill_item, &request);
}
