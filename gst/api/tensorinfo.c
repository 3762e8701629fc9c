#include <gst/cufft/tensorinfo.h>

#include "tensor/arrays.h"
#include "tensor/caps.h"

#include <math.h>

struct _GstCufftTensorInfo {
  GObject parent;
  GstCufftInfo *own;
  gsize shape[GST_CUFFT_MAX_RANK];
  const gchar *names[GST_CUFFT_MAX_RANK + 1];
};

G_DEFINE_TYPE (GstCufftTensorInfo, gst_cufft_tensor_info, G_TYPE_OBJECT)

/* One that comes from g_object_new() describes nothing. */
#define IS_INFO(info) (GST_CUFFT_IS_TENSOR_INFO (info) && (info)->own)

static void
finalize (GObject *object)
{
  g_clear_pointer (&GST_CUFFT_TENSOR_INFO (object)->own, gst_cufft_info_unref);
  G_OBJECT_CLASS (gst_cufft_tensor_info_parent_class)->finalize (object);
}

static void
gst_cufft_tensor_info_class_init (GstCufftTensorInfoClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = finalize;
}

static void
gst_cufft_tensor_info_init (G_GNUC_UNUSED GstCufftTensorInfo *info)
{
}

static GstCufftTensorInfo *
publish (const GstCufftInfo *own)
{
  GstCufftTensorInfo *info = g_object_new (GST_CUFFT_TYPE_TENSOR_INFO, NULL);

  info->own = gst_cufft_info_ref (own);
  for (guint a = 0; a < own->rank; a++) {
    info->shape[a] = own->axes[a].size;
    info->names[a] = own->axes[a].name;
  }
  return info;
}

GstCufftTensorInfo *
gst_cufft_tensor_info_new (const gchar *format, const gsize *shape, guint rank, const gchar *axes,
                           gdouble rate, GError **error)
{
  g_autoptr (GstCufftInfo) own = gst_cufft_info_new ((GstCufftFormat){ 0 });

  g_return_val_if_fail (gst_is_initialized (), NULL);
  g_return_val_if_fail (format, NULL);
  g_return_val_if_fail (shape || !rank, NULL);
  if (rank > GST_CUFFT_MAX_RANK) {
    gst_cufft_refuse (error, "the shape has %u axes: the rank is limited to %d", rank, GST_CUFFT_MAX_RANK);
    return NULL;
  }
  if (!isfinite (rate) || rate < 0) {
    gst_cufft_refuse (error, "rate=%g: give frames a second, or 0 if that is unknown", rate);
    return NULL;
  }
  if (!gst_cufft_format_parse (format, &own->format, error))
    return NULL;
  gst_cufft_info_set_shape (own, shape, rank);
  gst_cufft_info_set_signal (own, rank == 0);
  if (rate > 0)
    gst_cufft_info_set_rate (own, rate);
  if ((axes && !gst_cufft_info_set_names (own, axes, error)) || !gst_cufft_info_check (own, error))
    return NULL;
  return publish (own);
}

GstCufftTensorInfo *
gst_cufft_tensor_info_new_from_caps (const GstCaps *caps, GError **error)
{
  g_return_val_if_fail (GST_IS_CAPS (caps), NULL);
  if (!gst_caps_is_fixed (caps) || !gst_cufft_caps_is_tensor (caps)) {
    g_autofree gchar *text = gst_caps_to_string (caps);
    gst_cufft_refuse (error, "%.200s are not fixed " GST_CUFFT_TENSOR_CAPS " caps", text);
    return NULL;
  }
  g_autoptr (GstCufftInfo) own = gst_cufft_caps_parse (caps, error);
  return own ? publish (own) : NULL;
}

GstCaps *
gst_cufft_tensor_info_to_caps (GstCufftTensorInfo *info)
{
  g_return_val_if_fail (IS_INFO (info), NULL);
  return gst_cufft_caps_new (info->own);
}

const gchar *
gst_cufft_tensor_info_get_format (GstCufftTensorInfo *info)
{
  g_return_val_if_fail (IS_INFO (info), NULL);
  return gst_cufft_format_name (info->own->format);
}

void
gst_cufft_tensor_info_get_scaling (GstCufftTensorInfo *info, gdouble *zero, gdouble *scale)
{
  g_return_if_fail (IS_INFO (info));
  if (zero)
    *zero = info->own->zero;
  if (scale)
    *scale = info->own->scale;
}

const gsize *
gst_cufft_tensor_info_get_shape (GstCufftTensorInfo *info, guint *rank)
{
  g_return_val_if_fail (rank, NULL);
  *rank = 0;
  g_return_val_if_fail (IS_INFO (info), NULL);
  *rank = info->own->rank;
  return info->shape;
}

gsize
gst_cufft_tensor_info_get_frame_size (GstCufftTensorInfo *info)
{
  g_return_val_if_fail (IS_INFO (info), 0);
  return gst_cufft_info_frame_bytes (info->own);
}

gdouble
gst_cufft_tensor_info_get_rate (GstCufftTensorInfo *info)
{
  g_return_val_if_fail (IS_INFO (info), 0);
  return info->own->rate;
}

gdouble
gst_cufft_tensor_info_get_time (GstCufftTensorInfo *info, guint64 frame)
{
  g_return_val_if_fail (IS_INFO (info), NAN);
  return info->own->has_time ? gst_cufft_axis_coord (&info->own->time, frame) : NAN;
}

const gchar *const *
gst_cufft_tensor_info_get_axes (GstCufftTensorInfo *info)
{
  g_return_val_if_fail (IS_INFO (info), NULL);
  return info->names;
}

static const GstCufftAxis *
find_axis (GstCufftTensorInfo *info, const gchar *name, GError **error)
{
  g_return_val_if_fail (IS_INFO (info), NULL);
  g_return_val_if_fail (name, NULL);
  gint axis = gst_cufft_info_find_axis (info->own, name, error);
  return axis < 0 ? NULL : &info->own->axes[axis];
}

const gchar *
gst_cufft_tensor_info_get_unit (GstCufftTensorInfo *info, const gchar *axis, GError **error)
{
  g_return_val_if_fail (IS_INFO (info), NULL);
  const GstCufftAxis *found = info->own->has_time && !g_strcmp0 (axis, GST_CUFFT_TIME)
                                  ? &info->own->time
                                  : find_axis (info, axis, error);
  return found ? found->unit : NULL;
}

gdouble *
gst_cufft_tensor_info_get_coordinates (GstCufftTensorInfo *info, const gchar *axis, gsize *size,
                                       GError **error)
{
  g_return_val_if_fail (size, NULL);
  const GstCufftAxis *found = find_axis (info, axis, error);
  gdouble *coords = found ? g_try_new (gdouble, found->size) : NULL;

  if (found && !coords)
    gst_cufft_fail (error, "there is no memory for the %zu coordinates of %s", found->size, axis);
  *size = coords ? found->size : 0;
  for (gsize i = 0; i < *size; i++)
    coords[i] = gst_cufft_axis_coord (found, i);
  return coords;
}

const gchar *const *
gst_cufft_tensor_info_get_labels (GstCufftTensorInfo *info, const gchar *axis, GError **error)
{
  static const gchar *const none[] = { NULL };
  const GstCufftAxis *found = find_axis (info, axis, error);

  return !found ? NULL : found->labels ? (const gchar *const *) found->labels : none;
}

static gboolean
takes_array (GstElement *element, const gchar *property)
{
  static const gchar *const known[] = { "cufft window", "cufftalign reference", "cufftfilter taps",
                                        "cufftmultiply by", NULL };
  GstElementFactory *factory = gst_element_get_factory (element);
  g_autofree gchar *asked = g_strjoin (" ", factory ? GST_OBJECT_NAME (factory) : "", property, NULL);

  return g_strv_contains (known, asked);
}

gboolean
gst_cufft_set_array (GstElement *element, const gchar *property, GstCufftTensorInfo *info, GBytes *data,
                     GError **error)
{
  g_return_val_if_fail (GST_IS_ELEMENT (element), FALSE);
  g_return_val_if_fail (property, FALSE);
  g_return_val_if_fail (IS_INFO (info), FALSE);
  g_return_val_if_fail (data, FALSE);
  if (!takes_array (element, property))
    return gst_cufft_refuse (error,
                             "%s of %s takes no array: use cufftfilter's taps, cufftmultiply's by, "
                             "cufftalign's reference or cufft's window",
                             property, GST_ELEMENT_NAME (element));
  if (g_bytes_get_size (data) != gst_cufft_info_frame_bytes (info->own)) {
    g_autofree gchar *shape = gst_cufft_info_shape_text (info->own);
    return gst_cufft_refuse (error, "the array for %s has %zu bytes, but format=%s shape=(%s) needs %zu",
                             property, g_bytes_get_size (data), gst_cufft_format_name (info->own->format),
                             shape, gst_cufft_info_frame_bytes (info->own));
  }
  g_autofree gchar *name = gst_cufft_arrays_give (G_OBJECT (element), property, info->own, data);
  g_object_set (element, property, name, NULL);
  return TRUE;
}
