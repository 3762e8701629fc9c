/* The first part of planning: a chain's operations, in the order that does the least work. */
#pragma once

#include "plan/op.h"

/* The operations of all stages, each stage behind a BEGIN. Their axes are now the dimensions of a pass: the
 * source's axis a is dimension a + 1 throughout, and keeps its place with one position once it is dropped. */
GArray *gst_cufft_order_ops (const GstCufftChain *chain);
