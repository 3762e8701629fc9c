#include "tensor/window.h"

#include <math.h>

#include "tensor/text.h"

typedef struct _Window Window;

/* Weight `i` of the symmetric window whose last index is `last`, for 2 * i <= last. */
typedef gdouble (*WeightFunc) (const Window *window, gdouble parameter, gdouble i, gdouble last);

struct _Window {
  const gchar *name;
  WeightFunc weight;
  gdouble cosines[5];
  struct {
    const gchar *meaning, *example; /* NULL if the window has no parameter */
    gdouble low, high;
  } parameter;
  const gchar *usual; /* the parameter when none is given */
};

/* a0 - a1 cos(2 pi i / last) + a2 cos(4 pi i / last) - ... */
static gdouble
cosine_sum (const Window *window, G_GNUC_UNUSED gdouble parameter, gdouble i, gdouble last)
{
  gdouble sum = window->cosines[0];

  for (guint k = 1; k < G_N_ELEMENTS (window->cosines) && window->cosines[k] != 0; k++)
    sum += (k % 2 ? -1 : 1) * window->cosines[k] * cos (2 * G_PI * k * i / last);
  return sum;
}

static gdouble
bartlett (G_GNUC_UNUSED const Window *window, G_GNUC_UNUSED gdouble parameter, gdouble i, gdouble last)
{
  return 2 * i / last;
}

/* I0(beta sqrt(1 - (2 i / last - 1)^2)), by its power series, whose terms are all positive. */
static gdouble
kaiser (G_GNUC_UNUSED const Window *window, gdouble beta, gdouble i, gdouble last)
{
  gdouble quarter_square = beta * beta * (i / last) * ((last - i) / last), term = 1, sum = 1;

  for (guint k = 1; term > sum * DBL_EPSILON; k++) {
    term *= quarter_square / (k * k);
    sum += term;
  }
  return sum;
}

static gdouble
tukey (G_GNUC_UNUSED const Window *window, gdouble tapered, gdouble i, gdouble last)
{
  return 2 * i < tapered * last ? 0.5 - 0.5 * cos (2 * G_PI * i / (tapered * last)) : 1;
}

static gdouble
gaussian (G_GNUC_UNUSED const Window *window, gdouble deviation, gdouble i, gdouble last)
{
  gdouble distance = (i - last / 2) / deviation;
  return exp (-distance * distance / 2);
}

/* The Dolph-Chebyshev weights have a closed form, with the first one as the unit:
 *   last * sum over k of C(i - 1, k) C(last - 1 - i, k) a^(k + 1) / (k + 1).
 * The terms are positive, and how many of them matter depends on the attenuation, not on the length. */
static gdouble
chebyshev (G_GNUC_UNUSED const Window *window, gdouble a, gdouble i, gdouble last)
{
  gdouble term = last * a, sum = term;

  if (i == 0)
    return 1;
  for (guint k = 1; term > sum * DBL_EPSILON; k++) {
    term *= (i - k) * (last - i - k) * a / (k * (k + 1));
    sum += term;
  }
  return sum;
}

static const Window windows[] = {
  { "none", cosine_sum, { 1 } },
  { "boxcar", cosine_sum, { 1 } },
  { "hann", cosine_sum, { 0.5, 0.5 } },
  { "hamming", cosine_sum, { 0.54, 0.46 } },
  { "blackman", cosine_sum, { 0.42, 0.5, 0.08 } },
  { "blackmanharris", cosine_sum, { 0.35875, 0.48829, 0.14128, 0.01168 } },
  { "nuttall", cosine_sum, { 0.3635819, 0.4891775, 0.1365995, 0.0106411 } },
  { "flattop", cosine_sum, { 0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368 } },
  { "bartlett", bartlett },
  /* I0 overflows a double a little above 700. */
  { "kaiser", kaiser, .parameter = { "a beta from 0 to 700", "8.6", 0, 700 } },
  { "tukey", tukey, .parameter = { "a tapered share from 0 to 1", "0.25", 0, 1 }, .usual = "0.5" },
  { "gaussian", gaussian,
    .parameter = { "a standard deviation above 0, in samples", "40", DBL_MIN, DBL_MAX } },
  { "chebwin", chebyshev, .parameter = { "an attenuation from 1 to 1000 dB", "100", 1, 1000 } },
};

static const Window *
find_window (const gchar *spec)
{
  g_autofree gchar *name = g_strstrip (g_strndup (spec, strcspn (spec, ":")));

  for (guint w = 0; w < G_N_ELEMENTS (windows); w++)
    if (!g_ascii_strcasecmp (name, windows[w].name))
      return &windows[w];
  return NULL;
}

gboolean
gst_cufft_window_is_named (const gchar *spec)
{
  return find_window (spec) != NULL;
}

static void
refuse_name (const gchar *spec, GError **error)
{
  g_autoptr (GString) list = g_string_new (NULL);

  for (guint w = 0; w < G_N_ELEMENTS (windows); w++) {
    g_string_append_printf (list, "%s%s", w ? ", " : "", windows[w].name);
    if (windows[w].parameter.example)
      g_string_append_printf (list, ":%s", windows[w].parameter.example);
  }
  gst_cufft_refuse (error, "window=%s is not a known window: use one of %s", spec, list->str);
}

static gboolean
parse_parameter (const Window *window, const gchar *spec, gdouble *value, GError **error)
{
  const gchar *colon = strchr (spec, ':'), *text = colon ? colon + 1 : window->usual;

  if (!window->parameter.meaning)
    return !colon || gst_cufft_refuse (error, "window=%s: %s takes no parameter", spec, window->name);
  if (text && gst_cufft_text_number (text, value) && *value >= window->parameter.low &&
      *value <= window->parameter.high)
    return TRUE;
  return gst_cufft_refuse (error, "window=%s: give %s, as in %s:%s", spec, window->parameter.meaning,
                           window->name, window->parameter.example);
}

gdouble *
gst_cufft_window_new (const gchar *spec, gsize n, gboolean symmetric, GError **error)
{
  const Window *window = find_window (spec);
  gdouble parameter = 0;

  if (!window) {
    refuse_name (spec, error);
    return NULL;
  }
  if (!parse_parameter (window, spec, &parameter, error))
    return NULL;
  gdouble *weights = g_try_new (gdouble, MAX (n, 1));
  if (!weights) {
    gst_cufft_fail (error, "window=%s: there is no memory for %zu weights", spec, n);
    return NULL;
  }
  weights[0] = 1;
  if (n <= 1)
    return weights;

  /* A periodic window is the symmetric one of n + 1 weights without its last. */
  gsize last = symmetric ? n - 1 : n;
  if (window->weight == chebyshev)
    parameter = pow (tanh (acosh (pow (10, parameter / 20)) / (gdouble) last), 2);
  gdouble largest = 0;
  for (gsize i = 0; i <= last / 2; i++) {
    weights[i] = window->weight (window, parameter, (gdouble) i, (gdouble) last);
    largest = fmax (largest, weights[i]);
  }

  gdouble unit = window->weight == chebyshev ? largest
                 : window->weight == kaiser  ? kaiser (window, parameter, 1, 2)
                                             : 1;
  for (gsize i = 0; i < n; i++)
    weights[i] = i <= last / 2 ? weights[i] / unit : weights[last - i];
  return weights;
}
