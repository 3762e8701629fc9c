#include "reference/reference.h"

static const struct {
  const gchar *name;
  gdouble terms[5];
} cosine_windows[] = {
  { "none", { 1 } },
  { "hann", { 0.5, -0.5 } },
  { "hamming", { 0.54, -0.46 } },
  { "blackman", { 0.42, -0.5, 0.08 } },
  { "blackmanharris", { 0.35875, -0.48829, 0.14128, -0.01168 } },
  { "nuttall", { 0.3635819, -0.4891775, 0.1365995, -0.0106411 } },
  { "flattop", { 0.21557895, -0.41663158, 0.277263158, -0.083578947, 0.006947368 } },
};

/* The mean of exp (x cos t) over a circle. */
static gdouble
bessel_i0 (gdouble x)
{
  gdouble sum = 0;

  for (guint k = 0; k < 128; k++)
    sum += exp (x * cos (2 * G_PI * k / 128));
  return sum / 128;
}

/* The inverse transform of the Chebyshev polynomial of order n, at `distance` samples from the middle. */
static gdouble
chebyshev (gdouble attenuation, gsize n, gdouble distance)
{
  long double beta = coshl (acoshl (powl (10, attenuation / 20)) / n), sum = 0;

  for (gsize k = 0; k <= n; k++) {
    long double angle = M_PIl * k / (n + 1);
    sum += creall (ccosl (n * cacosl (beta * cosl (angle)))) * cosl (2 * angle * distance);
  }
  return sum;
}

static gdouble
weight (const gchar *name, gdouble parameter, gsize i, gsize n)
{
  gdouble distance = i - n / 2.0, edge = 1 - fabs (distance) / (n / 2.0), sum = 0;

  if (g_str_equal (name, "bartlett"))
    return edge;
  if (g_str_equal (name, "kaiser"))
    return bessel_i0 (parameter * sqrt (edge * (2 - edge))) / bessel_i0 (parameter);
  if (g_str_equal (name, "tukey"))
    return edge < parameter ? pow (sin (G_PI / 2 * edge / parameter), 2) : 1;
  if (g_str_equal (name, "gaussian"))
    return exp (-pow (distance / parameter, 2) / 2);
  if (g_str_equal (name, "chebwin"))
    return chebyshev (parameter, n, distance) /
           fmax (chebyshev (parameter, n, n % 2 / 2.0), chebyshev (parameter, n, n / 2.0));
  for (guint w = 0; w < G_N_ELEMENTS (cosine_windows); w++)
    for (guint k = 0; k < 5 && g_str_equal (name, cosine_windows[w].name); k++)
      sum += cosine_windows[w].terms[k] * cos (2 * G_PI * k * i / n);
  return sum;
}

gdouble *
ref_window (const gchar *spec, gsize n)
{
  g_autoptr (RefStream) file = g_str_has_suffix (spec, ".npy") ? ref_write_operand (spec) : NULL;
  g_auto (GStrv) words = g_strsplit (spec, ":", 2);
  gdouble *weights = g_new (gdouble, n), parameter = words[1] ? g_ascii_strtod (words[1], NULL) : 0;

  for (gsize i = 0; i < n; i++)
    weights[i] = file ? creal (file->values[i].value) : n == 1 ? 1 : weight (words[0], parameter, i, n);
  return weights;
}
