#include "elements/transform.h"
#include "formats/values.h"
#include "tensor/window.h"

static void
choose_default (GstCufftTransformAxes *chosen, const GstCufftInfo *in, const gchar *suffix)
{
  for (guint a = gst_cufft_info_first_axis (in); a < in->rank; a++)
    if (g_str_has_suffix (in->axes[a].name, suffix))
      chosen->axes[chosen->count++] = a;
}

gboolean
gst_cufft_transform_axes (GstCufftTransformAxes *chosen, const GstCufftInfo *in, const gchar *axes,
                          const gchar *suffix, const gchar *size, GError **error)
{
  gsize sizes[GST_CUFFT_MAX_RANK] = { 0 };
  guint n_sizes = 0;

  *chosen = (GstCufftTransformAxes){ 0 };
  if (in->has_time && !g_strcmp0 (axes, GST_CUFFT_TIME))
    return gst_cufft_refuse (
        error, "axes=time: gather time into the axis t first, with cufftchunk size=N or size=-1");
  if (axes && !gst_cufft_info_find_axes (in, "axes", axes, chosen->axes, &chosen->count, error))
    return FALSE;
  if (!chosen->count)
    choose_default (chosen, in, suffix);
  if (!chosen->count)
    choose_default (chosen, in, "");
  if (!chosen->count)
    return gst_cufft_refuse (error, "the frames have no axis to transform: cut the stream with cufftchunk "
                                    "size=N, or take all of it with size=-1");
  if (size && !gst_cufft_text_shape ("size", size, sizes, &n_sizes, error))
    return FALSE;
  if (size && n_sizes != chosen->count)
    return gst_cufft_refuse (error, "size=%s: give one length for each of the %u transformed axes", size,
                             chosen->count);

  for (guint i = 0; i < chosen->count; i++) {
    const GstCufftAxis *axis = &in->axes[chosen->axes[i]];
    if (axis->coords)
      return gst_cufft_refuse (
          error, "the axis %s is unevenly spaced, so it cannot be transformed: choose others with axes",
          axis->name);
    if (sizes[i] > GST_CUFFT_MAX_FRAME_BYTES)
      return gst_cufft_refuse (error, "size=%s is past the limit of 2^40 bytes a frame", size);
    chosen->lengths[chosen->axes[i]] = sizes[i];
    chosen->mask |= 1u << chosen->axes[i];
  }
  return TRUE;
}

void
gst_cufft_transform_take (GstCufftStage *stage, guint axis, gsize extent, gsize start, gsize size)
{
  gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_TAKE, axis,
                                            .map = gst_cufft_map_range (extent, start % extent, 1, size) });
}

gdouble *
gst_cufft_transform_window (const gchar *window, gsize size, GError **error)
{
  GstCufftValues file;
  gsize n_values = 1, longest = 1;

  if (gst_cufft_window_is_named (window) ||
      (!strpbrk (window, "./") && !g_file_test (window, G_FILE_TEST_EXISTS)))
    return gst_cufft_window_new (window, size, FALSE, error);
  if (!gst_cufft_values_load (&file, window, size, error)) {
    g_prefix_error (error, "window=%s: ", window);
    return NULL;
  }
  for (guint a = 0; a < file.rank; a++) {
    n_values *= file.shape[a];
    longest = MAX (longest, file.shape[a]);
  }
  if (n_values == size && longest == size && !file.is_complex)
    return file.data;
  g_free (file.data);
  gst_cufft_refuse (error, "window=%s holds %zu %s values, but it must be one row of %zu real ones", window,
                    n_values, file.is_complex ? "complex" : "real", size);
  return NULL;
}
