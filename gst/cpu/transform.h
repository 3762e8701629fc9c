/* Transforms that fill vectors at any length, by giving each lane a line of its own. FFTW vectorises within a
 * line, which fails it where the length is odd, has a large factor or outgrows the cache. */
#pragma once

#include "plan/pass.h"

/* The most lines in one call, in any build. */
#define GST_CUFFT_MAX_LANES 8

typedef struct {
  gchar *starts[GST_CUFFT_MAX_LANES];
  gsize stride; /* in bytes, from one sample to the next */
} GstCufftLines;

typedef struct {
  guint n_lanes;
  /* Whether lines of this length are transformed side by side, so that they are best given n_lanes at a time.
   * They may then have any strides, and a complex transform may be in place. Otherwise the output is dense
   * and apart from the input. */
  gboolean (*is_batched) (gsize length, gboolean real);
  /* NULL if memory is short. A plan never changes, so any number of threads may run it. */
  gpointer (*plan) (gsize length, const GstCufftStep *step, gsize *work_bytes);
  void (*free) (gpointer plan);
  /* Transforms up to n_lanes lines, which only a real inverse transform overwrites. `work` is aligned to a
   * cache line. */
  void (*run) (gconstpointer plan, const GstCufftLines *from, const GstCufftLines *to, gsize n_lines,
               gpointer work);
} GstCufftTransforms;
