/* What cufftalign compares frames with. */
#pragma once

#include "elements/correlate.h"

/* One dense frame on the host. It owns both members. */
typedef struct {
  GstCufftInfo *info;
  GstMemory *memory;
} GstCufftReference;

/* Reads an image for frames like `in`, or for real frames its whole or half spectrum. Blocks. */
gboolean gst_cufft_reference_load (GstCufftReference *reference, const gchar *path, const GstCufftInfo *in,
                                   GError **error);

/* Works out its spectrum, on the CPU and in double. Blocks. */
gboolean gst_cufft_reference_transform (const GstCufftReference *reference,
                                        const GstCufftCorrelation *correlation, GstCufftTable *spectrum,
                                        GError **error);

void gst_cufft_reference_clear (GstCufftReference *reference);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCufftReference, gst_cufft_reference_clear)
