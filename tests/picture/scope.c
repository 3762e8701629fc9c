/* cufftscope: the levels that its pixels show, and when its pictures come. */
#include <gst/check/gstharness.h>

#include "picture/pixels.h"
#include "support/suite.h"

#define FLOOR_DB (-90)
#define LEVELS "cufftscope values=db " PIXELS_PLAIN

static Run *
draw_levels (const gfloat *levels, gsize n, const gchar *input, const gchar *settings, gint width,
             gint height)
{
  return checks_process (levels, n * sizeof *levels,
                         "cufftchunk format=f32 %s ! " LEVELS " %s ! " PIXELS_SIZE, input, settings, width,
                         height);
}

/* Checks that the pixels above the floor show `level`, and lie within `reach` of the point, in pixels. */
static void
expect_spot (Pixels pixels, gdouble x, gdouble y, gdouble reach, gdouble level)
{
  guint n_lit = 0;

  for (gint row = 0; row < pixels.height; row++)
    for (gint column = 0; column < pixels.width; column++) {
      if (fabs (pixels_level (pixels, column, row) - FLOOR_DB) <= PIXELS_SLACK_DB)
        continue;
      expect_near (pixels_level (pixels, column, row), level, PIXELS_SLACK_DB);
      expect_near (column + 0.5, x, reach);
      expect_near (row + 0.5, y, reach);
      n_lit++;
    }
  fail_unless (n_lit, "nothing shows at %g, %g", x, y);
}

GST_START_TEST (each_pixel_has_its_level)
{
  enum { BINS = 40, FRAMES = 30, N = BINS * FRAMES };
  g_autofree gfloat *levels = checks_noise (N);

  for (guint i = 0; i < N; i++)
    levels[i] = 60 * levels[i] - 50;
  g_autoptr (Run) run = draw_levels (levels, N, "shape=40 frames=7", "whole=true", 2 * BINS, 3 * FRAMES);
  const Pixels pixels = pixels_of (run->out, 0);
  fail_unless_equals_int (run->out->buffers->len, 1);
  for (gint y = 0; y < pixels.height; y++)
    for (gint x = 0; x < pixels.width; x++)
      expect_near (pixels_level (pixels, x, y), CLAMP (levels[y / 3 * BINS + x / 2], -100, 0),
                   PIXELS_SLACK_DB);
}
GST_END_TEST

/* Frame k has its one high bin at k. */
GST_START_TEST (no_bin_is_lost_between_pixels)
{
  enum { N = 203 };
  const gint width = (const gint[]){ 1, 17, 202 }[__i__];
  g_autofree gfloat *levels = pixels_floor ((gsize) N * N, FLOOR_DB);

  for (gsize k = 0; k < N; k++)
    levels[k * N + k] = -20;
  g_autoptr (Run) run = draw_levels (levels, (gsize) N * N, "shape=203", "whole=true", width, N);
  for (gint k = 0; k < N; k++) {
    Pixels row = pixels_of (run->out, 0);
    row.data += 4l * k * width;
    row.height = 1;
    expect_spot (row, (k + 0.5) * width / N, 0.5, 1.1, -20);
  }
}
GST_END_TEST

/* From a file, whose length is known, or from a pipe, whose rows double as it goes on. */
GST_START_TEST (one_burst_in_an_hour_shows)
{
  enum { BINS = 100, FRAMES = 18000, N = BINS * FRAMES, WIDTH = 23, HEIGHT = 40, FRAME = 12345, BIN = 71 };
  g_autofree gfloat *levels = pixels_floor (N, FLOOR_DB);

  levels[FRAME * BINS + BIN] = -35;
  fail_unless (g_file_set_contents ("hour.raw", (const gchar *) levels, N * sizeof *levels, NULL));
  g_autoptr (Run) run = run_new ("%s ! cufftchunk format=f32 shape=100 rate=5 frames=333 ! " LEVELS
                                 " whole=true ! " PIXELS_SIZE " ! " RUN_OUT,
                                 __i__ ? RUN_IN : "cufftfilesrc location=hour.raw", WIDTH, HEIGHT);
  if (__i__)
    run_feed (run, "in", levels, N * sizeof *levels, 40000);
  run_expect_success (run);
  fail_unless_equals_int (run->out->buffers->len, 1);
  expect_spot (pixels_of (run->out, 0), (BIN + 0.5) * WIDTH / BINS, (gdouble) FRAME * HEIGHT / FRAMES, 1.5,
               -35);
  /* The device has reduced both axes: a pipe's rows come back once more for each doubling. */
  ck_assert_uint_le (checks_stat (run, "bytes-downloaded"),
                     (__i__ ? 16ul : 1) * WIDTH * HEIGHT * sizeof (gfloat));
}
GST_END_TEST

GST_START_TEST (an_image_keeps_each_channels_maximum)
{
  enum { ROWS = 97, COLUMNS = 150, N = 3 * 2 * ROWS * COLUMNS, SIDE = 20 };
  const gint spots[2][2] = { { ROWS - 1, COLUMNS - 1 }, { 31, 0 } };
  g_autofree gdouble *powers = g_new (gdouble, N);

  for (guint i = 0; i < N; i++)
    powers[i] = 1e-9;
  for (gint c = 0; c < 2; c++)
    powers[((c * 2 + c) * ROWS + spots[c][0]) * COLUMNS + spots[c][1]] = c ? 1e-4 : 1e-2;
  g_autoptr (Run) run = checks_process (powers, N * sizeof *powers,
                                        "cufftchunk format=f64 shape=2x1x97x150 axes=channel,z,y,x ! "
                                        "cufftscope mode=image whole=true " PIXELS_PLAIN " ! " PIXELS_SIZE,
                                        2 * SIDE, SIDE);
  for (gint c = 0; c < 2; c++) {
    guint8 panel[SIDE][4 * SIDE];
    for (gint y = 0; y < SIDE; y++)
      memcpy (panel[y], pixels_of (run->out, 0).data + 4l * (2 * y + c) * SIDE, sizeof panel[y]);
    expect_spot ((Pixels){ panel[0], SIDE, SIDE }, (spots[c][1] + 0.5) * SIDE / COLUMNS,
                 (spots[c][0] + 0.5) * SIDE / ROWS, 1.1, c ? -40 : -20);
  }
  ck_assert_uint_le (checks_stat (run, "bytes-downloaded"), 2ul * SIDE * SIDE * sizeof (gdouble));
}
GST_END_TEST

static const struct {
  const gchar *name, *elements;
} spellings[] = {
  { "complex", "cufft" },
  { "complex_shifted", "cufft shift=true norm=ortho" },
  { "power", "cufft ! cufftpower average=2" },
  { "decibels", "cufft ! cufftpower db=true" },
  { "magnitude", "cufft norm=forward shift=true ! cufftpower scale=magnitude" },
  { "reversed", "cufft ! cufftselect isel=freq=::-1" },
  { "slabs", "cufftchunk memory-limit=2K ! cufft" },
};

/* A tone of -20 dB, 50 bins below 0. */
GST_START_TEST (a_tone_is_at_its_frequency_and_level)
{
  enum { SIZE = 256, N = 4 * SIZE, WIDTH = 60 };
  g_autofree gfloat *tone = checks_tone (N, -50.0 / SIZE);
  g_autoptr (Run) run =
      checks_process (tone, 8ul * N,
                      "cufftchunk format=cf32 scale=0.1 size=256 ! %s ! cufftscope whole=true " PIXELS_PLAIN
                      " ! " PIXELS_SIZE,
                      spellings[__i__].elements, WIDTH, 8);
  const Pixels pixels = pixels_of (run->out, 0);

  for (gint y = 0; y < pixels.height; y++) {
    gint x = pixels_lightest (pixels, y, 0, WIDTH);
    expect_near (x + 0.5, (SIZE / 2.0 - 50 + 0.5) * WIDTH / SIZE, 1);
    expect_near (pixels_level (pixels, x, y), -20, PIXELS_SLACK_DB);
  }
}
GST_END_TEST

GST_START_TEST (the_automatic_range_spans_noise_and_peak)
{
  enum { N = 400 };
  g_autofree gfloat *powers = pixels_floor (N, 1e-7);

  /* Silence, a missing value and a strong one. */
  memset (powers, 0, N / 4 * sizeof *powers);
  powers[200] = NAN;
  powers[201] = 0.9e-2;
  powers[202] = powf (10, -4.5);
  g_autoptr (Run) run = checks_process (
      powers, N * sizeof *powers,
      "cufftchunk format=f32 shape=20 ! cufftscope whole=true labels=false colormap=gray ! " PIXELS_SIZE, 20,
      20);
  const Pixels pixels = pixels_of (run->out, 0);
  expect_near (pixels_lightness (pixels, 0, 0), 0, 0);
  expect_near (pixels_lightness (pixels, 5, 15), 0, 0);
  fail_unless_equals_int_hex (pixels_color (pixels, 0, 10), 0xc8c8c8);
  expect_near (pixels_lightness (pixels, 1, 10), 99, 1);
  expect_near (pixels_lightness (pixels, 2, 10), 50, 1);
}
GST_END_TEST

/* As decibels that are read back from a file are. */
GST_START_TEST (negative_values_are_drawn_as_they_are)
{
  const gfloat values[] = { 10, 30, -50, 50 };
  g_autoptr (Run) run = checks_process (
      values, sizeof values,
      "cufftchunk format=f32 shape=2 ! cufftscope whole=true labels=false colormap=gray ! " PIXELS_SIZE, 2,
      2);

  for (gint i = 0; i < 4; i++)
    expect_near (pixels_lightness (pixels_of (run->out, 0), i % 2, i / 2), values[i] + 50, PIXELS_SLACK_DB);
}
GST_END_TEST

/* Two seconds of 1000 frames, of which 10 make a row and 40 a picture. */
GST_START_TEST (a_waterfall_moves_at_its_frame_rate)
{
  enum { BINS = 8, N = 2000 * BINS, HEIGHT = 50 };
  g_autofree gfloat *levels = pixels_floor (N, FLOOR_DB);

  levels[1234 * BINS + 5] = -10;
  g_autoptr (Run) run =
      draw_levels (levels, N, __i__ ? "shape=8 rate=1000 frames=7" : "shape=8 rate=1000", "", BINS, HEIGHT);
  /* One more shows the rows that came after the last time of the grid. */
  fail_unless_equals_int (run->out->buffers->len, 51);
  for (guint p = 0; p < run->out->buffers->len; p++)
    fail_unless_equals_uint64 (GST_BUFFER_PTS (run->out->buffers->pdata[p]), p * GST_SECOND / 25);
  for (gint p = 31; p <= 43; p++)
    expect_spot (pixels_of (run->out, p), 5.5, 4 * p - 123 + 0.5, 0, -10);
  fail_unless_equals_int_hex (pixels_color (pixels_of (run->out, 1), 0, 5), 0xc8c8c8);
}
GST_END_TEST

/* A row takes a second, and its burst shows long before that is over. */
GST_START_TEST (a_long_row_grows_with_each_picture)
{
  g_autofree gfloat *levels = pixels_floor (250, FLOOR_DB);

  levels[121] = -10;
  g_autoptr (Run) run = draw_levels (levels, 250, "shape=1 rate=100", "duration=3", 1, 3);
  fail_unless_equals_int (run->out->buffers->len, 63);
  expect_near (pixels_level (pixels_of (run->out, 29), 0, 0), FLOOR_DB, PIXELS_SLACK_DB);
  expect_near (pixels_level (pixels_of (run->out, 30), 0, 0), -10, PIXELS_SLACK_DB);
  expect_spot (pixels_of (run->out, -1), 0.5, 1.5, 0, -10);
}
GST_END_TEST

GST_START_TEST (slow_frames_fill_the_frame_rate)
{
  const gfloat levels[] = { -80, -60, -40 };
  g_autoptr (Run) run = checks_process (levels, sizeof levels,
                                        "cufftchunk format=f32 shape=1x1 rate=2 ! " LEVELS
                                        " mode=image ! " PIXELS_SIZE ",framerate=10/1",
                                        4, 4);

  fail_unless_equals_int (run->out->buffers->len, 15);
  for (gint p = 0; p < 15; p++) {
    fail_unless_equals_uint64 (GST_BUFFER_PTS (run->out->buffers->pdata[p]), p * GST_SECOND / 10);
    expect_near (pixels_level (pixels_of (run->out, p), 3, 3), levels[p / 5], PIXELS_SLACK_DB);
  }
}
GST_END_TEST

/* The topmost row of a column that has more of one colour than of the other: red for the hold, blue for the
 * trace. */
static gint
find_trace (Pixels pixels, gint x, gboolean is_hold)
{
  for (gint y = 0; y < pixels.height; y++) {
    gint excess = (gint) (pixels_color (pixels, x, y) >> 16) - (gint) (pixels_color (pixels, x, y) & 0xff);
    if ((is_hold ? excess : -excess) > 20)
      return y;
  }
  return -1;
}

GST_START_TEST (a_spectrum_holds_its_peaks)
{
  enum { BINS = 400, N = 20 * BINS };
  g_autofree gfloat *levels = pixels_floor (N, FLOOR_DB);

  levels[6 * BINS + 302] = -25;
  g_autoptr (Run) run = draw_levels (levels, N, "shape=400 rate=100", "mode=spectrum", BINS / 4, 100);
  g_autoptr (Run) without =
      draw_levels (levels, N, "shape=400 rate=100", "mode=spectrum hold=false", BINS / 4, 100);
  fail_unless_equals_int (run->out->buffers->len, 5);
  expect_near (find_trace (pixels_of (run->out, 0), 75, FALSE), -FLOOR_DB, 1);
  expect_near (find_trace (pixels_of (run->out, 1), 75, FALSE), 25, 1);
  expect_near (find_trace (pixels_of (run->out, 4), 75, FALSE), -FLOOR_DB, 1);
  expect_near (find_trace (pixels_of (run->out, 4), 75, TRUE), 25, 1);
  fail_unless_equals_int (find_trace (pixels_of (without->out, 4), 75, TRUE), -1);
}
GST_END_TEST

#define PUSHED_CAPS(bins) "application/x-tensor,format=f32,rate=10.0,shape=" #bins

static GstBuffer *
frame_new (gsize n_bins, gfloat level, guint64 index)
{
  GstBuffer *frame = gst_buffer_new_wrapped (pixels_floor (n_bins, level), n_bins * sizeof level);

  GST_BUFFER_PTS (frame) = index * GST_SECOND / 10;
  GST_BUFFER_OFFSET (frame) = index;
  GST_BUFFER_OFFSET_END (frame) = index + 1;
  return frame;
}

GST_START_TEST (a_gap_stays_open)
{
  g_autoptr (Run) run = run_new (
      RUN_IN " format=time caps=" PUSHED_CAPS (4) " ! " LEVELS " ! " PIXELS_SIZE " ! " RUN_OUT, 4, 5);
  GstBuffer *late = frame_new (4, -30, 3);

  GST_BUFFER_FLAG_SET (late, GST_BUFFER_FLAG_DISCONT);
  run_push (run, "in", frame_new (4, -60, 0));
  run_push (run, "in", late);
  run_end_input (run, "in");
  run_expect_success (run);
  fail_unless_equals_int (run->out->buffers->len, 2);
  fail_unless_equals_uint64 (GST_BUFFER_PTS (run->out->buffers->pdata[1]), 3 * GST_SECOND / 10);
  const Pixels pixels = pixels_of (run->out, 1);
  expect_near (pixels_level (pixels, 0, 0), -30, PIXELS_SLACK_DB);
  fail_unless (pixels_color (pixels, 0, 1) == 0xc8c8c8 && pixels_color (pixels, 0, 2) == 0xc8c8c8);
  expect_near (pixels_level (pixels, 0, 3), -60, PIXELS_SLACK_DB);
}
GST_END_TEST

GST_START_TEST (a_whole_stream_that_changes_takes_two_pictures)
{
  g_autoptr (Run) run = run_new (
      RUN_IN " format=time caps=" PUSHED_CAPS (4) " ! " LEVELS " whole=true ! " PIXELS_SIZE " ! " RUN_OUT, 4,
      4);
  g_autoptr (GstCaps) wider = gst_caps_from_string (PUSHED_CAPS (8));

  run_push (run, "in", frame_new (4, -60, 0));
  g_object_set (run_element (run, "in"), "caps", wider, NULL);
  run_push (run, "in", frame_new (8, -30, 1));
  run_end_input (run, "in");
  run_expect_warning (run, "whole=true|multifilesink");
  expect_near (pixels_level (pixels_of (run->out, 0), 3, 3), -60, PIXELS_SLACK_DB);
  expect_near (pixels_level (pixels_of (run->out, 1), 3, 3), -30, PIXELS_SLACK_DB);
}
GST_END_TEST

GST_START_TEST (a_whole_picture_does_not_stall_a_tee)
{
  g_autoptr (Run) run =
      run_new ("cuffttestsrc num-frames=6400 frames=64 ! cufftchunk size=64 frames=1 ! cufft ! tee name=both "
               "! queue ! " LEVELS " whole=true ! " PIXELS_SIZE " ! " RUN_OUT
               " both. ! queue max-size-buffers=2 ! fakesink",
               8, 200);

  run_expect_success (run);
  fail_unless_equals_int (run->out->buffers->len, 1);
}
GST_END_TEST

static GstHarness *
harness_new (void)
{
  GstHarness *harness = gst_harness_new_parse ("cufftchunk latency=0 ! " LEVELS);

  gst_harness_set_sink_caps_str (harness, "video/x-raw,format=BGRx,width=1,height=2");
  gst_harness_set_src_caps_str (harness, PUSHED_CAPS (4));
  return harness;
}

/* Pushes a frame, and gives the level of the picture's last pixel; NaN where it shows none. */
static gdouble
last_level (GstHarness *harness, gfloat level, guint64 index)
{
  g_autoptr (GstBuffer) picture = gst_harness_push_and_pull (harness, frame_new (4, level, index));
  guint8 pixel[4];

  gst_buffer_extract (picture, gst_buffer_get_size (picture) - sizeof pixel, pixel, sizeof pixel);
  return pixel[0] == 0xc8 ? NAN : pixels_level ((Pixels){ pixel, 1, 1 }, 0, 0);
}

GST_START_TEST (settings_keep_the_rows_and_a_flush_does_not)
{
  GstHarness *harness = harness_new ();
  GstSegment segment;

  fail_unless (isnan (last_level (harness, -60, 0)));
  gst_harness_set (harness, "cufftscope", "range", "-110:-10", NULL);
  expect_near (last_level (harness, -40, 1), -50, PIXELS_SLACK_DB);
  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (harness, gst_event_new_flush_start ());
  gst_harness_push_event (harness, gst_event_new_flush_stop (TRUE));
  gst_harness_push_event (harness, gst_event_new_segment (&segment));
  fail_unless (isnan (last_level (harness, -60, 2)));

  /* As a window that is resized. */
  gst_harness_set_sink_caps_str (harness, "video/x-raw,format=BGRx,width=3,height=1");
  expect_near (last_level (harness, -30, 3), -20, PIXELS_SLACK_DB);
  gst_harness_teardown (harness);
}
GST_END_TEST

/* A video sink would drop the pictures of a pipe that has fallen behind its clock. */
GST_START_TEST (late_pictures_catch_up_with_a_display)
{
  GstHarness *harness = harness_new ();

  gst_harness_set_time (harness, 5 * GST_SECOND);
  g_autoptr (GstBuffer) for_file = gst_harness_push_and_pull (harness, frame_new (4, -60, 0));
  gst_harness_push_upstream_event (harness, gst_event_new_latency (GST_SECOND));
  gst_harness_push_upstream_event (harness, gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 1, 0, 0));
  g_autoptr (GstBuffer) late = gst_harness_push_and_pull (harness, frame_new (4, -60, 1));
  gst_harness_push_upstream_event (harness, gst_event_new_latency (5 * GST_SECOND));
  g_autoptr (GstBuffer) in_time = gst_harness_push_and_pull (harness, frame_new (4, -60, 2));
  fail_unless_equals_uint64 (GST_BUFFER_PTS (for_file), 0);
  fail_unless_equals_uint64 (GST_BUFFER_PTS (late), 4 * GST_SECOND);
  fail_unless_equals_uint64 (GST_BUFFER_PTS (in_time), 2 * GST_SECOND / 10);
  gst_harness_teardown (harness);
}
GST_END_TEST

GST_START_TEST (other_formats_have_the_same_colors)
{
  const gfloat levels[] = { -100, 0, -50 };
  g_autoptr (Run) run = checks_process (levels, sizeof levels,
                                        "cufftchunk format=f32 shape=3 ! cufftscope values=db labels=false "
                                        "range=-100:0 ! video/x-raw,format=RGB,width=3,height=1");
  /* The ends of viridis, its middle, and a row's padding. */
  const guint8 wanted[] = { 68, 1, 84, 253, 231, 37, 33, 145, 140, 0, 0, 0 };

  fail_unless_equals_int (run->out->bytes->len, sizeof wanted);
  for (guint i = 0; i < sizeof wanted; i++)
    expect_near (run->out->bytes->data[i], wanted[i], 2);
}
GST_END_TEST

static const struct {
  const gchar *name, *elements, *words;
} refusals[] = {
  { "samples", "cufftchunk ! cufftscope", "no axis|cufftchunk size=|cufft" },
  { "a_waveform", "cufftchunk size=64 ! cufftscope", "samples of a signal|cufft in front" },
  { "two_axes", "cufftchunk size=8 ! cufftchunk axes=x size=4 ! cufft ! cufftscope", "4x5|mode=image" },
  { "one_axis", "cufftchunk size=64 ! cufft ! cufftscope mode=image", "mode=image|33|mode=spectrum" },
  { "mode", "cufftchunk size=64 ! cufft ! cufftscope mode=bars", "mode=bars|waterfall" },
  { "range", "cufftchunk size=64 ! cufft ! cufftscope range=-30:-100", "range=-30:-100|lower first" },
  { "colormap", "cufftchunk size=64 ! cufft ! cufftscope colormap=jet", "colormap=jet|viridis" },
  { "duration", "cufftchunk size=64 ! cufft ! cufftscope duration=-1", "duration=-1" },
  { "no_encoder", "cufftchunk size=64 ! cufft ! cufftscope ! tee name=t ! cufftfilesink location=a.png t.",
    "a.png|pngenc" },
  { "many_channels", "cufftchunk size=65 ! cufftchunk axes=channel size=4 ! cufft ! cufftscope",
    "65 channels|64|cufftselect" },
  { "no_room",
    "cufftchunk size=4 ! cufftchunk axes=channel size=4 ! cufft ! cufftscope ! video/x-raw,height=3",
    "no room for 4 channels" },
};

GST_START_TEST (refuses)
{
  g_autoptr (Run) run =
      run_new ("cuffttestsrc format=f32 num-frames=1024 ! %s ! " RUN_OUT, refusals[__i__].elements);
  run_expect_error (run, refusals[__i__].words);
}
GST_END_TEST

int
main (int argc, char **argv)
{
  suite_add (each_pixel_has_its_level, SUITE_EACH_DEVICE);
  suite_add_row ("no_bin_is_lost/in_one_pixel", no_bin_is_lost_between_pixels, 0, SUITE_EACH_DEVICE);
  suite_add_row ("no_bin_is_lost/in_few_pixels", no_bin_is_lost_between_pixels, 1, SUITE_EACH_DEVICE);
  suite_add_row ("no_bin_is_lost/in_one_pixel_less", no_bin_is_lost_between_pixels, 2, SUITE_EACH_DEVICE);
  suite_add_row ("one_burst_in_an_hour_shows/file", one_burst_in_an_hour_shows, FALSE, SUITE_EACH_DEVICE);
  suite_add_row ("one_burst_in_an_hour_shows/pipe", one_burst_in_an_hour_shows, TRUE, SUITE_EACH_DEVICE);
  suite_add (an_image_keeps_each_channels_maximum, SUITE_EACH_DEVICE);
  for (guint i = 0; i < G_N_ELEMENTS (spellings); i++) {
    g_autofree gchar *name = g_strconcat ("tone/", spellings[i].name, NULL);
    suite_add_row (name, a_tone_is_at_its_frequency_and_level, i, SUITE_EACH_DEVICE);
  }
  suite_add (the_automatic_range_spans_noise_and_peak, SUITE_EACH_DEVICE);
  suite_add (negative_values_are_drawn_as_they_are, SUITE_ONCE);
  suite_add (a_waterfall_moves_at_its_frame_rate, SUITE_EACH_DEVICE);
  suite_add_row ("a_waterfall_moves_in_small_chunks", a_waterfall_moves_at_its_frame_rate, TRUE,
                 SUITE_EACH_DEVICE);
  suite_add (a_long_row_grows_with_each_picture, SUITE_EACH_DEVICE);
  suite_add (slow_frames_fill_the_frame_rate, SUITE_ONCE);
  suite_add (a_spectrum_holds_its_peaks, SUITE_EACH_DEVICE);
  suite_add (a_gap_stays_open, SUITE_EACH_DEVICE);
  suite_add (a_whole_stream_that_changes_takes_two_pictures, SUITE_EACH_DEVICE);
  suite_add (a_whole_picture_does_not_stall_a_tee, SUITE_EACH_DEVICE);
  suite_add (settings_keep_the_rows_and_a_flush_does_not, SUITE_EACH_DEVICE);
  suite_add (late_pictures_catch_up_with_a_display, SUITE_ONCE);
  suite_add (other_formats_have_the_same_colors, SUITE_ONCE);
  for (guint i = 0; i < G_N_ELEMENTS (refusals); i++) {
    g_autofree gchar *name = g_strconcat ("refuses/", refusals[i].name, NULL);
    suite_add_row (name, refuses, i, SUITE_ONCE);
  }
  return suite_main (argc, argv);
}
