/* Transforms of one long line as a matrix, whose columns and then rows take the lanes. Part of transform.c.
 */
#pragma once

#include "cpu/radix.h"

#include <string.h>

/* Both factors of a multiple of this can be whole vectors. */
#define SQUARE_LENGTH 64
/* In the work area, each of n_buffered Lanes. */
#define N_BUFFERS 3

typedef struct {
  gsize n_buffered;
  Radix first, second;
  Lanes *lane_twiddles;    /* [k]: the root of the whole length for k * lane */
  Complex *group_twiddles; /* [group][k]: for k times the group's first column */
} Split;

/* N_LANES complex lines of a matrix, from line `first` on. */
static Lines
matrix_lines (const Complex *matrix, gsize first, gsize line_stride, gsize sample_stride)
{
  Lines lines = { .stride = 2 * sample_stride, .parts = 2 };

  for (gsize lane = 0; lane < N_LANES; lane++)
    lines.starts[lane] = (Real *) (matrix + (first + lane) * line_stride);
  return lines;
}

/* The first of a group of N_LANES among `n` columns. The last group overlaps the one before it. */
static gsize
group_column (gsize group, gsize n)
{
  return MIN (group * N_LANES, n - N_LANES);
}

GST_CUFFT_INLINE void
apply_twiddles (Lanes *column, const Lanes *by_lane, const Complex *by_group, gsize n, gboolean inverse)
{
  for (gsize k = 0; k < n; k++) {
    Lanes root = lanes_multiply (by_lane[k], lanes_repeat (by_group[k]));
    column[k] = lanes_multiply (column[k], (Lanes){ root.re, inverse ? -root.im : root.im });
  }
}

/* Stores the first `width` bins of a group of columns, times their twiddles, as rows of `to`. */
static void
store_group (const Split *split, Lanes *bins, gsize group, Complex *to, gsize width, gboolean inverse)
{
  Lines rows = matrix_lines (to, group_column (group, split->second.length), width, 1);
  const Complex *by_group = split->group_twiddles + group * split->first.length;

  if (inverse)
    apply_twiddles (bins, split->lane_twiddles, by_group, width, TRUE);
  else
    apply_twiddles (bins, split->lane_twiddles, by_group, width, FALSE);
  lines_store (&rows, bins, width);
}

/* This is in place, so the last group is read before the others write over a part of it. */
static void
run_second_half (const Split *split, Complex *matrix, gsize width, Lanes *work, gboolean inverse)
{
  Lines last = matrix_lines (matrix, width - N_LANES, 1, width);
  Lanes *held = work + 2 * split->n_buffered;
  gsize n2 = split->second.length;

  lines_load (&last, held, n2);
  for (gsize column = 0; column + N_LANES < width; column += N_LANES) {
    Lines columns = matrix_lines (matrix, column, 1, width);

    lines_load (&columns, work, n2);
    lines_store (&columns, radix_run (&split->second, work, work + split->n_buffered, inverse), n2);
  }
  lines_store (&last, radix_run (&split->second, held, work, inverse), n2);
}

/* With x as a matrix of n1 by n2: transforms its columns, multiplies by twiddles, transposes it into `to`,
 * and transforms the columns of that. */
static void
split_run (const Split *split, const Complex *from, Complex *to, Lanes *work, gboolean inverse)
{
  gsize n1 = split->first.length, n2 = split->second.length;

  for (gsize group = 0; group * N_LANES < n2; group++) {
    Lines columns = matrix_lines (from, group_column (group, n2), 1, n2);

    lines_load (&columns, work, n1);
    store_group (split, radix_run (&split->first, work, work + split->n_buffered, inverse), group, to, n1,
                 inverse);
  }
  run_second_half (split, to, n1, work, inverse);
}

/* The same for real x, forward, in half the work: two groups of columns share a transform as its real and
 * imaginary parts, and only the first half of their bins go on, since the others mirror them. */
static void
split_run_real (const Split *split, const Real *from, Complex *to, Complex *matrix, Lanes *work)
{
  gsize n1 = split->first.length, n2 = split->second.length, width = MAX (n1 / 2 + 1, N_LANES);
  Lanes *bins = work + 2 * split->n_buffered;

  for (gsize group = 0; group * N_LANES < n2; group += 2) {
    const Real *re = from + group_column (group, n2), *im = from + group_column (group + 1, n2);

    for (gsize i = 0; i < n1; i++)
      work[i] = (Lanes){ *(const Vector *) (re + i * n2) / 2, *(const Vector *) (im + i * n2) / 2 };
    const Lanes *both = radix_run (&split->first, work, work + split->n_buffered, FALSE);
    for (gsize part = 0; part < (re == im ? 1 : 2); part++) {
      for (gsize k = 0; k < width; k++) {
        Lanes z = both[k], far = both[k ? n1 - k : 0];
        bins[k] = part ? (Lanes){ z.im + far.im, far.re - z.re } : (Lanes){ z.re + far.re, z.im - far.im };
      }
      store_group (split, bins, group + part, matrix, width, FALSE);
    }
  }
  run_second_half (split, matrix, width, work, FALSE);

  /* Bin k1 + n1 k2 is in row k2 and column k1, or is the conjugate of bin n - k. */
  for (gsize k2 = 0, n_left = n1 * n2 / 2 + 1; k2 <= n2 / 2; k2++, n_left -= n1, to += n1) {
    const Complex *mirror = matrix + (n2 - 1 - k2) * width;

    memcpy (to, matrix + k2 * width, MIN (width, n_left) * sizeof *to);
    for (gsize k1 = width; k1 < MIN (n1, n_left); k1++)
      to[k1] = gst_cufft_complex (mirror[n1 - k1].re, -mirror[n1 - k1].im);
  }
}

/* The factor nearest below the square root, but one that leaves whole vectors if there is any. Where a length
 * has no batch, that is never below N_LANES. */
static gsize
choose_factor (gsize n)
{
  gsize unit = n % SQUARE_LENGTH == 0 ? N_LANES : 1, factor = (gsize) sqrt ((gdouble) n) / unit * unit;

  while (n % (factor * unit) != 0)
    factor -= unit;
  return factor;
}

static gboolean
split_plan (Split *split, gsize n)
{
  gsize n1 = choose_factor (n), n2 = n / n1, n_groups = (n2 + N_LANES - 1) / N_LANES;

  split->n_buffered = n2 + 1;
  if (!radix_plan (&split->first, n1, FALSE) || !radix_plan (&split->second, n2, FALSE) ||
      !(split->lane_twiddles = g_try_new (Lanes, n1)) ||
      !(split->group_twiddles = g_try_new (Complex, n_groups * n1)))
    return FALSE;
  for (gsize k = 0; k < n1; k++) {
    Complex roots[N_LANES];

    VARIANT (gst_cufft_loops).roots (roots, N_LANES, -(gint64) k, (gint64) n);
    split->lane_twiddles[k] = lanes_load ((Real *) roots);
  }
  for (gsize group = 0; group < n_groups; group++)
    VARIANT (gst_cufft_loops)
        .roots (split->group_twiddles + group * n1, n1, -(gint64) group_column (group, n2), (gint64) n);
  return TRUE;
}

static void
split_clear (Split *split)
{
  g_free (split->first.roots);
  g_free (split->second.roots);
  g_free (split->lane_twiddles);
  g_free (split->group_twiddles);
}
