/* audio/x-raw and video/x-raw, into and out of tensors. */
#pragma once

#include "elements/nnstreamer.h"
#include "engine/memory.h"
#include "tensor/caps.h"

#include <gst/video/video.h>

#define GST_CUFFT_AUDIO_CAPS \
  "audio/x-raw, layout=interleaved, format={ F32LE, F64LE, S16LE, S32LE, S24LE, S8, U8, U16LE, U32LE, " \
  "F32BE, " \
  "F64BE, S16BE, S32BE, S24BE, U16BE, U32BE }"
#define GST_CUFFT_PICTURE_FORMATS \
  "GRAY8, GRAY16_LE, GRAY16_BE, RGB, BGR, RGBx, BGRx, xRGB, xBGR, RGBA, BGRA, ARGB, ABGR"
#define GST_CUFFT_VIDEO_OUT_CAPS "video/x-raw, format={ " GST_CUFFT_PICTURE_FORMATS " }"
#define GST_CUFFT_VIDEO_IN_CAPS \
  "video/x-raw, format={ " GST_CUFFT_PICTURE_FORMATS \
  ", I420, YV12, NV12, NV21, NV16, NV24, Y41B, Y42B, Y444, " \
  "YUY2, UYVY, YVYU, AYUV, I420_10LE, I422_10LE, Y444_10LE, I420_12LE, I422_12LE, Y444_12LE, Y444_16LE }"

/* The frames of audio or video caps. `video` is filled in for video. */
GstCufftInfo *gst_cufft_media_parse (const GstCaps *caps, GstVideoInfo *video, GError **error);

/* The format that the peer of `srcpad` would take `info` in, best the one it has. FALSE if it has no wish. */
gboolean gst_cufft_media_wanted_format (GstPad *srcpad, const GstCufftInfo *info, GstCufftFormat *format);

/* Tensor caps for `info` or, if the peer asks for them and the pad's template has them, audio, video or
 * NNStreamer caps. */
GstCaps *gst_cufft_media_negotiate (GstPad *srcpad, const GstCufftInfo *info, GError **error);

/* A picture's grey, luma or RGB planes, dense, in host memory of `device`. */
GstMemory *gst_cufft_media_read_picture (const GstVideoInfo *video, GstBuffer *buffer, GstCufftDevice *device,
                                         GError **error);

/* The reverse. */
GstBuffer *gst_cufft_media_write_picture (const GstVideoInfo *video, const guint8 *planes);
