#include "formats/writer.h"

#include "formats/names.h"
#include "formats/samples.h"

static const GstCufftWriterFormat *const formats[] = {
  &gst_cufft_raw_writer, &gst_cufft_npy_writer, &gst_cufft_netcdf_writer, &gst_cufft_sigmf_writer,
  &gst_cufft_mrc_writer, &gst_cufft_csv_writer, &gst_cufft_jsonl_writer,
};

static const GstCufftWriterFormat *
find_format (const gchar *location, const gchar *type, GError **error)
{
  g_autofree gchar *name = type ? g_strconcat (".", type, NULL) : g_strdup (location);
  g_autoptr (GString) choices = g_string_new (NULL);

  for (guint f = 0; f < G_N_ELEMENTS (formats); f++) {
    if ((type && !g_ascii_strcasecmp (type, formats[f]->name)) ||
        (formats[f]->extensions && gst_cufft_name_extension (name, formats[f]->extensions)))
      return formats[f];
    g_string_append_printf (choices, ", %s", formats[f]->name);
  }
  if (!type)
    return &gst_cufft_raw_writer;
  gst_cufft_refuse (error, "type=%s: use one of auto%s", type, choices->str);
  return NULL;
}

GstCufftWriter *
gst_cufft_writer_new (const gchar *location, const gchar *type, GError **error)
{
  const GstCufftWriterFormat *format = find_format (location, type, error);
  GstCufftOutput *output = format ? gst_cufft_output_new (location, error) : NULL;

  if (!output)
    return NULL;
  GstCufftWriter *writer = g_new (GstCufftWriter, 1);
  *writer = (GstCufftWriter){ format, g_strdup (location), output, .rest = g_byte_array_new () };
  return writer;
}

void
gst_cufft_writer_free (GstCufftWriter *writer)
{
  if (writer->state)
    writer->format->free_state (writer->state);
  gst_cufft_output_free (writer->output);
  g_clear_pointer (&writer->info, gst_cufft_info_unref);
  g_byte_array_unref (writer->rest);
  g_free (writer->location);
  g_free (writer);
}

static gchar *
layout_text (const GstCufftInfo *info)
{
  if (!info)
    return g_strdup ("plain bytes");
  g_autofree gchar *shape = gst_cufft_info_shape_text (info);
  return g_strdup_printf ("format=%s shape=%s%s", gst_cufft_format_name (info->format), *shape ? shape : "()",
                          info->has_time ? "" : " with no time");
}

gboolean
gst_cufft_writer_set_info (GstCufftWriter *writer, const GstCufftInfo *info, GError **error)
{
  if (writer->n_frames || writer->rest->len) {
    g_autofree gchar *before = layout_text (writer->info), *after = layout_text (info);
    if (!g_str_equal (before, after))
      return gst_cufft_refuse (error,
                               "the stream changes from %s to %s in the middle of %s, which can hold "
                               "only one shape and format",
                               before, after, writer->location);
    if (writer->n_frames && writer->format->change && !writer->format->change (writer, info, error))
      return FALSE;
  }
  g_clear_pointer (&writer->info, gst_cufft_info_unref);
  writer->info = info ? gst_cufft_info_copy (info) : NULL;
  writer->shift = 0;
  return TRUE;
}

void
gst_cufft_writer_set_time (GstCufftWriter *writer, guint64 index, GstClockTime time)
{
  GstClockTime origin = time - gst_cufft_info_frame_time (writer->info, index);

  if (!writer->has_origin)
    writer->origin = origin;
  writer->has_origin = TRUE;
  GstClockTimeDiff change = GST_CLOCK_DIFF (writer->origin, origin) - writer->shift;
  /* Timestamps are rounded, and coordinates are not. */
  if (ABS (change) <= 2)
    return;
  writer->info->time.start += (gdouble) change / GST_SECOND;
  writer->shift += change;
}

static gboolean
write_frames (GstCufftWriter *writer, GstCufftFrames frames, GError **error)
{
  const GstCufftInfo *info = writer->info;
  g_autofree guint8 *recoded = NULL;

  if (info && !info->has_time && writer->n_frames + frames.n_frames > 1 &&
      writer->format != &gst_cufft_raw_writer)
    return gst_cufft_refuse (error, "a second array came for %s, but the stream has no time",
                             writer->location);
  if (!writer->n_frames) {
    writer->stored = info ? info->format : (GstCufftFormat){ 0 };
    if (!writer->format->begin (writer, error))
      return FALSE;
  }
  if (info && !gst_cufft_format_equal (writer->stored, info->format)) {
    gsize n_samples = frames.n_frames * gst_cufft_info_frame_samples (info);
    frames.size_bytes = n_samples * gst_cufft_format_bytes (writer->stored);
    if (!(recoded = g_try_malloc (frames.size_bytes)))
      return gst_cufft_fail (error, "no memory for %zu bytes of %s", frames.size_bytes, writer->location);
    gst_cufft_samples_recode (writer->stored, recoded, info->format, frames.data, n_samples,
                              writer->applies_scale ? info->zero : 0,
                              writer->applies_scale ? info->scale : 1);
    frames.data = recoded;
  }
  if (!writer->format->write (writer, &frames, error))
    return FALSE;
  writer->n_frames += frames.n_frames;
  writer->next = frames.first + frames.n_frames;
  return !writer->format->update || writer->format->update (writer, error);
}

static gboolean
keep_rest (GstCufftWriter *writer, const guint8 *data, gsize size_bytes, GError **error)
{
  if (size_bytes > G_MAXINT - writer->rest->len)
    return gst_cufft_refuse (error, "frames above 2 GiB must come whole: put cufftchunk before the sink");
  g_byte_array_append (writer->rest, data, (guint) size_bytes);
  return TRUE;
}

gboolean
gst_cufft_writer_write (GstCufftWriter *writer, const guint8 *data, gsize size_bytes, guint64 offset,
                        guint64 offset_end, GError **error)
{
  gsize frame_bytes = writer->info ? gst_cufft_info_frame_bytes (writer->info) : 1;

  if (!writer->info && writer->format != &gst_cufft_raw_writer)
    return gst_cufft_refuse (error,
                             "%s needs tensors, and its input is not: put cufftchunk before the sink, "
                             "or set type=raw",
                             writer->location);
  if (writer->rest->len) {
    gsize taken_bytes = MIN (size_bytes, frame_bytes - writer->rest->len);
    if (!keep_rest (writer, data, taken_bytes, error))
      return FALSE;
    if (writer->rest->len < frame_bytes)
      return TRUE;
    if (!write_frames (writer, (GstCufftFrames){ writer->rest->data, frame_bytes, writer->next, 1 }, error))
      return FALSE;
    g_byte_array_set_size (writer->rest, 0);
    data += taken_bytes;
    size_bytes -= taken_bytes;
  }
  gsize n_frames = size_bytes / frame_bytes, whole_bytes = n_frames * frame_bytes;
  guint64 first =
      offset_end != GST_BUFFER_OFFSET_NONE && offset_end - offset == n_frames ? offset : writer->next;
  return (!n_frames ||
          write_frames (writer, (GstCufftFrames){ data, whole_bytes, first, n_frames }, error)) &&
         keep_rest (writer, data + whole_bytes, size_bytes - whole_bytes, error);
}

gboolean
gst_cufft_writer_commit (GstCufftWriter *writer, GError **error)
{
  if (!writer->n_frames)
    return gst_cufft_refuse (error, "the stream ended before one whole frame, so %s was not written",
                             writer->location);
  return (!writer->format->finish || writer->format->finish (writer, error)) &&
         gst_cufft_output_commit (writer->output, error);
}

gboolean
gst_cufft_writer_append (GstCufftWriter *writer, const GstCufftFrames *frames, GError **error)
{
  return gst_cufft_output_append (writer->output, frames->data, frames->size_bytes, error);
}
