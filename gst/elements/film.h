/* The scope's pictures as video: their caps, their times and their buffers. One thread at a time. */
#pragma once

#include "picture/screen.h"

#include <gst/video/video.h>

#define GST_CUFFT_FILM_CAPS \
  "video/x-raw, format={ BGRx, BGRA, RGBx, RGBA, xRGB, ARGB, RGB, BGR, I420, Y444, GRAY8 }, " \
  "width=[ 1, 16384 ], height=[ 1, 16384 ], framerate=[ 0/1, 2147483647/1 ]"

typedef struct {
  GstPad *pad;
  GstVideoInfo video;

  /* Private. */
  GstVideoConverter *converter; /* NULL for BGRx */
  GstClockTime origin;          /* of the grid on which pictures lie; none before the first */
  guint64 n_pictures;           /* on it so far */
  gboolean is_discont;
  struct _GstCufftDisplay *display; /* shared with a probe */
  gulong probe;
} GstCufftFilm;

/* Fixed caps that the peer of `srcpad` takes, as near to `fps` pictures a second as it allows. */
GstCaps *gst_cufft_film_negotiate (GstPad *srcpad, gdouble fps, GstVideoInfo *video, GError **error);

void gst_cufft_film_init (GstCufftFilm *film, GstPad *srcpad);
void gst_cufft_film_clear (GstCufftFilm *film);

/* Before the first picture in these caps. */
void gst_cufft_film_set_video (GstCufftFilm *film, const GstVideoInfo *video);

/* As after a seek. */
void gst_cufft_film_restart (GstCufftFilm *film);

/* These block while they push, and post their own errors. */

/* Pushes a picture of `screen` for each time of the frame rate from `begin` up to `end`; with no frame rate,
 * one. */
GstFlowReturn gst_cufft_film_push_due (GstCufftFilm *film, GstCufftScreen *screen, GstClockTime begin,
                                       GstClockTime end);

/* Pushes a picture at the next such time or, if none has been due yet, at `time`, which may be none. */
GstFlowReturn gst_cufft_film_push_now (GstCufftFilm *film, GstCufftScreen *screen, GstClockTime time);
