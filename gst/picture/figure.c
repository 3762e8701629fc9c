#include "picture/figure.h"

#include "picture/cover.h"
#include "picture/label.h"
#include "picture/ticks.h"

#include <math.h>

#define PAPER 0xffffffff
#define INK 0xff1a1a1a
#define GRID 0xffe2e2e2
#define MISSING 0xffc8c8c8
#define TRACE 0xff1f5fa8
#define HOLD 0xffe8913a

typedef struct {
  const GstCufftFigure *figure;
  const GstCufftSheet *sheet;
  guint32 *pixels;
  cairo_t *cairo;
  gdouble em;
  gint line; /* the width of a rule */
} Pen;

static void
set_color (const Pen *pen, guint32 color)
{
  cairo_set_source_rgb (pen->cairo, (color >> 16 & 0xff) / 255.0, (color >> 8 & 0xff) / 255.0,
                        (color & 0xff) / 255.0);
}

static void
fill (const Pen *pen, gdouble x, gdouble y, gdouble width, gdouble height)
{
  cairo_rectangle (pen->cairo, round (x), round (y), round (width), round (height));
  cairo_fill (pen->cairo);
}

/* The levels of one line of a panel, in `spare` if they had to be gathered; or NULL if there are none. */
static const gfloat *
find_line (const GstCufftFigure *figure, gint panel, gsize first, gsize count, gfloat *spare)
{
  const GstCufftHistory *history = figure->history;
  gsize width = figure->across.n_levels, n_rows = history->end - history->first;

  if (figure->sheet->plot == GST_CUFFT_PLOT_IMAGE)
    return gst_cufft_history_row (history, history->end - 1) +
           ((gsize) panel * figure->down.n_levels + first) * width;
  for (gsize i = first; i < MIN (first + count, n_rows); i++) {
    const gfloat *row = gst_cufft_history_row (history, figure->has_newest_on_top ? history->end - 1 - i
                                                                                  : history->first + i) +
                        (gsize) panel * width;
    if (i == first)
      memcpy (spare, row, width * sizeof *row);
    else
      gst_cufft_history_raise (spare, row, width);
  }
  return first < n_rows ? spare : NULL;
}

static void
paint_levels (const Pen *pen, gint panel)
{
  const GstCufftFigure *figure = pen->figure;
  const GstCufftRect rect = gst_cufft_sheet_panel (pen->sheet, panel);
  gsize width = (gsize) rect.width, height = (gsize) rect.height, n_lines = figure->down.n_levels;
  gfloat low = (gfloat) figure->range.low,
         gain = (gfloat) (GST_CUFFT_N_COLORS / (figure->range.high - figure->range.low));
  g_autofree gfloat *spare = g_new0 (gfloat, figure->across.n_levels);
  g_autofree gsize *columns = g_new (gsize, width);

  for (gsize x = 0; x < width; x++)
    columns[x] = gst_cufft_cover_first (figure->across.n_levels, width, x);
  for (gsize y = 0; y < height; y++) {
    const gfloat *levels = find_line (figure, panel, gst_cufft_cover_first (n_lines, height, y),
                                      gst_cufft_cover_count (n_lines, height), spare);
    guint32 *line = pen->pixels + ((gsize) rect.y + y) * (gsize) pen->sheet->width + rect.x;

    for (gsize x = 0; x < width; x++) {
      gfloat place = levels ? (levels[columns[x]] - low) * gain : NAN;
      line[x] =
          isnan (place) ? MISSING : figure->colormap->colors[(gint) CLAMP (place, 0, GST_CUFFT_N_COLORS - 1)];
    }
  }
}

/* A line through the middles of the levels, which breaks where one is missing. */
static void
draw_trace (const Pen *pen, GstCufftRect rect, const gfloat *levels, guint32 color)
{
  const GstCufftRange range = pen->figure->range;
  gsize n = pen->figure->across.n_levels;

  cairo_save (pen->cairo);
  cairo_rectangle (pen->cairo, rect.x, rect.y, rect.width, rect.height);
  cairo_clip (pen->cairo);
  for (gsize i = 0; i < n; i++) {
    gdouble depth = (range.high - levels[i]) / (range.high - range.low);
    gdouble x = rect.x + ((gdouble) i + 0.5) * rect.width / (gdouble) n,
            y = rect.y + CLAMP (depth, -1, 2) * rect.height;

    if (isnan (depth))
      continue;
    if (!i || isnan (levels[i - 1]))
      cairo_move_to (pen->cairo, x, y);
    cairo_line_to (pen->cairo, x, y);
  }
  set_color (pen, color);
  cairo_set_line_width (pen->cairo, fmax (pen->em / 14, 1));
  cairo_set_line_cap (pen->cairo, CAIRO_LINE_CAP_ROUND);
  cairo_set_line_join (pen->cairo, CAIRO_LINE_JOIN_BEVEL);
  cairo_set_antialias (pen->cairo, CAIRO_ANTIALIAS_FAST);
  cairo_stroke (pen->cairo);
  cairo_restore (pen->cairo);
}

static void
draw_traces (const Pen *pen, gint panel)
{
  const GstCufftFigure *figure = pen->figure;
  const GstCufftRect rect = gst_cufft_sheet_panel (pen->sheet, panel);
  gsize first = (gsize) panel * figure->across.n_levels;

  if (figure->hold)
    draw_trace (pen, rect, figure->hold + first, HOLD);
  draw_trace (pen, rect, gst_cufft_history_row (figure->history, figure->history->end - 1) + first, TRACE);
}

static void
draw_border (const Pen *pen, GstCufftRect rect)
{
  set_color (pen, INK);
  cairo_set_line_width (pen->cairo, pen->line);
  cairo_rectangle (pen->cairo, rect.x - pen->line / 2.0, rect.y - pen->line / 2.0, rect.width + pen->line,
                   rect.height + pen->line);
  cairo_stroke (pen->cairo);
}

/* The first pixel of the rule that marks `place` on an edge. */
static gdouble
rule_at (const Pen *pen, gint start, gint length, gdouble place)
{
  return start + round (place * (length + pen->line)) - pen->line;
}

static void
draw_grid (const Pen *pen, GstCufftRect rect, const GstCufftTicks *across, const GstCufftTicks *down)
{
  set_color (pen, GRID);
  for (guint t = 0; t < across->n_ticks; t++)
    fill (pen, rule_at (pen, rect.x, rect.width, across->places[t]), rect.y, pen->line, rect.height);
  for (guint t = 0; t < down->n_ticks; t++)
    fill (pen, rect.x, rule_at (pen, rect.y, rect.height, down->places[t]), rect.width, pen->line);
}

static void
draw_ticks_below (const Pen *pen, GstCufftRect rect, const GstCufftTicks *ticks, gboolean has_numbers)
{
  for (guint t = 0; t < ticks->n_ticks; t++) {
    gdouble x = rule_at (pen, rect.x, rect.width, ticks->places[t]), y = rect.y + rect.height;
    /* The last number of a panel would run into the first of the next. */
    gboolean is_crowded = pen->sheet->n_columns > 1 && (1 - ticks->places[t]) * rect.width < 1.5 * pen->em;

    fill (pen, x, y, pen->line, 0.4 * pen->em);
    if (has_numbers && !is_crowded)
      gst_cufft_label_draw (pen->cairo, ticks->texts[t], (GstCufftSpot){ x, y + 1.1 * pen->em, 0.5 });
  }
}

/* `side` is -1 for the left and 1 for the right. */
static void
draw_ticks_beside (const Pen *pen, GstCufftRect rect, const GstCufftTicks *ticks, gint side,
                   gboolean has_numbers)
{
  gdouble x = side < 0 ? rect.x : rect.x + rect.width, length = round (0.4 * pen->em);

  for (guint t = 0; t < ticks->n_ticks; t++) {
    gdouble y = rule_at (pen, rect.y, rect.height, ticks->places[t]);
    fill (pen, side < 0 ? x - length : x, y, length, pen->line);
    if (has_numbers)
      gst_cufft_label_draw (pen->cairo, ticks->texts[t],
                            (GstCufftSpot){ x + side * 0.65 * pen->em, y, side < 0 });
  }
}

/* An upright title, clear of the numbers on that side of `rect`. */
static void
draw_title_beside (const Pen *pen, GstCufftRect rect, const GstCufftTicks *ticks, gint side)
{
  gdouble middle = rect.y + rect.height / 2.0;
  glong n_letters = 4;

  for (guint t = 0; t < ticks->n_ticks; t++)
    n_letters = MAX (n_letters, MIN (g_utf8_strlen (ticks->texts[t], -1), 6));
  gdouble x = (side < 0 ? rect.x : rect.x + rect.width) + side * pen->em * (1.8 + 0.62 * (gdouble) n_letters);
  gst_cufft_label_draw (pen->cairo, ticks->title,
                        (GstCufftSpot){ fmin (x, pen->sheet->width - 0.7 * pen->em), middle, 0.5, TRUE,
                                        2 * fmin (middle, pen->sheet->height - middle) });
}

static GstCufftTicks
mark_levels (const Pen *pen, gint height)
{
  const GstCufftFigure *figure = pen->figure;
  return gst_cufft_ticks_of_values (figure->level_name, figure->level_unit, figure->range.high,
                                    figure->range.low, (GstCufftRoom){ height / pen->em, TRUE });
}

static GstCufftTicks
mark_edge (const Pen *pen, const GstCufftEdgeSpan *edge, gboolean is_vertical)
{
  gint length = is_vertical ? pen->sheet->first.height : pen->sheet->first.width;
  return gst_cufft_ticks_of_axis (edge->axis, edge->from, edge->to,
                                  (GstCufftRoom){ length / pen->em, is_vertical });
}

static void
draw_bar (const Pen *pen)
{
  const GstCufftRect all = pen->sheet->all,
                     bar = { all.x + all.width + (gint) pen->em, all.y, (gint) pen->em, all.height };
  g_auto (GstCufftTicks) ticks = mark_levels (pen, bar.height);

  for (gint y = 0; y < bar.height; y++) {
    set_color (pen, pen->figure->colormap->colors[gst_cufft_cover_first (
                        GST_CUFFT_N_COLORS, (gsize) bar.height, (gsize) (bar.height - 1 - y))]);
    fill (pen, bar.x, bar.y + y, bar.width, 1);
  }
  draw_border (pen, bar);
  draw_ticks_beside (pen, bar, &ticks, 1, TRUE);
  draw_title_beside (pen, bar, &ticks, 1);
}

static void
draw_channel_name (const Pen *pen, GstCufftRect rect, gint panel)
{
  const GstCufftAxis *channels = pen->figure->channels;
  gchar number[G_ASCII_DTOSTR_BUF_SIZE];

  g_ascii_formatd (number, sizeof number, "%g", gst_cufft_axis_coord (channels, (guint64) panel));
  g_autofree gchar *name =
      channels->labels ? g_strdup (channels->labels[panel]) : g_strconcat ("Channel ", number, NULL);
  gst_cufft_label_draw (pen->cairo, name,
                        (GstCufftSpot){ rect.x, rect.y - 0.75 * pen->em, .max_length = rect.width });
}

static void
draw_labelled (const Pen *pen)
{
  const GstCufftFigure *figure = pen->figure;
  const GstCufftSheet *sheet = pen->sheet;
  const GstCufftRect all = sheet->all;
  gboolean is_spectrum = sheet->plot == GST_CUFFT_PLOT_SPECTRUM;
  g_auto (GstCufftTicks) across = mark_edge (pen, &figure->across, FALSE);
  g_auto (GstCufftTicks) down =
      is_spectrum ? mark_levels (pen, sheet->first.height) : mark_edge (pen, &figure->down, TRUE);
  gdouble middle = all.x + all.width / 2.0, room = 2 * fmin (middle, sheet->width - middle) - pen->em;

  for (gint panel = 0; panel < sheet->n_panels; panel++) {
    const GstCufftRect rect = gst_cufft_sheet_panel (sheet, panel);
    if (is_spectrum) {
      draw_grid (pen, rect, &across, &down);
      draw_traces (pen, panel);
    }
    draw_border (pen, rect);
    draw_ticks_below (pen, rect, &across, panel + sheet->n_columns >= sheet->n_panels);
    draw_ticks_beside (pen, rect, &down, -1, panel % sheet->n_columns == 0);
    if (figure->channels)
      draw_channel_name (pen, rect, panel);
  }
  gst_cufft_label_draw (pen->cairo, across.title,
                        (GstCufftSpot){ middle, all.y + all.height + 2.6 * pen->em, 0.5, FALSE, room });
  draw_title_beside (pen, all, &down, -1);
  if (figure->title)
    gst_cufft_label_draw (
        pen->cairo, figure->title,
        (GstCufftSpot){ middle, all.y - (figure->channels ? 2.1 : 1.2) * pen->em, 0.5, FALSE, room });
  if (!is_spectrum)
    draw_bar (pen);
  if (figure->hold) {
    set_color (pen, HOLD);
    gst_cufft_label_draw (
        pen->cairo, "Peak hold",
        (GstCufftSpot){ all.x + sheet->first.width - 0.5 * pen->em, all.y + 0.9 * pen->em, 1 });
  }
}

static void
choose_font (const Pen *pen)
{
  cairo_font_options_t *options = cairo_font_options_create ();

  /* Colour fringes suit one kind of screen, and no page. */
  cairo_font_options_set_antialias (options, CAIRO_ANTIALIAS_GRAY);
  cairo_set_font_options (pen->cairo, options);
  cairo_font_options_destroy (options);
  cairo_select_font_face (pen->cairo, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
  cairo_set_font_size (pen->cairo, pen->em);
}

gboolean
gst_cufft_figure_draw (const GstCufftFigure *figure, guint32 *pixels, GError **error)
{
  const GstCufftSheet *sheet = figure->sheet;
  cairo_surface_t *surface =
      cairo_image_surface_create_for_data ((guchar *) pixels, CAIRO_FORMAT_ARGB32, sheet->width,
                                           sheet->height, sheet->width * (gint) sizeof *pixels);
  const Pen pen = { figure,           sheet,
                    pixels,           cairo_create (surface),
                    sheet->font_size, MAX (sheet->font_size / 14, 1) };

  set_color (&pen, PAPER);
  cairo_paint (pen.cairo);
  cairo_surface_flush (surface);
  for (gint panel = 0; panel < sheet->n_panels && sheet->plot != GST_CUFFT_PLOT_SPECTRUM; panel++)
    paint_levels (&pen, panel);
  cairo_surface_mark_dirty (surface);
  if (sheet->has_labels) {
    choose_font (&pen);
    draw_labelled (&pen);
  }
  for (gint panel = 0;
       panel < sheet->n_panels && sheet->plot == GST_CUFFT_PLOT_SPECTRUM && !sheet->has_labels; panel++)
    draw_traces (&pen, panel);

  cairo_status_t status = cairo_status (pen.cairo);
  cairo_destroy (pen.cairo);
  cairo_surface_destroy (surface);
  return status == CAIRO_STATUS_SUCCESS ||
         gst_cufft_fail (error, "cannot draw the picture: %s", cairo_status_to_string (status));
}
