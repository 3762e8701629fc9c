/* The shape of a trip with transforms, and the limits that every shape keeps to. */
#pragma once

#include "shape.h"

#define MAX_THREADS 1024
#define GOOD_THREADS 128
#define WARP 32
#define SECTOR_BYTES 32
/* What the driver keeps of shared memory for each block. */
#define RESERVED_SHARED_BYTES 1024

/* The fastest shape, by an estimate; FALSE if the tile does not fit on the chip. */
gboolean gst_cufft_tile_choose (GstCufftShape *shape, const GstCufftTrip *trip, const GstCufftChip *chip);
