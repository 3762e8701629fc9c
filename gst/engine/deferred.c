#include "engine/deferred.h"
#include "engine/job.h"

static GstMemory *
compute (gpointer data, GError **error)
{
  const GstCufftDeferred *deferred = data;
  GstCufftRow *row = deferred->row;
  gsize frame_bytes = gst_cufft_info_frame_bytes (gst_cufft_chain_output (&row->chain));
  gsize n_frames = deferred->chunk.n_frames;
  g_autoptr (GstMemory) whole = NULL;

  if (!gst_cufft_row_prepare (row, error))
    return NULL;
  gsize job_frames = MIN (n_frames, gst_cufft_row_job_frames (row, &deferred->chunk, FALSE));
  for (gsize first = 0; first < n_frames; first += job_frames) {
    g_autoptr (GstMemory) part = gst_cufft_job_run (
        row, gst_cufft_chunk_slice (&deferred->chunk, row, first, MIN (job_frames, n_frames - first)),
        deferred->element, error);

    if (!part || job_frames == n_frames)
      return g_steal_pointer (&part);
    if (!whole)
      whole = gst_cufft_memory_new_host (gst_cufft_pool_lead (row->pool), n_frames * frame_bytes, error);
    if (!whole || !gst_cufft_memory_copy (whole, first * frame_bytes, part, 0, part->size, error))
      return NULL;
  }
  return g_steal_pointer (&whole);
}

static void
deferred_free (gpointer data)
{
  GstCufftDeferred *deferred = data;

  gst_cufft_chunk_clear (&deferred->chunk);
  gst_cufft_row_unref (deferred->row);
  gst_object_unref (deferred->element);
  g_free (deferred);
}

GstMemory *
gst_cufft_deferred_new (GstCufftRow *row, GstCufftChunk chunk, gpointer element)
{
  const GstCufftDeferred deferred = { gst_cufft_row_ref (row), chunk, gst_object_ref (element) };

  return gst_cufft_memory_new_lazy (chunk.n_frames *
                                        gst_cufft_info_frame_bytes (gst_cufft_chain_output (&row->chain)),
                                    compute, g_memdup2 (&deferred, sizeof deferred), deferred_free, element);
}

const GstCufftDeferred *
gst_cufft_deferred_peek (GstBuffer *buffer)
{
  return gst_buffer_n_memory (buffer) == 1
             ? gst_cufft_memory_peek_lazy (gst_buffer_peek_memory (buffer, 0), compute)
             : NULL;
}
