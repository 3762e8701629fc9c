/* One batch of one-dimensional transforms, by FFTW between fixed places in a thread's scratch memory, or by
 * our own plan. Any number of threads may run one at once, also while it is being measured. */
#pragma once

#include "cpu/transform.h"
#include "cpu/view.h"

typedef struct {
  const GstCufftStep *step;
  gboolean is_double;
  gsize length;
  GstCufftBox lines;          /* the positions, on the other dimensions, that are transformed */
  GstCufftView from, to;      /* with offsets from the start of the scratch memory */
  gpointer guessed, measured; /* FFTW's plans */

  const GstCufftTransforms *own; /* NULL where FFTW is faster */
  gboolean is_batched;
  gpointer own_plan;
  gsize work_offset;
} GstCufftFft;

/* Has FFTW plan at once, from wisdom if there is any. Returns FALSE if FFTW has no plan. */
gboolean gst_cufft_fft_plan (GstCufftFft *fft, gchar *scratch);
/* Finds a faster plan by trial, which overwrites `scratch`, blocks meanwhile and adds to the user's
 * cache. For one thread at a time. */
void gst_cufft_fft_measure (GstCufftFft *fft, gchar *scratch);
/* Transforms all of the planned lines by FFTW, and may overwrite them. */
void gst_cufft_fft_run (const GstCufftFft *fft, gchar *scratch, gboolean measured);
/* Transforms `lines` by our own plan, between any views with no maps that the plan can take. */
void gst_cufft_fft_run_own (const GstCufftFft *fft, const GstCufftBox *lines, const GstCufftView *from,
                            const GstCufftView *to, const GstCufftEnds *ends, gchar *scratch);
void gst_cufft_fft_clear (GstCufftFft *fft);
