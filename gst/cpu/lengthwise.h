/* Complex transforms of one line at a time, whose consecutive samples fill the lanes. For sources that are
 * built for each precision and instruction set. */
#pragma once

#include "cpu/lanes.h"
#include "cpu/loops.h"

/* The length is a multiple of this, with no prime factor above MAX_RADIX. */
#define LENGTHWISE_UNIT 64

typedef struct _Lengthwise Lengthwise;

/* NULL if memory is short. `real` says that a sample is two of a real signal, each with its factor in a
 * window. */
Lengthwise *VARIANT (gst_cufft_lengthwise_new) (gsize length, gboolean real);
void VARIANT (gst_cufft_lengthwise_free) (Lengthwise *plan);
gboolean VARIANT (gst_cufft_lengthwise_unpacks) (GstCufftType type);
/* `to` may be `from`. `work` is aligned to a cache line, and as long as a line. */
void VARIANT (gst_cufft_lengthwise_run) (const Lengthwise *plan, gconstpointer from, Real *to, gpointer work,
                                         gboolean inverse, const GstCufftEnds *ends);
