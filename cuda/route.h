/* How a GPU runs a pass: in one trip, or in two or three if its transform is too long for the chip. Needs no
 * GPU. */
#pragma once

#include "shape.h"

#define GST_CUFFT_MAX_TRIPS 3

typedef struct {
  GstCufftCost cost;
  GstCufftTrip trips[GST_CUFFT_MAX_TRIPS];
  GstCufftShape shapes[GST_CUFFT_MAX_TRIPS];
} GstCufftRoute;

/* The fastest route, by an estimate. It has no trips, and takes an infinite time, if the chip cannot do the
 * pass's transforms. The trips borrow the pass's lists. Free it with g_free. */
GstCufftRoute *gst_cufft_route_new (const GstCufftPass *pass, const GstCufftChip *chip);

/* The cost of that route, or for a BARE pass an estimate of cuFFT's. */
GstCufftCost gst_cufft_route_weigh (const GstCufftPass *pass, const GstCufftChip *chip);
