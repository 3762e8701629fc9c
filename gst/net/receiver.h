/* Reads a UDP port on a thread of its own, so that a pause downstream costs no packet. Any thread may call
 * any function. */
#pragma once

#include "net/packet.h"
#include "net/pieces.h"
#include "net/sequence.h"

/* The longest that a packet which is in order waits for its buffer to fill. */
#define GST_CUFFT_RECEIVER_BATCH_US 1000

typedef struct _GstCufftReceiver GstCufftReceiver;

typedef struct {
  const gchar *address; /* numeric, or localhost */
  guint16 port;         /* 0 for any that is free */
  gsize buffer_bytes;   /* to ask the kernel for */
  GstCufftPacketParser parser;
  GstCufftSequenceSettings sequence;
  gint64 timeout_us; /* of silence, after the first datagram, that ends the stream; 0 for none */
  guint64 n_packets; /* delivered or lost, that end the stream; 0 for no such end */
} GstCufftReceiverSettings;

typedef struct {
  GstCufftSequenceCounts sequence;
  guint64 n_bytes; /* delivered */
  guint64 n_bad, n_control, n_foreign;
  guint64 n_overflows; /* datagrams for which the kernel's buffer had no room */
  gsize buffer_bytes;  /* what the kernel has granted */
  gchar last_bad[120]; /* what was wrong with the last bad packet */
  guint32 stream_id, foreign_id;
} GstCufftReceiverCounts;

/* Binds the port, and fills `pieces`, which must outlive it. */
GstCufftReceiver *gst_cufft_receiver_new (const GstCufftReceiverSettings *settings, GstCufftPieces *pieces,
                                          GError **error);

/* Blocks until the thread has ended, and sets `counts` to the final ones. */
void gst_cufft_receiver_free (GstCufftReceiver *receiver, GstCufftReceiverCounts *counts);

guint16 gst_cufft_receiver_port (const GstCufftReceiver *receiver);
GstCufftReceiverCounts gst_cufft_receiver_counts (GstCufftReceiver *receiver);

/* While it is paused it discards what comes, and afterwards a new stream starts. */
void gst_cufft_receiver_set_paused (GstCufftReceiver *receiver, gboolean is_paused);
