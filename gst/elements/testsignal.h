/* The samples of cuffttestsrc. Each is a function of its index alone, so any part can be made on its own. */
#pragma once

#include "tensor/format.h"

/* Levels are shares of the format's full scale. Frequencies are in cycles a sample. */
typedef struct {
  GstCufftFormat format;
  gdouble amplitude; /* of the tone or chirp */
  gdouble frequency, end_frequency;
  guint64 sweep_samples; /* after which a chirp starts again; 0 for a tone */
  gdouble noise;         /* the standard deviation of each component */
  guint64 seed;
} GstCufftTestSignal;

/* Writes `n_samples` samples from index `first`. Blocks while it uses every core. */
void gst_cufft_test_signal_fill (const GstCufftTestSignal *signal, guint64 first, gsize n_samples,
                                 guint8 *data);
