/* Shortcuts for loops.c in single precision with AVX2. gcc widens narrow types and separates real from
 * imaginary parts with shuffles across a vector's halves, which take three times as long as the arithmetic.
 * These move the data by hand and leave the maths to tensor/sample.h.
 *
 * Each does as many whole vectors as it can and returns the number of values done, which in any other build
 * is 0. The caller's own loop does the rest. */
#pragma once

#include "cpu/lanes.h"
#include "cpu/loops.h"

#if defined __AVX2__ && !GST_CUFFT_DOUBLE

#include <immintrin.h>

#define EACH_VECTOR(i, n) _Pragma ("GCC unroll 2") for (gsize i = 0; (i) + 8 <= (n); (i) += 8)
/* Left rolled, so that it is the loop vectoriser that turns it into single instructions. */
#define EACH_LANE(k) _Pragma ("GCC unroll 1") _Pragma ("GCC ivdep") for (guint k = 0; (k) < 8; (k)++)

/* Eight stored components, each of which a float holds exactly. */
GST_CUFFT_INLINE __m256
load_components (const guint8 *bytes, GstCufftType type)
{
  switch (type) {
  case GST_CUFFT_U8:
    return _mm256_cvtepi32_ps (_mm256_cvtepu8_epi32 (_mm_loadu_si64 (bytes)));
  case GST_CUFFT_S8:
    return _mm256_cvtepi32_ps (_mm256_cvtepi8_epi32 (_mm_loadu_si64 (bytes)));
  case GST_CUFFT_U16:
    return _mm256_cvtepi32_ps (_mm256_cvtepu16_epi32 (_mm_loadu_si128 ((gconstpointer) bytes)));
  case GST_CUFFT_S16:
    return _mm256_cvtepi32_ps (_mm256_cvtepi16_epi32 (_mm_loadu_si128 ((gconstpointer) bytes)));
  case GST_CUFFT_F16:
    return _mm256_cvtph_ps (_mm_loadu_si128 ((gconstpointer) bytes));
  default:
    return _mm256_loadu_ps ((gconstpointer) bytes);
  }
}

/* Four reals, each twice. */
GST_CUFFT_INLINE __m256
load_doubled (const Real *values)
{
  __m128 four = _mm_loadu_ps (values);
  return _mm256_permutevar_ps (_mm256_set_m128 (four, four), _mm256_setr_epi32 (0, 0, 1, 1, 2, 2, 3, 3));
}

GST_CUFFT_INLINE __m256
apply_affine (__m256 stored, GstCufftAffine affine)
{
  guint32 words[8];
  Real values[8];

  _mm256_storeu_ps ((gpointer) words, stored);
  EACH_LANE (k)
  values[k] = gst_cufft_unpack (words[k], GST_CUFFT_F32, FALSE, affine.zero, affine.scale);
  return _mm256_loadu_ps (values);
}

/* Eight pairs of components of 8 or 16 bits, or of floats. */
GST_CUFFT_INLINE Lanes
unpack_lanes (const guint8 *bytes, GstCufftType type, GstCufftAffine affine)
{
  Lanes x;

  if (type == GST_CUFFT_F32) {
    x = lanes_load ((const Real *) bytes);
  } else {
    __m128i narrow = _mm_loadu_si128 ((gconstpointer) bytes);
    __m256i pairs = type == GST_CUFFT_U8   ? _mm256_cvtepu8_epi16 (narrow)
                    : type == GST_CUFFT_S8 ? _mm256_cvtepi8_epi16 (narrow)
                                           : _mm256_loadu_si256 ((gconstpointer) bytes);
    gboolean is_signed = !gst_cufft_type_is_unsigned (type);

    x.re = _mm256_cvtepi32_ps (is_signed ? _mm256_madd_epi16 (pairs, _mm256_set1_epi32 (1))
                                         : _mm256_and_si256 (pairs, _mm256_set1_epi32 (0xffff)));
    x.im = _mm256_cvtepi32_ps (is_signed ? _mm256_srai_epi32 (pairs, 16) : _mm256_srli_epi32 (pairs, 16));
  }
  return (Lanes){ apply_affine (x.re, affine), apply_affine (x.im, affine) };
}
#define LANES_TYPES(X) X (U8) X (S8) X (U16) X (S16) X (F32)

/* Unpacks `n` little-endian components. Unless `parts` is 0, each `parts` of them share a factor in `window`.
 */
GST_CUFFT_INLINE gsize
unpack_vectors (Real *to, const guint8 *from, gsize n, GstCufftType type, GstCufftAffine affine,
                const Real *window, guint parts)
{
  gsize bits = gst_cufft_type_bits (type);

  if (bits != 8 && bits != 16 && type != GST_CUFFT_F32)
    return 0;
  EACH_VECTOR (i, n)
  {
    __m256 vector = apply_affine (load_components (from + i * (bits / 8), type), affine);

    if (parts)
      vector *= parts == 2 ? load_doubled (window + i / 2) : _mm256_loadu_ps (window + i);
    _mm256_storeu_ps (to + i, vector);
  }
  return n & ~(gsize) 7;
}

/* Multiplies `n` complex samples by reals. */
GST_CUFFT_INLINE gsize
scale_vectors (Real *to, const Real *from, const Real *factors, gsize n)
{
  EACH_VECTOR (i, 2 * n)
  _mm256_storeu_ps (to + i, _mm256_loadu_ps (from + i) * load_doubled (factors + i / 2));
  return n & ~(gsize) 3;
}

/* Stores the powers of `n` complex samples, or with a `mode` adds them to an average. */
GST_CUFFT_INLINE gsize
power_vectors (Real *to, const Real *from, gsize n, GstCufftAverage mode)
{
  EACH_VECTOR (i, n)
  {
    const Real *z = from + 2 * i;
    __m256 a = _mm256_loadu2_m128 (z + 8, z), b = _mm256_loadu2_m128 (z + 12, z + 4);
    Real re[8], im[8];

    _mm256_storeu_ps (re, _mm256_shuffle_ps (a, b, _MM_SHUFFLE (2, 0, 2, 0)));
    _mm256_storeu_ps (im, _mm256_shuffle_ps (a, b, _MM_SHUFFLE (3, 1, 3, 1)));
    EACH_LANE (k)
    {
      Real power = gst_cufft_power (gst_cufft_complex (re[k], im[k]));
      to[i + k] = mode ? GST_CUFFT_AVERAGE_ADD (mode, to[i + k], power) : power;
    }
  }
  return n & ~(gsize) 7;
}

#else

#define unpack_vectors(...) 0
#define unpack_lanes(...) ((Lanes){ 0 })
#define LANES_TYPES(X)
#define scale_vectors(...) 0
#define power_vectors(...) 0

#endif
