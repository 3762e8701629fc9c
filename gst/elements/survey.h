/* The question that a sharded source asks downstream: which of its frames does this part of the job need?
 *
 * On the way down, each element turns the part's share of its input into a share of its output, such that the
 * shares of all parts still meet with no gap. On the way back, it turns what is needed of its output into
 * what it needs of its input. So an element may make more than the share, wrongly at the ends; averages and
 * sinks, to which that matters, drop it. All of this happens on the streaming threads. */
#pragma once

#include "elements/link.h"

#include <glib/gstdio.h>

/* A span's end when it takes all that comes. */
#define GST_CUFFT_OPEN_END ((guint64) 1 << 62)

/* Frames from `first` to before `end`. */
typedef struct {
  guint64 first, end;
} GstCufftSpan;

static inline gboolean
gst_cufft_span_is_empty (GstCufftSpan span)
{
  return span.first >= span.end;
}

/* What `span` has of the `n_frames` from `first` on. */
static inline GstCufftSpan
gst_cufft_span_clip (GstCufftSpan span, guint64 first, guint64 n_frames)
{
  return (GstCufftSpan){ MAX (first, span.first), MIN (first + n_frames, span.end) };
}

/* What has gone into a whole-stream average. Its element and the sinks behind it share it, as a
 * g_atomic_rc_box. */
typedef struct {
  GstCufftAverage average;
  gdouble decibels;
  GstCufftSpan taken;
} GstCufftTally;

typedef struct {
  guint index, count; /* of the part */
  gchar job[65];      /* a digest of the input and of the settings so far */
  GstCufftSpan share;
  gboolean counts_bytes;    /* and not frames */
  gboolean wants_reference; /* count the first frame too, where an element compares the others to it */
  GstCufftTally *tally;     /* behind a whole-stream average; else NULL */

  /* The answer. */
  GstCufftSpan needed;
  gboolean is_answered;
  gboolean has_failed; /* an element has posted an error */
} GstCufftSurvey;

/* Asks the peer, and blocks until all that was pushed before has passed. */
void gst_cufft_survey_ask (GstCufftSurvey *survey, GstPad *srcpad);

/* NULL for any other query. Who answers must still fail the query, or a tee would skip its other branches. */
GstCufftSurvey *gst_cufft_survey_of_query (GstQuery *query);

/* Adds a branch's needs to the answer. */
void gst_cufft_survey_need (GstCufftSurvey *survey, GstCufftSpan needed);

/* Adds text, a file's size and date, or the settings that decide an element's output, to the job's digest. */
void gst_cufft_survey_sign (GstCufftSurvey *survey, const gchar *text);
void gst_cufft_survey_sign_file (GstCufftSurvey *survey, const GStatBuf *file);
void gst_cufft_survey_sign_element (GstCufftSurvey *survey, gpointer element);
