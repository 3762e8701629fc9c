/* A stream of frames as a file. One thread at a time; calls block on the file. After an error, only free it.
 */
#pragma once

#include "formats/output.h"
#include "tensor/info.h"

typedef struct _GstCufftWriter GstCufftWriter;

/* Whole frames, in the writer's `stored` format. */
typedef struct {
  const guint8 *data;
  gsize size_bytes;
  guint64 first; /* the index of the first in the stream, which may have skipped some */
  gsize n_frames;
} GstCufftFrames;

typedef struct {
  const gchar *name;
  const gchar *extensions; /* ".mrc|.map" */
  /* Before the first frames. Opens the output, and may change `stored` and `applies_scale`. */
  gboolean (*begin) (GstCufftWriter *writer, GError **error);
  gboolean (*write) (GstCufftWriter *writer, const GstCufftFrames *frames, GError **error);

  /* The rest may be NULL. */
  /* After each write, once `n_frames` counts it: makes the file readable as it stands. */
  gboolean (*update) (GstCufftWriter *writer, GError **error);
  /* In mid-file, before `info` replaces the writer's own. It has the same format and shape. */
  gboolean (*change) (GstCufftWriter *writer, const GstCufftInfo *info, GError **error);
  /* Before the output is committed. */
  gboolean (*finish) (GstCufftWriter *writer, GError **error);
  GDestroyNotify free_state;
} GstCufftWriterFormat;

struct _GstCufftWriter {
  const GstCufftWriterFormat *format;
  gchar *location;
  GstCufftOutput *output;
  GstCufftInfo *info;     /* NULL for bytes that are not tensors */
  GstCufftFormat stored;  /* how the file holds a sample */
  gboolean applies_scale; /* integers become what they mean, as `stored` is a float */
  guint64 n_frames;       /* written so far */
  guint64 next;           /* the index after that of the last frame written */
  GByteArray *rest;       /* the start of a frame whose end has not come yet */
  GstClockTime origin;    /* the time of frame 0 by the first timestamp, modulo 2^64, if `has_origin` */
  gboolean has_origin;
  GstClockTimeDiff shift; /* that has been added to the time coordinates in `info` */
  gpointer state;         /* the format's */
};

/* `type` is a format's name, or NULL to go by the extension. No file is touched before the first frame. */
GstCufftWriter *gst_cufft_writer_new (const gchar *location, const gchar *type, GError **error);
void gst_cufft_writer_free (GstCufftWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCufftWriter, gst_cufft_writer_free)

/* Describes the bytes to come. Once frames have been written, their format and shape cannot change. */
gboolean gst_cufft_writer_set_info (GstCufftWriter *writer, const GstCufftInfo *info, GError **error);

/* Says that frame `index` starts at `time`. Behind a discontinuity frames may lie between the places that
 * their indices name, so time coordinates follow this from now on. */
void gst_cufft_writer_set_time (GstCufftWriter *writer, guint64 index, GstClockTime time);

/* Takes any number of bytes. `offset` and `offset_end` are a buffer's, and count only if they count frames.
 */
gboolean gst_cufft_writer_write (GstCufftWriter *writer, const guint8 *data, gsize size_bytes, guint64 offset,
                                 guint64 offset_end, GError **error);

/* Gives the file its name. It must hold a frame. */
gboolean gst_cufft_writer_commit (GstCufftWriter *writer, GError **error);

/* For the formats. */

extern const GstCufftWriterFormat gst_cufft_raw_writer, gst_cufft_npy_writer, gst_cufft_netcdf_writer,
    gst_cufft_sigmf_writer, gst_cufft_mrc_writer, gst_cufft_csv_writer, gst_cufft_jsonl_writer;

/* A `write` that appends the frames as they are. */
gboolean gst_cufft_writer_append (GstCufftWriter *writer, const GstCufftFrames *frames, GError **error);
