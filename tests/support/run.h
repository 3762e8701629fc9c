/* A pipeline under test, with all that it posts and all that reaches its sink. Call everything from the main
 * thread, and read the members once the run has finished. A function that cannot do its job fails the case.
 */
#pragma once

#include <gst/check/gstcheck.h>

/* GstCheck and the plugin each define this. */
#undef GST_CAT_DEFAULT

/* What passed one pad. */
typedef struct {
  GstCaps *caps;      /* the latest, or NULL */
  GByteArray *bytes;  /* of every buffer, mapped as it passed */
  GPtrArray *buffers; /* each with its times and offsets, but no memory */
  GArray *sizes;      /* of each buffer, as gsize */
  gboolean saw_eos;
} RunTap;

typedef struct {
  gchar *description;
  GstElement *pipeline;
  RunTap *out;                  /* on the sink pad of the element named `out`, if there is one */
  GPtrArray *errors, *warnings; /* as "element: message" */
  GPtrArray *structures;        /* of element, progress and QoS messages */

  GPtrArray *taps;
  GMutex lock;
  GCond changed;
  gboolean ended;
} Run;

/* The usual ends of a pipeline. */
#define RUN_IN "appsrc name=in max-bytes=0"
#define RUN_OUT "fakesink name=out enable-last-sample=false"

/* Parses a pipeline as gst-launch-1.0 does. It does not start yet. */
Run *run_new (const gchar *format, ...) G_GNUC_PRINTF (1, 2);
void run_free (Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Run, run_free)

/* Both belong to the run. */
GstElement *run_element (Run *run, const gchar *name);
RunTap *run_tap (Run *run, const gchar *element, const gchar *pad);

/* Starts the pipeline, unless it has started. */
void run_play (Run *run);

/* Starts the pipeline, and queues a buffer, which it takes, on the appsrc called `source`. */
void run_push (Run *run, const gchar *source, GstBuffer *buffer);

/* Queues a copy of `data` in buffers of `piece_bytes` (0 for one buffer), and then the end of the stream. */
void run_feed (Run *run, const gchar *source, gconstpointer data, gsize size_bytes, gsize piece_bytes);
void run_end_input (Run *run, const gchar *source);

/* Blocks until `tap` has seen this many bytes. */
void run_wait_for_bytes (Run *run, const RunTap *tap, gsize size_bytes);

/* Plays up to the end of the stream or an error, and stops. It may be called again, to play again. */
void run_finish (Run *run);

/* Finishes, and checks that there was neither an error nor a warning. */
void run_expect_success (Run *run);

/* Finishes, and checks that there was exactly one error, or one warning and no error, and that it holds each
 * of `words`, which are separated by '|', in any letter case. */
void run_expect_error (Run *run, const gchar *words);
void run_expect_warning (Run *run, const gchar *words);

/* The last such message of this name, or NULL. It belongs to the run. */
const GstStructure *run_structure (const Run *run, const gchar *name);

/* Stops the pipelines that a failed case left behind. */
void run_stop_all (void);
