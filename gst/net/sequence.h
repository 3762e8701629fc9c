/* Puts numbered packets in order, and finds the holes, the duplicates and a sender that has started again. It
 * knows no socket and no clock: times are the caller's, in microseconds, and never go back. One thread at a
 * time. */
#pragma once

#include <glib.h>

#define GST_CUFFT_MAX_REORDER 4096

typedef struct _GstCufftSequence GstCufftSequence;

typedef struct {
  guint number_bits; /* 8 to 64; 0 for gst_cufft_sequence_push_unnumbered() alone */
  guint n_reorder;   /* packets that may overtake another, up to GST_CUFFT_MAX_REORDER */
  gint64 wait_us;    /* the longest that a packet waits for an earlier one */
  guint64 max_gap;   /* a longer jump forward is a restart, not a loss */
} GstCufftSequenceSettings;

/* The stream as it should have come. The functions are called from within those below. */
typedef struct {
  void (*start) (gpointer data); /* before the first payload, and after a break of unknown length */
  void (*lose) (gpointer data, guint64 n_packets, guint64 n_bytes); /* always between two payloads */
  void (*deliver) (gpointer data, const guint8 *payload, gsize size_bytes, gint64 arrival_us);
  gpointer data;
} GstCufftSequenceSink;

/* Each packet that is pushed ends up in one of the first four. */
typedef struct {
  guint64 n_delivered, n_duplicates;
  guint64 n_late;  /* came after they had been given up */
  guint64 n_stray; /* had a number far from those before and after */
  guint64 n_reordered, n_lost, n_lost_bytes, n_restarts;
} GstCufftSequenceCounts;

GstCufftSequence *gst_cufft_sequence_new (const GstCufftSequenceSettings *settings,
                                          const GstCufftSequenceSink *sink);
void gst_cufft_sequence_free (GstCufftSequence *sequence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCufftSequence, gst_cufft_sequence_free)

/* Whether a push of `number` would deliver that payload and do nothing else. */
gboolean gst_cufft_sequence_is_next (const GstCufftSequence *sequence, guint64 number);

/* `payload` has one byte or more, and is copied if it has to wait. */
void gst_cufft_sequence_push (GstCufftSequence *sequence, guint64 number, const guint8 *payload,
                              gsize size_bytes, gint64 now_us);

/* For a packet that is known to come next, after `n_lost` others. */
void gst_cufft_sequence_push_unnumbered (GstCufftSequence *sequence, guint64 n_lost, const guint8 *payload,
                                         gsize size_bytes, gint64 now_us);

/* Gives up the holes that have been waited for long enough. Returns when to call again, or G_MAXINT64. */
gint64 gst_cufft_sequence_expire (GstCufftSequence *sequence, gint64 now_us);

/* Delivers all that waits. The next packet starts a stream. */
void gst_cufft_sequence_finish (GstCufftSequence *sequence);

const GstCufftSequenceCounts *gst_cufft_sequence_counts (const GstCufftSequence *sequence);
