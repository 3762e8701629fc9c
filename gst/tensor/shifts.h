/* The maths of an ALIGN pass, written once for both back ends. Valid for gcc and NVRTC alike.
 *
 * A team of TEAM_SIZE threads works on one image, and all of them call each function. The file that includes
 * this one defines TEAM_SIZE; TEAM_MEMBER, the thread's number; TEAM_LANES, the neighbouring values that a
 * thread takes at once; TEAM_VECTOR(), which marks a loop whose turns may overlap, with OpenMP's clauses;
 * team_wait(); and team_total(), which gives every member the sum or the maximum of all. */
#pragma once

#include "align.h"
#include "sample.h"

#define AXES GST_CUFFT_ALIGN_AXES
#define TERMS GST_CUFFT_ALIGN_TERMS
#define TWO_PI 6.283185307179586
#define TEAM_FOR(i, count) for (long long (i) = TEAM_MEMBER; (i) < (count); (i) += TEAM_SIZE)

/* Whitening stops this far above the geometric mean of the magnitudes, which noise sets where there is any,
 * and at this share of the largest, below which a smooth image has only what the window leaks. */
#define KNEE_OVER_NOISE 100
#define KNEE_UNDER_PEAK 1e-6

GST_CUFFT_INLINE long long
count_bins (GstCufftAlign align)
{
  return align.lengths[0] * align.lengths[1] * gst_cufft_align_bins (align, 2);
}

GST_CUFFT_INLINE void
whiten (GstCufftAlign align, Complex *to, const Complex *cross)
{
  const long long n_bins = count_bins (align);
  Real knee = GST_CUFFT_SMALLEST_NORMAL;

  if (align.task == GST_CUFFT_ALIGN_WHITEN) {
    Real largest = 0;
    double logs = 0;
    TEAM_VECTOR (reduction (+ : logs) reduction (max : largest))
    TEAM_FOR (i, n_bins) {
      Real size = gst_cufft_magnitude (cross[i]);
      largest = size > largest ? size : largest;
      logs += gst_cufft_log2 (size + GST_CUFFT_SMALLEST_NORMAL);
    }
    knee += (Real) (KNEE_OVER_NOISE * exp2 (team_total (logs, GST_CUFFT_AVERAGE_MEAN) / (double) n_bins));
    knee += (Real) (KNEE_UNDER_PEAK * team_total (largest, GST_CUFFT_AVERAGE_MAX));
  }
  TEAM_VECTOR ()
  TEAM_FOR (i, n_bins) {
    Real weight = 1 / (gst_cufft_magnitude (cross[i]) + knee);
    to[i].re = cross[i].re * weight;
    to[i].im = cross[i].im * weight;
  }
}

/* The cycles over the whole axis, as numpy.fft.fftfreq counts them. */
GST_CUFFT_INLINE long long
cycles_of (long long bin, long long length)
{
  return 2 * bin < length ? bin : bin - length;
}

/* A bin of a half spectrum also stands for its mirror image, but DC and Nyquist are their own. */
GST_CUFFT_INLINE int
is_paired (GstCufftAlign align, int axis, long long bin)
{
  return align.is_real && axis == AXES - 1 && bin != 0 && 2 * bin != align.lengths[axis];
}

/* Of a bin, or with a tally of a line of them. */
GST_CUFFT_INLINE Real
magnitude_at (GstCufftAlign align, const Real *cross, long long index)
{
  return gst_cufft_align_takes_tally (align) ? cross[index]
                                             : gst_cufft_magnitude (((const Complex *) cross)[index]);
}

GST_CUFFT_INLINE long long
count_magnitudes (GstCufftAlign align)
{
  return count_bins (align) / (gst_cufft_align_takes_tally (align) ? align.lengths[AXES - align.n_axes] : 1);
}

/* The sum of the magnitudes, which the correlation reaches only where all phases agree. */
GST_CUFFT_INLINE double
find_ceiling (GstCufftAlign align, const Real *cross)
{
  const long long n_bins = count_magnitudes (align), width = gst_cufft_align_bins (align, 2);
  double total = 0;

  TEAM_VECTOR (reduction (+ : total))
  TEAM_FOR (i, n_bins)
    total += magnitude_at (align, cross, i);
  if (align.is_real) {
    total *= 2;
    TEAM_FOR (row, n_bins / width) {
      total -= magnitude_at (align, cross, row * width);
      total -= align.lengths[2] % 2 ? 0 : magnitude_at (align, cross, row * width + width - 1);
    }
  }
  return team_total (total, GST_CUFFT_AVERAGE_MEAN);
}

/* The highest of the members' values, in `height`; returns the least index at which one found it. */
GST_CUFFT_INLINE long long
pick_highest (double *height, long long index)
{
  double own = *height;

  *height = team_total (own, GST_CUFFT_AVERAGE_MAX);
  return (long long) -team_total (own == *height ? (double) -index : -0x1p62, GST_CUFFT_AVERAGE_MAX);
}

/* Finds the peak among whole lags, and returns its height. */
GST_CUFFT_INLINE double
find_lag (GstCufftAlign align, const Real *correlation, double *shifts)
{
  Real highest = -GST_CUFFT_INFINITY;
  long long index = 0;

  TEAM_FOR (i, align.lags[0] * align.lags[1] * align.lags[2]) {
    Real value = align.is_real ? correlation[i] : gst_cufft_magnitude (((const Complex *) correlation)[i]);
    if (value > highest) {
      highest = value;
      index = i;
    }
  }
  double height = highest;
  index = pick_highest (&height, index);
  for (int a = AXES - 1; a >= 0; a--) {
    long long lag = index % align.lags[a] - align.lags[a] / 2;
    shifts[a] = (double) lag;
    index /= align.lags[a];
  }
  return height;
}

/* exp (i w shift) for each bin of an axis. The Nyquist bin is half at +pi and half at -pi, so a cosine. */
GST_CUFFT_INLINE void
fill_phases (GstCufftAlign align, int axis, double shift, Complex *phases)
{
  const long long length = align.lengths[axis];

  TEAM_FOR (bin, gst_cufft_align_bins (align, axis)) {
    double angle = TWO_PI * (double) cycles_of (bin, length) * shift / (double) length;
    phases[bin] = gst_cufft_complex ((Real) cos (angle), 2 * bin == length ? 0 : (Real) sin (angle));
  }
  team_wait ();
}

/* to[k][i] = the sum, over each `step`-th bin from `first` on, of from[bin][i] * phases[bin] * w^k, for `n`
 * neighbours i. Rows are `inner` apart in both. */
GST_CUFFT_INLINE void
sum_moments (GstCufftAlign align, int axis, const Complex *phases, const Complex *from, Complex *to,
             long long inner, int n, long long first, long long step)
{
  const long long length = align.lengths[axis];
  Complex sums[TERMS][TEAM_LANES];

  for (int k = 0; k < TERMS; k++)
    for (int i = 0; i < n; i++)
      sums[k][i] = gst_cufft_complex (0, 0);
  for (long long bin = first; bin < gst_cufft_align_bins (align, axis); bin += step) {
    const Real w = (Real) cycles_of (bin, length) * (Real) (TWO_PI / (double) length);
    Real powers[TERMS], power = is_paired (align, axis, bin) ? 2 : 1;
    for (int k = 0; k < TERMS; k++, power *= w)
      powers[k] = k % 2 && 2 * bin == length ? 0 : power;
    TEAM_VECTOR ()
    for (int i = 0; i < n; i++) {
      const Complex v = gst_cufft_multiply (from[bin * inner + i], phases[bin]);
      for (int k = 0; k < TERMS; k++) {
        sums[k][i].re += v.re * powers[k];
        sums[k][i].im += v.im * powers[k];
      }
    }
  }
  for (int k = 0; k < TERMS; k++)
    for (int i = 0; i < n; i++)
      to[k * inner + i] = sums[k][i];
}

/* Turns the bins along `axis` of from[outer][bins][inner] into moments: to[outer][TERMS][inner]. */
GST_CUFFT_INLINE void
take_moments (GstCufftAlign align, int axis, const Complex *phases, const Complex *from, Complex *to,
              Complex *parts, long long outer, long long inner)
{
  const long long n_bins = gst_cufft_align_bins (align, axis), n_runs = (inner + TEAM_LANES - 1) / TEAM_LANES;
  const long long size = outer * TERMS * inner, most = GST_CUFFT_ALIGN_SLICES / (outer * inner);
  const long long n_slices = most < 1 || n_bins < 16 ? 1 : most < n_bins / 16 ? most : n_bins / 16;

  TEAM_FOR (item, n_slices * outer * n_runs) {
    const long long i = item % n_runs * TEAM_LANES, o = item / n_runs % outer, slice = item / n_runs / outer;
    sum_moments (align, axis, phases, from + o * n_bins * inner + i,
                 (n_slices > 1 ? parts + slice * size : to) + o * TERMS * inner + i, inner,
                 (int) (TEAM_LANES == 1 || inner - i > TEAM_LANES ? TEAM_LANES : inner - i), slice, n_slices);
  }
  team_wait ();
  TEAM_FOR (i, n_slices > 1 ? size : 0) {
    double re = 0, im = 0;
    for (long long slice = 0; slice < n_slices; slice++) {
      re += parts[slice * size + i].re;
      im += parts[slice * size + i].im;
    }
    to[i] = gst_cufft_complex ((Real) re, (Real) im);
  }
  team_wait ();
}

/* In double, since a broad peak changes in its eighth digit from one step to the next. */
typedef struct {
  double re, im;
} Series;

/* A step of Horner's rule for the sum of moment[k] * (i t)^k / k!, from the last term down. */
GST_CUFFT_INLINE Series
add_term (Series sum, double t, int k, double re, double im)
{
  const double factor = t * (1.0 / (k + 1));
  const Series next = { re - sum.im * factor, im + sum.re * factor };
  return next;
}

/* The correlation at offset `t` from where the moments were taken. */
GST_CUFFT_INLINE double
evaluate (GstCufftAlign align, const Complex *moments, const double *t)
{
  const int n_y = gst_cufft_align_terms (align, 1), n_x = gst_cufft_align_terms (align, 2);
  Series all = { 0, 0 };

  for (int z = gst_cufft_align_terms (align, 0) - 1; z >= 0; z--) {
    Series plane = { 0, 0 };
    for (int y = n_y - 1; y >= 0; y--) {
      const Complex *moment = moments + (long long) (z * n_y + y) * n_x;
      Series row = { 0, 0 };
      for (int x = n_x - 1; x >= 0; x--)
        row = add_term (row, t[2], x, moment[x].re, moment[x].im);
      plane = add_term (plane, t[1], y, row.re, row.im);
    }
    all = add_term (all, t[0], z, plane.re, plane.im);
  }
  return align.is_real ? all.re : hypot (all.re, all.im);
}

/* Point `index` of a grid of 5 a side around `centre`, which is point 0. Returns whether it is on the rim. */
GST_CUFFT_INLINE int
find_point (GstCufftAlign align, long long index, const long long *centre, long long step, long long *point)
{
  int is_on_rim = 0;

  for (int a = 0; a < AXES; a++) {
    long long steps = align.lengths[a] > 1 ? cycles_of (index % 5, 5) : 0;
    index /= align.lengths[a] > 1 ? 5 : 1;
    point[a] = centre[a] + steps * step;
    is_on_rim |= steps == 2 || steps == -2;
  }
  return is_on_rim;
}

/* Climbs to the highest point within a sample of `shifts`, on the grid of 1 / upsample, by ever shorter
 * steps. Returns its height. */
GST_CUFFT_INLINE double
climb (GstCufftAlign align, const Complex *moments, double *shifts)
{
  long long centre[AXES] = { 0, 0, 0 }, point[AXES], n_points = 1;
  double height = 0;

  for (int a = 0; a < AXES; a++)
    n_points *= align.lengths[a] > 1 ? 5 : 1;
  for (long long step = (align.upsample + 3) / 4; step;) {
    long long best = 0;
    height = -GST_CUFFT_INFINITY;
    TEAM_FOR (index, n_points) {
      double t[AXES];
      int is_inside = 1;
      find_point (align, index, centre, step, point);
      for (int a = 0; a < AXES; a++) {
        t[a] = (double) point[a] / (double) align.upsample;
        is_inside &= fabs (t[a]) <= 1 && fabs (shifts[a] + t[a]) <= (double) align.max_shift;
      }
      double value = is_inside ? evaluate (align, moments, t) : height;
      best = value > height ? index : best;
      height = value > height ? value : height;
    }
    /* The centre wins a tie, so each move leads higher. */
    if (!find_point (align, pick_highest (&height, best), centre, step, centre))
      step /= 2;
  }
  for (int a = 0; a < AXES; a++)
    shifts[a] += (double) centre[a] / (double) align.upsample;
  return height;
}

/* Between whole lags p the correlation is the sum over the bins of cross * exp (i w (p + t)). Expanding
 * exp (i w t) leaves a polynomial in t, whose coefficients take one trip over the spectrum. */
GST_CUFFT_INLINE double
refine (GstCufftAlign align, const Complex *cross, Complex *work, double *shifts)
{
  const long long room = gst_cufft_align_room (align);
  Complex *parts = work + 2 * room, *phases = work + 3 * room;
  long long outer = 1, inner = count_bins (align);

  for (int a = 0; a < AXES; a++) {
    Complex *moments = cross == work ? work + room : work;
    inner /= gst_cufft_align_bins (align, a);
    if (align.lengths[a] == 1)
      continue;
    fill_phases (align, a, shifts[a], phases);
    take_moments (align, a, phases, cross, moments, parts, outer, inner);
    cross = moments;
    outer *= TERMS;
  }
  return climb (align, cross, shifts);
}

/* A blank image has shifts of 0, and one that is not finite has NaN. Both have a score of 0. */
GST_CUFFT_INLINE void
find_peak (GstCufftAlign align, Real *to, const Real *correlation, const Real *cross, Complex *work)
{
  const double ceiling = find_ceiling (align, cross);
  double shifts[AXES] = { ceiling * 0, ceiling * 0, ceiling * 0 }, score = 0;

  if (ceiling > 0 && ceiling < GST_CUFFT_INFINITY) {
    double height = find_lag (align, correlation, shifts);
    score = (align.upsample > 1 ? refine (align, (const Complex *) cross, work, shifts) : height) / ceiling;
  }
  if (TEAM_MEMBER == 0) {
    for (int a = 0; a < align.n_axes; a++)
      to[a] = (Real) shifts[AXES - align.n_axes + a];
    to[align.n_axes] = (Real) (score > 1 ? 1 : score > 0 ? score : 0);
  }
}

GST_CUFFT_INLINE void
move_back (GstCufftAlign align, Complex *to, const Complex *spectrum, const Real *shifts, Complex *work)
{
  const long long height = align.lengths[1], width = gst_cufft_align_bins (align, 2);
  Complex *phases[AXES] = { work, work + align.lengths[0], work + align.lengths[0] + height };
  /* The team covers a row, or as many short ones as it can. */
  const long long across = width < TEAM_SIZE ? width : TEAM_SIZE, down = TEAM_SIZE / across;

  for (int a = 0; a < AXES; a++)
    fill_phases (align, a, a < AXES - align.n_axes ? 0 : shifts[a - AXES + align.n_axes], phases[a]);
  for (long long row = TEAM_MEMBER / across; row < align.lengths[0] * height && TEAM_MEMBER < across * down;
       row += down) {
    const Complex phase = gst_cufft_multiply (phases[0][row / height], phases[1][row % height]);
    for (long long x = TEAM_MEMBER % across; x < width; x += across)
      to[row * width + x] =
          gst_cufft_multiply (spectrum[row * width + x], gst_cufft_multiply (phase, phases[2][x]));
  }
}

GST_CUFFT_INLINE void
gst_cufft_align_image (GstCufftAlign align, const GstCufftLaunch *launch, long long image)
{
  const long long bins = image * count_bins (align), shifts = image * (align.n_axes + 1);
  const long long lags = image * align.lags[0] * align.lags[1] * align.lags[2] * (align.is_real ? 1 : 2);
  char *to = launch->slots[GST_CUFFT_ALIGN_OUTPUT];
  const char *from = launch->slots[GST_CUFFT_ALIGN_INPUT], *second = launch->slots[GST_CUFFT_ALIGN_SECOND];
  Complex *work = (Complex *) launch->slots[GST_CUFFT_ALIGN_WORK] + image * gst_cufft_align_work (align);

  if (align.task == GST_CUFFT_ALIGN_PEAK)
    find_peak (align, (Real *) to + shifts, (const Real *) from + lags,
               (const Real *) second +
                   (gst_cufft_align_takes_tally (align) ? image * count_magnitudes (align) : 2 * bins),
               work);
  else if (align.task == GST_CUFFT_ALIGN_MOVE)
    move_back (align, (Complex *) to + bins, (const Complex *) from + bins, (const Real *) second + shifts,
               work);
  else
    whiten (align, (Complex *) to + bins, (const Complex *) from + bins);
}
