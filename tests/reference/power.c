/* cufftpower. */
#include "reference/reference.h"

gdouble
ref_calibration (const RefAxis *axis, gsize position, gboolean is_density)
{
  gsize bin = axis->ticks[position].bin;
  gdouble sides = axis->onesided && bin != 0 && 2 * bin != axis->length ? 2 : 1;

  if (!axis->length || axis->is_calibrated)
    return 1;
  return sides / pow (axis->norm_gain, 2) /
         (is_density ? axis->window_energy / fabs (axis->step) : pow (axis->window_sum, 2));
}

static void
square (RefStream *stream, const GstStructure *step)
{
  gboolean is_magnitude = ref_is (step, "scale", "magnitude"), is_raw = ref_is (step, "scale", "raw");
  gboolean is_density = ref_is (step, "scale", "density");

  for (gsize i = 0, n = ref_count (stream, 0); i < n; i++) {
    RefValue *v = &stream->values[i];
    gdouble size = cabs (v->value), gain = is_raw ? 1 : stream->dropped_gains[is_density];
    for (guint a = 1; a < stream->rank && !is_raw; a++)
      gain *= ref_calibration (&stream->axes[a], ref_position (stream, a, i), is_density);
    *v = is_magnitude ? (RefValue){ size, v->slack }
                      : (RefValue){ gain * size * size, gain * v->slack * (2 * size + v->slack) };
  }
}

typedef struct {
  const gchar *mode; /* of cufftpower, or "sum" */
  gsize count;
  gdouble unit;
} Reduction;

static void
reduce_line (const RefValue *in, gsize n_in, RefValue *out, gsize n_out, gconstpointer data)
{
  const Reduction *r = data;
  gdouble running = creal (in[0].value), running_slack = in[0].slack;

  for (gsize g = 0; g < n_out; g++) {
    gsize n = MIN (r->count, n_in - g * r->count);
    gdouble sum = 0, sum_slack = 0, low = INFINITY, high = -INFINITY, worst_slack = 0;
    for (const RefValue *v = in + g * r->count; v < in + g * r->count + n; v++) {
      sum += creal (v->value);
      sum_slack += v->slack;
      low = fmin (low, creal (v->value));
      high = fmax (high, creal (v->value));
      worst_slack = fmax (worst_slack, v->slack);
      running += (creal (v->value) - running) / r->count;
      running_slack += (v->slack - running_slack) / r->count + r->unit * running;
    }
    /* However long a sum is, it may lose only a few roundings. */
    sum_slack += 16 * r->unit * sum;
    out[g] = g_str_equal (r->mode, "sum")    ? (RefValue){ sum, sum_slack }
             : g_str_equal (r->mode, "mean") ? (RefValue){ sum / n, sum_slack / n }
             : g_str_equal (r->mode, "max")  ? (RefValue){ high, worst_slack }
             : g_str_equal (r->mode, "min")  ? (RefValue){ low, worst_slack }
                                             : (RefValue){ running, running_slack };
  }
}

static void
to_decibels (RefStream *stream, gdouble factor)
{
  gdouble least = stream->is_double ? DBL_MIN : FLT_MIN;

  for (gsize i = 0, n = ref_count (stream, 0); i < n; i++) {
    RefValue *v = &stream->values[i];
    gdouble level = factor * log10 (fmax (creal (v->value), least));
    gdouble below = level - factor * log10 (fmax (creal (v->value) - v->slack, least));
    gdouble above = factor * log10 (fmax (creal (v->value) + v->slack, least)) - level;
    /* A fast logarithm has an absolute error of a few roundings. */
    *v = (RefValue){ level, fmax (below, above) + 4 * factor * ref_unit (stream) };
  }
}

void
ref_power (RefStream *stream, const GstStructure *step)
{
  g_auto (GStrv) summed = g_strsplit (ref_text (step, "sum", ""), ",", -1);
  gssize average = ref_number (step, "average", 1);
  gsize n_frames = stream->axes[0].size;
  const Reduction over_time = { ref_text (step, "mode", "mean"), average < 0 ? n_frames : (gsize) average,
                                ref_unit (stream) };

  square (stream, step);
  stream->is_complex = FALSE;
  ref_round (stream);
  for (gchar **name = summed; *name; name++) {
    guint a = ref_find_axis (stream, *name);
    ref_map_lines (stream, a, 1, reduce_line, &(Reduction){ "sum", stream->axes[a].size, ref_unit (stream) });
    ref_remove_axis (stream, a);
  }
  if (average != 1) {
    stream->axes[0].step *= over_time.count;
    ref_map_lines (stream, 0, (n_frames - 1) / over_time.count + 1, reduce_line, &over_time);
    stream->rate /= over_time.count;
    stream->has_time &= average > 0;
  }
  if (ref_is (step, "db", "true"))
    to_decibels (stream, ref_is (step, "scale", "magnitude") ? 20 : 10);
  for (guint a = 1; a < stream->rank; a++)
    stream->axes[a].is_calibrated = TRUE;
  stream->dropped_gains[0] = stream->dropped_gains[1] = 1;
  ref_round (stream);
}
