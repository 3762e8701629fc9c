/* Draws a picture with Cairo. Any thread may, on a figure of its own. */
#pragma once

#include "picture/colormap.h"
#include "picture/range.h"
#include "picture/sheet.h"

/* An edge of the panels, from the left or from the top. */
typedef struct {
  const GstCufftAxis *axis;
  gdouble from, to; /* positions on it */
  gsize n_levels;   /* that lie along it */
} GstCufftEdgeSpan;

/* It borrows all that it points to.
 *
 * A row of the history holds the levels of each panel in turn: `across.n_levels` of them, or for an image
 * `down.n_levels` times as many. A waterfall shows `down.n_levels` rows, from the first on, or with
 * `has_newest_on_top` from the last back. The others show the last row. */
typedef struct {
  const GstCufftSheet *sheet;
  const GstCufftColormap *colormap;
  const GstCufftHistory *history;
  const gfloat *hold; /* a spectrum's second trace, as a row; or NULL */
  gboolean has_newest_on_top;
  GstCufftEdgeSpan across, down;
  const GstCufftAxis *channels; /* NULL with one panel */
  GstCufftRange range;
  const gchar *level_name, *level_unit;
  const gchar *title; /* or NULL */
} GstCufftFigure;

/* Fills the sheet's width times its height of opaque 0xAARRGGBB pixels. */
gboolean gst_cufft_figure_draw (const GstCufftFigure *figure, guint32 *pixels, GError **error);
