/* What an ALIGN pass works on, as plain data. Valid for gcc and NVRTC. */
#pragma once

#include "kinds.h"

#define GST_CUFFT_ALIGN_AXES 3
/* The terms a side of the Taylor series of a correlation around its peak. Half a sample away, at the highest
 * frequency, the first that is left out is (pi / 2)^12 / 12!, or 5e-7. */
#define GST_CUFFT_ALIGN_TERMS 12
/* A long axis is summed in up to this many slices, so that many threads can share it. */
#define GST_CUFFT_ALIGN_SLICES 512

typedef enum {
  GST_CUFFT_ALIGN_WHITEN, /* a cross spectrum, with the bins that stand above the noise brought to one level
                           */
  GST_CUFFT_ALIGN_PHASE,  /* a cross spectrum, with all bins brought to one level */
  GST_CUFFT_ALIGN_PEAK,   /* the shifts and score of a correlation, whose spectrum is the second input */
  GST_CUFFT_ALIGN_MOVE,   /* a spectrum, moved back by the shifts in the second input */
} GstCufftAlignTask;

/* The slots of such a pass. Each holds one dense array of floats for each image, which is a channel of a
 * frame. */
enum { GST_CUFFT_ALIGN_OUTPUT, GST_CUFFT_ALIGN_INPUT, GST_CUFFT_ALIGN_SECOND, GST_CUFFT_ALIGN_WORK };

typedef struct {
  GstCufftAlignTask task;
  int n_axes;  /* an image of fewer than three has length 1 along the first */
  int is_real; /* so the last axis holds half a spectrum, and the correlation is real */
  long long lengths[GST_CUFFT_ALIGN_AXES];
  long long lags[GST_CUFFT_ALIGN_AXES]; /* that the correlation holds, with lag 0 at lags / 2 */
  long long max_shift, upsample;
} GstCufftAlign;

GST_CUFFT_CONSTANT double
gst_cufft_align_size (GstCufftAlign align)
{
  return (double) (align.lengths[0] * align.lengths[1] * align.lengths[2]);
}

GST_CUFFT_CONSTANT long long
gst_cufft_align_bins (GstCufftAlign align, int axis)
{
  return align.is_real && axis == GST_CUFFT_ALIGN_AXES - 1 ? align.lengths[axis] / 2 + 1
                                                           : align.lengths[axis];
}

/* Whether all that PEAK needs of the spectrum is its magnitudes, summed along the image's first axis. It then
 * gets those sums in the spectrum's place. */
GST_CUFFT_CONSTANT int
gst_cufft_align_takes_tally (GstCufftAlign align)
{
  return align.upsample == 1 && align.n_axes > 1;
}

/* The terms along an axis of the series around the peak. */
GST_CUFFT_CONSTANT int
gst_cufft_align_terms (GstCufftAlign align, int axis)
{
  return align.lengths[axis] > 1 ? GST_CUFFT_ALIGN_TERMS : 1;
}

/* The complex values in one of the three arrays that the series is worked out in. */
GST_CUFFT_CONSTANT long long
gst_cufft_align_room (GstCufftAlign align)
{
  long long x = gst_cufft_align_bins (align, 2), after_y = gst_cufft_align_terms (align, 0) * x;
  long long after_z = align.lengths[0] > 1 ? align.lengths[1] * x : 0;
  long long most = align.lengths[1] > 1 && after_y > after_z ? after_y : after_z;

  return GST_CUFFT_ALIGN_TERMS * (most > GST_CUFFT_ALIGN_SLICES ? most : GST_CUFFT_ALIGN_SLICES);
}

/* The complex values of an image's work area: a phase for each bin of each axis, and those arrays. */
GST_CUFFT_CONSTANT long long
gst_cufft_align_work (GstCufftAlign align)
{
  int refines = align.task == GST_CUFFT_ALIGN_PEAK && align.upsample > 1;

  if (!refines && align.task != GST_CUFFT_ALIGN_MOVE)
    return 1;
  return align.lengths[0] + align.lengths[1] + gst_cufft_align_bins (align, 2) +
         (refines ? 3 * gst_cufft_align_room (align) : 0);
}
