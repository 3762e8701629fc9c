/* Tensor caps, their axes and coordinates, and arrays in place of files. Include <gst/cufft/cufft.h>. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

/**
 * GstCufftTensorInfo:
 *
 * What `application/x-tensor` caps say of a stream's frames. It never changes.
 */
#define GST_CUFFT_TYPE_TENSOR_INFO (gst_cufft_tensor_info_get_type ())
G_DECLARE_FINAL_TYPE (GstCufftTensorInfo, gst_cufft_tensor_info, GST_CUFFT, TENSOR_INFO, GObject)

/**
 * gst_cufft_tensor_info_new:
 * @format: such as "cf32", "s16be" or "complex64"
 * @shape: (array length=rank) (nullable): the sizes of a frame, slowest first
 * @rank: up to 8; 0 for a stream of samples
 * @axes: (nullable): their names, such as "y,x"
 * @rate: frames a second, or 0
 * @error: set if a value cannot work
 *
 * Returns: (transfer full): the description
 */
GstCufftTensorInfo *gst_cufft_tensor_info_new (const gchar *format, const gsize *shape, guint rank,
                                               const gchar *axes, gdouble rate, GError **error);

/**
 * gst_cufft_tensor_info_new_from_caps:
 * @caps: fixed tensor caps, such as a sample's
 * @error: set for any others
 *
 * Returns: (transfer full): what they say
 */
GstCufftTensorInfo *gst_cufft_tensor_info_new_from_caps (const GstCaps *caps, GError **error);

/**
 * gst_cufft_tensor_info_to_caps:
 * @info: a description
 *
 * Returns: (transfer full): its caps, as for an appsrc
 */
GstCaps *gst_cufft_tensor_info_to_caps (GstCufftTensorInfo *info);

/**
 * gst_cufft_tensor_info_get_format:
 * @info: a description
 *
 * Returns: the sample format, always spelled as in "cf32" or "s16be"
 */
const gchar *gst_cufft_tensor_info_get_format (GstCufftTensorInfo *info);

/**
 * gst_cufft_tensor_info_get_scaling:
 * @info: a description
 * @zero: (out) (optional): the stored value that means 0
 * @scale: (out) (optional): a stored x means (x - zero) * scale
 */
void gst_cufft_tensor_info_get_scaling (GstCufftTensorInfo *info, gdouble *zero, gdouble *scale);

/**
 * gst_cufft_tensor_info_get_shape:
 * @info: a description
 * @rank: (out): the number of axes
 *
 * Returns: (array length=rank) (transfer none): the sizes of a frame, slowest first
 */
const gsize *gst_cufft_tensor_info_get_shape (GstCufftTensorInfo *info, guint *rank);

/**
 * gst_cufft_tensor_info_get_frame_size:
 * @info: a description
 *
 * Returns: the bytes of one frame. A buffer from one of our elements holds a whole number of them
 */
gsize gst_cufft_tensor_info_get_frame_size (GstCufftTensorInfo *info);

/**
 * gst_cufft_tensor_info_get_rate:
 * @info: a description
 *
 * Returns: frames a second, or 0 if that is unknown
 */
gdouble gst_cufft_tensor_info_get_rate (GstCufftTensorInfo *info);

/**
 * gst_cufft_tensor_info_get_time:
 * @info: a description
 * @frame: an index in the stream; a buffer's offset is that of its first frame
 *
 * Returns: the frame's coordinate along `time`; NaN if the stream is one array
 */
gdouble gst_cufft_tensor_info_get_time (GstCufftTensorInfo *info, guint64 frame);

/**
 * gst_cufft_tensor_info_get_axes:
 * @info: a description
 *
 * Returns: (array zero-terminated=1) (transfer none): the names of a frame's axes, slowest first
 */
const gchar *const *gst_cufft_tensor_info_get_axes (GstCufftTensorInfo *info);

/**
 * gst_cufft_tensor_info_get_unit:
 * @info: a description
 * @axis: a name; also "time", or "freq" for the only spectrum axis
 * @error: set if there is no such axis
 *
 * Returns: such as "Hz"; empty if there is none
 */
const gchar *gst_cufft_tensor_info_get_unit (GstCufftTensorInfo *info, const gchar *axis, GError **error);

/**
 * gst_cufft_tensor_info_get_coordinates:
 * @info: a description
 * @axis: the name of one of a frame's axes, or "freq" for the only spectrum axis
 * @size: (out): the axis's size
 * @error: set if there is no such axis
 *
 * Returns: (array length=size) (transfer full): a coordinate for each index
 */
gdouble *gst_cufft_tensor_info_get_coordinates (GstCufftTensorInfo *info, const gchar *axis, gsize *size,
                                                GError **error);

/**
 * gst_cufft_tensor_info_get_labels:
 * @info: a description
 * @axis: a name
 * @error: set if there is no such axis
 *
 * Returns: (array zero-terminated=1) (transfer none): a name for each index, such as a file's variables
 *   along `channel`; empty if there are none
 */
const gchar *const *gst_cufft_tensor_info_get_labels (GstCufftTensorInfo *info, const gchar *axis,
                                                      GError **error);

/**
 * gst_cufft_set_array:
 * @element: one of our elements
 * @property: "taps", "by", "reference" or "window"
 * @info: the array's format and shape
 * @data: one frame of @info, in C order. The element keeps a reference, so it must not change
 * @error: set if the property takes no file, or the sizes disagree
 *
 * Sets the property as if to a file that holds the array, also while the pipeline plays. An array that does
 * not suit the stream is an error on the bus, as that file would be.
 *
 * Returns: whether it was set
 */
gboolean gst_cufft_set_array (GstElement *element, const gchar *property, GstCufftTensorInfo *info,
                              GBytes *data, GError **error);

G_END_DECLS
