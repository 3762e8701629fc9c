#include "elements/precompute.h"

#include "engine/job.h"

GBytes *
gst_cufft_precompute (GstCufftStage *stage, GstMemory *frame, GError **error)
{
  g_autoptr (GstCufftPool) pool = gst_cufft_pool_new (&(GstCufftPoolSettings){ "cpu" }, NULL, NULL, error);
  const GstCufftChain chain = { { gst_cufft_layout_dense (stage->in) } };

  if (!pool)
    return NULL;
  g_autoptr (GstCufftRow) row = gst_cufft_row_new (pool, &chain, stage, 1);
  const GstCufftChunk chunk = { { gst_memory_ref (frame) }, .n_frames = 1 };
  GstMemory *result = gst_cufft_job_run (row, chunk, NULL, error);

  if (!result)
    return NULL;
  return g_bytes_new_with_free_func (gst_cufft_memory_address (result), result->size,
                                     (GDestroyNotify) gst_memory_unref, result);
}
