/* What a scope shows: it takes frames that have been reduced to the size of the plots, keeps those that are
 * in view, and draws them. One thread at a time. */
#pragma once

#include "picture/figure.h"

/* How values become levels. */
typedef enum {
  GST_CUFFT_READING_AUTO, /* as powers, until one is negative; then all are PLAIN */
  GST_CUFFT_READING_POWER,
  GST_CUFFT_READING_MAGNITUDE,
  GST_CUFFT_READING_DECIBELS,
  GST_CUFFT_READING_PLAIN
} GstCufftReading;
#define GST_CUFFT_READINGS "auto|power|magnitude|db|plain"

typedef struct {
  /* Set by the caller, before gst_cufft_screen_open(). */
  GstCufftSheet sheet;
  GstCufftColormap colormap;
  GstCufftRange fixed; /* or none */
  GstCufftReading values;
  gchar *title;       /* owned, or NULL */
  GstCufftInfo *info; /* owned: the frames before their bins were reduced, at the rate at which they come */
  gsize n_across,
      n_down;      /* the values that they have along the last axis, and in an image along the one before */
  gsize n_rows;    /* that a waterfall keeps */
  guint64 per_row; /* the frames that share one */
  gboolean is_whole, holds;

  gboolean has_news; /* a frame has come since the last picture */

  /* Private. */
  GstCufftHistory history, hold;
  GstCufftRange range;
  gfloat *row;
  gboolean is_plain;
  guint64 first_news; /* the first row since the last picture */
} GstCufftScreen;

gboolean gst_cufft_screen_open (GstCufftScreen *screen, GError **error);
void gst_cufft_screen_clear (GstCufftScreen *screen);

/* Whether `screen` could go on with the frames that `old` has of the same stream. */
gboolean gst_cufft_screen_can_follow (const GstCufftScreen *screen, const GstCufftScreen *old);
/* Takes them over. `factor` of them make one of its own. */
gboolean gst_cufft_screen_follow (GstCufftScreen *screen, GstCufftScreen *old, guint64 factor,
                                  GError **error);

/* Forgets all frames. */
void gst_cufft_screen_wipe (GstCufftScreen *screen);

/* Whether the frame of this index would push one out of a waterfall that no picture has shown. */
gboolean gst_cufft_screen_would_lose (const GstCufftScreen *screen, guint64 index);

/* `frame` has the format of `info`, at any address. */
void gst_cufft_screen_add (GstCufftScreen *screen, guint64 index, const guint8 *frame);

/* As gst_cufft_figure_draw(). It needs a frame. */
gboolean gst_cufft_screen_draw (GstCufftScreen *screen, guint32 *pixels, GError **error);
