/* Counts past 32 bits. The inputs are sparse files of zeros with a 3 first and a 5 last. The cases need about
 * 20 GiB of memory or scratch space. */
#include <fcntl.h>
#include <unistd.h>

#include "support/checks.h"
#include "support/suite.h"

#define HEIGHT 36864ul
#define WIDTH 65536ul
#define IMAGE "cufftfilesrc location=in.raw ! cufftchunk format=u8 shape=36864x65536"

static void
write_input (gsize size_bytes)
{
  gint fd = open ("in.raw", O_WRONLY | O_CREAT, 0600);

  fail_unless (fd >= 0 && pwrite (fd, "\3", 1, 0) == 1 && pwrite (fd, "\5", 1, size_bytes - 1) == 1);
  close (fd);
}

/* The last sample of a transform lies one before the first, so its phase turns forwards. */
static void
expect_bin (const gfloat *pair, gdouble first, gdouble last, gdouble turns)
{
  expect_near (pair[0], first + last * cos (2 * G_PI * turns), 2e-5);
  expect_near (pair[1], last * sin (2 * G_PI * turns), 2e-5);
}

GST_START_TEST (frame_past_2_to_the_31_is_converted)
{
  g_autoptr (Run) run =
      run_new (IMAGE " ! cufftconvert format=s8 scale=2 zero=1 ! cufftfilesink location=out.raw");
  const gsize n = HEIGHT * WIDTH;

  write_input (n);
  run_expect_success (run);
  g_autoptr (GMappedFile) file = g_mapped_file_new ("out.raw", FALSE, NULL);
  fail_unless (file && g_mapped_file_get_length (file) == n);
  const gchar *out = g_mapped_file_get_contents (file);
  for (gsize i = 0; i < n; i++)
    expect_near (out[i], i == 0 ? 7 : i == n - 1 ? 11 : 1, 0);
}
GST_END_TEST

GST_START_TEST (frame_past_2_to_the_31_is_transformed)
{
  g_autoptr (Run) run =
      run_new (IMAGE " %s ! cufft ! cufftselect isel=y_freq=0/-1 ! " RUN_OUT, __i__ ? "memory-limit=1G" : "");
  const gsize n_bins = WIDTH / 2 + 1;

  write_input (HEIGHT * WIDTH);
  run_expect_success (run);
  const gfloat *out = checks_floats (run->out, 4 * n_bins);
  for (gsize l = 0; l < n_bins; l++) {
    expect_bin (out + 2 * l, 3, 5, (gdouble) l / WIDTH);
    expect_bin (out + 2 * (n_bins + l), 3, 5, (gdouble) l / WIDTH - 1.0 / HEIGHT);
  }
}
GST_END_TEST

GST_START_TEST (file_of_5_gib_is_read_to_its_end)
{
  g_autoptr (Run) run =
      run_new ("cufftfilesrc location=in.raw ! cufftchunk format=s8 scale=1 rate=1e9 size=4096 ! "
               "cufft ! cufftselect isel=freq=100 ! " RUN_OUT);
  const gsize n_frames = (5ul << 30) / 4096;

  write_input (n_frames * 4096);
  run_expect_success (run);
  const gfloat *out = checks_floats (run->out, 2 * n_frames);
  for (gsize f = 0; f < n_frames; f++)
    expect_bin (out + 2 * f, f == 0 ? 3 : 0, f == n_frames - 1 ? 5 : 0, 100 / 4096.0);
  const GstBuffer *last = run->out->buffers->pdata[run->out->buffers->len - 1];
  expect_near (GST_BUFFER_PTS (last) + GST_BUFFER_DURATION (last), n_frames * 4096, 1);
}
GST_END_TEST

int
main (int argc, char **argv)
{
  suite_add (frame_past_2_to_the_31_is_converted, SUITE_EACH_DEVICE);
  suite_add (frame_past_2_to_the_31_is_transformed, SUITE_EACH_DEVICE);
  suite_add_row ("frame_past_2_to_the_31_is_transformed_in_slabs", frame_past_2_to_the_31_is_transformed,
                 TRUE, SUITE_EACH_DEVICE);
  suite_add (file_of_5_gib_is_read_to_its_end, SUITE_EACH_DEVICE);
  return suite_main (argc, argv);
}
