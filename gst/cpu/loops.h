/* The vector loops. Each runs over dense values of one precision; all else in this back end only moves bytes.
 * They keep no state, so any thread may call them. */
#pragma once

#include "cpu/transform.h"

#define GST_CUFFT_N_TYPES (GST_CUFFT_F64 + 1)

/* Makes `n` samples of `to` from those of `from` and `operand`, and returns the number of clips. `to` is
 * apart from both, or is `from` where their samples are equally wide. Only stored samples may be unaligned.
 */
typedef guint (*GstCufftLoop) (gpointer to, gconstpointer from, gconstpointer operand, gsize n,
                               GstCufftAffine affine);

/* Adds `n_rows` rows of `width` samples to the `width` totals. */
typedef void (*GstCufftFold) (gpointer totals, gconstpointer rows, gsize n_rows, gsize width);

typedef struct {
  const GstCufftTransforms *transforms;

  /* By type, by byte order, and by whether the sample is complex. */
  GstCufftLoop unpack[GST_CUFFT_N_TYPES][2][2], pack[GST_CUFFT_N_TYPES][2][2];
  /* Unpacks little-endian samples and multiplies them by a real operand. */
  GstCufftLoop unpack_windowed[GST_CUFFT_N_TYPES][2];

  /* By whether the value is complex, then the operand. */
  GstCufftLoop affine[2], mask[2], power[2], magnitude[2], multiply[2][2], subtract[2][2];
  GstCufftLoop combine[GST_CUFFT_COMBINE_CROSS + 1][2][2];
  GstCufftLoop decibel, widen;
  GstCufftLoop fill;   /* with affine.zero */
  GstCufftLoop narrow; /* from doubles, times affine.scale */

  /* By mode. `average_power` takes complex rows, and `merge` has totals in double. */
  GstCufftFold average[GST_CUFFT_AVERAGE_MIN + 1], average_power[GST_CUFFT_AVERAGE_MIN + 1];
  GstCufftFold merge[GST_CUFFT_AVERAGE_MIN + 1];
  gdouble (*sum_magnitudes) (gconstpointer values, gsize n); /* which are complex */
  void (*decay) (gdouble *totals, gconstpointer row, gsize width, gdouble weight);
  /* The output, at any address, of a MERGE pass for totals of `n_frames` frames. */
  void (*finish) (gpointer to, const gdouble *totals, gsize n, const GstCufftPass *pass, gint64 n_frames);

  /* to[i] = exp (2 pi i * i * step / period) */
  void (*roots) (gpointer to, gsize n, gint64 step, gint64 period);
  /* to[i] = the root for (first + i * step) mod period. `roots` holds those of the low `bits` bits of that
   * number, then those of the rest. */
  void (*twiddles) (gpointer to, gsize n, gconstpointer roots, guint bits, gsize first, gsize step,
                    gsize period);

  /* Runs an ALIGN pass, on all cores. */
  void (*align) (const GstCufftPass *pass, const GstCufftLaunch *launch);
} GstCufftLoops;

extern const GstCufftLoops gst_cufft_loops_plain_single, gst_cufft_loops_plain_double;
extern const GstCufftLoops gst_cufft_loops_avx2_single, gst_cufft_loops_avx2_double;

#ifdef GST_CUFFT_VARIANT
/* The name that a table has in the precision and instruction set that are being compiled. */
#define VARIANT(name) G_PASTE (name##_, GST_CUFFT_VARIANT)
extern const GstCufftTransforms VARIANT (gst_cufft_transforms);
void VARIANT (gst_cufft_align) (const GstCufftPass *pass, const GstCufftLaunch *launch);
#endif
