/* cufft and cuifft. */
#include "reference/reference.h"

/* The defining sum, with its terms grouped by the least factor of n; for a prime it is the sum itself.
 * roots[j * stride] is the root of unity to the power j. */
static void
sum_by_factors (const double complex *in, double complex *out, gsize n, gsize stride,
                const double complex *roots)
{
  gsize p = 2;

  while (p < n && n % p)
    p++;
  p = MIN (p, n);
  gsize m = n / p;
  g_autofree double complex *parts = g_new (double complex, n);
  for (gsize r = 0; r < p; r++) {
    if (m == 1)
      parts[r] = in[r * stride];
    else
      sum_by_factors (in + r * stride, parts + r * m, m, stride * p, roots);
  }
  for (gsize k = 0; k < n; k++) {
    out[k] = 0;
    for (gsize r = 0; r < p; r++)
      out[k] += parts[r * m + k % m] * roots[r * k % n * stride];
  }
}

void
ref_dft (const double complex *in, double complex *out, gsize n, gint sign)
{
  g_autofree double complex *roots = g_new (double complex, n);

  for (gsize j = 0; j < n; j++)
    roots[j] = cexp (sign * 2 * G_PI * I * j / n);
  sum_by_factors (in, out, n, 1, roots);
}

typedef struct {
  gsize length;
  gint sign;
  gdouble gain;
  const gdouble *window; /* or NULL */
  gboolean from_half;
} Transform;

static void
transform_line (const RefValue *in, gsize n_in, RefValue *out, gsize n_out, gconstpointer data)
{
  const Transform *t = data;
  g_autofree double complex *x = g_new0 (double complex, t->length), *y = g_new (double complex, t->length);
  gdouble slack_squared = 0;

  for (gsize j = 0; j < t->length; j++) {
    gboolean mirrors = t->from_half && 2 * j > t->length;
    gsize from = mirrors ? t->length - j : j;
    if (from < n_in) {
      gdouble weight = t->window ? t->window[from] : 1;
      x[j] = (mirrors ? conj (in[from].value) : in[from].value) * weight;
      slack_squared += pow (in[from].slack * weight, 2);
    }
  }
  ref_dft (x, y, t->length, t->sign);
  for (gsize k = 0; k < n_out; k++)
    out[k] = (RefValue){ (t->from_half ? creal (y[k]) : y[k]) * t->gain, sqrt (slack_squared) * t->gain };
}

/* A fast transform's error is a few roundings of the frame's RMS value, spread like noise, and it is larger
 * where a strong bin cancels. The factors leave room for the worst bin of a prime size. */
static void
allow_for_transform (RefStream *stream, gdouble unit)
{
  gsize n = ref_count (stream, 1);

  for (RefValue *frame = stream->values; frame < stream->values + ref_count (stream, 0); frame += n) {
    gdouble energy = 0, peak = 0;
    for (gsize i = 0; i < n; i++) {
      energy += pow (cabs (frame[i].value), 2);
      peak = fmax (peak, cabs (frame[i].value));
    }
    for (gsize i = 0; i < n; i++)
      frame[i].slack += unit * (32 * sqrt (energy / n) + 8 * peak);
  }
  ref_round (stream);
}

/* Position j takes position j + by, around the end. Positions from the old size on are zero. */
static void
rotate (RefStream *stream, guint a, gsize by, gsize size)
{
  g_autofree gssize *indices = g_new (gssize, size);

  for (gsize j = 0; j < size; j++)
    indices[j] = (j + by) % size;
  ref_take (stream, a, indices, size);
}

/* The size that `step` asks for on each axis, G_MAXSIZE where it asks for none, and 0 on the axes that it
 * does not transform. Returns the innermost one that it does. */
static guint
choose_axes (const RefStream *stream, const GstStructure *step, gboolean prefers_spectra, gsize *sizes)
{
  g_auto (GStrv) names = g_strsplit (ref_text (step, "axes", ""), ",", -1);
  gsize asked[REF_MAX_AXES];
  guint axes[REF_MAX_AXES], n = 0, n_asked = ref_shape (ref_text (step, "size", ""), asked), innermost = 0;
  gboolean only_spectra = FALSE;

  for (guint a = 1; a < stream->rank; a++)
    only_spectra |= prefers_spectra && stream->axes[a].length;
  for (; names[n]; n++)
    axes[n] = ref_find_axis (stream, names[n]);
  for (guint a = 1; a < stream->rank && !names[0]; a++)
    if (only_spectra ? stream->axes[a].length > 0 : !g_str_equal (stream->axes[a].name, "channel"))
      axes[n++] = a;
  for (guint i = 0; i < n; i++) {
    sizes[axes[i]] = i < n_asked ? asked[i] : G_MAXSIZE;
    innermost = MAX (innermost, axes[i]);
  }
  return innermost;
}

static gdouble
forward_gain (const GstStructure *step, gsize length)
{
  return pow (length, ref_is (step, "norm", "ortho") ? -0.5 : ref_is (step, "norm", "forward") ? -1 : 0);
}

static void
rename_axis (RefAxis *axis, const gchar *suffix)
{
  g_autofree gchar *stem = g_strndup (axis->name, strcspn (axis->name, "_"));
  g_autofree gchar *name = g_strconcat (stem, suffix, NULL);

  axis->name = g_intern_string (name);
}

static void
average_line (const RefValue *in, gsize n_in, RefValue *out, gsize n_out, G_GNUC_UNUSED gconstpointer data)
{
  long double complex sum = 0;

  for (gsize j = 0; j < n_in; j++)
    sum += in[j].value;
  for (gsize j = 0; j < n_out; j++)
    out[j].value = sum / n_in;
}

static void
subtract_mean (RefStream *stream, const gsize *sizes)
{
  gsize n = ref_count (stream, 0), n_averaged = 1;
  g_autofree RefValue *old = g_memdup2 (stream->values, n * sizeof (RefValue));

  for (guint a = 1; a < stream->rank; a++) {
    if (sizes[a]) {
      ref_map_lines (stream, a, stream->axes[a].size, average_line, NULL);
      n_averaged *= stream->axes[a].size;
    }
  }
  /* The mean's error is the same in every sample, so a transform adds it up whole, not as noise. */
  for (gsize i = 0; i < n; i++) {
    double complex mean = stream->values[i].value;
    stream->values[i] = (RefValue){ old[i].value - mean,
                                    old[i].slack + 2 * ref_unit (stream) * cabs (mean) * sqrt (n_averaged) };
  }
}

static void
transform_axis (RefStream *stream, const GstStructure *step, guint a, gsize length, gboolean onesided)
{
  RefAxis *axis = &stream->axes[a];
  g_autofree gdouble *window = ref_window (ref_text (step, "window", "none"), axis->size);
  const Transform transform = { length, -1, forward_gain (step, length), window };
  gdouble center = g_str_equal (axis->name, "t") ? stream->center_frequency : 0;

  for (gsize j = 0; j < axis->size; j++) {
    axis->window_sum += window[j];
    axis->window_energy += window[j] * window[j];
  }
  ref_map_lines (stream, a, onesided ? length / 2 + 1 : length, transform_line, &transform);
  rename_axis (axis, "_freq");
  axis->length = length;
  axis->onesided = onesided;
  axis->shifted = !onesided && ref_is (step, "shift", "true");
  axis->norm_gain = transform.gain;
  for (gsize k = 0; k < axis->size; k++)
    axis->ticks[k].coord =
        center + (k - (!onesided && 2 * k >= length ? (gdouble) length : 0)) / (length * axis->step);
  if (axis->shifted)
    rotate (stream, a, (length + 1) / 2, length);
}

void
ref_fft (RefStream *stream, const GstStructure *step)
{
  gsize sizes[REF_MAX_AXES] = { 0 };
  guint innermost = choose_axes (stream, step, FALSE, sizes);
  gboolean onesided = !stream->is_complex && !ref_is (step, "onesided", "false");

  if (gst_structure_has_field (step, "precision") && !ref_is (step, "precision", "auto"))
    stream->is_double = ref_is (step, "precision", "double");
  for (guint a = 1; a <= innermost; a++) {
    if (sizes[a] == G_MAXSIZE)
      sizes[a] = stream->axes[a].size;
    if (sizes[a] && sizes[a] < stream->axes[a].size)
      rotate (stream, a, 0, sizes[a]);
  }
  if (ref_is (step, "detrend", "mean"))
    subtract_mean (stream, sizes);
  for (guint a = innermost; a > 0; a--)
    if (sizes[a])
      transform_axis (stream, step, a, sizes[a], onesided && a == innermost);
  stream->is_complex = TRUE;
  allow_for_transform (stream, ref_is (step, "precision", "half") ? 0x1p-12 : ref_unit (stream));
}

void
ref_ifft (RefStream *stream, const GstStructure *step)
{
  gsize sizes[REF_MAX_AXES] = { 0 };
  guint innermost = choose_axes (stream, step, TRUE, sizes);

  for (guint a = 1; a <= innermost; a++) {
    RefAxis *axis = &stream->axes[a];
    if (!sizes[a])
      continue;
    gboolean onesided = axis->length ? axis->onesided : a == innermost && ref_is (step, "onesided", "true");
    gsize length = sizes[a] != G_MAXSIZE ? sizes[a]
                   : axis->length        ? axis->length
                   : onesided            ? 2 * (axis->size - 1)
                                         : axis->size;
    gdouble gain = axis->length ? axis->norm_gain : forward_gain (step, length);
    const Transform transform = { length, 1, 1 / (gain * length), NULL, onesided };

    if (axis->shifted)
      rotate (stream, a, axis->size / 2, axis->size);
    axis->step = NAN;
    ref_map_lines (stream, a, length, transform_line, &transform);
    if (ref_is (step, "center", "true"))
      rotate (stream, a, (length + 1) / 2, length);
    rename_axis (axis, "_ifft");
    axis->length = 0;
    stream->is_complex = !onesided;
  }
  allow_for_transform (stream, ref_unit (stream));
}
