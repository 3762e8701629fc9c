/* Packs payloads into buffers on one thread, and queues them, with the holes between, for another. */
#pragma once

#include "tensor/error.h"

/* Payloads that follow one another with no hole. */
typedef struct {
  GstBuffer *buffer;
  gboolean is_start;            /* it does not go on from anything before it */
  gint64 arrival_us;            /* of its first packet, by g_get_monotonic_time() */
  guint64 n_lost, n_lost_bytes; /* the packets that are missing in front of it */
} GstCufftPiece;

typedef struct _GstCufftPieces GstCufftPieces;

/* The queue counts as full when its memory has reached `limit_bytes`. */
GstCufftPieces *gst_cufft_pieces_new (gsize limit_bytes);
void gst_cufft_pieces_free (GstCufftPieces *pieces);

/* The packing thread's. */

/* Where the next payload will go, with room for `*size_bytes` or more, which it sets to all the room. This
 * may close the open piece. */
guint8 *gst_cufft_pieces_reserve (GstCufftPieces *pieces, gsize *size_bytes);

/* Copies `payload`, unless it lies there already. */
void gst_cufft_pieces_add (GstCufftPieces *pieces, const guint8 *payload, gsize size_bytes,
                           gint64 arrival_us);

/* Queues the open piece if it holds anything, and returns the next, for the caller to say what precedes it.
 */
GstCufftPiece *gst_cufft_pieces_close (GstCufftPieces *pieces);

/* Whether the open piece holds anything. */
gboolean gst_cufft_pieces_is_open (const GstCufftPieces *pieces);

/* Blocks while the queue is full, up to the monotonic time `until_us`. FALSE if it still is. */
gboolean gst_cufft_pieces_wait_for_room (GstCufftPieces *pieces, gint64 until_us);

/* Nothing more will come, for the reason `error` unless that is NULL. */
void gst_cufft_pieces_end (GstCufftPieces *pieces, const GError *error);

/* Any thread's. */

/* For the pieces not yet begun. `allocator` may be NULL. */
void gst_cufft_pieces_set_memory (GstCufftPieces *pieces, GstAllocator *allocator, gsize most_bytes);

/* Blocks for the next piece, up to `until_us`; its buffer is then NULL. Returns OK, FLUSHING, EOS or ERROR.
 */
GstFlowReturn gst_cufft_pieces_pop (GstCufftPieces *pieces, gint64 until_us, GstCufftPiece *piece,
                                    GError **error);
void gst_cufft_pieces_set_flushing (GstCufftPieces *pieces, gboolean is_flushing);
