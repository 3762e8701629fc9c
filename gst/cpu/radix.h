/* Complex transforms of a vector's worth of lines at once, by Stockham's algorithm, for lengths whose prime
 * factors are small. Part of transform.c. */
#pragma once

#include "cpu/lanes.h"

/* A butterfly's cost for each sample grows with its radix; past this, a convolution is cheaper. */
#define MAX_RADIX 127
#define MAX_SWEEPS 40

typedef struct {
  gsize length;
  guint n_sweeps;
  guint8 radices[MAX_SWEEPS];
  Complex *roots; /* exp (-2 pi i k / length) */
} Radix;

/* The radices of `length`, or FALSE if it has too large a factor. */
static gboolean
radix_factor (Radix *radix, gsize length)
{
  *radix = (Radix){ .length = length };
  while (length > 1) {
    /* 16 is better taken as 4 x 4 than as 8 x 2. */
    guint r = length % 8 == 0 && length % 32 != 16 ? 8 : length % 4 == 0 ? 4 : length % 9 == 0 ? 9 : 2;

    while (r <= MAX_RADIX && length % r != 0)
      r++;
    if (r > MAX_RADIX)
      return FALSE;
    radix->radices[radix->n_sweeps++] = (guint8) r;
    length /= r;
  }
  return TRUE;
}

GST_CUFFT_INLINE void
butterfly_2 (Lanes *a, Lanes *b)
{
  Lanes sum = lanes_add (*a, *b);

  *b = lanes_subtract (*a, *b);
  *a = sum;
}

GST_CUFFT_INLINE void
butterfly_4 (Lanes *y, Lanes a, Lanes b, Lanes c, Lanes d)
{
  butterfly_2 (&a, &c);
  butterfly_2 (&b, &d);
  y[0] = lanes_add (a, b);
  y[1] = lanes_add (c, lanes_turn (d));
  y[2] = lanes_subtract (a, b);
  y[3] = lanes_subtract (c, lanes_turn (d));
}

/* One sweep: butterfly (p, q) takes x[q + span * (p + n_groups * j)] to y[q + span * (radix * p + k)], times
 * roots[span * p * k]. The inverse transform is the forward one with the parts of each sample swapped. */
typedef struct {
  const Vector *from_re, *from_im;
  Vector *to_re, *to_im;
  const Complex *roots;
  gsize span, n_groups;
} Sweep;

typedef struct {
  const Sweep *sweep;
  gsize from, to, turns;
} Butterfly;

GST_CUFFT_INLINE Lanes
take (Butterfly b, gsize j)
{
  gsize i = 2 * (b.from + j * b.sweep->span * b.sweep->n_groups);

  return (Lanes){ b.sweep->from_re[i], b.sweep->from_im[i] };
}

GST_CUFFT_INLINE void
give (Butterfly b, gsize k, Lanes y, gboolean twiddles)
{
  gsize i = 2 * (b.to + k * b.sweep->span);

  if (twiddles && k > 0)
    y = lanes_multiply (y, lanes_repeat (b.sweep->roots[b.turns * k]));
  b.sweep->to_re[i] = y.re;
  b.sweep->to_im[i] = y.im;
}

GST_CUFFT_INLINE void
butterfly_8 (Butterfly b, gboolean twiddles)
{
  Lanes even[4], odd[4];

  butterfly_4 (even, take (b, 0), take (b, 2), take (b, 4), take (b, 6));
  butterfly_4 (odd, take (b, 1), take (b, 3), take (b, 5), take (b, 7));
  UNROLLED for (gsize k = 0; k < 4; k++)
  {
    Lanes z = k < 2 ? odd[k] : lanes_turn (odd[k]);

    if (k % 2)
      z = (Lanes){ (z.re + z.im) * (Real) M_SQRT1_2, (z.im - z.re) * (Real) M_SQRT1_2 };
    give (b, k, lanes_add (even[k], z), twiddles);
    give (b, k + 4, lanes_subtract (even[k], z), twiddles);
  }
}

/* Outputs k and r - k share the cosine terms of the sums x[j] + x[r - j], and the sine terms of the
 * differences. `units` are the r-th roots, and `pairs` has room for r - 1. */
GST_CUFFT_INLINE void
butterfly_odd (Butterfly b, gsize r, const Complex *units, Lanes *pairs, gboolean twiddles)
{
  Lanes first = take (b, 0), total = first;

  _Pragma ("GCC unroll 6") for (gsize j = 1; j <= r / 2; j++)
  {
    Lanes x = take (b, j), y = take (b, r - j);

    pairs[2 * j - 2] = lanes_add (x, y);
    pairs[2 * j - 1] = lanes_subtract (x, y);
    total = lanes_add (total, pairs[2 * j - 2]);
  }
  give (b, 0, total, twiddles);
  _Pragma ("GCC unroll 6") for (gsize k = 1; k <= r / 2; k++)
  {
    Lanes cosines = first, sines = { 0 };
    gsize turns = 0;

    _Pragma ("GCC unroll 6") for (gsize j = 1; j <= r / 2; j++)
    {
      turns += turns + k < r ? k : k - r;
      cosines.re += pairs[2 * j - 2].re * units[turns].re;
      cosines.im += pairs[2 * j - 2].im * units[turns].re;
      sines.re += pairs[2 * j - 1].re * units[turns].im;
      sines.im += pairs[2 * j - 1].im * units[turns].im;
    }
    give (b, k, lanes_subtract (cosines, lanes_turn (sines)), twiddles);
    give (b, r - k, lanes_add (cosines, lanes_turn (sines)), twiddles);
  }
}

GST_CUFFT_INLINE void
butterfly (Butterfly b, gsize r, const Complex *units, Lanes *pairs, gboolean twiddles)
{
  if (r == 8) {
    butterfly_8 (b, twiddles);
  } else if (r == 4) {
    Lanes y[4];
    butterfly_4 (y, take (b, 0), take (b, 1), take (b, 2), take (b, 3));
    UNROLLED for (gsize k = 0; k < 4; k++) give (b, k, y[k], twiddles);
  } else if (r == 2) {
    Lanes x = take (b, 0), y = take (b, 1);
    give (b, 0, lanes_add (x, y), twiddles);
    give (b, 1, lanes_subtract (x, y), twiddles);
  } else {
    butterfly_odd (b, r, units, pairs, twiddles);
  }
}

GST_CUFFT_INLINE void
run_sweep (Sweep sweep, gsize r, Complex *units, Lanes *pairs)
{
  for (gsize k = 0; r % 2 && k < r; k++)
    units[k] = sweep.roots[k * sweep.span * sweep.n_groups];
  for (gsize q = 0; q < sweep.span; q++)
    butterfly ((Butterfly){ &sweep, q, q, 0 }, r, units, pairs, FALSE);
  for (gsize turns = sweep.span; turns < sweep.span * sweep.n_groups; turns += sweep.span)
    for (gsize q = 0; q < sweep.span; q++)
      butterfly ((Butterfly){ &sweep, turns + q, turns * r + q, turns }, r, units, pairs, TRUE);
}

#define SWEEP(name, radix, room) \
  static void name (const Sweep *sweep, G_GNUC_UNUSED gsize r) \
  { \
    Complex units[room]; \
    Lanes pairs[room]; \
    run_sweep (*sweep, radix, units, pairs); \
  }
#define CONSTANT_RADICES(X) X (2) X (3) X (4) X (5) X (7) X (8) X (9) X (11) X (13)
#define CONSTANT_SWEEP(r) SWEEP (sweep_##r, r, r)
#define SWEEP_ENTRY(r) [r] = sweep_##r,

/* clang-format off */
CONSTANT_RADICES (CONSTANT_SWEEP)
SWEEP (sweep_any, r | 1, MAX_RADIX)
static void (*const constant_sweeps[MAX_RADIX + 1]) (const Sweep *, gsize) = { CONSTANT_RADICES (SWEEP_ENTRY) };
/* clang-format on */

/* Transforms `data`, going back and forth between it and `spare`. Returns the one that holds the result. */
static Lanes *
radix_run (const Radix *radix, Lanes *data, Lanes *spare, gboolean inverse)
{
  Sweep sweep = { .roots = radix->roots, .span = 1, .n_groups = radix->length };

  for (guint i = 0; i < radix->n_sweeps; i++) {
    gsize r = radix->radices[i];
    Lanes *result = spare;

    sweep.from_re = (Vector *) data + inverse;
    sweep.from_im = (Vector *) data + !inverse;
    sweep.to_re = (Vector *) result + inverse;
    sweep.to_im = (Vector *) result + !inverse;
    sweep.n_groups /= r;
    (constant_sweeps[r] ? constant_sweeps[r] : sweep_any) (&sweep, r);
    sweep.span *= r;
    spare = data;
    data = result;
  }
  return data;
}
