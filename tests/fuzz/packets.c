#include "packets.h"

#include "net/packet.h"
#include "net/sequence.h"

#define SETTINGS_BYTES 4

static void
on_start (G_GNUC_UNUSED gpointer data)
{
}

static void
on_loss (G_GNUC_UNUSED gpointer data, guint64 n_packets, G_GNUC_UNUSED guint64 n_bytes)
{
  g_assert_cmpuint (n_packets, >, 0);
}

static void
on_payload (gpointer n_delivered, const guint8 *payload, gsize size_bytes, G_GNUC_UNUSED gint64 arrival_us)
{
  g_assert_cmpuint (size_bytes, >, 0);
  g_free (g_memdup2 (payload, size_bytes));
  ++*(guint64 *) n_delivered;
}

void
fuzz_packets (const guint8 *data, gsize size_bytes)
{
  static const gchar *const kinds[] = { "vita49", "u32be", "u8", "u16le", "u64be" };
  GstCufftPacketParser parser;
  guint64 n_pushed = 0, n_delivered = 0;
  gint64 now_us = 0;

  if (size_bytes < SETTINGS_BYTES ||
      !gst_cufft_packet_parser_init (&parser, kinds[data[0] % G_N_ELEMENTS (kinds)], data[1] % 8,
                                     data[2] % 32 - 1, -1, NULL))
    return;
  g_autoptr (GstCufftSequence) sequence = gst_cufft_sequence_new (
      &(GstCufftSequenceSettings){ parser.number_bits, data[3] % 16, 1000, 1 << (data[3] / 8) % 31 },
      &(GstCufftSequenceSink){ on_start, on_loss, on_payload, &n_delivered });

  for (gsize at = SETTINGS_BYTES, length; at + 2 <= size_bytes; at += 2 + length) {
    length = MIN (data[at + 1], size_bytes - at - 2);
    /* A block of its own, so that a read past its end shows. */
    g_autofree guint8 *datagram = g_memdup2 (data + at + 2, length);
    GstCufftPacket packet;

    now_us += (gint64) data[at] * data[at] * data[at];
    gst_cufft_sequence_expire (sequence, now_us);
    if (gst_cufft_packet_parse (&parser, datagram, length, &packet) != GST_CUFFT_PACKET_DATA)
      continue;
    g_assert_true (packet.header_bytes <= length && packet.payload_bytes <= length - packet.header_bytes);
    if (packet.payload_bytes) {
      gst_cufft_sequence_push (sequence, packet.number, datagram + packet.header_bytes, packet.payload_bytes,
                               now_us);
      n_pushed++;
    }
  }
  gst_cufft_sequence_finish (sequence);
  const GstCufftSequenceCounts *counts = gst_cufft_sequence_counts (sequence);
  g_assert_cmpuint (counts->n_delivered, ==, n_delivered);
  g_assert_cmpuint (n_delivered + counts->n_duplicates + counts->n_late + counts->n_stray, ==, n_pushed);
}
