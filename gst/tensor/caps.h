/* application/x-tensor caps, to and from GstCufftInfo. */
#pragma once

#include "tensor/info.h"

#define GST_CUFFT_TENSOR_CAPS "application/x-tensor"

/* Whether the first structure is a tensor's. `caps` may be NULL. */
gboolean gst_cufft_caps_is_tensor (const GstCaps *caps);

/* A field as text, whatever type the caps parser gave it; NULL if it is absent. Free it. */
gchar *gst_cufft_caps_field_text (const GstStructure *structure, const gchar *name);

/* Fixed caps from the text of a file. NULL if it is anything else, or nested more deeply than ours ever are.
 */
GstCaps *gst_cufft_caps_from_text (const gchar *text);

/* Takes our own caps, and caps as people type them. */
GstCufftInfo *gst_cufft_caps_parse (const GstCaps *caps, GError **error);

GstCaps *gst_cufft_caps_new (const GstCufftInfo *info);

/* Caps for `info` that the peer of `srcpad` takes. Where a caps filter spells a field in another way
 * (shape=513 is an integer, rate=48000 too), its spelling is used. */
GstCaps *gst_cufft_caps_new_for_peer (const GstCufftInfo *info, GstPad *srcpad, GError **error);
