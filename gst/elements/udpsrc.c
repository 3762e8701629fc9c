/* cufftudpsrc: the payloads of UDP packets as bytes, in order, with every hole reported. */
#include "elements/elements.h"
#include "elements/link.h"
#include "elements/opening.h"
#include "engine/memory.h"
#include "net/receiver.h"
#include "net/report.h"

#include <gst/base/gstbasesrc.h>
#include <math.h>

#define FILL_BYTES (1 << 20)
#define LONGEST_SECONDS 1e9
/* Trouble is reported at once, and then at pauses that double from the first to the second of these. */
#define FIRST_PAUSE_US G_TIME_SPAN_SECOND
#define LONGEST_PAUSE_US (10 * G_TIME_SPAN_SECOND)
#define IDLE_CHECK_US 100000

typedef struct {
  gchar *address, *sequence, *on_loss, *buffer_size;
  gint port, header_bytes, sequence_offset, reorder;
  gint64 stream_id, max_gap, n_packets;
  gdouble reorder_time, timeout;
} Settings;

typedef struct {
  GstBaseSrc parent;
  Settings settings;

  /* From PAUSED on; set under the object lock. */
  GstCufftReceiver *receiver;
  GstCufftPieces *pieces;
  GstCufftReceiverCounts last_counts; /* once the receiver is gone */
  GstClockTime latency;

  /* The streaming thread's. */
  gboolean fills;
  GstCufftPiece piece; /* with a buffer while the hole in front of it is being filled */
  guint64 offset;      /* in bytes, lost ones included */
  GstCufftUnit unit;
  gboolean has_asked; /* for the unit */
  gboolean has_greeted;
  GstCufftReceiverCounts reported;
  gint64 next_report_us, pause_us;
} GstCufftUdpSrc;

typedef GstBaseSrcClass GstCufftUdpSrcClass;
G_DEFINE_TYPE (GstCufftUdpSrc, gst_cufft_udp_src, GST_TYPE_BASE_SRC)

static GstCufftReceiverCounts
get_counts (GstCufftUdpSrc *self)
{
  GST_OBJECT_LOCK (self);
  GstCufftReceiverCounts counts =
      self->receiver ? gst_cufft_receiver_counts (self->receiver) : self->last_counts;
  GST_OBJECT_UNLOCK (self);
  return counts;
}

static void
read_stats (gpointer element, GValue *value)
{
  const GstCufftReceiverCounts counts = get_counts (element);

  g_value_take_boxed (value, gst_cufft_report_stats (&counts));
}

static void
read_bound_port (gpointer element, GValue *value)
{
  GstCufftUdpSrc *self = element;

  GST_OBJECT_LOCK (self);
  g_value_set_uint64 (value, self->receiver ? gst_cufft_receiver_port (self->receiver) : 0);
  GST_OBJECT_UNLOCK (self);
}

#define AT(member) G_STRUCT_OFFSET (Settings, member)
static const GstCufftProperty properties[] = {
  { "address", "The address of this machine to listen on (0.0.0.0: all of them)", GST_CUFFT_PROPERTY_TEXT,
    AT (address), .text = "127.0.0.1" },
  { "port", "The UDP port to listen on (0: any that is free)", GST_CUFFT_PROPERTY_INT, AT (port), 5004 },
  { "header-bytes", "The bytes in front of each packet's samples (0: up to the end of the sequence number)",
    GST_CUFFT_PROPERTY_INT, AT (header_bytes) },
  { "sequence",
    "How packets are numbered: none, u8, u16be, u32be, u64le and so on (also 24 and 48 bits), or vita49",
    GST_CUFFT_PROPERTY_TEXT, AT (sequence), .text = "none" },
  { "sequence-offset", "The bytes in front of the sequence number, or of the VITA 49 header",
    GST_CUFFT_PROPERTY_INT, AT (sequence_offset) },
  { "stream-id", "The VITA 49 stream to take (-1: the first that comes)", GST_CUFFT_PROPERTY_INT64,
    AT (stream_id), -1 },
  { "on-loss", "skip (no frame spans the hole) or zero (fill it with samples of value 0)",
    GST_CUFFT_PROPERTY_TEXT, AT (on_loss), .text = "skip" },
  { "reorder", "The most packets that may overtake one before it counts as lost", GST_CUFFT_PROPERTY_INT,
    AT (reorder), 64 },
  { "reorder-time", "The longest that a packet waits for an earlier one, in milliseconds",
    GST_CUFFT_PROPERTY_NUMBER, AT (reorder_time), 10 },
  { "max-gap", "The most packets of one hole; a longer jump counts as a restart of the sender",
    GST_CUFFT_PROPERTY_INT64, AT (max_gap), 1 << 20 },
  { "buffer-size", "The bytes that may wait in the kernel, and again in the element, such as 64M",
    GST_CUFFT_PROPERTY_TEXT, AT (buffer_size), .text = "64M" },
  { "timeout", "The seconds of silence, after the first packet, that end the stream (0: never)",
    GST_CUFFT_PROPERTY_NUMBER, AT (timeout) },
  { "num-packets", "The packets, lost ones included, that end the stream (0: no such end)",
    GST_CUFFT_PROPERTY_INT64, AT (n_packets) },
  { "bound-port", "The port that is being listened on, from PAUSED on", GST_CUFFT_PROPERTY_COUNT,
    .read = read_bound_port },
  { "stats", "Packets delivered, lost, late, repeated and bad, and restarts of the sender",
    GST_CUFFT_PROPERTY_REPORT, .read = read_stats },
  { NULL },
};

static void
post (GstCufftUdpSrc *self, GstStructure *structure)
{
  gst_element_post_message (GST_ELEMENT (self), gst_message_new_element (GST_OBJECT (self), structure));
}

static void
warn_of_trouble (GstCufftUdpSrc *self, gboolean is_last)
{
  gint64 now_us = g_get_monotonic_time ();

  if (!is_last && now_us < self->next_report_us)
    return;
  const GstCufftReceiverCounts counts = get_counts (self);
  g_autofree gchar *trouble = gst_cufft_report_trouble (&counts, &self->reported);
  if (!trouble)
    return;
  gst_cufft_warning_post (self, "%s", trouble);
  self->reported = counts;
  self->next_report_us = now_us + self->pause_us;
  self->pause_us = MIN (2 * self->pause_us, LONGEST_PAUSE_US);
}

/* Only a piece that starts a stream has a time. That of the others follows from their offsets. */
static void
stamp_start (GstCufftUdpSrc *self)
{
  GstClockTime now = gst_element_get_current_running_time (GST_ELEMENT (self));
  GstClockTime age = (GstClockTime) (g_get_monotonic_time () - self->piece.arrival_us) * GST_USECOND;

  GST_BUFFER_PTS (self->piece.buffer) = GST_CLOCK_TIME_IS_VALID (now) && now > age ? now - age : 0;
  /* The last sender may have stopped in the middle of a sample. */
  if (self->unit.size_bytes)
    self->offset += (self->unit.size_bytes - self->offset % self->unit.size_bytes) % self->unit.size_bytes;
}

static void
post_loss (GstCufftUdpSrc *self)
{
  guint64 n_bytes = self->piece.n_lost_bytes, unit_bytes = self->unit.size_bytes;
  GstStructure *loss =
      gst_structure_new ("cufft-loss", "packets", G_TYPE_UINT64, self->piece.n_lost, "bytes", G_TYPE_UINT64,
                         n_bytes, "offset", G_TYPE_UINT64, self->offset, NULL);

  if (unit_bytes) {
    guint64 first = self->offset / unit_bytes, end = (self->offset + n_bytes + unit_bytes - 1) / unit_bytes;
    gst_structure_set (loss, "samples", G_TYPE_UINT64, end - first, "sample", G_TYPE_UINT64, first, NULL);
  }
  post (self, loss);
}

static void
begin_piece (GstCufftUdpSrc *self)
{
  GstCufftPiece *piece = &self->piece;

  if (!piece->is_start && !piece->n_lost)
    return;
  if (self->offset && !self->has_asked) {
    self->unit = gst_cufft_link_ask_unit (GST_BASE_SRC_PAD (self));
    self->has_asked = TRUE;
  }
  if (piece->is_start)
    stamp_start (self);
  else
    post_loss (self);
  if (piece->is_start || !self->fills) {
    GST_BUFFER_FLAG_SET (piece->buffer, GST_BUFFER_FLAG_DISCONT);
    self->offset += piece->n_lost_bytes;
    piece->n_lost_bytes = 0;
  }
}

/* Samples of value 0, which in an unsigned format are not bytes of 0. */
static GstBuffer *
make_filling (const GstCufftUdpSrc *self, gsize size_bytes)
{
  GstCufftFormat format = self->unit.format;
  guint8 *bytes = g_malloc0 (size_bytes);

  if (self->unit.size_bytes && gst_cufft_type_is_unsigned (format.type)) {
    guint width = (guint) gst_cufft_type_bits (format.type) / 8;
    guint64 zero = (guint64) CLAMP (round (self->unit.zero), 0, exp2 (8 * width) - 1);
    for (gsize i = 0; i < size_bytes; i++) {
      guint at = (self->offset + i) & (width - 1);
      bytes[i] = (guint8) (zero >> 8 * (format.big_endian ? width - 1 - at : at));
    }
  }
  return gst_buffer_new_wrapped (bytes, size_bytes);
}

static GstFlowReturn
take_piece (GstCufftUdpSrc *self)
{
  g_autoptr (GError) error = NULL;
  GstFlowReturn flow;

  do {
    flow = gst_cufft_pieces_pop (self->pieces, g_get_monotonic_time () + IDLE_CHECK_US, &self->piece, &error);
    if (flow == GST_FLOW_OK)
      warn_of_trouble (self, FALSE);
  } while (flow == GST_FLOW_OK && !self->piece.buffer);
  if (flow == GST_FLOW_OK)
    begin_piece (self);
  return error ? gst_cufft_error_post (self, error) : flow;
}

static GstFlowReturn
create (GstBaseSrc *base, G_GNUC_UNUSED guint64 offset, G_GNUC_UNUSED guint size, GstBuffer **result)
{
  GstCufftUdpSrc *self = (GstCufftUdpSrc *) base;

  /* By now downstream has made its kernels and plans. */
  if (!self->has_greeted)
    post (self, gst_structure_new ("cufft-listening", "port", G_TYPE_UINT,
                                   (guint) gst_cufft_receiver_port (self->receiver), NULL));
  self->has_greeted = TRUE;
  GstFlowReturn flow = self->piece.buffer ? GST_FLOW_OK : take_piece (self);
  if (flow != GST_FLOW_OK)
    return flow;
  gsize fill_bytes = MIN (self->piece.n_lost_bytes, FILL_BYTES);
  self->piece.n_lost_bytes -= fill_bytes;
  *result = fill_bytes ? make_filling (self, fill_bytes) : g_steal_pointer (&self->piece.buffer);
  GST_BUFFER_OFFSET (*result) = self->offset;
  GST_BUFFER_OFFSET_END (*result) = self->offset += gst_buffer_get_size (*result);
  return GST_FLOW_OK;
}

/* However the stream ends, the totals are posted before its end goes downstream. */
static GstPadProbeReturn
on_event (G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  if (GST_EVENT_TYPE (GST_PAD_PROBE_INFO_EVENT (info)) == GST_EVENT_EOS) {
    const GstCufftReceiverCounts counts = get_counts (data);
    warn_of_trouble (data, TRUE);
    post (data, gst_cufft_report_stats (&counts));
  }
  return GST_PAD_PROBE_OK;
}

/* Bytes have no caps. */
static gboolean
negotiate (G_GNUC_UNUSED GstBaseSrc *base)
{
  return TRUE;
}

static gboolean
decide_allocation (GstBaseSrc *base, GstQuery *query)
{
  g_autoptr (GstAllocator) allocator = NULL;

  if (gst_query_get_n_allocation_params (query))
    gst_query_parse_nth_allocation_param (query, 0, &allocator, NULL);
  gsize good_bytes = gst_cufft_allocator_good_bytes (allocator);
  gst_cufft_pieces_set_memory (((GstCufftUdpSrc *) base)->pieces, good_bytes ? allocator : NULL, good_bytes);
  return TRUE;
}

static gboolean
set_flushing (GstBaseSrc *base, gboolean is_flushing)
{
  GstCufftUdpSrc *self = (GstCufftUdpSrc *) base;

  if (self->pieces)
    gst_cufft_pieces_set_flushing (self->pieces, is_flushing);
  return TRUE;
}

static gboolean
unlock (GstBaseSrc *base)
{
  return set_flushing (base, TRUE);
}

static gboolean
unlock_stop (GstBaseSrc *base)
{
  return set_flushing (base, FALSE);
}

static gboolean
query (GstBaseSrc *base, GstQuery *query)
{
  if (GST_QUERY_TYPE (query) != GST_QUERY_LATENCY)
    return GST_BASE_SRC_CLASS (gst_cufft_udp_src_parent_class)->query (base, query);
  GST_OBJECT_LOCK (base);
  gst_query_set_latency (query, TRUE, ((GstCufftUdpSrc *) base)->latency, GST_CLOCK_TIME_NONE);
  GST_OBJECT_UNLOCK (base);
  return TRUE;
}

static gboolean
check_ranges (const Settings *settings, GError **error)
{
  const struct {
    const gchar *name;
    gdouble value, most;
    const gchar *unit;
  } ranges[] = {
    { "port", settings->port, G_MAXUINT16, "" },
    { "reorder", settings->reorder, GST_CUFFT_MAX_REORDER, " packets" },
    { "reorder-time", settings->reorder_time, LONGEST_SECONDS, " milliseconds" },
    { "max-gap", (gdouble) settings->max_gap, G_MAXUINT32, " packets" },
    { "timeout", settings->timeout, LONGEST_SECONDS, " seconds" },
    { "num-packets", (gdouble) settings->n_packets, 1e18, " packets" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (ranges); i++)
    if (!(ranges[i].value >= 0 && ranges[i].value <= ranges[i].most))
      return gst_cufft_refuse (error, "%s=%.15g: give 0 to %.15g%s", ranges[i].name, ranges[i].value,
                               ranges[i].most, ranges[i].unit);
  return TRUE;
}

static gboolean
open_port (gpointer element, gconstpointer data, GError **error)
{
  GstCufftUdpSrc *self = element;
  const Settings *settings = data;
  GstCufftReceiverSettings wanted = { settings->address, (guint16) settings->port };

  if (!check_ranges (settings, error) ||
      !gst_cufft_text_choice ("on-loss", settings->on_loss, "skip|zero", &self->fills, error) ||
      !gst_cufft_text_bytes ("buffer-size", settings->buffer_size, &wanted.buffer_bytes, error) ||
      !gst_cufft_packet_parser_init (&wanted.parser, settings->sequence, settings->sequence_offset,
                                     settings->header_bytes, settings->stream_id, error))
    return FALSE;
  wanted.sequence =
      (GstCufftSequenceSettings){ wanted.parser.number_bits, (guint) settings->reorder,
                                  llround (settings->reorder_time * 1e3), (guint64) settings->max_gap };
  wanted.timeout_us = (gint64) ceil (settings->timeout * 1e6);
  wanted.n_packets = (guint64) settings->n_packets;
  self->pieces = gst_cufft_pieces_new (MAX (wanted.buffer_bytes, 1));
  GstCufftReceiver *receiver = gst_cufft_receiver_new (&wanted, self->pieces, error);
  if (!receiver)
    return FALSE;

  self->offset = 0;
  self->has_asked = self->has_greeted = FALSE;
  self->reported = (GstCufftReceiverCounts){ 0 };
  self->next_report_us = 0;
  self->pause_us = FIRST_PAUSE_US;
  gint64 wait_us = wanted.parser.number_bits && settings->reorder ? wanted.sequence.wait_us : 0;
  GST_OBJECT_LOCK (self);
  self->receiver = receiver;
  self->latency = (GstClockTime) (GST_CUFFT_RECEIVER_BATCH_US + wait_us) * GST_USECOND;
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

static void
close_port (gpointer element)
{
  GstCufftUdpSrc *self = element;

  GST_OBJECT_LOCK (self);
  if (self->receiver)
    gst_cufft_receiver_free (g_steal_pointer (&self->receiver), &self->last_counts);
  GST_OBJECT_UNLOCK (self);
  gst_clear_buffer (&self->piece.buffer);
  g_clear_pointer (&self->pieces, gst_cufft_pieces_free);
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  static const GstCufftOpening opening = { properties, G_STRUCT_OFFSET (GstCufftUdpSrc, settings),
                                           sizeof (Settings), open_port, close_port };

  if (transition == GST_STATE_CHANGE_PAUSED_TO_PLAYING || transition == GST_STATE_CHANGE_PLAYING_TO_PAUSED)
    gst_cufft_receiver_set_paused (((GstCufftUdpSrc *) element)->receiver,
                                   transition == GST_STATE_CHANGE_PLAYING_TO_PAUSED);
  return gst_cufft_opening_change_state (&opening, gst_cufft_udp_src_parent_class, element, transition);
}

static void
finalize (GObject *object)
{
  gst_cufft_properties_clear (properties, &((GstCufftUdpSrc *) object)->settings);
  G_OBJECT_CLASS (gst_cufft_udp_src_parent_class)->finalize (object);
}

static void
gst_cufft_udp_src_init (GstCufftUdpSrc *self)
{
  gst_base_src_set_live (&self->parent, TRUE);
  gst_base_src_set_automatic_eos (&self->parent, FALSE);
  gst_pad_add_probe (GST_BASE_SRC_PAD (self), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, on_event, self, NULL);
}

static void
gst_cufft_udp_src_class_init (GstCufftUdpSrcClass *klass)
{
  static GstStaticPadTemplate pad =
      GST_STATIC_PAD_TEMPLATE ("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);

  gst_cufft_properties_install (klass, properties, G_STRUCT_OFFSET (GstCufftUdpSrc, settings));
  gst_element_class_add_static_pad_template (element_class, &pad);
  gst_element_class_set_static_metadata (
      element_class, "UDP sample source", "Source/Network",
      "Receives samples in numbered or VITA 49 packets, and reports each loss", PACKAGE);
  G_OBJECT_CLASS (klass)->finalize = finalize;
  element_class->change_state = change_state;
  klass->query = query;
  klass->negotiate = negotiate;
  klass->decide_allocation = decide_allocation;
  klass->unlock = unlock;
  klass->unlock_stop = unlock_stop;
  klass->create = create;
}
