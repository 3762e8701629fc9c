#include "elements/lobe.h"

#include <math.h>

/* A neighbour in a null says nothing of the top, but would bend the parabola without bound. */
#define DEEPEST_DB (-30.0)
/* How far the lower neighbour's share of the middle's amplitude may be from a tone's. */
#define TONE_SLACK 0.1

GstCufftLobe
gst_cufft_lobe_of (const GstCufftSpectrum *spectrum)
{
  gdouble mean = spectrum->window_sum / (gdouble) spectrum->length,
          energy = spectrum->window_energy / (gdouble) spectrum->length;

  if (fabs (mean - 1) < 1e-9 && fabs (energy - 1) < 1e-9)
    return GST_CUFFT_LOBE_PLAIN;
  return fabs (mean - 0.5) < 1e-9 && fabs (energy - 0.375) < 1e-9 ? GST_CUFFT_LOBE_HANN
                                                                  : GST_CUFFT_LOBE_OTHER;
}

static gdouble
fit_parabola (gdouble before, gdouble behind, gdouble *rise)
{
  gdouble offset =
      isfinite (before + behind) && before + behind < 0 ? (before - behind) / (2 * (before + behind)) : 0;

  *rise = offset != 0 ? (behind - before) * offset / 4 : 0;
  return offset;
}

/* A tone d bins above the middle has the amplitudes sinc (k - d), over 1 - (k - d)^2 with a Hann window.
 * FALSE if the neighbours, in dB, are not those of a tone. */
static gboolean
fit_tone (GstCufftLobe lobe, gdouble before, gdouble behind, gdouble *offset, gdouble *rise)
{
  gdouble higher = exp10 (fmax (before, behind) / 20), lower = exp10 (fmin (before, behind) / 20),
          terms = lobe;
  gdouble d = fmax (((terms + 1) * higher - terms) / (higher + 1), 0);

  if (lobe == GST_CUFFT_LOBE_OTHER || fabs (lower - fabs (terms - d) / (terms + 1 + d)) > TONE_SLACK)
    return FALSE;
  /* Near a bin, noise decides which neighbour of a Hann lobe is higher; their difference is steadier. */
  if (lobe == GST_CUFFT_LOBE_HANN)
    d = fmin (2 * (higher - lower) / (2 + higher + lower), 0.5);
  *offset = behind < before ? -d : d;
  *rise = d > 0 ? -20 * log10 (sin (G_PI * d) / (G_PI * d) / (1 - terms * d * d)) : 0;
  return TRUE;
}

gdouble
gst_cufft_lobe_fit (GstCufftLobe lobe, const GstCufftInfo *info, gdouble before, gdouble middle,
                    gdouble behind, gdouble *value)
{
  gdouble factor = info->quantity == GST_CUFFT_QUANTITY_MAGNITUDE ? 20 : 10, offset, rise;

  if (!info->is_decibels && !(info->quantity && middle > 0 && before >= 0 && behind >= 0)) {
    offset = fit_parabola (before - middle, behind - middle, &rise);
    *value += rise;
    return offset;
  }
  before = info->is_decibels ? before - middle : factor * log10 (before / middle);
  behind = info->is_decibels ? behind - middle : factor * log10 (behind / middle);
  if (!fit_tone (lobe, before, behind, &offset, &rise))
    offset = fit_parabola (fmax (before, DEEPEST_DB), fmax (behind, DEEPEST_DB), &rise);
  *value = info->is_decibels ? *value + rise : *value * exp10 (rise / factor);
  return offset;
}
