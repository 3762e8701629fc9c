#include "elements/elements.h"
#include "tensor/error.h"

static const struct {
  const gchar *name;
  GType (*get_type) (void);
} elements[] = {
  { "cufftchunk", gst_cufft_chunk_get_type },
  { "cufft", gst_cufft_forward_get_type },
  { "cuifft", gst_cufft_inverse_get_type },
  { "cufftselect", gst_cufft_select_get_type },
  { "cufftpower", gst_cufft_power_get_type },
  { "cufftconvert", gst_cufft_convert_get_type },
  { "cufftmultiply", gst_cufft_multiply_get_type },
  { "cufftcombine", gst_cufft_combine_get_type },
  { "cufftjoin", gst_cufft_join_get_type },
  { "cufftfilter", gst_cufft_filter_get_type },
  { "cufftchannelize", gst_cufft_channelize_get_type },
  { "cufftalign", gst_cufft_align_get_type },
  { "cufftpeaks", gst_cufft_peaks_get_type },
  { "cufftscope", gst_cufft_scope_get_type },
  { "cufftfilesrc", gst_cufft_file_src_get_type },
  { "cufftfilesink", gst_cufft_file_sink_get_type },
  { "cufftudpsrc", gst_cufft_udp_src_get_type },
  { "cuffttestsrc", gst_cufft_test_src_get_type },
  { "cuffttestsink", gst_cufft_test_sink_get_type },
  { NULL, NULL },
};

static gboolean
plugin_init (GstPlugin *plugin)
{
  gst_cufft_debug_init ();
  for (guint i = 0; elements[i].name; i++)
    if (!gst_element_register (plugin, elements[i].name, GST_RANK_NONE, elements[i].get_type ()))
      return FALSE;
  return TRUE;
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, cufft,
                   "Streaming FFTs on NVIDIA GPUs and on the CPU", plugin_init, VERSION, "LGPL", PACKAGE,
                   "Unknown package origin")
