/* Finds a datagram's sequence number and payload. It knows no socket. One thread at a time. */
#pragma once

#include "tensor/error.h"

#define GST_CUFFT_MAX_DATAGRAM_BYTES 65535
/* The longest VITA 49 header: its first word, stream and class identifiers, and both timestamps. */
#define GST_CUFFT_MAX_VITA_HEADER_BYTES 28

typedef enum {
  GST_CUFFT_PACKET_DATA,
  GST_CUFFT_PACKET_CONTROL,   /* VITA 49, but not signal data */
  GST_CUFFT_PACKET_FOREIGN,   /* VITA 49 data of another stream */
  GST_CUFFT_PACKET_SHORT,     /* it ends before its payload begins */
  GST_CUFFT_PACKET_MALFORMED, /* not VITA 49, or not of the size that it states */
} GstCufftPacketKind;

typedef struct {
  guint64 number;
  gsize header_bytes; /* also of a SHORT packet */
  gsize payload_bytes;
  guint32 stream_id; /* also of a FOREIGN packet */
} GstCufftPacket;

/* A VITA 49 timestamp: seconds, and ticks or picoseconds. */
typedef struct {
  guint32 whole;
  guint64 fraction;
} GstCufftPacketTime;

typedef struct {
  guint number_bits; /* at which the packets' numbers wrap; 0 if they have none */
  gint64 stream_id;  /* the VITA 49 stream that is taken; -1 until the first data packet */

  /* Private. */
  gboolean is_vita, is_big_endian;
  gsize offset, header_bytes;
  guint64 last_number; /* 0 before the first packet */
  GstCufftPacketTime last_time;
  gdouble ticks_per_second, step_ticks;
  guint n_equal_steps;
} GstCufftPacketParser;

/* The arguments are cufftudpsrc's properties. */
gboolean gst_cufft_packet_parser_init (GstCufftPacketParser *parser, const gchar *sequence, gint offset,
                                       gint header_bytes, gint64 stream_id, GError **error);

/* Give it the datagrams in the order of their arrival. It reads nothing past `size_bytes`, nor past
 * GST_CUFFT_MAX_VITA_HEADER_BYTES from where a payload has ever begun. */
GstCufftPacketKind gst_cufft_packet_parse (GstCufftPacketParser *parser, const guint8 *data, gsize size_bytes,
                                           GstCufftPacket *packet);
