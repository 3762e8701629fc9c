#include "elements/reference.h"
#include "elements/precompute.h"
#include "elements/transform.h"
#include "formats/values.h"

#include <math.h>

void
gst_cufft_reference_clear (GstCufftReference *reference)
{
  g_clear_pointer (&reference->info, gst_cufft_info_unref);
  g_clear_pointer (&reference->memory, gst_memory_unref);
}

/* Finds the file's sizes along the frame's axes. One image serves all channels, and a stack may hold one. */
static gboolean
match_shape (const GstCufftValues *file, const GstCufftInfo *in, gsize *sizes)
{
  gboolean may_be_half = file->is_complex && !in->format.is_complex;

  for (guint back = 1; back <= MAX (in->rank, file->rank); back++) {
    gsize size = back <= file->rank ? file->shape[file->rank - back] : 1;
    gsize wanted = back <= in->rank ? in->axes[in->rank - back].size : 1;
    gsize other = back == 1 && may_be_half                               ? wanted / 2 + 1
                  : back == in->rank && gst_cufft_info_has_channels (in) ? 1
                                                                         : wanted;
    if (size != wanted && size != other)
      return FALSE;
    if (back <= in->rank)
      sizes[in->rank - back] = size;
  }
  return TRUE;
}

gboolean
gst_cufft_reference_load (GstCufftReference *reference, const gchar *path, const GstCufftInfo *in,
                          GError **error)
{
  gsize sizes[GST_CUFFT_MAX_RANK] = { 0 };
  GstCufftValues file;

  if (!gst_cufft_values_load (&file, path, gst_cufft_info_frame_samples (in), error)) {
    g_prefix_error (error, "reference=%s is not first, previous or a file that can be read: ", path);
    return FALSE;
  }
  reference->info = gst_cufft_info_new (gst_cufft_format_float (TRUE, file.is_complex));
  gst_cufft_info_set_shape (reference->info, file.shape, file.rank);
  gsize size_bytes = gst_cufft_info_frame_bytes (reference->info);
  if (file.data)
    reference->memory = gst_memory_new_wrapped (0, file.data, size_bytes, 0, size_bytes, file.data, g_free);

  if (!file.data || !match_shape (&file, in, sizes)) {
    g_autofree gchar *own = gst_cufft_info_shape_text (reference->info),
                     *frame = gst_cufft_info_shape_text (in);
    return gst_cufft_refuse (error,
                             "reference=%s has shape (%s), but the frames have (%s): give one image of that "
                             "shape, or its spectrum",
                             path, own, frame);
  }
  for (gsize i = 0; i < size_bytes / sizeof *file.data; i++)
    if (!isfinite (file.data[i]))
      return gst_cufft_refuse (error,
                               "reference=%s holds %g, which no frame can be compared with: replace it", path,
                               file.data[i]);
  g_autoptr (GstCufftInfo) as_filed = reference->info;
  reference->info = gst_cufft_info_new (as_filed->format);
  gst_cufft_info_set_shape (reference->info, sizes, in->rank);
  return TRUE;
}

gboolean
gst_cufft_reference_transform (const GstCufftReference *reference, const GstCufftCorrelation *correlation,
                               GstCufftTable *spectrum, GError **error)
{
  const GstCufftInfo *info = reference->info;
  const GstCufftAlign *align = &correlation->align;
  g_autoptr (GstCufftStage) stage = gst_cufft_stage_new (info);
  gsize n_bins = (gsize) gst_cufft_align_bins (*align, 2);
  guint last = info->rank - 1;

  gst_cufft_stage_compute (stage, TRUE, TRUE);
  stage->out->axes[last].size = n_bins;
  /* A spectrum goes back to an image first, which then gets the same window as the frames. */
  if (align->is_real && info->format.is_complex) {
    gst_cufft_transform_take (stage, last, info->axes[last].size, 0, n_bins);
    gst_cufft_correlation_add_inverse (align, stage, NULL);
    gst_cufft_stage_add (stage,
                         (GstCufftOp){ GST_CUFFT_OP_AFFINE, .scale = 1 / gst_cufft_align_size (*align) });
  }
  *spectrum = (GstCufftTable){ .is_complex = TRUE };
  for (guint a = 0; a < info->rank; a++)
    spectrum->sizes[a] = stage->out->axes[a].size;
  return gst_cufft_correlation_add_spectrum (correlation, stage, error) &&
         (spectrum->values = gst_cufft_precompute (stage, reference->memory, error));
}
