#include "picture/label.h"

#include <math.h>

#define MAX_LETTERS 300
#define CAPITAL_HEIGHT 0.73 /* of the font's size */
#define ELLIPSIS "\u2026"

/* Cairo draws nothing more, text or not, once it has met invalid UTF-8 or a noncharacter. */
static GString *
make_printable (const gchar *text)
{
  g_autofree gchar *valid = g_utf8_make_valid (text, -1);
  GString *line = g_string_new (NULL);
  const gchar *at = valid;

  for (guint n = 0; *at && n < MAX_LETTERS; n++, at = g_utf8_next_char (at))
    g_string_append_unichar (line, g_unichar_isprint (g_utf8_get_char (at)) ? g_utf8_get_char (at) : ' ');
  return g_string_append (line, *at ? ELLIPSIS : "");
}

static gdouble
measure (cairo_t *cairo, const gchar *text)
{
  cairo_text_extents_t extents;

  cairo_text_extents (cairo, text, &extents);
  return extents.x_advance;
}

void
gst_cufft_label_draw (cairo_t *cairo, const gchar *text, GstCufftSpot spot)
{
  g_autoptr (GString) line = make_printable (text);
  cairo_matrix_t font;

  for (gsize kept = line->len; kept && spot.max_length > 0 && measure (cairo, line->str) > spot.max_length;) {
    kept = (gsize) (g_utf8_prev_char (line->str + kept) - line->str);
    g_string_append (g_string_truncate (line, kept), ELLIPSIS);
  }
  cairo_get_font_matrix (cairo, &font);
  cairo_save (cairo);
  cairo_translate (cairo, round (spot.x), round (spot.y));
  if (spot.is_upright)
    cairo_transform (cairo, &(cairo_matrix_t){ .yx = -1, .xy = 1 });
  cairo_move_to (cairo, round (-spot.anchor * measure (cairo, line->str)),
                 round (CAPITAL_HEIGHT * font.yy / 2));
  cairo_show_text (cairo, line->str);
  cairo_restore (cairo);
  cairo_new_path (cairo);
}
