/* What surrounds the plots of cufftscope: ticks, titles and colours. */
#include "picture/pixels.h"
#include "picture/ticks.h"
#include "support/suite.h"
#include "tensor/caps.h"

#define INK 0x1a1a1a
#define PAPER 0xffffff

static const struct {
  const gchar *name;
  GstCufftAxis axis;
  const gchar *title, *texts;
} rulers[] = {
  { "audio", { "t_freq", "Hz", 241, 0, 100 }, "Frequency (kHz)", "0 5 10 15 20" },
  { "radio", { "t_freq", "Hz", 240, 98.8e6, 1e4 }, "Frequency (MHz)", "99.0 99.5 100.0 100.5 101.0" },
  { "baseband", { "t_freq", "Hz", 100, -500, 10 }, "Frequency (Hz)", "\u2212400 \u2212200 0 200 400" },
  { "narrow", { "t_freq", "Hz", 100, 1420405.7e3, 1 }, "Frequency (Hz from 1.4204057 GHz)", "0 20 40 60 80" },
  { "short", { "t", "s", 100, 0, 1e-6 }, "Time (\u00b5s)", "0 20 40 60 80" },
  { "counted", { "x", "", 3, 0, 1 }, "x", "0 1 2" },
  { "foreign", { "k_freq", "1/pc", 100, 0, 1e-5 }, "k frequency (\u00d7 1e-6 1/pc)", "0 200 400 600 800" },
  { "too_narrow_for_doubles", { "x", "m", 4, 1e300, 1 }, "x (m)", "" },
  { "not_finite", { "x", "", 4, 0, NAN }, "x", "" },
};

GST_START_TEST (ruler)
{
  const GstCufftAxis *axis = &rulers[__i__].axis;
  g_auto (GstCufftTicks) ticks =
      gst_cufft_ticks_of_axis (axis, -0.5, (gdouble) axis->size - 0.5, (GstCufftRoom){ 34 });
  g_autoptr (GString) texts = g_string_new (NULL);

  for (guint t = 0; t < ticks.n_ticks; t++)
    g_string_append_printf (texts, "%s%s", t ? " " : "", ticks.texts[t]);
  fail_unless_equals_string (ticks.title, rulers[__i__].title);
  fail_unless_equals_string (texts->str, rulers[__i__].texts);
}
GST_END_TEST

GST_START_TEST (colormaps_rise_evenly)
{
  const gchar *const names[] = { "viridis", "inferno", "magma", "plasma", "cividis", "Grey" };
  gfloat ramp[101];

  for (guint i = 0; i <= 100; i++)
    ramp[i] = (gfloat) i - 100;
  for (guint n = 0; n < G_N_ELEMENTS (names); n++) {
    g_autoptr (Run) run = checks_process (
        ramp, sizeof ramp,
        "cufftchunk format=f32 shape=101 ! cufftscope labels=false range=-100:0 colormap=%s ! " PIXELS_SIZE,
        names[n], 101, 1);
    const Pixels pixels = pixels_of (run->out, 0);
    gdouble darkest = pixels_lightness (pixels, 0, 0), lightest = pixels_lightness (pixels, 100, 0);

    /* The maps are even in CAM02-UCS, which is near enough to CIE lightness. */
    fail_unless (lightest - darkest > 70);
    for (gint x = 0; x <= 100; x++)
      expect_near (pixels_lightness (pixels, x, 0), darkest + (lightest - darkest) * x / 100, 7);
  }
}
GST_END_TEST

/* The first pixel of ink on a line from x, y in steps of dx, dy. */
static gint
find_ink (Pixels pixels, gint x, gint y, gint dx, gint dy)
{
  for (; x < pixels.width && y < pixels.height; x += dx, y += dy)
    if (pixels_color (pixels, x, y) == INK)
      return dx ? x : y;
  ck_abort_msg ("a rule is missing");
  return 0;
}

/* A tone at -10 kHz, which is a round number, and at -40 dB, the middle of the range. */
GST_START_TEST (a_tone_stands_on_its_tick_and_matches_the_bar)
{
  enum { N = 4 * 4800, MIDDLE = 150 };
  g_autofree gfloat *tone = checks_tone (N, -10 / 48.0);
  g_autoptr (Run) run = checks_process (tone, 8ul * N,
                                        "cufftchunk format=cf32 scale=0.01 rate=48000 size=4800 ! cufft ! "
                                        "cufftscope whole=true range=-80:0 ! " PIXELS_SIZE,
                                        500, 320);
  const Pixels pixels = pixels_of (run->out, 0);
  gint top = find_ink (pixels, 200, 0, 0, 1), bottom = find_ink (pixels, 200, MIDDLE, 0, 1);
  gint right = find_ink (pixels, 200, MIDDLE, 1, 0), left = 200;

  while (pixels_color (pixels, left, MIDDLE) != INK)
    left--;
  gint x = pixels_lightest (pixels, MIDDLE, left + 1, right);
  expect_near (x - left - 0.5, (right - left - 1) * 14 / 48.0, 1);
  expect_near (find_ink (pixels, x - 10, bottom + 2, 1, 0), x, 1);

  gint bar = find_ink (pixels, right + 1, MIDDLE, 1, 0) + 3;
  expect_near (pixels_lightness (pixels, bar, (top + bottom) / 2), pixels_lightness (pixels, x, MIDDLE), 1);
  fail_unless (pixels_lightness (pixels, bar, top + 1) > 85 &&
               pixels_lightness (pixels, bar, bottom - 1) < 20);
}
GST_END_TEST

static Run *
draw_named (const gchar *text)
{
  g_autoptr (GstCufftInfo) info = gst_cufft_info_new (gst_cufft_format_float (FALSE, FALSE));
  /* Caps hold only valid strings, but an axis name is escaped in them. */
  g_autofree gchar *valid = g_utf8_make_valid (text, -1);
  const gfloat values[] = { 1, 2, 3, 4, 5, 6 };
  Run *run = run_new (RUN_IN " ! cufftscope name=scope whole=true ! " PIXELS_SIZE " ! " RUN_OUT, 400, 300);

  gst_cufft_info_set_shape (info, (const gsize[]){ 2, 3 }, 2);
  info->axes[0].name = GST_CUFFT_CHANNEL;
  info->axes[0].labels = g_strdupv ((gchar *[]){ valid, valid, NULL });
  info->axes[1].name = text;
  info->axes[1].unit = valid;
  g_autoptr (GstCaps) caps = gst_cufft_caps_new (info);
  g_object_set (run_element (run, "in"), "caps", caps, NULL);
  g_object_set (run_element (run, "scope"), "title", text, NULL);
  run_feed (run, "in", values, sizeof values, 0);
  run_expect_success (run);
  return run;
}

static gboolean
are_alike (const gchar *text, const gchar *other)
{
  g_autoptr (Run) first = draw_named (text), second = draw_named (other);
  return memcmp (first->out->bytes->data, second->out->bytes->data, first->out->bytes->len) == 0;
}

GST_START_TEST (any_name_stays_one_line_of_text)
{
  g_autofree gchar *endless = g_strnfill (100000, 'W'), *long_enough = g_strnfill (200, 'W');

  fail_unless (are_alike ("a\nb\tc\xef\xbf\xbe"
                          "d",
                          "a b c d"));
  fail_unless (are_alike ("a\xff\xc3z", "a\ufffd\ufffdz"));
  fail_unless (are_alike (endless, long_enough));
  if (are_alike ("a", "b"))
    suite_skip ("no font is installed");
  fail_if (are_alike ("<b>a</b>", "a") || are_alike ("\"a\"", "a") || are_alike ("a%s%n&amp;", "a&"));
}
GST_END_TEST

GST_START_TEST (a_small_picture_is_all_plot)
{
  const gfloat values[] = { 1, 2 };
  g_autoptr (Run) run = checks_process (
      values, sizeof values, "cufftchunk format=f32 shape=2 ! cufftscope whole=true ! " PIXELS_SIZE, 64, 48);

  fail_if (pixels_color (pixels_of (run->out, 0), 0, 0) == PAPER);
}
GST_END_TEST

int
main (int argc, char **argv)
{
  for (guint i = 0; i < G_N_ELEMENTS (rulers); i++) {
    g_autofree gchar *name = g_strconcat ("ruler/", rulers[i].name, NULL);
    suite_add_row (name, ruler, i, SUITE_ONCE);
  }
  suite_add (colormaps_rise_evenly, SUITE_ONCE);
  suite_add (a_tone_stands_on_its_tick_and_matches_the_bar, SUITE_EACH_DEVICE);
  suite_add (any_name_stays_one_line_of_text, SUITE_ONCE);
  suite_add (a_small_picture_is_all_plot, SUITE_ONCE);
  return suite_main (argc, argv);
}
