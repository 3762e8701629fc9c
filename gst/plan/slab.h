/* A box of one frame of a pass with transforms, in three parts. Only the transforms need a device. */
#pragma once

#include "plan/op.h"

/* `gather` and `scatter` have the slots of the whole pass, but for the dense output of the one and the dense
 * input of the other, which are this slot. */
#define GST_CUFFT_SLAB_SLOT (GST_CUFFT_MAX_SLOTS - 1)

typedef struct {
  GstCufftPass gather, scatter;
  GstCufftPass transform; /* its dimensions and steps only */
  GstCufftLaunch launch;
} GstCufftSlab;

/* `origin` and `sizes` count along the dimensions that are not transformed. `launch` has host addresses.
 * Clear `gather` after use. */
void gst_cufft_slab_init (GstCufftSlab *slab, const GstCufftPass *pass, const GstCufftLaunch *launch,
                          const gsize *origin, const gsize *sizes);

/* A new stage from what `gather` writes to what `scatter` reads. */
GstCufftStage *gst_cufft_slab_stage (const GstCufftSlab *slab);
