#include "picture/sheet.h"

#include <math.h>

#define SMALLEST_FONT 9
#define SMALLEST_LABELLED_PANEL 24

static gint
count_columns (const GstCufftSheet *sheet)
{
  if (sheet->n_panels <= (sheet->plot == GST_CUFFT_PLOT_IMAGE ? 3 : 4))
    return sheet->plot == GST_CUFFT_PLOT_IMAGE ? sheet->n_panels : 1;
  return (gint) ceil (sqrt (sheet->n_panels));
}

/* The margins are in font sizes. */
static void
place (GstCufftSheet *sheet)
{
  gdouble em = sheet->has_labels ? sheet->font_size : 0;
  gint n_columns = sheet->n_columns, n_rows = (sheet->n_panels - 1) / n_columns + 1;
  gint left = (gint) (em * 6.3), right = (gint) (em * (sheet->plot == GST_CUFFT_PLOT_SPECTRUM ? 2 : 7.5));
  gint top = (gint) (em * (1 + (sheet->has_title ? 1.5 : 0) + (sheet->n_panels > 1 ? 0.8 : 0)));
  gint bottom = (gint) (em * 3.7), gap_x = (gint) (em * 1.5), gap_y = (gint) (em * 2);
  gint room_x = sheet->width - left - right, room_y = sheet->height - top - bottom;
  gint width = (room_x + gap_x) / n_columns - gap_x, height = (room_y + gap_y) / n_rows - gap_y;

  if (sheet->has_labels && sheet->aspect > 0) {
    width = (gint) fmin (width, round (height * sheet->aspect));
    height = (gint) fmin (height, round (width / sheet->aspect));
  }
  sheet->pitch_x = width + gap_x;
  sheet->pitch_y = height + gap_y;
  sheet->all.width = n_columns * sheet->pitch_x - gap_x;
  sheet->all.height = n_rows * sheet->pitch_y - gap_y;
  sheet->all.x = left + (room_x - sheet->all.width) / 2;
  sheet->all.y = top + (room_y - sheet->all.height) / 2;
  sheet->first = (GstCufftRect){ sheet->all.x, sheet->all.y, width, height };
}

gboolean
gst_cufft_sheet_arrange (GstCufftSheet *sheet, GError **error)
{
  sheet->n_columns = count_columns (sheet);
  sheet->font_size =
      MAX (MIN (sheet->width / 48, sheet->height / 36) * 2 / (sheet->n_panels > 9 ? 3 : 2), SMALLEST_FONT);
  place (sheet);
  if (MIN (sheet->first.width, sheet->first.height) < SMALLEST_LABELLED_PANEL) {
    sheet->has_labels = FALSE;
    place (sheet);
  }
  return MIN (sheet->first.width, sheet->first.height) > 0 ||
         gst_cufft_refuse (error,
                           "a picture of %dx%d has no room for %d channels: ask for a larger one, or pick "
                           "channels with cufftselect",
                           sheet->width, sheet->height, sheet->n_panels);
}

GstCufftRect
gst_cufft_sheet_panel (const GstCufftSheet *sheet, gint index)
{
  GstCufftRect panel = sheet->first;

  panel.x += index % sheet->n_columns * sheet->pitch_x;
  panel.y += index / sheet->n_columns * sheet->pitch_y;
  return panel;
}
