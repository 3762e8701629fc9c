/* Where the parts of a picture lie, in pixels. It does not depend on the levels, so the device can reduce
 * them to the size of a plot before anything is drawn. */
#pragma once

#include "tensor/info.h"

typedef enum { GST_CUFFT_PLOT_WATERFALL, GST_CUFFT_PLOT_SPECTRUM, GST_CUFFT_PLOT_IMAGE } GstCufftPlot;
#define GST_CUFFT_PLOTS "waterfall|spectrum|image"

typedef struct {
  gint x, y, width, height;
} GstCufftRect;

typedef struct {
  /* Set by the caller. */
  GstCufftPlot plot;
  gint width, height;
  gboolean has_labels; /* cleared if they leave no room */
  gboolean has_title;
  gint n_panels;  /* one a channel */
  gdouble aspect; /* the width over the height that a panel should have, or 0 */

  gint font_size;
  gint n_columns;
  GstCufftRect first; /* the panel at the top left; all are of its size */
  gint pitch_x, pitch_y;
  GstCufftRect all; /* around the panels */
} GstCufftSheet;

gboolean gst_cufft_sheet_arrange (GstCufftSheet *sheet, GError **error);

GstCufftRect gst_cufft_sheet_panel (const GstCufftSheet *sheet, gint index);
