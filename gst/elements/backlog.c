#include "elements/backlog.h"

/* Chunks are dropped sooner than their age demands once they hold this much, and are more than a few. */
#define MAX_WAITING_BYTES ((gsize) 256 << 20)
#define FEW_CHUNKS 4
/* With no rate to compare it to, feeding is quick if it takes as long as a few hand-offs between threads. */
#define QUICK_US 200

typedef struct {
  GstCufftRow *row;
  GstCufftChunk chunk;
  GstCufftMark mark;
  gint64 arrival_us;
} Waiting;

struct _GstCufftBacklog {
  GstCufftFeedFunc feed;
  gpointer element;
  GThread *thread;
  gboolean has_shed;

  GMutex lock;
  GCond filled, emptied;
  GQueue waiting;
  gsize size_bytes;
  gboolean is_feeding, was_quick, stops;
  GstFlowReturn flow;
};

static gsize
count_bytes (const Waiting *waiting)
{
  return gst_cufft_row_input_bytes (waiting->row, 0, waiting->chunk.n_frames);
}

static void
waiting_free (gpointer data)
{
  Waiting *waiting = data;

  gst_cufft_chunk_clear (&waiting->chunk);
  gst_cufft_row_unref (waiting->row);
  g_free (waiting);
}

/* The functions down to gst_cufft_backlog_new() are called with the lock. */
static void
drop_all (GstCufftBacklog *backlog)
{
  g_queue_clear_full (&backlog->waiting, waiting_free);
  backlog->size_bytes = 0;
}

static void
feed_unlocked (GstCufftBacklog *backlog, GstCufftRow *row, const GstCufftChunk *chunk, GstCufftMark mark)
{
  GstClockTime duration = gst_cufft_mark_elapsed (row->chain.inputs[0].info, chunk->n_frames);
  gint64 start_us = g_get_monotonic_time ();

  backlog->is_feeding = TRUE;
  g_mutex_unlock (&backlog->lock);
  GstFlowReturn flow = backlog->feed (backlog->element, row, chunk, mark);
  g_mutex_lock (&backlog->lock);
  backlog->is_feeding = FALSE;
  backlog->was_quick =
      g_get_monotonic_time () - start_us < (duration ? (gint64) (duration / GST_USECOND / 2) : QUICK_US);
  backlog->flow = flow;
  if (!gst_cufft_flow_is_open (flow))
    drop_all (backlog);
}

static gboolean
is_passed_by (const GstCufftBacklog *backlog)
{
  return backlog->was_quick && !backlog->is_feeding && !backlog->waiting.length;
}

static void
wait_until_idle (GstCufftBacklog *backlog)
{
  while (backlog->waiting.length || backlog->is_feeding)
    g_cond_wait (&backlog->emptied, &backlog->lock);
}

/* The inlet appends to one memory until that is full, so chunks grow by themselves while they wait. */
static gboolean
join_last (GstCufftBacklog *backlog, GstCufftRow *row, const GstCufftChunk *chunk, GstCufftMark mark)
{
  Waiting *last = g_queue_peek_tail (&backlog->waiting);
  gsize step_bytes = row->chain.inputs[0].step_bytes, max_frames = row->pool->max_frames;

  if (!last || last->row != row || mark.discont || mark.n_left || last->mark.n_left ||
      last->chunk.inputs[0] != chunk->inputs[0] ||
      last->chunk.offsets[0] + last->chunk.n_frames * step_bytes != chunk->offsets[0] ||
      (max_frames && last->chunk.n_frames + chunk->n_frames > max_frames))
    return FALSE;
  last->chunk.edge_end = chunk->edge_end + (gint64) (last->chunk.n_frames * row->chain.hop);
  last->chunk.n_frames += chunk->n_frames;
  backlog->size_bytes += chunk->n_frames * step_bytes;
  return TRUE;
}

static gpointer
send_waiting (gpointer data)
{
  GstCufftBacklog *backlog = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&backlog->lock);

  while (!backlog->stops) {
    Waiting *next = g_queue_pop_head (&backlog->waiting);
    if (!next) {
      g_cond_signal (&backlog->emptied);
      g_cond_wait (&backlog->filled, &backlog->lock);
      continue;
    }
    backlog->size_bytes -= count_bytes (next);
    feed_unlocked (backlog, next->row, &next->chunk, next->mark);
    waiting_free (next);
  }
  return NULL;
}

GstCufftBacklog *
gst_cufft_backlog_new (GstCufftFeedFunc feed, gpointer element)
{
  GstCufftBacklog *backlog = g_new (GstCufftBacklog, 1);

  *backlog = (GstCufftBacklog){ feed, element };
  g_mutex_init (&backlog->lock);
  g_cond_init (&backlog->filled);
  g_cond_init (&backlog->emptied);
  backlog->thread = g_thread_new ("cufft-backlog", send_waiting, backlog);
  return backlog;
}

void
gst_cufft_backlog_free (GstCufftBacklog *backlog)
{
  g_mutex_lock (&backlog->lock);
  drop_all (backlog);
  backlog->stops = TRUE;
  g_cond_signal (&backlog->filled);
  g_mutex_unlock (&backlog->lock);
  g_thread_join (backlog->thread);
  g_mutex_clear (&backlog->lock);
  g_cond_clear (&backlog->filled);
  g_cond_clear (&backlog->emptied);
  g_free (backlog);
}

/* All of them, so that the delay is gone at once, and what comes out has few and long stretches. */
gsize
gst_cufft_backlog_shed (GstCufftBacklog *backlog, gint64 stale_us, GstCufftMark *mark)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&backlog->lock);
  const Waiting *oldest = g_queue_peek_head (&backlog->waiting);
  gboolean is_full = backlog->size_bytes > MAX_WAITING_BYTES && backlog->waiting.length > FEW_CHUNKS;
  gsize n_frames = 0;

  if (!oldest || (oldest->arrival_us >= stale_us && !is_full))
    return 0;
  *mark = oldest->mark;
  for (GList *link = backlog->waiting.head; link; link = link->next) {
    const Waiting *waiting = link->data;
    n_frames += gst_cufft_mark_count (waiting->mark, &waiting->chunk);
  }
  drop_all (backlog);
  backlog->has_shed = TRUE;
  return n_frames;
}

GstFlowReturn
gst_cufft_backlog_push (GstCufftBacklog *backlog, GstCufftRow *row, const GstCufftChunk *chunk,
                        GstCufftMark mark)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&backlog->lock);

  mark.discont |= backlog->has_shed;
  backlog->has_shed = FALSE;
  if (!gst_cufft_flow_is_open (backlog->flow) || join_last (backlog, row, chunk, mark))
    return backlog->flow;
  if (!row->pool->latency && is_passed_by (backlog)) {
    feed_unlocked (backlog, row, chunk, mark);
    return backlog->flow;
  }
  const Waiting added = { gst_cufft_row_ref (row), gst_cufft_chunk_slice (chunk, row, 0, chunk->n_frames),
                          mark, g_get_monotonic_time () };
  g_queue_push_tail (&backlog->waiting, g_memdup2 (&added, sizeof added));
  backlog->size_bytes += count_bytes (&added);
  g_cond_signal (&backlog->filled);
  return backlog->flow;
}

gboolean
gst_cufft_backlog_is_passed_by (GstCufftBacklog *backlog)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&backlog->lock);
  return is_passed_by (backlog);
}

GstFlowReturn
gst_cufft_backlog_wait (GstCufftBacklog *backlog)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&backlog->lock);

  wait_until_idle (backlog);
  return backlog->flow;
}

void
gst_cufft_backlog_flush (GstCufftBacklog *backlog)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&backlog->lock);

  drop_all (backlog);
  wait_until_idle (backlog);
  backlog->flow = GST_FLOW_OK;
  backlog->has_shed = FALSE;
}
