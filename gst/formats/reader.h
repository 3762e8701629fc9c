/* A file as a stream of frames. Every call blocks on the disk. An open reader does not change, and any number
 * of threads may read from it at once. */
#pragma once

#include "tensor/info.h"

#define GST_CUFFT_MAX_METADATA_BYTES ((gsize) 64 << 20)
#define GST_CUFFT_MAX_METADATA_DEPTH 64

typedef struct {
  const gchar *axes;      /* names for the file's axes, or NULL */
  const gchar *variables; /* the variables to read, or NULL */
  const gchar *extension; /* picks the format in place of the path's own, or NULL */
} GstCufftReadOptions;

/* Frames that follow each other in the file and in time. Indices that lie between two runs are frames that
 * were lost before the file was written. */
typedef struct {
  guint64 first, n_frames;
  guint64 offset_bytes;
  gdouble center_frequency;
  gboolean is_discont;
} GstCufftRun;

typedef struct _GstCufftReader GstCufftReader;
struct _GstCufftReader {
  gchar *path;
  gint fd; /* of the file that holds the samples */
  guint64 size_bytes;

  GstCufftInfo *info; /* NULL for raw bytes, whose frames are single bytes */
  gsize frame_bytes;
  GArray *runs;   /* of GstCufftRun: ascending, and none empty */
  gchar *warning; /* what the user should know about a file that can be read all the same, or NULL */

  /* For frames that are not stored as they are streamed; otherwise NULL. */
  gboolean (*decode) (const GstCufftReader *reader, guint64 first, gsize n_frames, guint8 *to,
                      GError **error);
  gsize least_bytes; /* smaller reads are much slower; or 0 */
  gpointer state;
  GDestroyNotify free_state;
};

/* Picks the format by the name's extension. A file with no whole frame is an error. An error names the file.
 */
GstCufftReader *gst_cufft_reader_open (const gchar *path, const GstCufftReadOptions *options, GError **error);
void gst_cufft_reader_free (GstCufftReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCufftReader, gst_cufft_reader_free)

/* The run that holds frame `index`, or else the next one; NULL past the end. */
const GstCufftRun *gst_cufft_reader_find_run (const GstCufftReader *reader, guint64 index);

/* The index after that of the last frame. */
guint64 gst_cufft_reader_end (const GstCufftReader *reader);

/* Reads frames of one run; `in_parallel` spreads them over the processor's cores. */
gboolean gst_cufft_reader_read (const GstCufftReader *reader, guint64 first, gsize n_frames, guint8 *to,
                                gboolean in_parallel, GError **error);

/* For the formats. A format's `open` finds `path` set, and fills in the rest but for `frame_bytes`. */

typedef gboolean GstCufftOpenFunc (GstCufftReader *reader, const GstCufftReadOptions *options,
                                   GError **error);
GstCufftOpenFunc gst_cufft_raw_open, gst_cufft_iq_open, gst_cufft_sigmf_open, gst_cufft_sigmf_archive_open,
    gst_cufft_npy_open, gst_cufft_mrc_open, gst_cufft_netcdf_open, gst_cufft_wav_open;

/* Makes `path`, a regular file that is not empty, the one behind `fd` and `size_bytes`. */
gboolean gst_cufft_reader_attach (GstCufftReader *reader, const gchar *path, GError **error);

/* Reads exactly `size_bytes`. */
gboolean gst_cufft_reader_fetch (const GstCufftReader *reader, guint64 offset_bytes, gsize size_bytes,
                                 gpointer to, gboolean in_parallel, GError **error);

/* Fails if the file has shrunk below `end_bytes`. */
gboolean gst_cufft_reader_check_size (const GstCufftReader *reader, guint64 end_bytes, GError **error);

#define GST_CUFFT_TO_THE_END G_MAXUINT64

/* Adds `run`, cut to the whole frames that lie before `end_bytes`, with a warning if that loses anything. Its
 * `n_frames` may be GST_CUFFT_TO_THE_END. `info` must be set and checked. */
void gst_cufft_reader_add_run (GstCufftReader *reader, GstCufftRun run, guint64 end_bytes);

/* The same, where the format knows how many of the run's frames are present. */
void gst_cufft_reader_add_frames (GstCufftReader *reader, GstCufftRun run, guint64 n_present);
