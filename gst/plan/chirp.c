/* Bluestein's way to a length that the device cannot transform: with c(m) = exp (-+ pi i m^2 / n), bin k is
 * c(k) times the convolution of x * c with the conjugate of c. A convolution may be padded to any length. */
#include "plan/builder.h"
#include "plan/edit.h"

#define GST_CUFFT_DOUBLE 1
#include "tensor/sample.h"

#include <complex.h>
#include <math.h>

/* The tables of a longer one would take the host seconds to make. */
#define MAX_LENGTH ((gsize) 1 << 22)

/* Whether the bins that `op` keeps are one run of k, so that the convolution need give no others. */
static gboolean
keeps_neighbours (const GstCufftOp *op)
{
  gboolean wraps_alike = op->map.extent == op->length || gst_cufft_map_is_straight (&op->map);
  return !op->map.list && op->map.step == 1 && wraps_alike;
}

/* The bins to work out. */
static GstCufftMap
find_bins (const GstCufftOp *op)
{
  return keeps_neighbours (op) ? op->map : gst_cufft_map_all (op->map.extent);
}

static GstCufftOp
padded_transform (const GstCufftOp *op, gsize length, gboolean inverse)
{
  return (GstCufftOp){ op->kind, op->axis, .length = length, .inverse = inverse,
                       .map = gst_cufft_map_range (length, 0, 1, inverse ? find_bins (op).size : length) };
}

/* Of the forward and the inverse transform: in one pass if they fit, else in one each. */
static gdouble
weigh_convolution (const GstCufftBuilder *builder, const GstCufftOp *op, gsize length)
{
  const GstCufftTarget *target = builder->target;
  const GstCufftOp forward = padded_transform (op, length, FALSE),
                   inverse = padded_transform (op, length, TRUE);
  GstCufftPass pass = gst_cufft_builder_fresh_pass (builder);

  gst_cufft_pass_add_transform (&pass, op->axis, &forward, TRUE, TRUE);
  gdouble apart = 2 * target->weigh (target->device, &pass).time;
  gst_cufft_pass_add_transform (&pass, op->axis, &inverse, TRUE, TRUE);
  gdouble together = target->weigh (target->device, &pass).time;
  return isfinite (together) ? together : apart;
}

gdouble
gst_cufft_builder_weigh_chirp (const GstCufftBuilder *builder, const GstCufftOp *op, gsize *best_length)
{
  static const guint odd_factors[] = { 1, 3, 5, 7, 9, 15 };
  gsize needed = gst_cufft_builder_size (builder, op->axis) + find_bins (op).size - 1;
  gdouble least = INFINITY;

  for (guint i = 0; i < G_N_ELEMENTS (odd_factors); i++) {
    gsize length = odd_factors[i];
    while (length < needed)
      length *= 2;
    if (length > MAX_LENGTH)
      continue;
    gdouble time = weigh_convolution (builder, op, length) * (gdouble) length / (gdouble) op->length;
    *best_length = time < least ? length : *best_length;
    least = MIN (least, time);
  }
  return least;
}

static double complex
chirp_at (const GstCufftOp *op, gint64 m)
{
  gint64 period = 2 * (gint64) op->length;
  gint64 half_turns = (gint64) ((__int128) m * m % period);

  const Complex z = gst_cufft_twiddle (op->inverse ? half_turns : -half_turns, period);
  return z.re + I * z.im;
}

/* Takes `values`. */
static void
multiply (GstCufftBuilder *builder, guint axis, double complex *values, gsize size)
{
  GstCufftTable table = gst_cufft_table_along (axis, (gdouble *) values, 2 * size);

  table.sizes[axis] = size;
  table.is_complex = TRUE;
  gst_cufft_builder_table (builder, GST_CUFFT_STEP_MULTIPLY, &table);
  g_bytes_unref (table.values);
}

static void
multiply_by_chirp (GstCufftBuilder *builder, const GstCufftOp *op, gsize start, gsize size)
{
  double complex *values = g_new (double complex, size);

  for (gsize j = 0; j < size; j++)
    values[j] = chirp_at (op, (gint64) (start + j));
  multiply (builder, op->axis, values, size);
}

gboolean
gst_cufft_builder_chirp (GstCufftBuilder *builder, const GstCufftOp *op, gsize length)
{
  const GstCufftMap bins = find_bins (op);
  const gsize n_samples = gst_cufft_builder_size (builder, op->axis);
  const GstCufftOp forward = padded_transform (op, length, FALSE),
                   inverse = padded_transform (op, length, TRUE);
  const gboolean gives_real = op->real && op->inverse;
  g_autofree double complex *filter = g_new0 (double complex, length);
  g_autofree double complex *spectrum = g_new (double complex, length);

  for (gint64 lag = 1 - (gint64) n_samples; lag < (gint64) bins.size; lag++)
    filter[lag < 0 ? lag + (gint64) length : lag] =
        conj (chirp_at (op, (gint64) bins.start + lag)) / (gdouble) length;
  if (!builder->target->transform_table ((gdouble *) spectrum, (const gdouble *) filter, length))
    return FALSE;

  if (gst_cufft_pass_transformed (&builder->open))
    gst_cufft_builder_close (builder);
  if (gives_real)
    gst_cufft_builder_double_pairs (builder, op);
  const gdouble bound = builder->bound * fabs (builder->gain) * (gdouble) n_samples;
  multiply_by_chirp (builder, op, 0, n_samples);
  gst_cufft_builder_transform (builder, &forward);
  multiply (builder, op->axis, g_steal_pointer (&spectrum), length);
  gst_cufft_builder_transform (builder, &inverse);
  multiply_by_chirp (builder, op, bins.start, bins.size);
  builder->bound = bound;
  if (gives_real)
    gst_cufft_builder_take_real (builder);
  if (!keeps_neighbours (op))
    gst_cufft_builder_take (builder, op->axis, &op->map);
  return TRUE;
}
