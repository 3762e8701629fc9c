#include "engine/parts.h"

typedef struct {
  GstCufftPool *pool;
  gsize n_frames, n_done;
  GstMemory *memory;
} Whole;

static gboolean
append (Whole *whole, GstMemory *part, gsize n_frames, GError **error)
{
  gsize frame_bytes = part->size / n_frames, first = whole->n_done;

  whole->n_done += n_frames;
  if (!whole->memory)
    whole->memory = n_frames == whole->n_frames
                        ? gst_memory_ref (part)
                        : gst_cufft_memory_new_host (gst_cufft_pool_lead (whole->pool),
                                                     whole->n_frames * frame_bytes, error);
  return whole->memory == part || (whole->memory && gst_cufft_memory_copy (whole->memory, first * frame_bytes,
                                                                           part, 0, part->size, error));
}

GstCufftJob *
gst_cufft_parts_run (const GstCufftJobRequest *request, gsize n_output_frames, GstMemory **result,
                     GError **error)
{
  const GstCufftStage *last = gst_cufft_chain_last (&request->row->chain);
  const GstCufftChunk *chunk = &request->chunk;
  GstCufftJobRequest next = *request;
  Whole whole = { request->row->pool, n_output_frames };
  GstCufftJob *job = NULL;
  gsize done = 0;

  next.is_inline = TRUE;
  next.stays_resident = FALSE;
  do {
    /* Asked anew each time, since the pool may shrink. */
    gsize n_frames = MIN (chunk->n_frames - done, gst_cufft_row_job_frames (next.row, chunk, FALSE));
    G_GNUC_UNUSED g_autoptr (GstCufftJob) before = job;
    g_autoptr (GstMemory) part = NULL;

    next.chunk = gst_cufft_chunk_slice (chunk, next.row, done, n_frames);
    done += n_frames;
    next.flush = request->flush && done == chunk->n_frames;
    job = gst_cufft_job_start (&next);
    if (!gst_cufft_job_finish (job, &part, error) ||
        (part && !append (&whole, part, gst_cufft_job_count_output (job), error))) {
      g_clear_pointer (&job, gst_cufft_job_unref);
      g_clear_pointer (&whole.memory, gst_memory_unref);
    } else if (last && last->average) {
      next.carried = (next.carried + (gint64) n_frames) % last->group_frames;
      next.previous = gst_cufft_stage_goes_on (last, next.carried) ? job : NULL;
    }
  } while (job && done < chunk->n_frames);
  *result = whole.memory;
  return job;
}
