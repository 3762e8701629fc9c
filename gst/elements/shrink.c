#include "elements/shrink.h"

#include "engine/job.h"
#include "picture/cover.h"

static void
keep_firsts (GstCufftStage *stage, guint axis, gsize n_pixels)
{
  gsize n = stage->in->axes[axis].size;
  g_autofree guint64 *firsts = g_new (guint64, n_pixels);

  for (gsize pixel = 0; pixel < n_pixels; pixel++)
    firsts[pixel] = gst_cufft_cover_first (n, n_pixels, pixel);
  const GstCufftMap map = gst_cufft_map_new (n, firsts, n_pixels);
  gst_cufft_map_apply (&map, &stage->out->axes[axis]);
  gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_TAKE, axis, .map = map });
}

void
gst_cufft_shrink_init (GstCufftShrink *shrink, GstCufftPool *pool, const GstCufftInfo *info, gsize width,
                       gsize height)
{
  guint last = info->rank - 1;
  gsize n_columns = info->axes[last].size, n_lines = height ? info->axes[last - 1].size : 1;
  gsize sample_bytes = gst_cufft_format_bytes (info->format);

  *shrink = (GstCufftShrink){ .n_across = MIN (n_columns, width),
                              .n_down = MIN (n_lines, MAX (height, 1)),
                              .frame_bytes = gst_cufft_info_frame_bytes (info),
                              .line_bytes = n_columns * sample_bytes,
                              .per_across = gst_cufft_cover_count (n_columns, width),
                              .per_down = gst_cufft_cover_count (n_lines, MAX (height, 1)) };
  if (shrink->per_across == 1 && shrink->per_down == 1)
    return;

  g_autoptr (GstCufftStage) stage = gst_cufft_stage_new (info);
  GstCufftChain chain = { { gst_cufft_layout_dense (stage->in) } };
  chain.inputs[0].step_bytes = sample_bytes;
  chain.inputs[0].span_bytes -=
      (shrink->per_down - 1) * shrink->line_bytes + (shrink->per_across - 1) * sample_bytes;
  gst_cufft_stage_compute (stage, info->format.type == GST_CUFFT_F64, FALSE);
  keep_firsts (stage, last, shrink->n_across);
  if (height)
    keep_firsts (stage, last - 1, shrink->n_down);
  gst_cufft_stage_average (stage, GST_CUFFT_AVERAGE_MAX, (gint64) (shrink->per_across * shrink->per_down), 0);
  shrink->row = gst_cufft_row_new (pool, &chain, stage, 1);
}

void
gst_cufft_shrink_clear (GstCufftShrink *shrink)
{
  g_clear_pointer (&shrink->row, gst_cufft_row_unref);
}

GstMemory *
gst_cufft_shrink_run (const GstCufftShrink *shrink, GstMemory *frames, gsize index, gpointer element,
                      GError **error)
{
  g_autoptr (GstCufftJob) previous = NULL;
  GstMemory *result = NULL;

  if (!gst_cufft_row_prepare (shrink->row, error))
    return NULL;
  /* Each line of a pixel is a chunk, and the maximum is carried from one to the next. */
  for (gsize done = 0; !result;) {
    gsize line = done / shrink->per_across, column = done % shrink->per_across;
    const GstCufftChunk offsets = { { frames },
                                    { index * shrink->frame_bytes + line * shrink->line_bytes },
                                    shrink->per_across };
    gsize count = MIN (shrink->per_across - column, gst_cufft_row_job_frames (shrink->row, &offsets, FALSE));
    GstCufftJob *job = gst_cufft_job_start (
        &(GstCufftJobRequest){ shrink->row, gst_cufft_chunk_slice (&offsets, shrink->row, column, count),
                               element, .is_inline = TRUE, .carried = (gint64) done, .previous = previous });

    g_clear_pointer (&previous, gst_cufft_job_unref);
    previous = job;
    if (!gst_cufft_job_finish (job, &result, error))
      return NULL;
    done += count;
  }
  return result;
}
