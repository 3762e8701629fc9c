#include "tensor/spectrum.h"

#include <math.h>

gdouble
gst_cufft_norm_factor (GstCufftNorm norm, gsize length, gboolean inverse)
{
  if (norm == GST_CUFFT_NORM_ORTHO)
    return 1 / sqrt ((gdouble) length);
  return (norm == GST_CUFFT_NORM_BACKWARD) == inverse ? 1 / (gdouble) length : 1;
}

static const gchar *
join (const gchar *a, const gchar *b)
{
  g_autofree gchar *text = g_strconcat (a, b, NULL);
  return g_intern_string (text);
}

static const gchar *
reciprocal_unit (const gchar *unit)
{
  if (g_str_equal (unit, "s") || g_str_equal (unit, "Hz"))
    return unit[0] == 's' ? "Hz" : "s";
  if (g_str_has_prefix (unit, "1/"))
    return g_intern_string (unit + 2);
  return *unit ? join ("1/", unit) : "";
}

void
gst_cufft_spectrum_forward (GstCufftAxis *axis, GstCufftSpectrum spectrum)
{
  gsize n = spectrum.length, middle = n / 2;
  gdouble step = 1 / ((gdouble) n * axis->step);

  spectrum.source_start = axis->start;
  spectrum.source_step = axis->step;
  spectrum.source_unit = axis->unit;
  gst_cufft_axis_clear (axis);
  *axis = (GstCufftAxis){ .name = join (axis->name, "_freq"),
                          .unit = reciprocal_unit (axis->unit),
                          .size = spectrum.onesided ? middle + 1 : n,
                          .start = spectrum.center - (spectrum.shifted ? (gdouble) middle * step : 0),
                          .step = step,
                          .spectrum = spectrum };
}

void
gst_cufft_spectrum_inverse (GstCufftAxis *axis, gsize length, gboolean centered)
{
  const GstCufftSpectrum spectrum = axis->spectrum;
  gsize middle = length / 2;
  g_autofree gchar *stem = g_strndup (
      axis->name, strlen (axis->name) - (g_str_has_suffix (axis->name, "_freq") ? strlen ("_freq") : 0));
  gdouble step = spectrum.length ? spectrum.source_step * ((gdouble) spectrum.length / (gdouble) length)
                                 : 1 / ((gdouble) length * axis->step);

  gst_cufft_axis_clear (axis);
  *axis = (GstCufftAxis){ .name = join (stem, "_ifft"),
                          .unit = spectrum.source_unit ? spectrum.source_unit : reciprocal_unit (axis->unit),
                          .size = length,
                          .start = centered ? -(gdouble) middle * step : spectrum.source_start,
                          .step = step };
}

gdouble
gst_cufft_spectrum_gain (const GstCufftAxis *axis, GstCufftScaling scaling, gsize index)
{
  const GstCufftSpectrum *spectrum = &axis->spectrum;
  gdouble n = (gdouble) spectrum->length;

  if (!spectrum->length)
    return 1;
  gdouble norm = gst_cufft_norm_factor (spectrum->norm, spectrum->length, FALSE);
  gdouble gain = scaling == GST_CUFFT_SCALING_DENSITY ? fabs (spectrum->source_step) / spectrum->window_energy
                                                      : 1 / (spectrum->window_sum * spectrum->window_sum);
  /* A bin of a half spectrum also stands for its mirror image, but DC and Nyquist are their own. */
  gdouble bin = round ((gst_cufft_axis_coord (axis, index) - spectrum->center) * n * spectrum->source_step);
  return (spectrum->onesided && bin != 0 && 2 * bin != n ? 2 : 1) * gain / (norm * norm);
}
