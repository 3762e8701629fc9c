#include "picture/ticks.h"

#include <math.h>

#define MINUS "\u2212"
/* In font sizes. */
#define DIGIT_WIDTH 0.64
#define GAP 2.6

/* How numbers print: (value - offset) / 10^power, to the nearest multiple of `step`. */
typedef struct {
  gdouble offset, step;
  gint power;
} Notation;

static guint
max_letters (GstCufftRoom room)
{
  return room.is_vertical ? 6 : 7;
}

/* The pitch of labels this long. */
static gdouble
pitch (GstCufftRoom room, guint n_letters)
{
  return fmax (GAP + (room.is_vertical ? 0 : DIGIT_WIDTH * n_letters), room.length / 12);
}

static gboolean
takes_prefix (const gchar *unit)
{
  return g_strv_contains ((const gchar *const[]){ "Hz", "s", "m", NULL }, unit);
}

/* Times and lengths are not given in ks or km, and other units keep their plain numbers while those are
 * short. */
static gint
choose_power (const gchar *unit, gdouble magnitude)
{
  gint power = magnitude > 0 ? 3 * (gint) floor (log10 (magnitude) / 3) : 0;

  if (g_str_equal (unit, "Hz") || (takes_prefix (unit) && power < -3))
    return power < 0 && magnitude >= 0.1 ? 0 : power;
  return magnitude >= 1e5 || magnitude < (takes_prefix (unit) ? 0.5 : 0.01) ? power : 0;
}

static gchar *
unit_text (const gchar *unit, gint power)
{
  static const gchar *const prefixes[] = { "f", "p", "n", "\u00b5", "m", "", "k", "M", "G", "T" };

  if (!power || (takes_prefix (unit) && power >= -15 && power <= (*unit == 'H' ? 12 : 0)))
    return g_strconcat (prefixes[(power + 15) / 3], unit, NULL);
  return g_strdup_printf ("\u00d7 1e%d%s%s", power, *unit ? " " : "", unit);
}

/* Returns the count of letters. */
static guint
print_tick (gchar *text, gsize size_bytes, gdouble value, Notation notation)
{
  gdouble unit = pow (10, notation.power), shown = (value - notation.offset) / unit;
  gint n_decimals = (gint) CLAMP (ceil (-log10 (notation.step / unit) - 1e-9), 0, 15);
  gchar format[16], digits[G_ASCII_DTOSTR_BUF_SIZE];

  g_snprintf (format, sizeof format, "%%.%df", n_decimals);
  g_ascii_formatd (digits, sizeof digits, format, fabs (shown));
  g_snprintf (text, size_bytes, "%s%s", shown < 0 && strpbrk (digits, "123456789") ? MINUS : "", digits);
  return (guint) g_utf8_strlen (text, -1);
}

/* The least of 1, 2, 5, 10, ... that is not below `least`. */
static gdouble
round_step (gdouble least)
{
  gdouble decade = pow (10, floor (log10 (least))), leading = least / decade;
  return decade * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
}

/* Widens the step until its labels have room, and returns their length. */
static guint
fit_step (Notation *notation, gdouble low, gdouble high, GstCufftRoom room)
{
  guint n_letters = 0;

  for (notation->step = round_step ((high - low) / 16);; notation->step = round_step (notation->step * 1.5)) {
    gchar text[64];
    n_letters = print_tick (text, sizeof text, low, *notation);
    n_letters = MAX (n_letters, print_tick (text, sizeof text, high, *notation));
    if (notation->step / (high - low) * room.length >= pitch (room, n_letters) ||
        notation->step >= (high - low) / 2.5)
      return n_letters;
  }
}

/* A narrow range far from 0 counts from a round number nearby. */
static Notation
choose_notation (const gchar *unit, gdouble low, gdouble high, GstCufftRoom room)
{
  Notation notation = { .power = choose_power (unit, fmax (fabs (low), fabs (high))) };

  if (fit_step (&notation, low, high, room) <= max_letters (room))
    return notation;
  gdouble decade = pow (10, ceil (log10 (high - low)));
  notation.offset = decade * round ((low / 2 + high / 2) / decade);
  notation.power = choose_power (unit, fmax (fabs (low - notation.offset), fabs (high - notation.offset)));
  fit_step (&notation, low, high, room);
  return notation;
}

static gchar *
title_text (const gchar *name, const gchar *unit, Notation notation)
{
  g_autofree gchar *scaled = unit_text (unit, notation.power);

  if (notation.offset == 0)
    return *scaled ? g_strdup_printf ("%s (%s)", name, scaled) : g_strdup (name);
  gint power = g_str_equal (unit, "Hz") ? choose_power (unit, fabs (notation.offset)) : 0;
  g_autofree gchar *own = unit_text (unit, power);
  gchar digits[G_ASCII_DTOSTR_BUF_SIZE];
  g_ascii_formatd (digits, sizeof digits, "%.15g", notation.offset / pow (10, power));
  return g_strdup_printf ("%s (%s%sfrom %s%s%s)", name, scaled, *scaled ? " " : "", digits, *own ? " " : "",
                          own);
}

/* Whether doubles can tell the ends apart well enough to put marks between them. */
static gboolean
is_span (gdouble low, gdouble high)
{
  return isnormal ((high - low) * 1e-3) && isfinite ((high - low) * 1e3) &&
         high - low > 1e-14 * fmax (fabs (low), fabs (high));
}

static GstCufftTicks
mark_evenly (const gchar *name, const gchar *unit, gdouble from, gdouble to, gdouble finest,
             GstCufftRoom room)
{
  gdouble low = fmin (from, to), high = fmax (from, to);

  if (!is_span (low, high))
    return (GstCufftTicks){ title_text (name, unit, (Notation){ 0 }) };
  Notation notation = choose_notation (unit, low, high, room);
  notation.step = fmax (notation.step, finest);
  GstCufftTicks ticks = { title_text (name, unit, notation) };
  gdouble first = ceil (low / notation.step - 1e-9), last = floor (high / notation.step + 1e-9);
  for (guint t = 0; first + t <= last && t < GST_CUFFT_MAX_TICKS; t++, ticks.n_ticks++) {
    ticks.places[t] = ((first + t) * notation.step - from) / (to - from);
    print_tick (ticks.texts[t], sizeof ticks.texts[t], (first + t) * notation.step, notation);
  }
  return ticks;
}

GstCufftTicks
gst_cufft_ticks_of_values (const gchar *name, const gchar *unit, gdouble from, gdouble to, GstCufftRoom room)
{
  return mark_evenly (name, unit, from, to, 0, room);
}

/* Uneven positions get equal widths, and some of them are marked with their own coordinates. */
static GstCufftTicks
mark_positions (const gchar *name, const gchar *unit, const GstCufftAxis *axis, gdouble from, gdouble to,
                GstCufftRoom room)
{
  gsize last = (gsize) CLAMP (floor (fmax (from, to)), 0, (gdouble) axis->size - 1);
  gsize first = (gsize) CLAMP (ceil (fmin (from, to)), 0, (gdouble) last);
  gsize every = (gsize) ceil (fabs (to - from) * pitch (room, max_letters (room)) / room.length);
  gdouble ends[] = { gst_cufft_axis_coord (axis, first), gst_cufft_axis_coord (axis, last) };
  gdouble low = fmin (ends[0], ends[1]), high = fmax (ends[0], ends[1]);
  Notation notation = { .step = 1 };

  if (is_span (low, high)) {
    notation = choose_notation (unit, low, high, room);
    notation.step /= room.is_vertical ? 10 : 100;
  }
  GstCufftTicks ticks = { title_text (name, unit, notation) };
  for (gsize i = first; i <= last && ticks.n_ticks < GST_CUFFT_MAX_TICKS;
       i += MAX (every, 1), ticks.n_ticks++) {
    ticks.places[ticks.n_ticks] = ((gdouble) i - from) / (to - from);
    print_tick (ticks.texts[ticks.n_ticks], sizeof ticks.texts[0], gst_cufft_axis_coord (axis, i), notation);
  }
  return ticks;
}

static gchar *
spell_name (const gchar *name)
{
  if (g_str_equal (name, "t") || g_str_equal (name, GST_CUFFT_TIME))
    return g_strdup ("Time");
  if (g_str_equal (name, "t_freq"))
    return g_strdup ("Frequency");
  if (g_str_has_suffix (name, "_freq"))
    return g_strdup_printf ("%.*s frequency", (gint) (strlen (name) - strlen ("_freq")), name);
  return g_strdup (name);
}

GstCufftTicks
gst_cufft_ticks_of_axis (const GstCufftAxis *axis, gdouble from, gdouble to, GstCufftRoom room)
{
  g_autofree gchar *name = spell_name (axis->name);
  gboolean counts =
      !*axis->unit && !axis->coords && axis->step == round (axis->step) && axis->start == round (axis->start);
  const gchar *unit = !*axis->unit && axis->spectrum.source_step == 1 ? "cycles/sample"
                      : counts && g_str_equal (name, "Time")          ? "samples"
                                                                      : axis->unit;

  if (axis->coords)
    return mark_positions (name, unit, axis, from, to, room);
  GstCufftTicks ticks =
      mark_evenly (name, unit, axis->start + from * axis->step, axis->start + to * axis->step, counts, room);
  /* A young waterfall reaches back before its stream. */
  for (guint t = 0; t < ticks.n_ticks; t++)
    if (from + ticks.places[t] * (to - from) < -1)
      ticks.texts[t][0] = '\0';
  return ticks;
}

void
gst_cufft_ticks_clear (GstCufftTicks *ticks)
{
  g_clear_pointer (&ticks->title, g_free);
}
