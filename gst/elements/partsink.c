#include "elements/partsink.h"
#include "formats/part.h"

struct _GstCufftPartSink {
  GstCufftPart part;
  GstCufftSpan share;
  GstCufftTally *tally;
};

void
gst_cufft_part_sink_free (GstCufftPartSink *self)
{
  gst_cufft_part_clear (&self->part);
  g_clear_pointer (&self->tally, g_atomic_rc_box_release);
  g_free (self);
}

static gboolean
open_part (GstCufftWriter **writer, guint index, GError **error)
{
  const GstCufftWriter *pattern = *writer;

  if (!pattern->info)
    return gst_cufft_refuse (error,
                             "a sharded job writes tensors: describe the bytes with cufftchunk format=...");
  g_autofree gchar *path = gst_cufft_part_path (pattern->location, index, error);
  g_autoptr (GstCufftWriter) own = path ? gst_cufft_writer_new (path, pattern->format->name, error) : NULL;
  if (!own || !gst_cufft_writer_set_info (own, pattern->info, error) || !gst_cufft_part_forget (path, error))
    return FALSE;
  gst_cufft_writer_free (*writer);
  *writer = g_steal_pointer (&own);
  return TRUE;
}

gboolean
gst_cufft_part_sink_answer (GstCufftPartSink **sink, GstCufftWriter **writer, GstCufftSurvey *survey,
                            GError **error)
{
  if (!*sink) {
    if (!open_part (writer, survey->index, error))
      return FALSE;
    *sink = g_new0 (GstCufftPartSink, 1);
    (*sink)->part = (GstCufftPart){ survey->index, survey->count, g_strdup (survey->job),
                                    g_strdup ((*writer)->format->name) };
  }
  GstCufftPartSink *self = *sink;
  g_clear_pointer (&self->tally, g_atomic_rc_box_release);
  self->tally = survey->tally ? g_atomic_rc_box_acquire (survey->tally) : NULL;
  self->share = survey->share;
  gst_cufft_survey_need (survey, survey->share);
  return TRUE;
}

gboolean
gst_cufft_part_sink_write (GstCufftPartSink *self, GstCufftWriter *writer, const guint8 *data,
                           gsize size_bytes, guint64 first, GError **error)
{
  gsize frame_bytes = gst_cufft_info_frame_bytes (writer->info);
  const GstCufftSpan kept = gst_cufft_span_clip (self->share, first, size_bytes / frame_bytes);
  guint64 expected = self->share.first + writer->n_frames;

  if (gst_cufft_span_is_empty (kept))
    return TRUE;
  if (kept.first != expected)
    return gst_cufft_fail (error,
                           "%s would lack frames %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT
                           ": nothing in a sharded job may drop or repeat any",
                           writer->location, expected, kept.first - 1);
  if (self->tally && !self->part.average_frame)
    self->part.average_frame = g_bytes_new (data, size_bytes);
  return gst_cufft_writer_write (writer, data + (kept.first - first) * frame_bytes,
                                 (kept.end - kept.first) * frame_bytes, kept.first, kept.end, error);
}

gboolean
gst_cufft_part_sink_commit (GstCufftPartSink *self, GstCufftWriter *writer, GError **error)
{
  GstCufftPart *part = &self->part;

  part->info = gst_cufft_info_copy (writer->info);
  part->first = self->share.first;
  part->n_frames = writer->n_frames;
  if (self->tally) {
    part->average = self->tally->average;
    part->decibels = self->tally->decibels;
    part->first = self->tally->taken.first;
    part->n_frames = self->tally->taken.end - part->first;
  } else if (writer->n_frames) {
    part->info->format = writer->stored;
    if (writer->applies_scale)
      gst_cufft_info_set_signal (part->info, part->info->is_signal);
  }
  return (!part->n_frames || gst_cufft_writer_commit (writer, error)) &&
         gst_cufft_part_save (part, writer->location, error);
}
