/* Changes to a pass that keep it consistent. */
#pragma once

#include "plan/pass.h"

static inline GstCufftDim
gst_cufft_dim_plain (gsize size)
{
  return (GstCufftDim){ .load = gst_cufft_map_all (size), .length = size, .store = gst_cufft_map_all (size) };
}

/* Frees the lists that the pass owns. */
void gst_cufft_pass_clear (GstCufftPass *pass);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCufftPass, gst_cufft_pass_clear)

/* Loads only what `map` keeps of `dim`, which is not transformed. Operands and the output are left as they
 * are. */
void gst_cufft_pass_take (GstCufftPass *pass, guint dim, const GstCufftMap *map);

/* An array in C order with the sizes that the pass loads, or that it stores. */
GstCufftArray gst_cufft_pass_dense_array (const GstCufftPass *pass, guint slot, GstCufftFormat format,
                                          gboolean is_output);

/* A box of one frame of a pass with transforms, as three passes. Only `transform` needs the device: it goes
 * from slot 1 to slot 0. `gather` and `scatter` have the slots of the whole pass, but for the output of the
 * one and the input of the other, which are slot GST_CUFFT_SLAB_SLOT. */
#define GST_CUFFT_SLAB_SLOT (GST_CUFFT_MAX_SLOTS - 1)
typedef struct {
  GstCufftPass gather, transform, scatter;
  GstCufftLaunch launch; /* of `gather` and `scatter` */
} GstCufftSlab;

/* `origin` and `sizes` count along the dimensions that are not transformed. `launch` has host addresses.
 * Clear `gather` after use. */
void gst_cufft_slab_init (GstCufftSlab *slab, const GstCufftPass *pass, const GstCufftLaunch *launch,
                          const gsize *origin, const gsize *sizes);
