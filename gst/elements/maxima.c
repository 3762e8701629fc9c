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
  Candidate *heap; /* the samples that beat their two neighbours in memory, the highest at its root */
  guint8 *is_near; /* for each sample, whether it is too close to a peak; NULL if peaks cannot be */
  const guint8 *values;
};

GstCufftMaxima *
gst_cufft_maxima_new (const GstCufftInfo *info, gsize count, gdouble threshold, gsize distance,
                      GError **error)
{
  GstCufftMaxima *maxima = g_new (GstCufftMaxima, 1);
  guint first = gst_cufft_info_first_axis (info);
  /* Two local maxima are never neighbours. */
  gboolean thins = count > 1 && distance > 2;

  *maxima = (GstCufftMaxima){ gst_cufft_info_ref (info),
                              info->rank - first,
                              .n_values = 1,
                              .count = count,
                              .distance = distance,
                              .threshold = threshold,
                              .is_double = info->format.type == GST_CUFFT_F64 };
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
  }
  gsize width = info->axes[info->rank - 1].size;
  maxima->heap = g_try_new (Candidate, maxima->n_values / width * (width / 2 + 1) + 1);
  maxima->is_near = thins ? g_try_malloc (maxima->n_values) : NULL;
  if (maxima->heap && (maxima->is_near || !thins))
    return maxima;
  gst_cufft_fail (error, "no memory to search %zu values for peaks: select fewer with cufftselect",
                  maxima->n_values);
  gst_cufft_maxima_free (maxima);
  return NULL;
}

void
gst_cufft_maxima_free (GstCufftMaxima *maxima)
{
  gst_cufft_info_unref (maxima->info);
  g_free (maxima->heap);
  g_free (maxima->is_near);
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

/* Without a branch on the values, since noise would defeat its prediction. */
static gsize
gather_candidates (const GstCufftMaxima *maxima)
{
  const guint8 *values = maxima->values;
  gboolean is_double = maxima->is_double;
  gsize width = (gsize) maxima->lines[maxima->rank - 1].size, n_candidates = 0;
  gdouble threshold = maxima->threshold;
  Candidate *heap = maxima->heap;

  for (gsize end = width; end <= maxima->n_values; end += width) {
    gdouble before = NAN, value = gst_cufft_float_at (values, is_double, end - width);
    for (gsize at = end - width; at < end; at++) {
      gdouble behind = at + 1 < end ? gst_cufft_float_at (values, is_double, at + 1) : NAN;
      heap[n_candidates] = (Candidate){ value, at };
      n_candidates += (value >= threshold) & !(before >= value) & !(behind > value);
      before = value;
      value = behind;
    }
  }
  return n_candidates;
}

static gboolean
is_higher (Candidate a, Candidate b)
{
  return (a.value > b.value) | ((a.value == b.value) & (a.at < b.at));
}

static void
sift_down (Candidate *heap, gsize n, gsize at)
{
  const Candidate moved = heap[at];

  for (gsize child; (child = 2 * at + 1) < n; at = child) {
    child += child + 1 < n && is_higher (heap[child + 1], heap[child]);
    if (!is_higher (heap[child], moved))
      break;
    heap[at] = heap[child];
  }
  heap[at] = moved;
}

/* Marks the box around `at`, along the axes from `a` on. */
static void
mark_near (const GstCufftMaxima *maxima, gsize at, guint a)
{
  if (a == maxima->rank) {
    maxima->is_near[at] = TRUE;
    return;
  }
  const Line *line = &maxima->lines[a];
  gssize reach = MIN ((gssize) maxima->distance - 1, line->wraps ? line->size / 2 : line->size);
  for (gssize steps = -reach; steps <= reach; steps++) {
    gssize next = step_from (line, at, steps);
    if (next >= 0)
      mark_near (maxima, (gsize) next, a + 1);
  }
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
  gsize width = maxima->rank + 1, n_peaks = 0;
  Candidate *heap = maxima->heap;

  maxima->values = values;
  gsize n_left = gather_candidates (maxima);
  for (gsize at = n_left / 2; at--;)
    sift_down (heap, n_left, at);
  if (maxima->is_near)
    memset (maxima->is_near, FALSE, maxima->n_values);
  while (n_left && n_peaks < maxima->count) {
    const Candidate highest = heap[0];
    heap[0] = heap[--n_left];
    sift_down (heap, n_left, 0);
    if ((maxima->is_near && maxima->is_near[highest.at]) || !is_peak (maxima, highest))
      continue;
    refine (maxima, highest, rows + n_peaks++ * width);
    if (maxima->is_near)
      mark_near (maxima, highest.at, 0);
  }
  qsort_r (rows, n_peaks, width * sizeof *rows, compare_rows, maxima);
  for (gsize i = n_peaks * width; i < maxima->count * width; i++)
    rows[i] = NAN;
  return n_peaks;
}
