#include "net/pieces.h"

#define DEFAULT_MOST_BYTES (1 << 20)
#define LEAST_BYTES 4096

typedef struct {
  GstCufftPiece piece;
  gsize capacity_bytes;
} Queued;

struct _GstCufftPieces {
  gsize limit_bytes;

  /* The packing thread's. */
  GstCufftPiece open;
  GstMemory *memory; /* mapped, or NULL */
  GstMapInfo map;
  gsize n_bytes, wanted_bytes;

  GMutex lock;
  GCond changed;
  GQueue queue;
  gsize queued_bytes, most_bytes;
  GstAllocator *allocator;
  gboolean is_flushing, has_ended;
  GError *error;
};

GstCufftPieces *
gst_cufft_pieces_new (gsize limit_bytes)
{
  GstCufftPieces *self = g_new0 (GstCufftPieces, 1);

  self->limit_bytes = limit_bytes;
  self->most_bytes = DEFAULT_MOST_BYTES;
  g_mutex_init (&self->lock);
  g_cond_init (&self->changed);
  return self;
}

static GstMemory *
take_memory (GstCufftPieces *self)
{
  gst_memory_unmap (self->memory, &self->map);
  return g_steal_pointer (&self->memory);
}

void
gst_cufft_pieces_free (GstCufftPieces *self)
{
  if (self->memory)
    gst_memory_unref (take_memory (self));
  for (Queued *queued; (queued = g_queue_pop_head (&self->queue)); g_free (queued))
    gst_buffer_unref (queued->piece.buffer);
  gst_clear_object (&self->allocator);
  g_clear_error (&self->error);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->changed);
  g_free (self);
}

GstCufftPiece *
gst_cufft_pieces_close (GstCufftPieces *self)
{
  if (!self->n_bytes)
    return &self->open;
  Queued queued = { self->open, self->map.size };
  GstMemory *memory = take_memory (self);
  gst_memory_resize (memory, 0, self->n_bytes);
  queued.piece.buffer = gst_buffer_new ();
  gst_buffer_append_memory (queued.piece.buffer, memory);
  /* Memory follows the pace of the stream, so that a slow one does not hold a large block for each packet. */
  self->wanted_bytes = MAX (2 * self->n_bytes, self->wanted_bytes / 4 * 3);
  self->n_bytes = 0;
  self->open = (GstCufftPiece){ 0 };

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_queue_push_tail (&self->queue, g_memdup2 (&queued, sizeof queued));
  self->queued_bytes += queued.capacity_bytes;
  g_cond_broadcast (&self->changed);
  return &self->open;
}

/* Any other memory serves where the allocator has none, only more slowly. */
static void
allocate (GstCufftPieces *self, gsize least_bytes)
{
  g_mutex_lock (&self->lock);
  g_autoptr (GstAllocator) allocator = self->allocator ? gst_object_ref (self->allocator) : NULL;
  gsize size_bytes = (gsize) 1 << g_bit_storage (MAX (self->wanted_bytes, LEAST_BYTES) - 1);
  size_bytes = MAX (MIN (size_bytes, self->most_bytes), least_bytes);
  g_mutex_unlock (&self->lock);

  GstMemory *memory = gst_allocator_alloc (allocator, size_bytes, NULL);
  self->memory = gst_memory_make_mapped (memory ? memory : gst_allocator_alloc (NULL, size_bytes, NULL),
                                         &self->map, GST_MAP_WRITE);
}

guint8 *
gst_cufft_pieces_reserve (GstCufftPieces *self, gsize *size_bytes)
{
  if (self->memory && self->map.size - self->n_bytes < *size_bytes) {
    if (self->n_bytes)
      gst_cufft_pieces_close (self);
    else
      gst_memory_unref (take_memory (self));
  }
  if (!self->memory)
    allocate (self, *size_bytes);
  *size_bytes = self->map.size - self->n_bytes;
  return self->map.data + self->n_bytes;
}

void
gst_cufft_pieces_add (GstCufftPieces *self, const guint8 *payload, gsize size_bytes, gint64 arrival_us)
{
  gsize room_bytes = size_bytes;
  guint8 *place = gst_cufft_pieces_reserve (self, &room_bytes);

  if (place != payload)
    memcpy (place, payload, size_bytes);
  if (!self->n_bytes)
    self->open.arrival_us = arrival_us;
  self->n_bytes += size_bytes;
}

gboolean
gst_cufft_pieces_is_open (const GstCufftPieces *self)
{
  return self->n_bytes > 0;
}

gboolean
gst_cufft_pieces_wait_for_room (GstCufftPieces *self, gint64 until_us)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (self->queued_bytes >= self->limit_bytes)
    if (!g_cond_wait_until (&self->changed, &self->lock, until_us))
      return FALSE;
  return TRUE;
}

void
gst_cufft_pieces_end (GstCufftPieces *self, const GError *error)
{
  gst_cufft_pieces_close (self);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  self->has_ended = TRUE;
  self->error = error ? g_error_copy (error) : NULL;
  g_cond_broadcast (&self->changed);
}

void
gst_cufft_pieces_set_memory (GstCufftPieces *self, GstAllocator *allocator, gsize most_bytes)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  gst_object_replace ((GstObject **) &self->allocator, (GstObject *) allocator);
  self->most_bytes = most_bytes ? most_bytes : DEFAULT_MOST_BYTES;
}

GstFlowReturn
gst_cufft_pieces_pop (GstCufftPieces *self, gint64 until_us, GstCufftPiece *piece, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  *piece = (GstCufftPiece){ 0 };
  while (!self->is_flushing && !self->has_ended && !self->queue.length)
    if (!g_cond_wait_until (&self->changed, &self->lock, until_us))
      return GST_FLOW_OK;
  if (self->is_flushing)
    return GST_FLOW_FLUSHING;
  g_autofree Queued *queued = g_queue_pop_head (&self->queue);
  if (!queued && self->error)
    g_propagate_error (error, g_error_copy (self->error));
  if (!queued)
    return self->error ? GST_FLOW_ERROR : GST_FLOW_EOS;
  *piece = queued->piece;
  self->queued_bytes -= queued->capacity_bytes;
  g_cond_broadcast (&self->changed);
  return GST_FLOW_OK;
}

void
gst_cufft_pieces_set_flushing (GstCufftPieces *self, gboolean is_flushing)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->is_flushing = is_flushing;
  g_cond_broadcast (&self->changed);
}
