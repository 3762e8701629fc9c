/* The stages of one line's transform on the chip, where each of length / points threads holds `points`
 * values.
 *
 * The first radix is `points` and the last divides it, so both find their values in registers. Those between
 * come from shared memory and go back to it, and so may be anything: a stage's transforms are dealt to the
 * threads as evenly as they go. A last radix of 1 only fetches the values back. */
#pragma once

#include <glib.h>

#define GST_CUFFT_MAX_RADIX 32

typedef struct {
  guint64 radices; /* the digits of a number in base 64, the first lowest; 0 if there is no way */
  guint n_stages;
  guint n_held;     /* the most values that a thread holds in a stage */
  guint n_twiddles; /* that differ, of a thread */
  gdouble work;     /* roughly, the instructions for each point */
} GstCufftStages;

/* The stages with the least work. */
GstCufftStages gst_cufft_stages_choose (gsize length, guint points);
