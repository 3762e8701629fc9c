#include "elements/shrink.h"

#include "engine/job.h"
#include "picture/cover.h"

static gboolean
add_row (GstCufftShrink *shrink, GstCufftPool *pool, const GstCufftInfo **info, guint axis, gsize n_pixels,
         GError **error)
{
  gsize n = (*info)->axes[axis].size, per_pixel = gst_cufft_cover_count (n, n_pixels);

  if (per_pixel == 1)
    return TRUE;
  g_autoptr (GstCufftStage) stage = gst_cufft_stage_new (*info);
  g_autofree guint64 *firsts = g_new (guint64, n_pixels);
  GstCufftChain chain = { { gst_cufft_layout_dense (stage->in) } };
  GstCufftLayout *layout = &chain.inputs[0];

  layout->step_bytes = layout->strides[axis];
  layout->span_bytes -= (per_pixel - 1) * layout->step_bytes;
  for (gsize pixel = 0; pixel < n_pixels; pixel++)
    firsts[pixel] = gst_cufft_cover_first (n, n_pixels, pixel);
  const GstCufftMap map = gst_cufft_map_new (n, firsts, n_pixels);
  gst_cufft_map_apply (&map, &stage->out->axes[axis]);
  gst_cufft_stage_compute (stage, stage->in->format.type == GST_CUFFT_F64, FALSE);
  gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_TAKE, axis, .map = map });
  gst_cufft_stage_average (stage, GST_CUFFT_AVERAGE_MAX, (gint64) per_pixel, 0);
  *info = stage->out;
  return gst_cufft_row_prepare (shrink->rows[shrink->n_rows++] = gst_cufft_row_new (pool, &chain, stage, 1),
                                error);
}

/* Whole lines go first, since they are the cheaper to pick. */
gboolean
gst_cufft_shrink_init (GstCufftShrink *shrink, GstCufftPool *pool, const GstCufftInfo *info, gsize width,
                       gsize height, GError **error)
{
  guint last = info->rank - 1;

  *shrink = (GstCufftShrink){ .n_across = MIN (info->axes[last].size, width),
                              .n_down = height ? MIN (info->axes[last - 1].size, height) : 1,
                              .frame_bytes = gst_cufft_info_frame_bytes (info) };
  return (!height || add_row (shrink, pool, &info, last - 1, height, error)) &&
         add_row (shrink, pool, &info, last, width, error);
}

void
gst_cufft_shrink_clear (GstCufftShrink *shrink)
{
  while (shrink->n_rows)
    gst_cufft_row_unref (shrink->rows[--shrink->n_rows]);
}

/* One job, unless the memory limit asks for more. */
static GstMemory *
run_row (GstCufftRow *row, GstMemory *frames, gsize offset, gboolean stays_resident, gpointer element,
         GError **error)
{
  const GstCufftChunk offsets = { { frames },
                                  { offset },
                                  (gsize) gst_cufft_chain_last (&row->chain)->group_frames };
  gsize most = gst_cufft_row_job_frames (row, &offsets, stays_resident);
  g_autoptr (GstCufftJob) previous = NULL;
  GstMemory *result = NULL;

  for (gsize done = 0; done < offsets.n_frames; done += MIN (most, offsets.n_frames)) {
    GstCufftJob *job = gst_cufft_job_start (&(GstCufftJobRequest){
        row, gst_cufft_chunk_slice (&offsets, row, done, MIN (most, offsets.n_frames - done)), element,
        stays_resident, .is_inline = TRUE, .carried = (gint64) done, .previous = previous });

    g_clear_pointer (&previous, gst_cufft_job_unref);
    previous = job;
    if (!gst_cufft_job_finish (job, &result, error))
      return NULL;
  }
  return result;
}

GstMemory *
gst_cufft_shrink_run (const GstCufftShrink *shrink, GstMemory *frames, gsize index, gpointer element,
                      GError **error)
{
  g_autoptr (GstMemory) first =
      run_row (shrink->rows[0], frames, index * shrink->frame_bytes, shrink->n_rows > 1, element, error);
  return first && shrink->n_rows > 1 ? run_row (shrink->rows[1], first, 0, FALSE, element, error)
                                     : g_steal_pointer (&first);
}
