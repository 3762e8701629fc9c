/* cufftalign with its default settings, on a public photograph. */
#include "support/checks.h"
#include "support/suite.h"

enum { SIDE = 512 };

static gfloat *
read_camera (void)
{
  g_autofree gchar *path = suite_data_path ("camera.png");
  g_autoptr (GstElementFactory) decoder = gst_element_factory_find ("pngdec");

  if (!decoder)
    suite_skip ("pngdec is not installed");
  g_autoptr (Run) run =
      run_new ("filesrc name=source ! pngdec ! cufftchunk ! cufftconvert format=f32 ! " RUN_OUT);
  g_object_set (run_element (run, "source"), "location", path, NULL);
  run_expect_success (run);
  return g_memdup2 (checks_floats (run->out, (gsize) SIDE * SIDE), sizeof (gfloat) * SIDE * SIDE);
}

static void
crop (gfloat *to, const gfloat *camera, gsize top, gsize left, gsize side)
{
  for (gsize y = 0; y < side; y++)
    memcpy (to + y * side, camera + (top + y) * SIDE + left, side * sizeof *to);
}

/* Convolves each row, cyclically, with taps from -reach to reach, and transposes the image. */
static void
filter_rows (gfloat *image, gint side, const gdouble *taps, gint reach)
{
  g_autofree gfloat *from = g_memdup2 (image, sizeof *image * side * side);

  for (gint y = 0; y < side; y++)
    for (gint x = 0; x < side; x++) {
      gdouble sum = 0;
      for (gint k = -reach; k <= reach; k++)
        sum += taps[k + reach] * from[y * side + (x - k + side) % side];
      image[x * side + y] = (gfloat) sum;
    }
}

static Run *
align (const gfloat *frames, gsize n_frames, gsize side)
{
  return checks_process (frames, n_frames * side * side * sizeof *frames,
                         "cufftchunk format=f32 shape=%zux%zu ! cufftalign", side, side);
}

GST_START_TEST (crops_are_five_and_three_apart)
{
  enum { CROP = 256, N = CROP * CROP, SIGMA = 3, REACH = 4 * SIGMA };
  g_autofree gfloat *camera = read_camera (), *frames = g_new (gfloat, 2ul * N);
  gdouble blur[2 * REACH + 1];

  for (gint k = -REACH; k <= REACH; k++)
    blur[k + REACH] = exp (-0.5 * k * k / (SIGMA * SIGMA)) / (SIGMA * sqrt (2 * G_PI));
  for (gint axis = 0; axis < 2 && __i__; axis++)
    filter_rows (camera, SIDE, blur, REACH);
  crop (frames, camera, 100, 100, CROP);
  crop (frames + N, camera, 95, 103, CROP);
  g_autoptr (Run) run = align (frames, 2, CROP);
  expect_near (checks_floats (run->out, 6)[3], 5, 0.1);
  expect_near (checks_floats (run->out, 6)[4], -3, 0.1);
}
GST_END_TEST

/* A Fourier shift by d is a convolution with the periodic sinc of k - d. */
GST_START_TEST (half_a_pixel_at_an_odd_size)
{
  enum { CROP = 255, N = CROP * CROP, REACH = CROP / 2 };
  g_autofree gfloat *camera = read_camera (), *frames = g_new (gfloat, 2ul * N);
  const gdouble shifts[] = { 0.5, -0.5 };

  crop (frames, camera, 0, 0, CROP);
  crop (frames + N, camera, 0, 0, CROP);
  for (gint axis = 2; axis--;) {
    gdouble taps[CROP];
    for (gint k = -REACH; k <= REACH; k++)
      taps[k + REACH] = sin (G_PI * (k - shifts[axis])) / (CROP * sin (G_PI * (k - shifts[axis]) / CROP));
    filter_rows (frames + N, CROP, taps, REACH);
  }
  g_autoptr (Run) run = align (frames, 2, CROP);
  for (gint axis = 0; axis < 2; axis++)
    expect_near (checks_floats (run->out, 6)[3 + axis], shifts[axis], 0.05);
}
GST_END_TEST

GST_START_TEST (scores_of_itself_noise_and_a_blank)
{
  enum { CROP = 256, N = CROP * CROP };
  g_autofree gfloat *camera = read_camera (), *frames = checks_noise (3ul * N);

  crop (frames, camera, 0, 0, CROP);
  memset (frames + 2l * N, 0, N * sizeof *frames);
  g_autoptr (Run) run = align (frames, 3, CROP);
  const gfloat *found = checks_floats (run->out, 9);
  expect_near (found[2], 1, 1e-3);
  expect_near (found[5], 0, 0.1);
  fail_unless (found[6] == 0 && found[7] == 0 && found[8] == 0);
}
GST_END_TEST

int
main (int argc, char **argv)
{
  suite_add (crops_are_five_and_three_apart, SUITE_EACH_DEVICE);
  suite_add_row ("blurred_crops_are_five_and_three_apart", crops_are_five_and_three_apart, TRUE,
                 SUITE_EACH_DEVICE);
  suite_add (half_a_pixel_at_an_odd_size, SUITE_EACH_DEVICE);
  suite_add (scores_of_itself_noise_and_a_blank, SUITE_EACH_DEVICE);
  return suite_main (argc, argv);
}
