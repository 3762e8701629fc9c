/* GstMemory over recycled blocks, on the host or on a device. Memory that has been handed on is complete: no
 * device is still writing it. Mapping device memory downloads it. */
#pragma once

#include "engine/device.h"

/* Host memory that `device` reads fastest. */
GstMemory *gst_cufft_memory_new_host (GstCufftDevice *device, gsize size_bytes, GError **error);

/* Memory where `device` computes. If mapping it fails, the error is posted on `element`. */
GstMemory *gst_cufft_memory_new_resident (GstCufftDevice *device, gsize size_bytes, gpointer element,
                                          GError **error);

/* Ordinary memory or, if that would crowd the host, the mapping of a nameless file in the folder `scratch`
 * (NULL: the user's cache folder), whose space is reserved first. */
GstMemory *gst_cufft_memory_new_large (gsize size_bytes, const gchar *scratch, GError **error);

/* The device that holds `memory`, and where; NULL for any memory that is not on a device. */
GstCufftDevice *gst_cufft_memory_locate (GstMemory *memory, gchar **address);

/* Copies between any two memories, and waits for it. A NULL `from` writes zeros. */
gboolean gst_cufft_memory_copy (GstMemory *to, gsize to_offset, GstMemory *from, gsize from_offset,
                                gsize size_bytes, GError **error);

/* An allocator of gst_cufft_memory_new_host(), to offer upstream. It returns NULL when memory runs out. */
GstAllocator *gst_cufft_allocator_new (GstCufftDevice *device);

/* Meta APIs that no buffer carries. In an ALLOCATION answer they say that the next element takes memory that
 * lies on a device, or that it takes deferred chunks. */
GType gst_cufft_resident_api_get_type (void);
GType gst_cufft_deferred_api_get_type (void);
