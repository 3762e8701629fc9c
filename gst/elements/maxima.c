#include "elements/maxima.h"

#include "elements/lobe.h"
#include "tensor/floats.h"

#include <math.h>

typedef struct {
  gdouble value;
  gsize at;
} Candidate;

typedef struct {
  const GstCufftAxis *axis;
  gssize size, stride;
  gboolean wraps;  /* a whole two-sided spectrum: its ends are neighbours */
  gboolean is_cut; /* part of a spectrum: a slope may rise to an end and on beyond it */
  GstCufftLobe lobe;
} Line;

struct _GstCufftMaxima {
  GstCufftInfo *info;
  guint rank;
  Line lines[GST_CUFFT_MAX_RANK];
  gsize n_values, count, distance;
  gdouble threshold;
  gboolean is_double;
  gsize n_enough; /* so many of the highest candidates hold `count` peaks, whichever lie too close */
  GArray *candidates;
  const guint8 *values;
};

GstCufftMaxima *
gst_cufft_maxima_new (const GstCufftInfo *info, gsize count, gdouble threshold, gsize distance)
{
  GstCufftMaxima *maxima = g_new0 (GstCufftMaxima, 1);
  guint first = gst_cufft_info_first_axis (info);
  gdouble n_enough = (gdouble) count;

  *maxima = (GstCufftMaxima){ gst_cufft_info_ref (info),
                              info->rank - first,
                              .n_values = 1,
                              .count = count,
                              .distance = distance,
                              .threshold = threshold,
                              .is_double = info->format.type == GST_CUFFT_F64,
                              .candidates = g_array_new (FALSE, FALSE, sizeof (Candidate)) };
  for (guint a = maxima->rank; a--;) {
    const GstCufftAxis *axis = &info->axes[first + a];
    const GstCufftSpectrum *spectrum = &axis->spectrum;
    maxima->lines[a] = (Line){ axis,
                               (gssize) axis->size,
                               (gssize) maxima->n_values,
                               spectrum->length > 2 && !spectrum->onesided && !spectrum->partial,
                               spectrum->partial && axis->size > 1,
                               gst_cufft_lobe_of (spectrum) };
    maxima->n_values *= axis->size;
    n_enough *= count > 1 && distance > 2 ? (gdouble) MIN (2 * distance - 1, axis->size) : 1;
  }
  maxima->n_enough = (gsize) fmin (n_enough, (gdouble) maxima->n_values);
  return maxima;
}

void
gst_cufft_maxima_free (GstCufftMaxima *maxima)
{
  gst_cufft_info_unref (maxima->info);
  g_array_unref (maxima->candidates);
  g_free (maxima);
}

static gdouble
value_at (const GstCufftMaxima *maxima, gsize at)
{
  return gst_cufft_float_at (maxima->values, maxima->is_double, at);
}

static gssize
position_of (const Line *line, gsize at)
{
  return (gssize) at / line->stride % line->size;
}

/* The sample `steps` from `at` along a line, or -1 past an end. */
static gssize
step_from (const Line *line, gsize at, gssize steps)
{
  gssize from = position_of (line, at), to = from + steps;

  if (line->wraps)
    to = (to + line->size) % line->size;
  return to < 0 || to >= line->size ? -1 : (gssize) at + (to - from) * line->stride;
}

/* Whether a neighbour of `at`, along the axes from `a` on or across them, beats `peak`. Of equals, the first
 * wins. */
static gboolean
is_beaten (const GstCufftMaxima *maxima, Candidate peak, gsize at, guint a)
{
  if (a == maxima->rank)
    return value_at (maxima, at) > peak.value || (value_at (maxima, at) == peak.value && at < peak.at);
  for (gssize steps = -1; steps <= 1; steps++) {
    gssize next = step_from (&maxima->lines[a], at, steps);
    if (next >= 0 && is_beaten (maxima, peak, (gsize) next, a + 1))
      return TRUE;
  }
  return FALSE;
}

/* The run of equal values that starts at a peak, and what lies before and behind it: NaN past an end. */
typedef struct {
  gssize n_equal;
  gdouble before, behind;
} Crest;

static Crest
follow_crest (const GstCufftMaxima *maxima, const Line *line, Candidate peak)
{
  gssize before = step_from (line, peak.at, -1), behind, n_equal = 1;

  while ((behind = step_from (line, peak.at, n_equal)) >= 0 && n_equal < line->size &&
         value_at (maxima, (gsize) behind) == peak.value)
    n_equal++;
  return (Crest){ n_equal, before < 0 ? NAN : value_at (maxima, (gsize) before),
                  behind < 0 ? NAN : value_at (maxima, (gsize) behind) };
}

static gboolean
is_peak (const GstCufftMaxima *maxima, Candidate peak)
{
  gboolean stands_out = maxima->n_values == 1;

  if (is_beaten (maxima, peak, peak.at, 0))
    return FALSE;
  for (const Line *line = maxima->lines; line < maxima->lines + maxima->rank; line++) {
    Crest crest = follow_crest (maxima, line, peak);
    if (crest.behind > peak.value || (line->is_cut && (isnan (crest.before) || isnan (crest.behind))))
      return FALSE;
    stands_out |= crest.before < peak.value || crest.behind < peak.value;
  }
  return stands_out;
}

static gint
compare_candidates (gconstpointer a, gconstpointer b)
{
  const Candidate *first = a, *second = b;
  return first->value != second->value ? (first->value < second->value ? 1 : -1)
                                       : (first->at > second->at) - (first->at < second->at);
}

/* Leaves the highest local maxima in order. Once there are enough, one comparison passes over a sample. */
static void
gather_candidates (GstCufftMaxima *maxima)
{
  GArray *candidates = g_array_set_size (maxima->candidates, 0);
  gdouble floor = nextafter (maxima->threshold, -INFINITY);

  for (gsize at = 0, n = maxima->n_values; at < n; at++) {
    const Candidate peak = { value_at (maxima, at), at };
    if (G_LIKELY (!(peak.value > floor)) || !is_peak (maxima, peak))
      continue;
    g_array_append_val (candidates, peak);
    if (candidates->len >= 2 * maxima->n_enough) {
      g_array_sort (candidates, compare_candidates);
      g_array_set_size (candidates, (guint) maxima->n_enough);
      floor = g_array_index (candidates, Candidate, maxima->n_enough - 1).value;
    }
  }
  g_array_sort (candidates, compare_candidates);
}

static gboolean
are_close (const GstCufftMaxima *maxima, gsize a, gsize b)
{
  for (const Line *line = maxima->lines; line < maxima->lines + maxima->rank; line++) {
    gssize apart = ABS (position_of (line, a) - position_of (line, b));
    if ((gsize) (line->wraps ? MIN (apart, line->size - apart) : apart) >= maxima->distance)
      return FALSE;
  }
  return TRUE;
}

/* Moves the candidates that no higher peak is close to to the front, and returns how many. Two local maxima
 * are never neighbours. */
static gsize
thin_out (const GstCufftMaxima *maxima)
{
  Candidate *candidates = (Candidate *) maxima->candidates->data;
  gsize n_kept = 0;

  for (gsize c = 0; c < maxima->candidates->len && n_kept < maxima->count; c++) {
    gboolean is_clear = TRUE;
    for (gsize k = 0; k < n_kept && is_clear && maxima->distance > 2; k++)
      is_clear = !are_close (maxima, candidates[c].at, candidates[k].at);
    if (is_clear)
      candidates[n_kept++] = candidates[c];
  }
  return n_kept;
}

static gdouble
coord_between (const Line *line, gdouble position)
{
  if (line->wraps && position > (gdouble) line->size - 0.5)
    position -= (gdouble) line->size;
  if (!line->axis->coords)
    return line->axis->start + position * line->axis->step;
  gdouble below = gst_cufft_axis_coord (line->axis, (guint64) floor (position));
  return below + (position - floor (position)) *
                     (gst_cufft_axis_coord (line->axis, (guint64) ceil (position)) - below);
}

/* Each axis moves the peak along itself and raises it. */
static void
refine (const GstCufftMaxima *maxima, Candidate peak, gdouble *row)
{
  row[maxima->rank] = peak.value;
  for (guint a = 0; a < maxima->rank; a++) {
    const Line *line = &maxima->lines[a];
    Crest crest = follow_crest (maxima, line, peak);
    gdouble offset = (gdouble) (crest.n_equal - 1) / 2;

    if (crest.n_equal <= 2 && isfinite (peak.value) && !isnan (crest.before) && !isnan (crest.behind))
      offset = gst_cufft_lobe_fit (line->lobe, maxima->info, crest.before, peak.value,
                                   crest.n_equal == 2 ? peak.value : crest.behind, &row[maxima->rank]);
    row[a] = coord_between (line, (gdouble) position_of (line, peak.at) + offset);
  }
}

static gint
compare_rows (gconstpointer a, gconstpointer b, gpointer maxima)
{
  guint rank = ((const GstCufftMaxima *) maxima)->rank;
  gdouble first = ((const gdouble *) a)[rank], second = ((const gdouble *) b)[rank];
  return (first < second) - (first > second);
}

gsize
gst_cufft_maxima_find (GstCufftMaxima *maxima, const guint8 *values, gdouble *rows)
{
  gsize width = maxima->rank + 1;

  maxima->values = values;
  gather_candidates (maxima);
  gsize n_peaks = thin_out (maxima);
  for (gsize p = 0; p < n_peaks; p++)
    refine (maxima, g_array_index (maxima->candidates, Candidate, p), rows + p * width);
  qsort_r (rows, n_peaks, width * sizeof *rows, compare_rows, maxima);
  for (gsize i = n_peaks * width; i < maxima->count * width; i++)
    rows[i] = NAN;
  return n_peaks;
}
