/* The elements that the plugin registers. */
#pragma once

#include <gst/gst.h>

GType gst_cufft_chunk_get_type (void);
GType gst_cufft_forward_get_type (void);
GType gst_cufft_inverse_get_type (void);
GType gst_cufft_select_get_type (void);
GType gst_cufft_power_get_type (void);
GType gst_cufft_convert_get_type (void);
GType gst_cufft_multiply_get_type (void);
GType gst_cufft_combine_get_type (void);
GType gst_cufft_join_get_type (void);
GType gst_cufft_filter_get_type (void);
GType gst_cufft_channelize_get_type (void);
GType gst_cufft_align_get_type (void);
GType gst_cufft_peaks_get_type (void);
GType gst_cufft_scope_get_type (void);
GType gst_cufft_file_src_get_type (void);
GType gst_cufft_file_sink_get_type (void);
GType gst_cufft_udp_src_get_type (void);
GType gst_cufft_test_src_get_type (void);
GType gst_cufft_test_sink_get_type (void);
