/* The parser and the sequence tracker, with no socket and no clock. */
#include "support/run.h"
#include "support/suite.h"

#include "net/packet.h"
#include "net/sequence.h"

/* A script is a list of: N, a packet; A-B, a range of them; N', one with other contents; and ~, a second of
 * silence. The transcript has the same form, with | for a start and xN for N lost packets. */
static const struct {
  const gchar *name;
  gsize number_bits;
  const gchar *script, *transcript;
  guint n_duplicates, n_late, n_stray;
} stories[] = {
  { "in_order", 32, "7-50", "| 7-50" },
  { "hole", 32, "0-39 45-99", "| 0-39 x5 45-99" },
  { "hole_at_the_end", 32, "0-39 41", "| 0-39 x1 41" },
  { "wrap_8", 8, "250-255 0-9", "| 250-255 0-9" },
  { "hole_across_wrap_16", 16, "65500-65533 3-20", "| 65500-65533 x5 3-20" },
  { "wrap_64", 64, "18446744073709551614 0 18446744073709551615 1",
    "| 18446744073709551614-18446744073709551615 0-1" },
  { "reordered", 32, "0-19 22 21 20 24-31 23 32", "| 0-32" },
  { "reordered_at_the_start", 32, "2 0 1 3-20", "| 0-20" },
  { "overtaken_too_often", 32, "0-19 21-29 20 30", "| 0-19 x1 21-30", .n_late = 1 },
  { "waited_for_too_long", 32, "0-19 22 ~ 20-21 23", "| 0-19 x2 22-23", .n_late = 2 },
  { "duplicates", 32, "0-19 19 5-7 21 21 20", "| 0-21", .n_duplicates = 5 },
  { "old_duplicates", 32, "0-999 10-11 1000", "| 0-1000", .n_duplicates = 2 },
  { "damaged_number", 32, "0-19 77777 21-40", "| 0-19 x1 21-40", .n_stray = 1 },
  { "long_hole", 32, "0-19 50021 50020 50022", "| 0-19 x50000 50020-50022" },
  { "jump_past_max_gap", 32, "0-19 5000000-5000009", "| 0-19 | 5000000-5000009" },
  { "restart", 32, "0-99 0-99", "| 0-99 | 0-99" },
  { "restart_with_other_data", 32, "0-19 0' 1' 2-30", "| 0-19 | 0-30" },
  { "restart_after_silence", 32, "0-19 ~ 0-19", "| 0-19 | 0-19" },
  { "restart_just_before_wrap", 16, "65000-65100 0-9", "| 65000-65100 | 0-9" },
  { "restart_with_packets_waiting", 32, "500-520 523 0-9", "| 500-520 x2 523 | 0-9" },
};

typedef struct {
  GString *text;
  gboolean has_range;
  guint64 first, last;
} Transcript;

static void
end_range (Transcript *transcript)
{
  if (transcript->has_range)
    g_string_append_printf (transcript->text, " %" G_GUINT64_FORMAT, transcript->first);
  if (transcript->has_range && transcript->last != transcript->first)
    g_string_append_printf (transcript->text, "-%" G_GUINT64_FORMAT, transcript->last);
  transcript->has_range = FALSE;
}

static void
on_start (gpointer data)
{
  end_range (data);
  g_string_append (((Transcript *) data)->text, " |");
}

static void
on_loss (gpointer data, guint64 n_packets, guint64 n_bytes)
{
  end_range (data);
  g_string_append_printf (((Transcript *) data)->text, " x%" G_GUINT64_FORMAT, n_packets);
  ck_assert_uint_eq (n_bytes, n_packets * 2 * sizeof (guint64));
}

static void
on_payload (gpointer data, const guint8 *payload, G_GNUC_UNUSED gsize size_bytes,
            G_GNUC_UNUSED gint64 arrival_us)
{
  Transcript *transcript = data;
  guint64 number;

  memcpy (&number, payload, sizeof number);
  if (!number || number != transcript->last + 1)
    end_range (transcript);
  transcript->first = transcript->has_range ? transcript->first : number;
  transcript->last = number;
  transcript->has_range = TRUE;
}

GST_START_TEST (story)
{
  g_autoptr (GString) text = g_string_new (NULL);
  Transcript transcript = { text };
  g_autoptr (GstCufftSequence) sequence =
      gst_cufft_sequence_new (&(GstCufftSequenceSettings){ stories[__i__].number_bits, 8, 10000, 1 << 20 },
                              &(GstCufftSequenceSink){ on_start, on_loss, on_payload, &transcript });
  g_auto (GStrv) words = g_strsplit (stories[__i__].script, " ", -1);
  gint64 now_us = 0;

  for (gchar **word = words, *rest; *word; word++) {
    if (**word == '~') {
      now_us += G_TIME_SPAN_SECOND;
      ck_assert_int_eq (gst_cufft_sequence_expire (sequence, now_us), G_MAXINT64);
      continue;
    }
    guint64 first = g_ascii_strtoull (*word, &rest, 10);
    guint64 last = *rest == '-' ? g_ascii_strtoull (rest + 1, NULL, 10) : first;
    for (guint64 i = 0; i <= last - first; i++) {
      const guint64 payload[] = { first + i, *rest == '\'' };
      gst_cufft_sequence_push (sequence, first + i, (const guint8 *) payload, sizeof payload, now_us++);
    }
  }
  gst_cufft_sequence_finish (sequence);
  end_range (&transcript);
  ck_assert_str_eq (text->str + 1, stories[__i__].transcript);
  const GstCufftSequenceCounts *counts = gst_cufft_sequence_counts (sequence);
  ck_assert_uint_eq (counts->n_duplicates, stories[__i__].n_duplicates);
  ck_assert_uint_eq (counts->n_late, stories[__i__].n_late);
  ck_assert_uint_eq (counts->n_stray, stories[__i__].n_stray);
}
GST_END_TEST

GST_START_TEST (numbers_are_read_in_each_width_and_order)
{
  const guint8 data[] = { 0xff, 0xff, 1, 2, 3, 4, 5, 6, 7, 8, 0xee };
  const struct {
    const gchar *sequence;
    guint64 number;
    gsize header_bytes;
  } kinds[] = {
    { "u8", 1, 3 },
    { "U16BE", 0x0102, 4 },
    { "u16le", 0x0201, 4 },
    { "u24be", 0x010203, 5 },
    { "u32le", 0x04030201, 6 },
    { "u48be", 0x010203040506, 8 },
    { "u64le", 0x0807060504030201, 10 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (kinds); i++) {
    GstCufftPacketParser parser;
    GstCufftPacket packet;
    fail_unless (gst_cufft_packet_parser_init (&parser, kinds[i].sequence, 2, 0, -1, NULL));
    ck_assert_int_eq (gst_cufft_packet_parse (&parser, data, sizeof data, &packet), GST_CUFFT_PACKET_DATA);
    ck_assert_uint_eq (packet.number, kinds[i].number);
    ck_assert_uint_eq (packet.header_bytes, kinds[i].header_bytes);
    ck_assert_uint_eq (packet.payload_bytes, sizeof data - kinds[i].header_bytes);
    ck_assert_int_eq (gst_cufft_packet_parse (&parser, data, kinds[i].header_bytes, &packet),
                      GST_CUFFT_PACKET_SHORT);
  }
}
GST_END_TEST

GST_START_TEST (vita_headers_and_trailers_are_taken_off)
{
  const struct {
    guint32 word;
    GstCufftPacketKind kind;
    gsize header_bytes, payload_bytes;
  } kinds[] = {
    { 0x00000010, GST_CUFFT_PACKET_DATA, 4, 60 },  { 0x10000010, GST_CUFFT_PACKET_DATA, 8, 56 },
    { 0x14400010, GST_CUFFT_PACKET_DATA, 12, 48 }, { 0x1c600010, GST_CUFFT_PACKET_DATA, 28, 32 },
    { 0x0010000c, GST_CUFFT_PACKET_DATA, 12, 36 }, { 0x40000010, GST_CUFFT_PACKET_CONTROL },
    { 0x30000010, GST_CUFFT_PACKET_CONTROL },      { 0x10000011, GST_CUFFT_PACKET_MALFORMED },
    { 0x1c600008, GST_CUFFT_PACKET_MALFORMED },    { 0x90000010, GST_CUFFT_PACKET_MALFORMED },
  };

  for (guint i = 0; i < G_N_ELEMENTS (kinds); i++) {
    GstCufftPacketParser parser;
    GstCufftPacket packet;
    guint8 data[64] = { 0 };
    GST_WRITE_UINT32_BE (data, kinds[i].word);
    fail_unless (gst_cufft_packet_parser_init (&parser, "vita49", 0, 0, -1, NULL));
    ck_assert_int_eq (gst_cufft_packet_parse (&parser, data, sizeof data, &packet), kinds[i].kind);
    fail_unless (kinds[i].kind != GST_CUFFT_PACKET_DATA || (packet.header_bytes == kinds[i].header_bytes &&
                                                            packet.payload_bytes == kinds[i].payload_bytes));
  }
}
GST_END_TEST

/* Packet `index` of a stream of 300 samples a packet at 7000 a second; `fraction` is its kind of timestamp.
 */
static guint64
number_vita (GstCufftPacketParser *parser, guint fraction, guint64 index, guint count)
{
  guint64 sample = 300 * index, within = sample % 7000;
  guint8 data[32] = { 0 };
  GstCufftPacket packet;

  GST_WRITE_UINT32_BE (data, 0x10400008 | fraction << 20 | count % 16 << 16);
  GST_WRITE_UINT32_BE (data + 8, 1700000000 + sample / 7000);
  guint64 ticks = fraction == 1 ? within : fraction == 2 ? within * 1000000000000 / 7000 : sample;
  GST_WRITE_UINT32_BE (data + 12, ticks >> 32);
  GST_WRITE_UINT32_BE (data + 16, ticks);
  ck_assert_int_eq (gst_cufft_packet_parse (parser, data, sizeof data, &packet), GST_CUFFT_PACKET_DATA);
  return packet.number;
}

GST_START_TEST (vita_timestamps_count_long_holes)
{
  const guint later[] = { 32, 31, 33, 33, 50, 51, 83, 1084, 1070, 1085 };

  for (guint fraction = 1; fraction <= 3; fraction++) {
    GstCufftPacketParser parser;
    fail_unless (gst_cufft_packet_parser_init (&parser, "vita49", 0, 0, -1, NULL));
    guint64 first = number_vita (&parser, fraction, 0, 5);
    for (guint i = 1; i <= 30; i++)
      ck_assert_uint_eq (number_vita (&parser, fraction, i, 5 + i) - first, i);
    for (guint i = 0; i < G_N_ELEMENTS (later); i++)
      ck_assert_uint_eq (number_vita (&parser, fraction, later[i], 5 + later[i]) - first, later[i]);
    fail_unless (number_vita (&parser, fraction, 1200, 5 + 1208) - first > G_MAXUINT32,
                 "a count that contradicts the time is not a break");
  }
}
GST_END_TEST

int
main (int argc, char **argv)
{
  for (guint i = 0; i < G_N_ELEMENTS (stories); i++)
    suite_add_row (stories[i].name, story, i, SUITE_ONCE);
  suite_add (numbers_are_read_in_each_width_and_order, SUITE_ONCE);
  suite_add (vita_headers_and_trailers_are_taken_off, SUITE_ONCE);
  suite_add (vita_timestamps_count_long_holes, SUITE_ONCE);
  return suite_main (argc, argv);
}
