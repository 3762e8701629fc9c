/* What cufftfilesink does in a sharded job: it writes its share of the frames, and then their note. Only the
 * streaming thread calls it. */
#pragma once

#include "elements/survey.h"
#include "formats/writer.h"

typedef struct _GstCufftPartSink GstCufftPartSink;

/* Answers `survey`. The first time, it makes `*sink`, and replaces `*writer`, whose location is a pattern, by
 * that of the part. */
gboolean gst_cufft_part_sink_answer (GstCufftPartSink **sink, GstCufftWriter **writer, GstCufftSurvey *survey,
                                     GError **error);
void gst_cufft_part_sink_free (GstCufftPartSink *sink);

/* In place of gst_cufft_writer_write(), for `data` of whole frames from `first` on. */
gboolean gst_cufft_part_sink_write (GstCufftPartSink *sink, GstCufftWriter *writer, const guint8 *data,
                                    gsize size_bytes, guint64 first, GError **error);

/* In place of gst_cufft_writer_commit(). */
gboolean gst_cufft_part_sink_commit (GstCufftPartSink *sink, GstCufftWriter *writer, GError **error);
