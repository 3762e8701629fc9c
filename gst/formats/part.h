/* One part of a sharded job: the name of its file, and the note NAME.shard that says what the file holds. A
 * note exists only while its part is complete. Calls block on the disk. */
#pragma once

#include "tensor/info.h"

#define GST_CUFFT_PART_NOTE ".shard"
#define GST_CUFFT_MAX_PARTS 1000000

typedef struct {
  guint index, count;
  gchar *job;  /* a digest of the input and the settings, which all parts share */
  gchar *type; /* the writer's format */
  /* The stream as the file stores it, or as `average_frame` does. */
  GstCufftInfo *info;
  guint64 first, n_frames; /* those in the file; of an average, those that went into it */

  /* Of a whole-stream average; the note keeps its one frame, if any frames went into it. */
  GstCufftAverage average;
  gdouble decibels; /* 10 or 20 if it is in decibels; else 0 */
  GBytes *average_frame;
} GstCufftPart;

void gst_cufft_part_clear (GstCufftPart *part);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCufftPart, gst_cufft_part_clear)

/* `pattern` with `index` in place of the one %d, or %03d, in its file name. Free it. */
gchar *gst_cufft_part_path (const gchar *pattern, guint index, GError **error);

/* Takes the note of the file `path` away, if there is one. */
gboolean gst_cufft_part_forget (const gchar *path, GError **error);

/* Writes the note of `path`, which is finished; or, for a part with no frames, removes an older `path`. */
gboolean gst_cufft_part_save (const GstCufftPart *part, const gchar *path, GError **error);

/* Reads the note of `path`, and checks that the file is still the one that it describes. Clear `part`
 * whatever the result. */
gboolean gst_cufft_part_load (GstCufftPart *part, const gchar *path, GError **error);
