#include "elements/media.h"

#include <gst/audio/audio.h>
#include <math.h>

static guint
count_planes (const GstVideoFormatInfo *format)
{
  return GST_VIDEO_FORMAT_INFO_IS_RGB (format) ? 3 : 1;
}

static GstCufftFormat
plane_format (const GstVideoFormatInfo *format)
{
  gboolean is_wide = format->depth[0] > 8;
  return (GstCufftFormat){ is_wide ? GST_CUFFT_U16 : GST_CUFFT_U8, FALSE,
                           is_wide && !GST_VIDEO_FORMAT_INFO_IS_LE (format) };
}

static gboolean
is_within (const GstCaps *caps, const gchar *text)
{
  g_autoptr (GstCaps) known = gst_caps_from_string (text);
  return gst_caps_can_intersect (caps, known);
}

GstCufftInfo *
gst_cufft_media_parse (const GstCaps *caps, GstVideoInfo *video, GError **error)
{
  GstCufftInfo *info = NULL;
  GstCufftFormat format;
  GstAudioInfo audio;
  gsize n_channels = 1;

  if (is_within (caps, GST_CUFFT_AUDIO_CAPS) && gst_audio_info_from_caps (&audio, caps) &&
      gst_cufft_format_parse (GST_AUDIO_INFO_NAME (&audio), &format, NULL)) {
    info = gst_cufft_info_new (format);
    gst_cufft_info_set_signal (info, TRUE);
    gst_cufft_info_set_rate (info, audio.rate);
    n_channels = (gsize) audio.channels;
  } else if (is_within (caps, GST_CUFFT_VIDEO_IN_CAPS) && gst_video_info_from_caps (video, caps)) {
    info = gst_cufft_info_new (plane_format (video->finfo));
    gst_cufft_info_set_shape (info, (const gsize[]){ (gsize) video->height, (gsize) video->width }, 2);
    if (video->fps_n > 0)
      gst_cufft_info_set_rate (info, (gdouble) video->fps_n / video->fps_d);
    n_channels = count_planes (video->finfo);
  } else {
    g_autofree gchar *text = gst_caps_to_string (caps);
    gst_cufft_refuse (error, "cannot read %.200s: put audioconvert or videoconvert in front", text);
  }
  if (n_channels > 1)
    gst_cufft_info_insert_axis (info, 0, GST_CUFFT_CHANNEL, n_channels, NULL);
  return info;
}

/* Audio or video caps with all that `info` fixes but the format; NULL if it is neither. */
static GstCaps *
media_caps (const GstCufftInfo *info)
{
  gsize n_channels = gst_cufft_info_count_channels (info);
  guint rank = info->rank - gst_cufft_info_first_axis (info);
  GstCaps *caps = NULL;

  if (info->format.is_complex || gst_cufft_info_frame_samples (info) > G_MAXINT || info->rate > G_MAXINT)
    return NULL;
  if (rank == 0 && info->rate >= 1 && fabs (info->rate - round (info->rate)) <= 1e-9 * info->rate) {
    caps = gst_caps_from_string (GST_CUFFT_AUDIO_CAPS);
    gst_caps_set_simple (caps, "rate", G_TYPE_INT, (gint) round (info->rate), "channels", G_TYPE_INT,
                         (gint) n_channels, NULL);
    if (n_channels > 2)
      gst_caps_set_simple (caps, "channel-mask", GST_TYPE_BITMASK, (guint64) 0, NULL);
  } else if (rank == 2 && (n_channels == 1 || n_channels == 3)) {
    gint numerator, denominator;
    gst_util_double_to_fraction (info->has_time ? info->rate : 0, &numerator, &denominator);
    caps = gst_caps_from_string (GST_CUFFT_VIDEO_OUT_CAPS);
    gst_caps_set_simple (caps, "width", G_TYPE_INT, (gint) info->axes[info->rank - 1].size, "height",
                         G_TYPE_INT, (gint) info->axes[info->rank - 2].size, "framerate", GST_TYPE_FRACTION,
                         numerator, denominator, NULL);
  }
  return caps;
}

/* The stored format that a fixed caps structure stands for, if it can hold the frames of `info`. */
static gboolean
structure_format (const GstStructure *structure, const GstCufftInfo *info, GstCufftFormat *format)
{
  const gchar *name = gst_structure_get_string (structure, "format");

  if (!name || !gst_structure_has_name (structure, "video/x-raw"))
    return name && gst_cufft_format_parse (name, format, NULL);
  const GstVideoFormatInfo *picture = gst_video_format_get_info (gst_video_format_from_string (name));
  *format = plane_format (picture);
  return count_planes (picture) == (info->rank == 3 ? info->axes[0].size : 1);
}

/* Of the caps that the peer takes, those in the format of `info`, or failing that the first. */
static GstCaps *
choose (GstCaps *wanted, const GstCufftInfo *info, GstCufftFormat *format)
{
  g_autoptr (GstCaps) own = is_within (wanted, GST_CUFFT_TENSOR_CAPS)
                                ? gst_caps_from_string (GST_CUFFT_TENSOR_CAPS)
                                : media_caps (info);
  g_autoptr (GstCaps) common =
      own ? gst_caps_normalize (gst_caps_intersect_full (own, wanted, GST_CAPS_INTERSECT_FIRST)) : NULL;
  GstCaps *chosen = NULL;

  for (guint i = 0; common && i < gst_caps_get_size (common); i++) {
    GstCufftFormat offered;
    if (structure_format (gst_caps_get_structure (common, i), info, &offered) &&
        (!chosen ||
         (gst_cufft_format_equal (offered, info->format) && !gst_cufft_format_equal (offered, *format)))) {
      gst_clear_caps (&chosen);
      chosen = gst_caps_fixate (gst_caps_copy_nth (common, i));
      *format = offered;
    }
  }
  return chosen || is_within (wanted, GST_CUFFT_TENSOR_CAPS)
             ? chosen
             : gst_cufft_nnstreamer_choose (wanted, info, format);
}

gboolean
gst_cufft_media_wanted_format (GstPad *srcpad, const GstCufftInfo *info, GstCufftFormat *format)
{
  g_autoptr (GstCaps) wanted = gst_pad_peer_query_caps (srcpad, NULL);
  g_autoptr (GstCaps) chosen = choose (wanted, info, format);
  return chosen != NULL;
}

GstCaps *
gst_cufft_media_negotiate (GstPad *srcpad, const GstCufftInfo *info, GError **error)
{
  g_autoptr (GstCaps) wanted = gst_pad_peer_query_caps (srcpad, NULL);
  g_autoptr (GstCaps) template = gst_pad_get_pad_template_caps (srcpad);
  GstCufftFormat format = { 0 };

  if (gst_caps_get_size (template) == 1 || is_within (wanted, GST_CUFFT_TENSOR_CAPS))
    return gst_cufft_caps_new_for_peer (info, srcpad, error);
  g_autoptr (GstCaps) chosen = choose (wanted, info, &format);
  if (chosen && gst_cufft_format_equal (format, info->format))
    return g_steal_pointer (&chosen);

  g_autofree gchar *shape = gst_cufft_info_shape_text (info), *text = gst_caps_to_string (wanted);
  if (gst_cufft_nnstreamer_is (wanted)) {
    g_autofree gchar *dimensions = gst_cufft_nnstreamer_dimensions (info);
    gst_cufft_refuse (error,
                      "frames of format=%s are one static tensor of dimensions=%s at rate=%g, but the next "
                      "element takes %.300s",
                      gst_cufft_format_name (info->format), dimensions, info->rate, text);
    return NULL;
  }
  gst_cufft_refuse (
      error,
      "frames of format=%s shape=(%s) rate=%g do not fit the next element, which takes %.200s. Audio needs "
      "real samples at a whole rate, and video u8 or u16 frames of y,x or of three channels",
      gst_cufft_format_name (info->format), shape, info->rate, text);
  return NULL;
}

static void
copy_planes (GstVideoFrame *frame, guint8 *planes, gboolean to_picture)
{
  gsize sample_bytes = gst_cufft_format_bytes (plane_format (frame->info.finfo)),
        width = (gsize) frame->info.width;

  for (guint c = 0; c < count_planes (frame->info.finfo); c++) {
    gsize pixel_bytes = (gsize) GST_VIDEO_FRAME_COMP_PSTRIDE (frame, c);
    gsize to_step = to_picture ? pixel_bytes : sample_bytes,
          from_step = to_picture ? sample_bytes : pixel_bytes;

    for (gssize y = 0; y < frame->info.height; y++, planes += width * sample_bytes) {
      guint8 *row = GST_VIDEO_FRAME_COMP_DATA (frame, c) + y * GST_VIDEO_FRAME_COMP_STRIDE (frame, c);
      guint8 *to = to_picture ? row : planes, *from = to_picture ? planes : row;
      /* Only formats of single bytes interleave their components. */
      if (pixel_bytes == sample_bytes)
        memcpy (to, from, width * sample_bytes);
      for (gsize x = 0; x < width && pixel_bytes != sample_bytes; x++)
        to[x * to_step] = from[x * from_step];
    }
  }
}

GstMemory *
gst_cufft_media_read_picture (const GstVideoInfo *video, GstBuffer *buffer, GstCufftDevice *device,
                              GError **error)
{
  gsize size_bytes = count_planes (video->finfo) * gst_cufft_format_bytes (plane_format (video->finfo)) *
                     (gsize) video->width * (gsize) video->height;
  GstVideoFrame frame;

  if (!gst_video_frame_map (&frame, (GstVideoInfo *) video, buffer, GST_MAP_READ)) {
    gst_cufft_fail (error, "a video buffer of %zu bytes does not hold a picture of %dx%d",
                    gst_buffer_get_size (buffer), video->width, video->height);
    return NULL;
  }
  GstMemory *memory = gst_cufft_memory_new_host (device, size_bytes, error);
  if (memory)
    copy_planes (&frame, (guint8 *) gst_cufft_memory_address (memory), FALSE);
  gst_video_frame_unmap (&frame);
  return memory;
}

GstBuffer *
gst_cufft_media_write_picture (const GstVideoInfo *video, const guint8 *planes)
{
  GstBuffer *buffer = gst_buffer_new_allocate (NULL, video->size, NULL);
  GstVideoFrame frame;

  /* Opaque alpha, and no stale bytes in the padding. */
  gst_buffer_memset (buffer, 0, 0xff, video->size);
  gst_video_frame_map (&frame, (GstVideoInfo *) video, buffer, GST_MAP_WRITE);
  copy_planes (&frame, (guint8 *) planes, TRUE);
  gst_video_frame_unmap (&frame);
  return buffer;
}
