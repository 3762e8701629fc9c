/* A device of some back end. Devices are opened once and live as long as the process, so that pipelines share
 * their kernels and memory. Any thread may call any function. */
#pragma once

#include "engine/backend.h"
#include "engine/blocks.h"

typedef struct {
  const gchar *name; /* "cpu", "cuda:0" */
  const GstCufftBackend *backend;
  gpointer handle;
  GstCufftTraits traits;
  GstCufftBlocks *own_blocks;  /* where it computes */
  GstCufftBlocks *host_blocks; /* host memory that it reads fastest; the same as above on the host */
  GAsyncQueue *idle_streams;
} GstCufftDevice;

/* The devices that the text of a `device` property names, in order and with repeats. NULL stands for
 * GST_CUFFT_DEVICE, or else `auto`. Blocks while a device starts. Free the array; it is never empty. */
GPtrArray *gst_cufft_devices_open (const gchar *text, GError **error);

/* For a process that is number `local_rank` of several on this machine: from now on, a name without an index
 * stands for one device, and the processes take them in turn. */
void gst_cufft_devices_keep_to_one (guint local_rank);

/* The CPU. */
GstCufftDevice *gst_cufft_device_host (GError **error);

/* Prepares `pass` on the CPU `host`, runs it and discards it. */
gboolean gst_cufft_device_run_once (const GstCufftDevice *host, const GstCufftPass *pass,
                                    const GstCufftLaunch *launch, GError **error);

/* A stream for the calling thread alone, until it is given back idle. On the host it is NULL. */
gboolean gst_cufft_device_take_stream (GstCufftDevice *device, gpointer *stream, GError **error);
void gst_cufft_device_give_stream (GstCufftDevice *device, gpointer stream);

/* Copies between any two of host memory and the memory of `device`, and waits for it. */
gboolean gst_cufft_device_copy (GstCufftDevice *device, gpointer to, gconstpointer from, gsize size_bytes,
                                GError **error);
