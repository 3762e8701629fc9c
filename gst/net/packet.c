#include "net/packet.h"
#include "tensor/text.h"

#include <math.h>

#define SEQUENCES "none|u8|u16be|u16le|u24be|u24le|u32be|u32le|u48be|u48le|u64be|u64le|vita49"

/* VITA 49 counts packets modulo 16. A count this far behind the last is taken for a late packet. */
#define VITA_COUNTS 16
#define VITA_MOST_BEHIND 3
#define VITA_LAST_SIGNAL_TYPE 1
#define VITA_LAST_TYPE 7
/* Timestamps are believed once they have advanced by the same step this many times in a row. */
#define STEPS_TO_TRUST 3
/* A jump of the number that no tracker takes for a loss. */
#define BREAK ((guint64) 1 << 40)

typedef enum { FRACTION_NONE, FRACTION_SAMPLES, FRACTION_PICOSECONDS, FRACTION_FREE_RUNNING } Fraction;

gboolean
gst_cufft_packet_parser_init (GstCufftPacketParser *parser, const gchar *sequence, gint offset,
                              gint header_bytes, gint64 stream_id, GError **error)
{
  gint choice;

  if (!gst_cufft_text_choice ("sequence", sequence, SEQUENCES, &choice, error))
    return FALSE;
  g_auto (GStrv) names = g_strsplit (SEQUENCES, "|", -1);
  const gchar *name = names[choice];
  gboolean is_vita = g_str_equal (name, "vita49");
  guint n_bits = is_vita ? 64 : (guint) g_ascii_strtoull (name + 1, NULL, 10);

  if (offset < 0 || offset >= GST_CUFFT_MAX_DATAGRAM_BYTES || (offset && !n_bits))
    return gst_cufft_refuse (error, "sequence-offset=%d: %s", offset,
                             n_bits ? "give a count of bytes within a packet"
                                    : "say what lies there, as in sequence=u32be");
  if (is_vita && header_bytes)
    return gst_cufft_refuse (error,
                             "header-bytes=%d: a VITA 49 packet states its own header; for bytes in front of "
                             "that, set sequence-offset",
                             header_bytes);
  gint least = offset + (is_vita ? 0 : (gint) n_bits / 8);
  if ((header_bytes && header_bytes < least) || header_bytes >= GST_CUFFT_MAX_DATAGRAM_BYTES)
    return gst_cufft_refuse (error, "header-bytes=%d: give %d to %d, which includes any sequence number",
                             header_bytes, least, GST_CUFFT_MAX_DATAGRAM_BYTES - 1);
  if (stream_id < -1 || stream_id > G_MAXUINT32 || (stream_id >= 0 && !is_vita))
    return gst_cufft_refuse (error, "stream-id=%" G_GINT64_FORMAT ": give 0 to %u, with sequence=vita49",
                             stream_id, G_MAXUINT32);
  *parser = (GstCufftPacketParser){ .number_bits = n_bits,
                                    .stream_id = stream_id,
                                    .is_vita = is_vita,
                                    .is_big_endian = g_str_has_suffix (name, "be"),
                                    .offset = (gsize) offset,
                                    .header_bytes = (gsize) MAX (header_bytes, least) };
  return TRUE;
}

/* At any alignment, which GStreamer's own macros do not allow. */
static guint64
read_number (const guint8 *data, guint n_bytes, gboolean is_big_endian)
{
  guint64 number = 0;

  for (guint i = 0; i < n_bytes; i++)
    number = number << 8 | data[is_big_endian ? i : n_bytes - 1 - i];
  return number;
}

/* The ticks since the last packet; NaN across a second whose length in ticks is not known yet. */
static gdouble
count_ticks (const GstCufftPacketParser *parser, GstCufftPacketTime time, Fraction fraction)
{
  gdouble ticks = (gdouble) (gint64) (time.fraction - parser->last_time.fraction);
  gdouble seconds = (gint32) (time.whole - parser->last_time.whole);

  if (fraction == FRACTION_FREE_RUNNING || !seconds)
    return fraction == FRACTION_NONE ? NAN : ticks;
  if (fraction == FRACTION_PICOSECONDS)
    return ticks + seconds * 1e12;
  return fraction == FRACTION_SAMPLES && parser->ticks_per_second > 0
             ? ticks + seconds * parser->ticks_per_second
             : NAN;
}

static void
learn_step (GstCufftPacketParser *parser, GstCufftPacketTime time, Fraction fraction, gdouble ticks)
{
  if (!isnan (ticks)) {
    /* Picoseconds are rounded. */
    gboolean is_equal = ticks > 0 && fabs (ticks - parser->step_ticks) <= (fraction == FRACTION_PICOSECONDS);
    parser->n_equal_steps = is_equal ? MIN (parser->n_equal_steps + 1, STEPS_TO_TRUST) : 0;
    parser->step_ticks = ticks;
  } else if (parser->n_equal_steps && time.whole == parser->last_time.whole + 1) {
    parser->ticks_per_second =
        (gdouble) parser->last_time.fraction + parser->step_ticks - (gdouble) time.fraction;
  }
}

/* Widens a count of four bits. Regular timestamps say how often it has wrapped; if they contradict it, the
 * sender has started again. */
static guint64
widen_count (GstCufftPacketParser *parser, guint count, GstCufftPacketTime time, Fraction fraction)
{
  guint64 last = parser->last_number ? parser->last_number : BREAK + count;
  gint64 advance = (gint64) ((count - last + VITA_MOST_BEHIND) % VITA_COUNTS) - VITA_MOST_BEHIND;
  gdouble ticks = count_ticks (parser, time, fraction);

  if (parser->n_equal_steps == STEPS_TO_TRUST && !isnan (ticks)) {
    gdouble wraps = (ticks / parser->step_ticks - (gdouble) advance) / VITA_COUNTS;
    gboolean agrees = fabs (wraps - round (wraps)) * VITA_COUNTS < 1.5 && fabs (wraps) < 1e9;
    advance += agrees ? VITA_COUNTS * llround (wraps) : (gint64) BREAK;
    parser->n_equal_steps *= (guint) agrees;
  }
  if (advance == 1)
    learn_step (parser, time, fraction, ticks);
  parser->last_time = time;
  return parser->last_number = last + (guint64) advance;
}

/* The first word holds, from its top: the type (4 bits), whether there are a class identifier and a trailer,
 * two more flags, the kinds of the two timestamps (2 bits each), the count (4) and the size in words (16). */
static GstCufftPacketKind
parse_vita (GstCufftPacketParser *parser, const guint8 *data, gsize size_bytes, GstCufftPacket *packet)
{
  const guint8 *start = data + parser->offset;
  guint32 word = (guint32) read_number (start, 4, TRUE);
  guint type = word >> 28;
  gboolean has_stream = type & 1, has_class = word >> 27 & 1, has_trailer = word >> 26 & 1,
           has_whole = (word >> 22 & 3) != 0;
  Fraction fraction = word >> 20 & 3;
  gsize end = parser->offset + 4 * (gsize) (word & 0xffff);
  gsize time_at = 4 * (gsize) (1 + has_stream + 2 * has_class), fraction_at = time_at + 4 * (gsize) has_whole;

  if (type > VITA_LAST_TYPE || end > size_bytes)
    return GST_CUFFT_PACKET_MALFORMED;
  if (type > VITA_LAST_SIGNAL_TYPE)
    return GST_CUFFT_PACKET_CONTROL;
  packet->header_bytes = parser->offset + fraction_at + (fraction == FRACTION_NONE ? 0 : 8);
  gsize overhead_bytes = packet->header_bytes + 4 * (gsize) has_trailer;
  if (end <= overhead_bytes)
    return size_bytes <= packet->header_bytes ? GST_CUFFT_PACKET_SHORT : GST_CUFFT_PACKET_MALFORMED;
  packet->payload_bytes = end - overhead_bytes;
  packet->stream_id = has_stream ? (guint32) read_number (start + 4, 4, TRUE) : 0;
  if (parser->stream_id < 0)
    parser->stream_id = packet->stream_id;
  if (parser->stream_id != packet->stream_id)
    return GST_CUFFT_PACKET_FOREIGN;

  const GstCufftPacketTime time = { has_whole ? (guint32) read_number (start + time_at, 4, TRUE) : 0,
                                    fraction == FRACTION_NONE ? 0
                                                              : read_number (start + fraction_at, 8, TRUE) };
  packet->number = widen_count (parser, word >> 16 & 15, time, fraction);
  return GST_CUFFT_PACKET_DATA;
}

GstCufftPacketKind
gst_cufft_packet_parse (GstCufftPacketParser *parser, const guint8 *data, gsize size_bytes,
                        GstCufftPacket *packet)
{
  *packet = (GstCufftPacket){ .header_bytes = parser->header_bytes + (parser->is_vita ? 4 : 0) };
  if (parser->is_vita && size_bytes >= packet->header_bytes)
    return parse_vita (parser, data, size_bytes, packet);
  if (size_bytes <= packet->header_bytes)
    return GST_CUFFT_PACKET_SHORT;
  packet->number = read_number (data + parser->offset, parser->number_bits / 8, parser->is_big_endian);
  packet->payload_bytes = size_bytes - packet->header_bytes;
  return GST_CUFFT_PACKET_DATA;
}
