#include "net/sequence.h"

#include <string.h>

/* A longer jump is believed only when the next packet bears it out, so that one damaged number costs one
 * packet. */
#define TRUSTED_JUMP 1024
/* The packets whose fate is remembered: a power of two. */
#define HISTORY 8192
/* The network repeats a packet soon. After a silence this long, or this many packets behind its number 0,
 * it is the sender that repeats itself. */
#define QUIET_US 250000
#define ECHO_PACKETS 64

/* In the history. Any other mark is the fingerprint of a payload. */
enum { NEVER_SEEN, GIVEN_UP };

typedef struct {
  GBytes *payload; /* NULL if there is none */
  guint64 number;
  gint64 arrival_us;
} Held;

struct _GstCufftSequence {
  GstCufftSequenceSettings settings;
  GstCufftSequenceSink sink;
  GstCufftSequenceCounts counts;
  guint64 mask;

  gboolean has_number; /* `next` means something */
  gboolean is_flowing; /* a payload has been delivered; until then an earlier one may still come */
  guint64 next;        /* unwrapped, as are the numbers in `held` */
  guint64 end;         /* after the highest number so far */
  guint64 n_missing;   /* given up since the last payload */
  gsize last_bytes;
  gint64 last_us;

  Held *held; /* a ring for the numbers from `next` to `next` + n_reorder */
  guint ring_mask, n_held;
  Held suspect;
  guint32 history[HISTORY];
};

GstCufftSequence *
gst_cufft_sequence_new (const GstCufftSequenceSettings *settings, const GstCufftSequenceSink *sink)
{
  GstCufftSequence *self = g_new0 (GstCufftSequence, 1);

  self->settings = *settings;
  self->sink = *sink;
  self->mask = settings->number_bits ? G_MAXUINT64 >> (64 - settings->number_bits) : 0;
  self->settings.n_reorder = (guint) MIN (settings->n_reorder, self->mask / 4);
  self->ring_mask = (1u << g_bit_storage (self->settings.n_reorder)) - 1;
  self->held = g_new0 (Held, self->ring_mask + 1);
  return self;
}

void
gst_cufft_sequence_free (GstCufftSequence *self)
{
  for (guint i = 0; i <= self->ring_mask; i++)
    g_bytes_unref (self->held[i].payload);
  g_bytes_unref (self->suspect.payload);
  g_free (self->held);
  g_free (self);
}

const GstCufftSequenceCounts *
gst_cufft_sequence_counts (const GstCufftSequence *self)
{
  return &self->counts;
}

/* The shorter way round. */
static gint64
distance (const GstCufftSequence *self, guint64 from, guint64 to)
{
  guint64 forward = (to - from) & self->mask;

  return (gint64) (forward > self->mask / 2 ? forward | ~self->mask : forward);
}

/* Of a payload's two ends, which tells a duplicate from new data under an old number. */
static guint32
fingerprint (const guint8 *payload, gsize size_bytes)
{
  gsize n_bytes = MIN (size_bytes, sizeof (guint64));
  guint64 head = 0, tail = 0;

  memcpy (&head, payload, n_bytes);
  memcpy (&tail, payload + size_bytes - n_bytes, n_bytes);
  return (guint32) (((head * 0x9e3779b97f4a7c15u + tail) * 0x9e3779b97f4a7c15u) >> 32) | 2;
}

/* A lost packet is taken to be as large as the larger of its neighbours, since a short one ends a burst. */
static void
deliver (GstCufftSequence *self, const guint8 *payload, gsize size_bytes, gint64 arrival_us)
{
  if (!self->is_flowing) {
    self->sink.start (self->sink.data);
  } else if (self->n_missing) {
    guint64 n_bytes = self->n_missing * MAX (size_bytes, self->last_bytes);
    self->counts.n_lost += self->n_missing;
    self->counts.n_lost_bytes += n_bytes;
    self->sink.lose (self->sink.data, self->n_missing, n_bytes);
  }
  self->is_flowing = TRUE;
  self->n_missing = 0;
  self->last_bytes = size_bytes;
  self->history[self->next++ % HISTORY] = fingerprint (payload, size_bytes);
  self->counts.n_delivered++;
  self->sink.deliver (self->sink.data, payload, size_bytes, arrival_us);
}

static void
mark_given_up (GstCufftSequence *self, guint64 n_before_next)
{
  for (guint64 i = 1; i <= MIN (n_before_next, HISTORY); i++)
    self->history[(self->next - i) % HISTORY] = GIVEN_UP;
}

/* Moves on by `n_steps`, past holes too, and then for as long as packets are there. */
static void
advance (GstCufftSequence *self, guint64 n_steps)
{
  for (;;) {
    Held *held = &self->held[self->next & self->ring_mask];
    guint64 n_taken = held->payload || self->n_held ? 1 : n_steps;
    if (held->payload) {
      g_autoptr (GBytes) payload = g_steal_pointer (&held->payload);
      self->n_held--;
      deliver (self, g_bytes_get_data (payload, NULL), g_bytes_get_size (payload), held->arrival_us);
    } else if (n_steps) {
      self->next += n_taken;
      self->n_missing += n_taken;
      mark_given_up (self, n_taken);
    } else {
      return;
    }
    n_steps -= MIN (n_steps, n_taken);
  }
}

/* `number` is `next` or later. */
static void
place (GstCufftSequence *self, guint64 number, const guint8 *payload, gsize size_bytes, gint64 now_us)
{
  guint n_reorder = self->settings.n_reorder;

  if (number - self->next > n_reorder)
    advance (self, number - self->next - n_reorder);
  Held *held = &self->held[number & self->ring_mask];
  if (held->payload) {
    self->counts.n_duplicates++;
    return;
  }
  if ((gint64) (number - self->end) < 0)
    self->counts.n_reordered++;
  else
    self->end = number + 1;
  self->last_us = now_us;
  if (number == self->next && (self->is_flowing || !n_reorder)) {
    deliver (self, payload, size_bytes, now_us);
    advance (self, 0);
  } else {
    *held = (Held){ g_bytes_new (payload, size_bytes), number, now_us };
    self->n_held++;
  }
}

static void
begin (GstCufftSequence *self, guint64 number)
{
  self->next = self->end = number;
  self->has_number = TRUE;
  memset (self->history, NEVER_SEEN, sizeof self->history);
  mark_given_up (self, self->settings.n_reorder);
}

static void
drop_suspect (GstCufftSequence *self)
{
  self->counts.n_stray += self->suspect.payload != NULL;
  g_clear_pointer (&self->suspect.payload, g_bytes_unref);
}

void
gst_cufft_sequence_finish (GstCufftSequence *self)
{
  if (self->n_held)
    advance (self, self->end - self->next);
  drop_suspect (self);
  self->has_number = self->is_flowing = FALSE;
}

/* Two packets agree on a new place. Senders count from 0 or 1, so a jump to there is no loss. */
static void
follow_jump (GstCufftSequence *self, Held earlier, Held later)
{
  gint64 gap = distance (self, self->end, earlier.number);

  if (gap < 0 || (guint64) gap > self->settings.max_gap || earlier.number <= 1) {
    gst_cufft_sequence_finish (self);
    begin (self, earlier.number);
    self->counts.n_restarts++;
    gap = 0;
  }
  later.number = self->end + (guint64) gap + (guint64) distance (self, earlier.number, later.number);
  earlier.number = self->end + (guint64) gap;
  for (guint i = 0; i < 2; i++) {
    const Held *held = i ? &later : &earlier;
    place (self, held->number, g_bytes_get_data (held->payload, NULL), g_bytes_get_size (held->payload),
           MAX (earlier.arrival_us, later.arrival_us));
    g_bytes_unref (held->payload);
  }
}

/* The counter for a packet that lies `ahead` (below 0) and has been dealt with; NULL if it is news. */
static guint64 *
counter_of_old (GstCufftSequence *self, gint64 ahead, guint64 number, guint32 print, gint64 now_us)
{
  if (ahead >= 0 || ahead < -HISTORY || (!number && ahead < -ECHO_PACKETS))
    return NULL;
  guint32 mark = self->history[(self->next + (guint64) ahead) % HISTORY];
  if (mark == GIVEN_UP)
    return &self->counts.n_late;
  return mark == print && now_us - self->last_us < QUIET_US ? &self->counts.n_duplicates : NULL;
}

static void
push_unexpected (GstCufftSequence *self, gint64 ahead, guint64 number, const guint8 *payload,
                 gsize size_bytes, gint64 now_us)
{
  guint64 *counter = counter_of_old (self, ahead, number, fingerprint (payload, size_bytes), now_us);
  gint64 apart = self->suspect.payload ? distance (self, self->suspect.number, number) : 0;
  gboolean confirms = counter ? apart == 1 : apart && apart >= -TRUSTED_JUMP && apart <= TRUSTED_JUMP;

  if (counter && !confirms) {
    ++*counter;
    return;
  }
  const Held packet = { g_bytes_new (payload, size_bytes), number, now_us }, suspect = self->suspect;
  if (confirms) {
    self->suspect.payload = NULL;
    follow_jump (self, apart > 0 ? suspect : packet, apart > 0 ? packet : suspect);
  } else {
    drop_suspect (self);
    self->suspect = packet;
  }
}

gboolean
gst_cufft_sequence_is_next (const GstCufftSequence *self, guint64 number)
{
  return self->is_flowing && !self->n_held && !distance (self, self->next, number);
}

void
gst_cufft_sequence_push (GstCufftSequence *self, guint64 number, const guint8 *payload, gsize size_bytes,
                         gint64 now_us)
{
  guint n_reorder = self->settings.n_reorder;

  if (!self->has_number)
    begin (self, number);
  gint64 ahead = distance (self, self->next, number);
  if (!self->is_flowing && ahead < 0 && self->end - self->next - (guint64) ahead <= n_reorder + 1) {
    self->next += (guint64) ahead;
    ahead = 0;
  }
  gboolean may_be_restart = !number || self->suspect.payload;
  guint64 trusted =
      self->end - self->next + MIN (may_be_restart ? n_reorder : TRUSTED_JUMP, self->settings.max_gap);
  if (ahead < 0 || (guint64) ahead > MAX (trusted, n_reorder)) {
    push_unexpected (self, ahead, number, payload, size_bytes, now_us);
    return;
  }
  drop_suspect (self);
  place (self, self->next + (guint64) ahead, payload, size_bytes, now_us);
}

void
gst_cufft_sequence_push_unnumbered (GstCufftSequence *self, guint64 n_lost, const guint8 *payload,
                                    gsize size_bytes, gint64 now_us)
{
  self->n_missing = n_lost;
  deliver (self, payload, size_bytes, now_us);
}

gint64
gst_cufft_sequence_expire (GstCufftSequence *self, gint64 now_us)
{
  gint64 deadline_us = G_MAXINT64;

  /* From the highest number down, so that the packets that stay are the ones that set the deadline. */
  for (guint64 n_steps = self->n_held ? self->end - self->next : 0; n_steps; n_steps--) {
    const Held *held = &self->held[(self->next + n_steps - 1) & self->ring_mask];
    if (held->payload && now_us - held->arrival_us >= self->settings.wait_us) {
      advance (self, n_steps);
      break;
    }
    if (held->payload)
      deadline_us = MIN (deadline_us, held->arrival_us + self->settings.wait_us);
  }
  return self->n_held ? deadline_us : G_MAXINT64;
}
