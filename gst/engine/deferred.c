#include "engine/deferred.h"
#include "engine/parts.h"

static GstMemory *
compute (gpointer data, GError **error)
{
  const GstCufftDeferred *deferred = data;
  const GstCufftJobRequest request = { deferred->row, deferred->chunk, deferred->element };
  GstMemory *result = NULL;

  if (gst_cufft_row_prepare (request.row, error)) {
    G_GNUC_UNUSED g_autoptr (GstCufftJob) last =
        gst_cufft_parts_run (&request, request.chunk.n_frames, &result, error);
  }
  return result;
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
