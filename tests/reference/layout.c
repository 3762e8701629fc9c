#include <gst/video/video.h>

#include "reference/reference.h"

static void
add_offset (RefLayout *layout, gsize offset)
{
  g_array_append_val (layout->offsets, offset);
}

static void
name_axes (RefStream *frame, guint n_channels, const gsize *sizes, guint rank)
{
  if (n_channels > 1)
    ref_insert_axis (frame, 1, "channel", n_channels, 1);
  for (guint a = 0; a < rank; a++) {
    g_autofree gchar *name = rank > 4 ? g_strdup_printf ("d%u", a) : g_strndup (&"wzyx"[4 - rank + a], 1);
    ref_insert_axis (frame, frame->rank, name, sizes[a], 1);
  }
}

static void
lay_out_video (RefLayout *layout, const GstStructure *caps)
{
  gsize sizes[] = { ref_number (caps, "height", 0), ref_number (caps, "width", 0) };
  GstVideoInfo info;

  gst_video_info_set_format (&info, gst_video_format_from_string (ref_text (caps, "format", "")), sizes[1],
                             sizes[0]);
  guint n_channels = GST_VIDEO_INFO_IS_RGB (&info) ? 3 : 1;
  name_axes (layout->frame, n_channels, sizes, 2);
  layout->frame_bytes = info.size;
  layout->frame->rate = ref_number (caps, "framerate", 0);
  for (guint c = 0; c < n_channels; c++)
    for (gsize y = 0; y < sizes[0]; y++)
      for (gsize x = 0; x < sizes[1]; x++)
        add_offset (layout, GST_VIDEO_INFO_COMP_OFFSET (&info, c) +
                                y * GST_VIDEO_INFO_COMP_STRIDE (&info, c) +
                                x * GST_VIDEO_INFO_COMP_PSTRIDE (&info, c));
}

static void
lay_out_interleaved (RefLayout *layout, const GstStructure *step)
{
  gsize sizes[REF_MAX_AXES], n_channels = ref_number (step, "channels", 1);
  guint rank = ref_shape (ref_text (step, "shape", ""), sizes);
  gsize sample_bytes = ref_sample_bytes (layout->format);

  name_axes (layout->frame, n_channels, sizes, rank);
  layout->frame_bytes = ref_count (layout->frame, 1) * sample_bytes;
  layout->frame->rate = ref_number (step, "rate", 0);
  layout->frame->is_signal = rank == 0;
  for (gsize c = 0; c < n_channels; c++)
    for (gsize at = c * sample_bytes; at < layout->frame_bytes; at += n_channels * sample_bytes)
      add_offset (layout, at);
}

const gchar *
ref_media_format (const GstStructure *caps)
{
  g_autofree gchar *name = g_ascii_strdown (ref_text (caps, "format", ""), -1);

  if (gst_structure_has_name (caps, "video/x-raw"))
    return g_str_equal (name, "gray16_le") ? "u16" : g_str_equal (name, "gray16_be") ? "u16be" : "u8";
  if (g_str_has_suffix (name, "le"))
    name[strlen (name) - 2] = '\0';
  return g_intern_string (name);
}

RefLayout *
ref_layout_new (const GstStructure *step)
{
  RefLayout *layout = g_new0 (RefLayout, 1);

  layout->format = ref_format (ref_media_format (step));
  layout->offsets = g_array_new (FALSE, FALSE, sizeof (gsize));
  layout->frame = ref_stream_new (1);
  layout->skip_bytes = ref_number (step, "skip", 0);
  layout->scale = 1;
  if (gst_structure_has_name (step, "video/x-raw"))
    lay_out_video (layout, step);
  else
    lay_out_interleaved (layout, step);
  if (layout->frame->is_signal)
    ref_full_scale (layout->format, &layout->zero, &layout->scale);
  layout->zero = ref_number (step, "zero", layout->zero);
  layout->scale = ref_number (step, "scale", layout->scale);
  return layout;
}

void
ref_layout_free (RefLayout *layout)
{
  g_array_unref (layout->offsets);
  ref_stream_free (layout->frame);
  g_free (layout);
}

static gsize
offset_of (const RefLayout *layout, gsize index)
{
  return layout->skip_bytes + index / layout->offsets->len * layout->frame_bytes +
         g_array_index (layout->offsets, gsize, index % layout->offsets->len);
}

GBytes *
ref_layout_noise (const RefLayout *layout, gsize n_frames, guint32 seed)
{
  gsize size_bytes = layout->skip_bytes + n_frames * layout->frame_bytes;
  guint8 *data = g_malloc (size_bytes);
  g_autoptr (GRand) rand = g_rand_new_with_seed (seed);

  /* As a float, whatever is read from headers and padding is then not a number. */
  memset (data, 0xff, size_bytes);
  for (gsize i = 0; i < n_frames * layout->offsets->len; i++)
    ref_store_noise (layout->format, data + offset_of (layout, i), rand);
  return g_bytes_new_take (data, size_bytes);
}

RefStream *
ref_layout_read (const RefLayout *layout, const guint8 *data, gsize size_bytes)
{
  RefStream *stream = ref_stream_new ((size_bytes - layout->skip_bytes) / layout->frame_bytes);
  const RefFormat format = layout->format;
  double complex zero = layout->zero * (format.is_complex ? 1 + I : 1);

  for (guint a = 1; a < layout->frame->rank; a++)
    ref_insert_axis (stream, a, layout->frame->axes[a].name, layout->frame->axes[a].size, 1);
  stream->is_complex = format.is_complex;
  stream->is_double = format.bits == 64;
  stream->is_signal = layout->frame->is_signal;
  stream->rate = layout->frame->rate;
  stream->values = g_new (RefValue, ref_count (stream, 0));
  for (gsize i = 0, n = ref_count (stream, 0); i < n; i++) {
    double complex value = (ref_load (format, data + offset_of (layout, i)) - zero) * layout->scale;
    /* An integer is rounded to the working precision before its zero is taken off. */
    gdouble rounded = format.bits == 32 && format.kind != 'f' ? cabs (zero * layout->scale) : 0;
    stream->values[i] = (RefValue){ value, 2 * ref_unit (stream) * (cabs (value) + rounded) };
  }
  return stream;
}
