#include "elements/taps.h"
#include "elements/precompute.h"
#include "formats/values.h"
#include "tensor/window.h"

#include <math.h>

/* Designed for more than the 80 dB promised: the ripples of a band's two edges, and of its mirror image, add
 * up. */
#define DESIGN_DECIBELS 92.0

gsize
gst_cufft_taps_bytes (const GstCufftTaps *taps)
{
  return sizeof *taps + taps->n_rows * taps->n_taps * sizeof *taps->values;
}

GstCufftTaps *
gst_cufft_taps_new (gsize n_rows, gsize n_taps, GError **error)
{
  const GstCufftTaps head = { n_rows, n_taps, .centre = (gssize) (n_taps - 1) / 2, .n_given = n_taps };

  if (n_taps > GST_CUFFT_MAX_TAPS / n_rows) {
    gst_cufft_refuse (error, "the filter has %.0f taps, past the limit of 2^24",
                      (gdouble) n_rows * (gdouble) n_taps);
    return NULL;
  }
  return memcpy (g_malloc0 (gst_cufft_taps_bytes (&head)), &head, sizeof head);
}

GstCufftTaps *
gst_cufft_taps_load (const gchar *path, gboolean correlate, GError **error)
{
  GstCufftValues file;

  if (!gst_cufft_values_load (&file, path, GST_CUFFT_MAX_TAPS, error))
    return NULL;
  g_autofree gdouble *values = file.data;
  if (file.rank > 2) {
    gst_cufft_refuse (error, "%s has %u axes: give one row of taps, or a bank with one a row", path,
                      file.rank);
    return NULL;
  }
  /* A single column is one filter, as MATLAB and spreadsheets save it. */
  gsize n_rows = file.rank == 2 && file.shape[1] > 1 ? file.shape[0] : 1;
  gsize n_taps = !file.rank ? 1 : file.rank == 2 && file.shape[1] > 1 ? file.shape[1] : file.shape[0];
  g_autofree GstCufftTaps *taps = gst_cufft_taps_new (n_rows, n_taps, error);

  for (gsize i = 0; taps && i < n_rows * n_taps; i++) {
    double complex tap = file.is_complex ? values[2 * i] + I * values[2 * i + 1] : values[i];
    if (!isfinite (cabs (tap))) {
      gst_cufft_refuse (error, "%s: tap %zu is not a finite number", path, i);
      return NULL;
    }
    taps->values[correlate ? i - i % n_taps + (n_taps - 1 - i % n_taps) : i] = correlate ? conj (tap) : tap;
    taps->is_complex = file.is_complex;
  }
  return g_steal_pointer (&taps);
}

gdouble
gst_cufft_taps_sinc (gdouble cutoff, gdouble offset)
{
  return offset == 0 ? 2 * cutoff : sin (2 * G_PI * cutoff * offset) / (G_PI * offset);
}

/* By Kaiser's formulas for the window's length and shape. */
GstCufftTaps *
gst_cufft_taps_design (gdouble low, gdouble high, gdouble transition, gboolean is_complex, gdouble gain,
                       GError **error)
{
  gdouble half = ceil ((DESIGN_DECIBELS - 7.95) / (14.36 * transition) / 2);
  gchar name[G_ASCII_DTOSTR_BUF_SIZE + 8] = "kaiser:";
  g_autofree GstCufftTaps *taps = gst_cufft_taps_new (1, 2 * (gsize) MIN (half, 0x1p60) + 1, error);

  g_ascii_dtostr (name + strlen (name), G_ASCII_DTOSTR_BUF_SIZE, 0.1102 * (DESIGN_DECIBELS - 8.7));
  g_autofree gdouble *window = taps ? gst_cufft_window_new (name, taps->n_taps, TRUE, error) : NULL;
  if (!window) {
    g_prefix_error (error, "the transition is too narrow: ");
    return NULL;
  }
  /* An edge with no room for its transition is left out: the band then runs up to DC or to the Nyquist
   * frequency. */
  gdouble from = low - transition / 2, to = high + transition / 2;
  if (!is_complex) {
    from = low < transition ? 0 : from;
    to = high + transition > 0.5 ? 0.5 : to;
  }
  for (gsize i = 0; i < taps->n_taps; i++) {
    gdouble offset = (gdouble) i - half;
    taps->values[i] = gain * window[i] *
                      (is_complex ? gst_cufft_taps_sinc (MIN (to - from, 1) / 2, offset) *
                                        cexp (I * G_PI * (from + to) * offset)
                                  : gst_cufft_taps_sinc (to, offset) - gst_cufft_taps_sinc (from, offset));
  }
  taps->is_complex = is_complex;
  return g_steal_pointer (&taps);
}

/* The inverse transform is the conjugate of the forward one of the conjugate. */
GstCufftTaps *
gst_cufft_taps_convolve (const GstCufftTaps *taps, const GstCufftTaps *designed, GError **error)
{
  g_autofree GstCufftTaps *both =
      gst_cufft_taps_new (taps->n_rows, taps->n_taps + designed->n_taps - 1, error);

  if (!both)
    return NULL;
  gsize length = (gsize) 1 << g_bit_storage (both->n_taps - 1);
  g_autoptr (GBytes) factor =
      gst_cufft_taps_transform (designed->values, (gsize[]){ 1, designed->n_taps, 1 }, length, length, error);
  g_autoptr (GBytes) spectra =
      factor ? gst_cufft_taps_transform (taps->values, (gsize[]){ taps->n_rows, taps->n_taps, 1 }, length,
                                         length, error)
             : NULL;
  if (!spectra)
    return NULL;
  double complex *product = (double complex *) g_bytes_get_data (spectra, NULL);
  const double complex *response = g_bytes_get_data (factor, NULL);
  for (gsize i = 0; i < taps->n_rows * length; i++)
    product[i] = conj (product[i] * response[i & (length - 1)]) / (gdouble) length;
  g_clear_pointer (&factor, g_bytes_unref);

  g_autoptr (GBytes) rows =
      gst_cufft_taps_transform (product, (gsize[]){ taps->n_rows, length, 1 }, length, both->n_taps, error);
  if (!rows)
    return NULL;
  const double complex *values = g_bytes_get_data (rows, NULL);
  for (gsize i = 0; i < both->n_rows * both->n_taps; i++)
    both->values[i] = conj (values[i]);
  both->is_complex = taps->is_complex || designed->is_complex;
  both->centre = taps->centre + designed->centre;
  both->n_given = taps->n_given;
  return g_steal_pointer (&both);
}

GBytes *
gst_cufft_taps_transform (const double complex *values, const gsize *shape, gsize length, gsize n_bins,
                          GError **error)
{
  g_autoptr (GstCufftInfo) info = gst_cufft_info_new (gst_cufft_format_float (TRUE, TRUE));
  gsize size_bytes = shape[0] * shape[1] * shape[2] * sizeof *values;

  gst_cufft_info_set_shape (info, shape, 3);
  g_autoptr (GstCufftStage) stage = gst_cufft_stage_new (info);
  gst_cufft_stage_compute (stage, TRUE, TRUE);
  gst_cufft_stage_transform (stage, 1, length, FALSE, FALSE);
  gst_cufft_stage_add (
      stage, (GstCufftOp){ GST_CUFFT_OP_TAKE, 1, .map = gst_cufft_map_range (length, 0, 1, n_bins) });
  stage->out->axes[1].size = n_bins;

  g_autoptr (GstMemory) frame = gst_memory_new_wrapped (GST_MEMORY_FLAG_READONLY, (gpointer) values,
                                                        size_bytes, 0, size_bytes, NULL, NULL);

  return gst_cufft_precompute (stage, frame, error);
}
