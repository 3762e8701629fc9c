#include "net/receiver.h"

#include <errno.h>
#include <gio/gio.h>
#include <sys/socket.h>

#define BATCH 64
/* No power of two, or all the headers would compete for the same cache lines. */
#define SLOT_BYTES (GST_CUFFT_MAX_DATAGRAM_BYTES + 65)
/* After a batch that was not full. Sleeping in the socket instead would cost a wake-up for each packet. */
#define NAP_US 50
#define FULL_QUEUE_CHECK_US 10000

/* Where one datagram of a batch lands. Its header and anything unforeseen go to `bytes`, and what is expected
 * to be its payload goes straight to its place in the open piece. */
typedef struct {
  struct iovec parts[3];
  union {
    gchar space[CMSG_SPACE (sizeof (guint32))];
    gsize alignment;
  } control;
  guint8 *bytes;
} Slot;

struct _GstCufftReceiver {
  GSocket *socket;
  guint16 port;
  GCancellable *stop;
  GThread *thread;
  gint n_switches; /* atomic; between playing and paused, so odd while paused */

  /* The thread's. */
  GstCufftReceiverSettings settings;
  GstCufftPieces *pieces;
  GstCufftSequence *sequence;
  GstCufftReceiverCounts counts;
  GstCufftPacket expected; /* the last data packet; its payload has no bytes before the first */
  guint32 n_dropped;       /* the kernel's own count, as of the last datagram */
  guint64 n_unreported;    /* of those, since the last data packet */
  guint64 n_passed;        /* delivered or lost */
  gint64 last_us;          /* of the last datagram; 0 before the first */
  gint64 closed_us;
  gint n_known_switches;
  Slot slots[BATCH];
  struct mmsghdr messages[BATCH];
  guint8 *scratch;

  GMutex lock;
  GstCufftReceiverCounts published;
};

static gboolean
has_enough (const GstCufftReceiver *self)
{
  return self->settings.n_packets && self->n_passed >= self->settings.n_packets;
}

static void
on_start (gpointer data)
{
  gst_cufft_pieces_close (((GstCufftReceiver *) data)->pieces)->is_start = TRUE;
}

static void
on_loss (gpointer data, guint64 n_packets, guint64 n_bytes)
{
  GstCufftReceiver *self = data;
  GstCufftPiece *next = gst_cufft_pieces_close (self->pieces);

  next->n_lost = n_packets;
  next->n_lost_bytes = n_bytes;
  self->n_passed += n_packets;
}

static void
on_payload (gpointer data, const guint8 *payload, gsize size_bytes, gint64 arrival_us)
{
  GstCufftReceiver *self = data;

  if (has_enough (self))
    return;
  gst_cufft_pieces_add (self->pieces, payload, size_bytes, arrival_us);
  self->counts.n_bytes += size_bytes;
  self->n_passed++;
}

/* Lays the slots out for packets like the last, and returns how many have a place. */
static guint
prepare_batch (GstCufftReceiver *self)
{
  gsize head_bytes = self->expected.header_bytes, body_bytes = self->expected.payload_bytes;
  gsize room_bytes = body_bytes;
  guint8 *place = body_bytes ? gst_cufft_pieces_reserve (self->pieces, &room_bytes) : NULL;
  guint n_slots = body_bytes ? (guint) MIN (room_bytes / body_bytes, BATCH) : BATCH;

  for (guint i = 0; i < n_slots; i++) {
    Slot *slot = &self->slots[i];
    slot->parts[0] = (struct iovec){ slot->bytes, head_bytes };
    slot->parts[1] = (struct iovec){ place ? place + i * body_bytes : slot->bytes, body_bytes };
    slot->parts[2] = (struct iovec){ slot->bytes + head_bytes + body_bytes,
                                     GST_CUFFT_MAX_DATAGRAM_BYTES - head_bytes - body_bytes };
    self->messages[i].msg_hdr = (struct msghdr){ .msg_iov = slot->parts,
                                                 .msg_iovlen = G_N_ELEMENTS (slot->parts),
                                                 .msg_control = &slot->control,
                                                 .msg_controllen = sizeof slot->control };
  }
  return n_slots;
}

/* Brings up to `most_bytes` of a datagram's middle back to its slot. */
static void
fetch_body (GstCufftReceiver *self, guint i, gsize most_bytes)
{
  const struct iovec *parts = self->slots[i].parts;
  gsize size_bytes = self->messages[i].msg_len - MIN (self->messages[i].msg_len, parts[0].iov_len);

  memcpy (self->slots[i].bytes + parts[0].iov_len, parts[1].iov_base,
          MIN (MIN (size_bytes, parts[1].iov_len), most_bytes));
}

static void
fetch_bodies (GstCufftReceiver *self, guint first, guint end)
{
  for (guint i = first; i < end; i++)
    fetch_body (self, i, G_MAXSIZE);
}

static void
note_overflows (GstCufftReceiver *self, struct msghdr *message)
{
  const struct cmsghdr *control = CMSG_FIRSTHDR (message);
  guint32 n_dropped = self->n_dropped;

  if (control && control->cmsg_level == SOL_SOCKET && control->cmsg_type == SO_RXQ_OVFL)
    memcpy (&n_dropped, CMSG_DATA (control), sizeof n_dropped);
  self->counts.n_overflows += n_dropped - self->n_dropped;
  self->n_unreported += n_dropped - self->n_dropped;
  self->n_dropped = n_dropped;
}

static void
count_unused (GstCufftReceiver *self, GstCufftPacketKind kind, const GstCufftPacket *packet, guint size_bytes)
{
  GstCufftReceiverCounts *counts = &self->counts;

  if (kind == GST_CUFFT_PACKET_CONTROL) {
    counts->n_control++;
  } else if (kind == GST_CUFFT_PACKET_FOREIGN) {
    counts->n_foreign++;
    counts->foreign_id = packet->stream_id;
    counts->stream_id = (guint32) self->settings.parser.stream_id;
  } else if (kind == GST_CUFFT_PACKET_SHORT) {
    counts->n_bad++;
    g_snprintf (counts->last_bad, sizeof counts->last_bad,
                "a packet of %u bytes is too short to hold samples behind a header of %zu bytes", size_bytes,
                packet->header_bytes);
  } else {
    counts->n_bad++;
    g_snprintf (counts->last_bad, sizeof counts->last_bad,
                "a packet of %u bytes is not VITA 49, or does not have the size that it states", size_bytes);
  }
}

/* Payloads stay where they have landed for as long as each packet is the one foreseen. At the first that is
 * not, the rest of the batch moves out of the way. */
static void
take_batch (GstCufftReceiver *self, guint n_messages, gboolean is_in_place, gint64 now_us)
{
  gboolean is_numbered = self->settings.parser.number_bits > 0;

  for (guint i = 0; i < n_messages && !has_enough (self); i++) {
    const Slot *slot = &self->slots[i];
    GstCufftPacket packet;
    if (is_in_place)
      fetch_body (self, i, GST_CUFFT_MAX_VITA_HEADER_BYTES);
    note_overflows (self, &self->messages[i].msg_hdr);
    GstCufftPacketKind kind =
        gst_cufft_packet_parse (&self->settings.parser, slot->bytes, self->messages[i].msg_len, &packet);
    if (is_in_place &&
        (kind != GST_CUFFT_PACKET_DATA || packet.header_bytes != slot->parts[0].iov_len ||
         packet.payload_bytes != slot->parts[1].iov_len || (!is_numbered && self->n_unreported) ||
         !gst_cufft_sequence_is_next (self->sequence, packet.number))) {
      is_in_place = FALSE;
      fetch_bodies (self, i, n_messages);
    }
    if (kind != GST_CUFFT_PACKET_DATA) {
      count_unused (self, kind, &packet, self->messages[i].msg_len);
      continue;
    }
    const guint8 *payload = is_in_place ? slot->parts[1].iov_base : slot->bytes + packet.header_bytes;
    if (is_numbered)
      gst_cufft_sequence_push (self->sequence, packet.number, payload, packet.payload_bytes, now_us);
    else
      gst_cufft_sequence_push_unnumbered (self->sequence, self->n_unreported, payload, packet.payload_bytes,
                                          now_us);
    self->n_unreported = 0;
    self->expected = packet;
  }
}

static void
publish_counts (GstCufftReceiver *self)
{
  self->counts.sequence = *gst_cufft_sequence_counts (self->sequence);
  g_mutex_lock (&self->lock);
  self->published = self->counts;
  g_mutex_unlock (&self->lock);
}

/* A packet after a pause goes on at once, and a fast stream wakes the next thread only so often. Returns
 * whether payloads are left waiting. */
static gboolean
close_when_due (GstCufftReceiver *self, gint64 now_us)
{
  if (gst_cufft_pieces_is_open (self->pieces) && now_us - self->closed_us >= GST_CUFFT_RECEIVER_BATCH_US) {
    gst_cufft_pieces_close (self->pieces);
    self->closed_us = now_us;
  }
  return gst_cufft_pieces_is_open (self->pieces);
}

/* With the socket empty: passes on all that need not wait, and sleeps. FALSE once the silence is too long. */
static gboolean
wait_for_datagram (GstCufftReceiver *self, gint64 now_us)
{
  gint64 end_us =
      self->settings.timeout_us && self->last_us ? self->last_us + self->settings.timeout_us : G_MAXINT64;
  gint64 until_us = gst_cufft_sequence_expire (self->sequence, now_us);

  publish_counts (self);
  gboolean is_holding = close_when_due (self, now_us);
  until_us = MIN (until_us, end_us);
  if (is_holding)
    g_usleep (NAP_US);
  else if (now_us < until_us && !has_enough (self))
    g_socket_condition_timed_wait (
        self->socket, G_IO_IN, until_us == G_MAXINT64 ? -1 : MIN (until_us - now_us, G_TIME_SPAN_HOUR) + 999,
        self->stop, NULL);
  return now_us < end_us;
}

/* FALSE at the end of the stream. */
static gboolean
receive_once (GstCufftReceiver *self, GError **error)
{
  guint n_slots = prepare_batch (self);
  gint64 before_us = g_get_monotonic_time ();
  gint n_messages = recvmmsg (g_socket_get_fd (self->socket), self->messages, n_slots, MSG_DONTWAIT, NULL);

  if (n_messages < 0 && errno != EAGAIN && errno != EINTR)
    return gst_cufft_fail (error, "port %u cannot be read: %s", self->port, g_strerror (errno));
  if (n_messages <= 0)
    return wait_for_datagram (self, before_us);
  self->last_us = g_get_monotonic_time ();
  gint n_switches = g_atomic_int_get (&self->n_switches);
  gboolean has_switched = n_switches != self->n_known_switches;
  if (has_switched) {
    fetch_bodies (self, 0, (guint) n_messages);
    gst_cufft_sequence_finish (self->sequence);
    self->n_known_switches = n_switches;
  }
  if (n_switches % 2 == 0)
    take_batch (self, (guint) n_messages, !has_switched, self->last_us);
  /* Only with the socket empty is a packet known not to have come. */
  gboolean is_drained = (guint) n_messages < n_slots;
  if (is_drained)
    gst_cufft_sequence_expire (self->sequence, before_us);
  publish_counts (self);
  close_when_due (self, self->last_us);
  if (is_drained)
    g_usleep (NAP_US);
  return TRUE;
}

static gpointer
run (gpointer data)
{
  GstCufftReceiver *self = data;
  g_autoptr (GError) error = NULL;
  gboolean goes_on = TRUE;

  while (goes_on && !has_enough (self) && !g_cancellable_is_cancelled (self->stop))
    if (gst_cufft_pieces_wait_for_room (self->pieces, g_get_monotonic_time () + FULL_QUEUE_CHECK_US))
      goes_on = receive_once (self, &error);
  if (!has_enough (self))
    gst_cufft_sequence_finish (self->sequence);
  publish_counts (self);
  gst_cufft_pieces_end (self->pieces, error);
  return NULL;
}

static GSocket *
bind_socket (const GstCufftReceiverSettings *settings, GError **error)
{
  g_autofree gchar *text = g_strstrip (g_strdup (settings->address));
  g_autoptr (GInetAddress) address =
      g_inet_address_new_from_string (g_ascii_strcasecmp (text, "localhost") == 0 ? "127.0.0.1" : text);
  g_autoptr (GError) cause = NULL;

  if (!address || g_inet_address_get_is_multicast (address)) {
    gst_cufft_refuse (error,
                      "address=%s: %sgive a numeric address of this machine, such as 127.0.0.1, or 0.0.0.0 "
                      "for all of them",
                      settings->address, address ? "multicast groups are not joined; " : "");
    return NULL;
  }
  g_autoptr (GSocketAddress) local = g_inet_socket_address_new (address, settings->port);
  g_autoptr (GSocket) socket = g_socket_new (g_inet_address_get_family (address), G_SOCKET_TYPE_DATAGRAM,
                                             G_SOCKET_PROTOCOL_UDP, &cause);
  /* No reuse of the address: two readers of one port would each get a part of the stream. */
  if (socket && g_socket_set_option (socket, SOL_SOCKET, SO_RXQ_OVFL, 1, &cause) &&
      g_socket_set_option (socket, SOL_SOCKET, SO_RCVBUF, (gint) MIN (settings->buffer_bytes, G_MAXINT / 2),
                           &cause) &&
      g_socket_bind (socket, local, FALSE, &cause))
    return g_steal_pointer (&socket);
  if (g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_ADDRESS_IN_USE))
    gst_cufft_fail (error, "port=%u is in use on %s: stop the program that reads it, or give another port",
                    settings->port, text);
  else
    gst_cufft_fail (error,
                    "address=%s port=%u: %s; give this machine's address, not the sender's, and a port "
                    "above 1023",
                    text, settings->port, cause->message);
  return NULL;
}

GstCufftReceiver *
gst_cufft_receiver_new (const GstCufftReceiverSettings *settings, GstCufftPieces *pieces, GError **error)
{
  g_autoptr (GSocket) socket = bind_socket (settings, error);
  g_autoptr (GSocketAddress) local = socket ? g_socket_get_local_address (socket, error) : NULL;
  gint granted_bytes;

  if (!local || !g_socket_get_option (socket, SOL_SOCKET, SO_RCVBUF, &granted_bytes, error))
    return NULL;
  GstCufftReceiver *self = g_new0 (GstCufftReceiver, 1);
  self->socket = g_steal_pointer (&socket);
  self->port = g_inet_socket_address_get_port (G_INET_SOCKET_ADDRESS (local));
  self->stop = g_cancellable_new ();
  self->settings = *settings;
  self->pieces = pieces;
  self->sequence = gst_cufft_sequence_new (&settings->sequence,
                                           &(GstCufftSequenceSink){ on_start, on_loss, on_payload, self });
  /* Linux reports twice the size, for its own bookkeeping. */
  self->counts.buffer_bytes = (gsize) granted_bytes / 2;
  self->published = self->counts;
  self->scratch = g_malloc_n (BATCH, SLOT_BYTES);
  for (gsize i = 0; i < BATCH; i++)
    self->slots[i].bytes = self->scratch + i * SLOT_BYTES;
  g_mutex_init (&self->lock);
  self->thread = g_thread_new ("cufft-udp", run, self);
  return self;
}

void
gst_cufft_receiver_free (GstCufftReceiver *self, GstCufftReceiverCounts *counts)
{
  g_cancellable_cancel (self->stop);
  g_thread_join (self->thread);
  *counts = self->published;
  gst_cufft_sequence_free (self->sequence);
  g_object_unref (self->stop);
  g_object_unref (self->socket);
  g_mutex_clear (&self->lock);
  g_free (self->scratch);
  g_free (self);
}

guint16
gst_cufft_receiver_port (const GstCufftReceiver *self)
{
  return self->port;
}

GstCufftReceiverCounts
gst_cufft_receiver_counts (GstCufftReceiver *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->published;
}

void
gst_cufft_receiver_set_paused (GstCufftReceiver *self, gboolean is_paused)
{
  if (g_atomic_int_get (&self->n_switches) % 2 != is_paused)
    g_atomic_int_inc (&self->n_switches);
}
