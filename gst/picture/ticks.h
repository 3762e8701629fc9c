/* The marks along an edge of a plot, and its title. Numbers print the same in every locale. */
#pragma once

#include "tensor/info.h"

#define GST_CUFFT_MAX_TICKS 32

typedef struct {
  gchar *title;
  guint n_ticks;
  gdouble places[GST_CUFFT_MAX_TICKS]; /* from 0 to 1 along the edge */
  gchar texts[GST_CUFFT_MAX_TICKS][32];
} GstCufftTicks;

/* The room that they have. */
typedef struct {
  gdouble length; /* in font sizes */
  gboolean is_vertical;
} GstCufftRoom;

/* For an edge that runs from position `from` of `axis` to position `to`, either of which may lie between two
 * positions or past the ends. */
GstCufftTicks gst_cufft_ticks_of_axis (const GstCufftAxis *axis, gdouble from, gdouble to, GstCufftRoom room);

/* For an edge that runs evenly from the value `from` to the value `to`. */
GstCufftTicks gst_cufft_ticks_of_values (const gchar *name, const gchar *unit, gdouble from, gdouble to,
                                         GstCufftRoom room);

void gst_cufft_ticks_clear (GstCufftTicks *ticks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCufftTicks, gst_cufft_ticks_clear)
