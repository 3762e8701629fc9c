/* The maths of one sample, written once for both back ends. Valid for gcc and NVRTC alike: no GLib, no
 * _Complex. `Real` is double where GST_CUFFT_DOUBLE is 1, and float otherwise. Callers pass the type and
 * mode arguments as constants, so that the branches on them fold away. */
#pragma once

#include "kinds.h"

#ifdef __CUDACC_RTC__
#define GST_CUFFT_COPY_BITS(to, from) memcpy (&(to), &(from), sizeof (to))
#else
#include <math.h>
#define GST_CUFFT_COPY_BITS(to, from) __builtin_memcpy (&(to), &(from), sizeof (to))
#endif

#if GST_CUFFT_DOUBLE
typedef double Real;
#define GST_CUFFT_MATH(name) name
#define GST_CUFFT_SMALLEST_NORMAL 0x1p-1022
#else
typedef float Real;
#define GST_CUFFT_MATH(name) name##f
#define GST_CUFFT_SMALLEST_NORMAL 0x1p-126f
#endif

#ifdef __CUDACC_RTC__
typedef struct __align__ (2 * sizeof (Real))
#else
typedef struct
#endif
{
  Real re, im;
}
Complex;

GST_CUFFT_INLINE Complex
gst_cufft_complex (Real re, Real im)
{
  Complex z = { re, im };
  return z;
}

GST_CUFFT_INLINE Complex
gst_cufft_multiply (Complex a, Complex b)
{
  return gst_cufft_complex (a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

GST_CUFFT_INLINE Complex
gst_cufft_combine (Complex a, Complex b, GstCufftCombine mode)
{
  if (mode == GST_CUFFT_COMBINE_COMPLEX)
    return gst_cufft_complex (a.re - b.im, a.im + b.re);
  return gst_cufft_multiply (a, gst_cufft_complex (b.re, mode == GST_CUFFT_COMBINE_CROSS ? -b.im : b.im));
}

GST_CUFFT_INLINE Real
gst_cufft_power (Complex z)
{
  return z.re * z.re + z.im * z.im;
}

/* In double where the square of a single-precision value would overflow or vanish. */
GST_CUFFT_INLINE Real
gst_cufft_magnitude (Complex z)
{
#if GST_CUFFT_DOUBLE || defined __CUDACC_RTC__
  return GST_CUFFT_MATH (hypot) (z.re, z.im);
#else
  return (Real) sqrt ((double) z.re * z.re + (double) z.im * z.im);
#endif
}

/* log2 of a normal positive number, infinity or NaN. */
GST_CUFFT_INLINE Real
gst_cufft_log2 (Real x)
{
#if GST_CUFFT_DOUBLE
  return log2 (x);
#elif defined __CUDA_ARCH__
  asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#else
  /* libm's call would keep the loop from being vectorised. With x = m * 2^e and m within a factor of
   * sqrt(2) of 1, ln m = 2 atanh ((m - 1) / (m + 1)), whose series is exact to single precision at s^7. */
  int bits;
  float m;
  GST_CUFFT_COPY_BITS (bits, x);
  int e = ((bits & 0x7fffffff) - 0x3f3504f3) >> 23;
  bits = (bits & 0x7fffffff) - e * 0x800000;
  GST_CUFFT_COPY_BITS (m, bits);
  float s = (m - 1) / (m + 1), s2 = s * s;
  float y = (float) e + s * (2.8853900818f + s2 * (0.9617966939f + s2 * (0.5770780164f + s2 * 0.42f)));
  return x <= 0x1.fffffep127f ? y : x;
#endif
}

/* factor * log10 (x), floored at the smallest normal number. NaN stays NaN. */
GST_CUFFT_INLINE Real
gst_cufft_decibel (Real x, Real factor)
{
  return factor * (Real) 0.30102999566398120 *
         gst_cufft_log2 (x < GST_CUFFT_SMALLEST_NORMAL ? GST_CUFFT_SMALLEST_NORMAL : x);
}

/* exp (2 pi i * turns / length), for |turns| < length. Whole quarters of a turn come off exactly, since the
 * rounding of a larger angle would cost a double its last digit. */
GST_CUFFT_INLINE Complex
gst_cufft_twiddle (long long turns, long long length)
{
  const long long quarters = (8 * (turns + length) + length) / (2 * length);
  const double half_turns = (double) (4 * (turns + length) - quarters * length) / (double) (2 * length);
#ifdef __CUDACC_RTC__
  const Real re = cospi (half_turns), im = sinpi (half_turns);
#else
  const Real re = cos (M_PI * half_turns), im = sin (M_PI * half_turns);
#endif
  const Complex z = quarters & 1 ? gst_cufft_complex (-im, re) : gst_cufft_complex (re, im);
  return quarters & 2 ? gst_cufft_complex (-z.re, -z.im) : z;
}

GST_CUFFT_INLINE unsigned long long
gst_cufft_swap_bytes (unsigned long long bits, GstCufftType type)
{
  unsigned long long swapped = 0;
  for (int i = 0; i < gst_cufft_type_bits (type) / 8; i++)
    swapped = swapped << 8 | (bits >> 8 * i & 0xff);
  return swapped;
}

GST_CUFFT_INLINE float
gst_cufft_half_decode (unsigned bits)
{
  float value;
#ifdef __CUDA_ARCH__
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((unsigned short) bits));
#else
  /* Moved into a float's place, the exponent lacks only the difference of the two biases. */
  unsigned word =
      (bits & 0x7fff) << 13 | (bits & 0x8000) << 16 | ((bits & 0x7c00) == 0x7c00 ? 0x7f800000 : 0);
  GST_CUFFT_COPY_BITS (value, word);
  value *= 0x1p112f;
#endif
  return value;
}

GST_CUFFT_INLINE unsigned
gst_cufft_half_encode (Real value)
{
  unsigned short bits;
#if defined __CUDA_ARCH__ && GST_CUFFT_DOUBLE
  asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits) : "d"(value));
#elif defined __CUDA_ARCH__
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#else
  /* A significand that rounds up to the next power of two carries into the exponent, up to infinity. */
  double size = fmin (fabs ((double) value), 0x1p16);
  int exponent = size < 0x1p-14 ? -14 : ilogb (size);
  bits = (unsigned short) (((exponent + 14) << 10) + (int) rint (ldexp (size, 10 - exponent)));
  bits = (value != value ? 0x7e00 : bits) | (signbit (value) ? 0x8000 : 0);
#endif
  return bits;
}

/* (x - zero) * scale for one stored component, given in the low bits of `bits` as a little-endian load
 * finds it. Types wider than a float's significand subtract in double, so a quiet signal keeps its bits. */
GST_CUFFT_INLINE Real
gst_cufft_unpack (unsigned long long bits, GstCufftType type, int big_endian, double zero, double scale)
{
  if (big_endian)
    bits = gst_cufft_swap_bytes (bits, type);
  unsigned word = (unsigned) bits, spare = type == GST_CUFFT_F64 ? 0 : 32 - gst_cufft_type_bits (type);
  float narrow;
  double wide;

  if (type == GST_CUFFT_F64) {
    GST_CUFFT_COPY_BITS (wide, bits);
    return (Real) ((wide - zero) * scale);
  }
  if (type == GST_CUFFT_U32 || (type == GST_CUFFT_S32 && zero != 0))
    return (Real) ((type == GST_CUFFT_U32 ? (double) word : (double) (int) word) - zero) * (Real) scale;
  if (type == GST_CUFFT_F32 || type == GST_CUFFT_F16) {
    GST_CUFFT_COPY_BITS (narrow, word);
    return ((type == GST_CUFFT_F16 ? gst_cufft_half_decode (word) : narrow) - (Real) zero) * (Real) scale;
  }
  int whole =
      gst_cufft_type_is_unsigned (type) ? (int) (word << spare >> spare) : (int) (word << spare) >> spare;
  return ((Real) whole - (Real) zero) * (Real) scale;
}

/* The stored bits of one component. Integers round to nearest, ties to even, and saturate, which adds one
 * to `clips`; so does NaN, which becomes 0. */
GST_CUFFT_INLINE unsigned long long
gst_cufft_pack (Real value, GstCufftType type, int big_endian, unsigned *clips)
{
  unsigned long long bits;
  unsigned word;

  if (type == GST_CUFFT_F64) {
    double wide = value;
    GST_CUFFT_COPY_BITS (bits, wide);
  } else if (type == GST_CUFFT_F32) {
    float narrow = (float) value;
    GST_CUFFT_COPY_BITS (word, narrow);
    bits = word;
  } else if (type == GST_CUFFT_F16) {
    bits = gst_cufft_half_encode (value);
#if defined __CUDA_ARCH__ && !GST_CUFFT_DOUBLE
  } else if (gst_cufft_type_bits (type) < 32) {
    /* The conversion itself saturates, and makes 0 of NaN. */
    const int span = 1 << gst_cufft_type_bits (type), low = gst_cufft_type_is_unsigned (type) ? 0 : -span / 2;
    const int whole = __float2int_rn (value), kept = min (max (whole, low), low + span - 1);
    bits = kept & (span - 1);
    *clips += kept != whole || value != value;
#endif
  } else {
    /* Both bounds are powers of two, so they are exact in either precision. */
    long long span = 1ll << gst_cufft_type_bits (type),
              low = gst_cufft_type_is_unsigned (type) ? 0 : -span / 2;
    Real rounded = GST_CUFFT_MATH (rint) (value);
    int below = rounded < (Real) low, above = rounded >= (Real) (low + span);
    int clipped = below | above | (rounded != rounded);
    Real safe = clipped ? 0 : rounded;
    word = type == GST_CUFFT_U32 ? (unsigned) safe : (unsigned) (int) safe;
    word = below ? (unsigned) low : above ? (unsigned) (low + span - 1) : word;
    bits = word & (unsigned) (span - 1);
    *clips += clipped;
  }
  return big_endian ? gst_cufft_swap_bytes (bits, type) : bits;
}

/* Averages. A NaN spreads to a mean, a maximum and a minimum, as in NumPy. Macros, because partial results
 * are in `Real` and totals in double. */
#define GST_CUFFT_AVERAGE_START(mode) \
  ((mode) == GST_CUFFT_AVERAGE_MEAN  ? 0.0f \
   : (mode) == GST_CUFFT_AVERAGE_MAX ? -GST_CUFFT_INFINITY \
   : (mode) == GST_CUFFT_AVERAGE_MIN ? GST_CUFFT_INFINITY \
                                     : GST_CUFFT_INFINITY * 0.0f)
#define GST_CUFFT_AVERAGE_ADD(mode, total, x) \
  ((mode) == GST_CUFFT_AVERAGE_MEAN                                                  ? (total) + (x) \
   : ((mode) == GST_CUFFT_AVERAGE_MAX ? (x) > (total) : (x) < (total)) || (x) != (x) ? (x) \
                                                                                     : (total))

/* One frame of an exponential average. `y` is NaN until the first finite value. */
GST_CUFFT_INLINE double
gst_cufft_average_decay (double y, double x, double weight)
{
  return x - x != 0 ? y : y != y ? x : y + (x - y) * weight;
}

/* What comes out for a group of `n_frames` frames whose total is known. A `decibels` of 0 leaves it linear.
 */
GST_CUFFT_INLINE Real
gst_cufft_average_finish (double total, GstCufftAverage mode, long long n_frames, double gain, Real decibels)
{
  Real value = (Real) (total * (mode == GST_CUFFT_AVERAGE_MEAN ? gain / (double) n_frames : gain));
  return decibels != 0 ? gst_cufft_decibel (value, decibels) : value;
}
