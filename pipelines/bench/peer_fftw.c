/* The FFTW peer: prints the seconds of each of RUNS single-precision 2-D transforms on one core, with a
 * measured plan, one a line. */
#include <fftw3.h>
#include <glib.h>
#include <stdlib.h>

#define RUNS 51

int
main (int argc, char **argv)
{
  guint64 rows, columns;

  if (argc != 4 || !g_ascii_string_to_unsigned (argv[2], 10, 1, 1 << 15, &rows, NULL) ||
      !g_ascii_string_to_unsigned (argv[3], 10, 1, 1 << 15, &columns, NULL)) {
    g_printerr ("usage: %s f32|cf32 ROWS COLUMNS\n", argv[0]);
    return EXIT_FAILURE;
  }
  fftwf_complex *in = fftwf_alloc_complex (rows * columns), *out = fftwf_alloc_complex (rows * columns);
  fftwf_plan plan = argv[1][0] == 'c' ? fftwf_plan_dft_2d (rows, columns, in, out, FFTW_FORWARD, FFTW_MEASURE)
                                      : fftwf_plan_dft_r2c_2d (rows, columns, *in, out, FFTW_MEASURE);

  for (gsize i = 0; i < 2 * rows * columns; i++)
    in[i / 2][i % 2] = (float) g_random_double_range (-1, 1);
  for (guint run = 0; run < RUNS; run++) {
    gint64 start = g_get_monotonic_time ();
    fftwf_execute (plan);
    g_print ("%g\n", (gdouble) (g_get_monotonic_time () - start) / G_USEC_PER_SEC);
  }
  fftwf_destroy_plan (plan);
  fftwf_free (in);
  fftwf_free (out);
  return EXIT_SUCCESS;
}
