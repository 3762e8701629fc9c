/* Each loop is written once, with its variants as constant arguments, and stamped out for the table. */
#include "cpu/loops.h"

#include "cpu/avx2.h"

#define EACH_FROM(i, first, n) _Pragma ("GCC ivdep") for (gsize i = (first); (i) < (n); (i)++)
#define EACH(i, n) EACH_FROM (i, 0, n)

#define LOOP(name, ...) \
  static guint name (gpointer to, G_GNUC_UNUSED gconstpointer from, G_GNUC_UNUSED gconstpointer operand, \
                     gsize n, G_GNUC_UNUSED GstCufftAffine affine) \
  { \
    guint clips = 0; \
    __VA_ARGS__; \
    return clips; \
  }

GST_CUFFT_INLINE Complex
get (const Real *values, gsize i, gboolean is_complex)
{
  return is_complex ? gst_cufft_complex (values[2 * i], values[2 * i + 1]) : gst_cufft_complex (values[i], 0);
}

GST_CUFFT_INLINE void
put (Real *values, gsize i, gboolean is_complex, Complex z)
{
  values[is_complex ? 2 * i : i] = z.re;
  if (is_complex)
    values[2 * i + 1] = z.im;
}

/* Stored components */

typedef guint16 Loose16 __attribute__ ((aligned (1), may_alias));
typedef guint32 Loose32 __attribute__ ((aligned (1), may_alias));
typedef guint64 Loose64 __attribute__ ((aligned (1), may_alias));

GST_CUFFT_INLINE guint64
get_bits (const guint8 *bytes, gsize i, GstCufftType type)
{
  switch (gst_cufft_type_bits (type)) {
  case 8:
    return bytes[i];
  case 16:
    return ((const Loose16 *) bytes)[i];
  case 24:
    return (guint32) (bytes[3 * i] | bytes[3 * i + 1] << 8 | bytes[3 * i + 2] << 16);
  case 32:
    return ((const Loose32 *) bytes)[i];
  default:
    return ((const Loose64 *) bytes)[i];
  }
}

GST_CUFFT_INLINE void
put_bits (guint8 *bytes, gsize i, GstCufftType type, guint64 bits)
{
  switch (gst_cufft_type_bits (type)) {
  case 8:
    bytes[i] = (guint8) bits;
    break;
  case 16:
    ((Loose16 *) bytes)[i] = (guint16) bits;
    break;
  case 24:
    for (guint b = 0; b < 3; b++)
      bytes[3 * i + b] = (guint8) ((guint32) bits >> 8 * b);
    break;
  case 32:
    ((Loose32 *) bytes)[i] = (guint32) bits;
    break;
  default:
    ((Loose64 *) bytes)[i] = bits;
  }
}

GST_CUFFT_INLINE Real
unpack (const guint8 *bytes, gsize i, GstCufftType type, gboolean big_endian, GstCufftAffine affine)
{
  return gst_cufft_unpack (get_bits (bytes, i, type), type, big_endian, affine.zero, affine.scale);
}

GST_CUFFT_INLINE Complex
unpack_sample (const guint8 *bytes, gsize i, GstCufftType type, gboolean is_complex, GstCufftAffine affine)
{
  if (type == GST_CUFFT_S4)
    return gst_cufft_complex (gst_cufft_unpack (bytes[i] >> 4, type, FALSE, affine.zero, affine.scale),
                              gst_cufft_unpack (bytes[i], type, FALSE, affine.zero, affine.scale));
  if (!is_complex)
    return gst_cufft_complex (unpack (bytes, i, type, FALSE, affine), 0);
  return gst_cufft_complex (unpack (bytes, 2 * i, type, FALSE, affine),
                            unpack (bytes, 2 * i + 1, type, FALSE, affine));
}

GST_CUFFT_INLINE Complex
scaled (Complex z, Real factor)
{
  return gst_cufft_complex (z.re * factor, z.im * factor);
}

GST_CUFFT_INLINE void
unpack_all (Real *to, const guint8 *from, gsize n, GstCufftType type, gboolean big_endian,
            GstCufftAffine affine)
{
  gsize done = unpack_vectors (to, from, big_endian ? 0 : n, type, affine, NULL, 0);

  EACH_FROM (i, done, n) to[i] = unpack (from, i, type, big_endian, affine);
}

GST_CUFFT_INLINE void
unpack_windowed (Real *to, const guint8 *from, const Real *window, gsize n, GstCufftType type,
                 gboolean is_complex, GstCufftAffine affine)
{
  guint parts = is_complex ? 2 : 1;
  gsize done = unpack_vectors (to, from, n * parts, type, affine, window, parts) / parts;

  EACH_FROM (i, done, n)
  put (to, i, is_complex, scaled (unpack_sample (from, i, type, is_complex, affine), window[i]));
}

GST_CUFFT_INLINE guint
pack_all (guint8 *to, const Real *from, gsize n, GstCufftType type, gboolean big_endian)
{
  guint clips = 0;

  EACH (i, n) put_bits (to, i, type, gst_cufft_pack (from[i], type, big_endian, &clips));
  return clips;
}

#define PARTS_LOOPS(type, be, c) \
  LOOP (unpack_##type##_##be##c, unpack_all (to, from, n << (c), GST_CUFFT_##type, be, affine)) \
  LOOP (pack_##type##_##be##c, clips = pack_all (to, from, n << (c), GST_CUFFT_##type, be))
#define ORDER_LOOPS(type, be) PARTS_LOOPS (type, be, 0) PARTS_LOOPS (type, be, 1)
/* A window usually has the scale folded in, and then a constant saves the loop a third of its work. */
#define WINDOWED_LOOP(type, c) \
  LOOP (windowed_##type##_##c, \
        affine.zero == 0 && affine.scale == 1 \
            ? unpack_windowed (to, from, operand, n, GST_CUFFT_##type, c, (GstCufftAffine){ 0, 1 }) \
            : unpack_windowed (to, from, operand, n, GST_CUFFT_##type, c, affine))
#define TYPE_LOOPS(type) \
  ORDER_LOOPS (type, 0) ORDER_LOOPS (type, 1) WINDOWED_LOOP (type, 0) WINDOWED_LOOP (type, 1)
#define WHOLE_BYTE_TYPES(X) X (U8) X (S8) X (U16) X (S16) X (S24) X (U32) X (S32) X (F16) X (F32) X (F64)

GST_CUFFT_INLINE guint8
pack_nibbles (Complex z, guint *clips)
{
  guint high = (guint) gst_cufft_pack (z.re, GST_CUFFT_S4, FALSE, clips);
  return (guint8) (high << 4 | (guint) gst_cufft_pack (z.im, GST_CUFFT_S4, FALSE, clips));
}

/* Steps */

GST_CUFFT_INLINE void
multiply_all (Real *to, const Real *from, gboolean is_complex, const Real *by, gboolean by_complex, gsize n)
{
  gsize done = scale_vectors (to, from, by, is_complex && !by_complex ? n : 0);

  EACH_FROM (i, done, n)
  {
    Complex v = get (from, i, is_complex), w = get (by, i, by_complex);
    put (to, i, is_complex || by_complex,
         !by_complex   ? scaled (v, w.re)
         : !is_complex ? scaled (w, v.re)
                       : gst_cufft_multiply (v, w));
  }
}

GST_CUFFT_INLINE void
power_all (Real *to, const Real *from, gboolean is_complex, gsize n)
{
  gsize done = power_vectors (to, from, is_complex ? n : 0, GST_CUFFT_AVERAGE_NONE);

  EACH_FROM (i, done, n) to[i] = gst_cufft_power (get (from, i, is_complex));
}

GST_CUFFT_INLINE Complex
subtract (Complex v, Complex w)
{
  return gst_cufft_complex (v.re - w.re, v.im - w.im);
}

GST_CUFFT_INLINE Complex
mask (Complex v, Real keep)
{
  return gst_cufft_complex (keep == 0 ? 0 : v.re, keep == 0 ? 0 : v.im);
}

GST_CUFFT_INLINE Complex
shifted (Complex z, Real zero)
{
  return gst_cufft_complex (z.re + zero, z.im + zero);
}

#define COMBINE_LOOP(mode, c, d) \
  LOOP (combine_##mode##_##c##d, \
        EACH (i, n) \
            put (to, i, (c) || (d) || GST_CUFFT_COMBINE_##mode == GST_CUFFT_COMBINE_COMPLEX, \
                 gst_cufft_combine (get (from, i, c), get (operand, i, d), GST_CUFFT_COMBINE_##mode)))
#define PAIR_LOOPS(c, d) \
  LOOP (multiply_##c##d, multiply_all (to, from, c, operand, d, n)) \
  LOOP (subtract_##c##d, EACH (i, n) put (to, i, c, subtract (get (from, i, c), get (operand, i, d)))) \
  COMBINE_LOOP (COMPLEX, c, d) COMBINE_LOOP (MULTIPLY, c, d) COMBINE_LOOP (CROSS, c, d)
#define VALUE_LOOPS(c) \
  LOOP (affine_##c, \
        EACH (i, n) \
            put (to, i, c, shifted (scaled (get (from, i, c), (Real) affine.scale), (Real) affine.zero))) \
  LOOP (mask_##c, EACH (i, n) put (to, i, c, mask (get (from, i, c), ((const Real *) operand)[i]))) \
  LOOP (power_##c, power_all (to, from, c, n)) \
  PAIR_LOOPS (c, 0) PAIR_LOOPS (c, 1)

/* Averages */

/* Rows too narrow for a vector are folded as wider ones, into this many totals. */
#define LANES 32

/* Adds one row, of powers of complex samples if `squares`, to totals that are doubles if `is_wide`. */
GST_CUFFT_INLINE void
fold_row (gpointer totals, gboolean is_wide, const Real *row, gboolean squares, gsize width,
          GstCufftAverage mode)
{
  gsize done = power_vectors (totals, row, squares ? width : 0, mode);
  gdouble *wide = totals;
  Real *narrow = totals;

  EACH_FROM (i, done, width)
  {
    Real x = squares ? gst_cufft_power (get (row, i, TRUE)) : row[i];
    if (is_wide)
      wide[i] = GST_CUFFT_AVERAGE_ADD (mode, wide[i], x);
    else
      narrow[i] = GST_CUFFT_AVERAGE_ADD (mode, narrow[i], x);
  }
}

#define FOLD(name, type, mode, squares) \
  static void name (gpointer to, gconstpointer rows, gsize n_rows, gsize width) \
  { \
    typedef type Total; \
    const gboolean is_wide = sizeof (Total) == sizeof (gdouble); \
    const Real *row = rows; \
    Total *totals = to, lanes[LANES]; \
    if (width < 8 && n_rows >= LANES) { \
      gsize n_joined = LANES / width, joined = n_joined * width; \
      EACH (i, LANES) lanes[i] = GST_CUFFT_AVERAGE_START (mode); \
      for (; n_rows >= n_joined; n_rows -= n_joined, row += joined << (squares)) \
        fold_row (lanes, is_wide, row, squares, joined, mode); \
      fold_row (lanes, is_wide, row, squares, n_rows *width, mode); \
      for (gsize c = 0; c < width; c++) { \
        Total total = totals[c]; \
        for (gsize i = c; i < joined; i += width) \
          total = GST_CUFFT_AVERAGE_ADD (mode, total, lanes[i]); \
        totals[c] = total; \
      } \
      return; \
    } \
    for (; n_rows > 0; n_rows--, row += width << (squares)) \
      fold_row (totals, is_wide, row, squares, width, mode); \
  }
#define MODE_FOLDS(mode) \
  FOLD (average_##mode, Real, GST_CUFFT_AVERAGE_##mode, FALSE) \
  FOLD (average_power_##mode, Real, GST_CUFFT_AVERAGE_##mode, TRUE) \
  FOLD (merge_##mode, gdouble, GST_CUFFT_AVERAGE_##mode, FALSE)

static gdouble
sum_magnitudes (gconstpointer values, gsize n)
{
  Real quick = 0;
  gdouble careful = 0;

  _Pragma ("omp simd reduction (+ : quick)") for (gsize i = 0; i < n; i++) quick +=
      GST_CUFFT_MATH (sqrt) (gst_cufft_power (get (values, i, TRUE)));
  /* Otherwise squares may have left the range of a float. */
  if (isfinite (quick) && quick > 1e-9F)
    return quick;
  for (gsize i = 0; i < n; i++)
    careful += gst_cufft_magnitude (get (values, i, TRUE));
  return careful;
}

static void
decay (gdouble *totals, gconstpointer row, gsize width, gdouble weight)
{
  EACH (i, width) totals[i] = gst_cufft_average_decay (totals[i], ((const Real *) row)[i], weight);
}

static void
finish (gpointer to, const gdouble *totals, gsize n, const GstCufftPass *pass, gint64 n_frames)
{
  typedef Real LooseReal __attribute__ ((aligned (1)));
  GstCufftAverage mode = pass->average;
  gdouble gain = pass->gain;
  Real decibels = (Real) pass->decibels;

  EACH (i, n) ((LooseReal *) to)[i] = gst_cufft_average_finish (totals[i], mode, n_frames, gain, decibels);
}

/* Twiddles */

static void
roots (gpointer to, gsize n, gint64 step, gint64 period)
{
  for (gsize i = 0; i < n; i++)
    put (to, i, TRUE, gst_cufft_twiddle ((gint64) i * step % period, period));
}

static void
twiddles (gpointer to, gsize n, gconstpointer table, guint bits, gsize first, gsize step, gsize period)
{
  gsize n_low = (gsize) 1 << bits, turns = first;

  for (gsize i = 0; i < n; i++) {
    put (to, i, TRUE,
         gst_cufft_multiply (get (table, turns & (n_low - 1), TRUE),
                             get (table, n_low + (turns >> bits), TRUE)));
    turns += turns + step < period ? step : step - period;
  }
}

/* clang-format off */
WHOLE_BYTE_TYPES (TYPE_LOOPS)
WINDOWED_LOOP (S4, 1)
LOOP (unpack_nibbles, EACH (i, n) put (to, i, TRUE, unpack_sample (from, i, GST_CUFFT_S4, TRUE, affine)))
LOOP (pack_S4, EACH (i, n) ((guint8 *) to)[i] = pack_nibbles (get (from, i, TRUE), &clips))
VALUE_LOOPS (0)
VALUE_LOOPS (1)
LOOP (magnitude_0, EACH (i, n) ((Real *) to)[i] = GST_CUFFT_MATH (fabs) (((const Real *) from)[i]))
LOOP (magnitude_1, EACH (i, n) ((Real *) to)[i] = gst_cufft_magnitude (get (from, i, TRUE)))
LOOP (decibel, EACH (i, n) ((Real *) to)[i] = gst_cufft_decibel (((const Real *) from)[i], (Real) affine.scale))
LOOP (widen, EACH (i, n) put (to, i, TRUE, get (from, i, FALSE)))
LOOP (fill, EACH (i, n) ((Real *) to)[i] = (Real) affine.zero)
LOOP (narrow, EACH (i, n) ((Real *) to)[i] = (Real) (((const gdouble *) from)[i] * affine.scale))
MODE_FOLDS (MEAN)
MODE_FOLDS (MAX)
MODE_FOLDS (MIN)

#define TWO(name) { name##0, name##1 }
#define FOUR(name) { TWO (name##0), TWO (name##1) }
#define MODES(name) { NULL, name##_MEAN, name##_MAX, name##_MIN }
#define TYPE_ENTRIES(type) \
  .unpack[GST_CUFFT_##type] = FOUR (unpack_##type##_), \
  .pack[GST_CUFFT_##type] = FOUR (pack_##type##_), \
  .unpack_windowed[GST_CUFFT_##type] = TWO (windowed_##type##_),

const GstCufftLoops VARIANT (gst_cufft_loops) = {
  .transforms = &VARIANT (gst_cufft_transforms),
  WHOLE_BYTE_TYPES (TYPE_ENTRIES)
  .unpack[GST_CUFFT_S4][0][1] = unpack_nibbles,
  .pack[GST_CUFFT_S4][0][1] = pack_S4,
  .unpack_windowed[GST_CUFFT_S4][1] = windowed_S4_1,
  .affine = TWO (affine_),
  .mask = TWO (mask_),
  .power = TWO (power_),
  .magnitude = TWO (magnitude_),
  .multiply = FOUR (multiply_),
  .subtract = FOUR (subtract_),
  .combine[GST_CUFFT_COMBINE_COMPLEX] = FOUR (combine_COMPLEX_),
  .combine[GST_CUFFT_COMBINE_MULTIPLY] = FOUR (combine_MULTIPLY_),
  .combine[GST_CUFFT_COMBINE_CROSS] = FOUR (combine_CROSS_),
  .decibel = decibel,
  .widen = widen,
  .fill = fill,
  .narrow = narrow,
  .average = MODES (average),
  .average_power = MODES (average_power),
  .merge = MODES (merge),
  .sum_magnitudes = sum_magnitudes,
  .decay = decay,
  .finish = finish,
  .roots = roots,
  .twiddles = twiddles,
  .align = VARIANT (gst_cufft_align),
};
/* clang-format on */
