#include "cpu/fft.h"

#include <fftw3.h>
#include <stdlib.h>

/* FFTW settles for the best plan so far after about this long. */
#define MEASURE_SECONDS 2.0

/* The two precisions are separate libraries with the same calls. */
#define FFTW(is_double, call) ((is_double) ? fftw_##call : fftwf_##call)
#define FFTW_PLAN(is_double, call) ((is_double) ? (gpointer) fftw_##call : (gpointer) fftwf_##call)

/* FFTW's own lock covers planning, but not its wisdom or its time limit. */
G_LOCK_DEFINE_STATIC (planner);

static gchar *
wisdom_path (gboolean is_double)
{
  return g_build_filename (g_get_user_cache_dir (), "gst-cufft", is_double ? "fftw-double" : "fftw-single",
                           NULL);
}

/* FFTW takes all of a file or, if it is damaged or from another build, none. */
static void
load_wisdom (gboolean is_double)
{
  g_autofree gchar *path = wisdom_path (is_double);

  FFTW (is_double, import_wisdom_from_filename (path));
}

static void
save_wisdom (gboolean is_double)
{
  g_autofree gchar *path = wisdom_path (is_double), *folder = g_path_get_dirname (path);
  g_autoptr (GError) error = NULL;

  /* Another process may have added to it. */
  load_wisdom (is_double);
  char *text = FFTW (is_double, export_wisdom_to_string ());
  g_mkdir_with_parents (folder, 0700);
  if (text && !g_file_set_contents (path, text, -1, &error))
    GST_INFO ("FFTW's wisdom is not kept: %s", error->message);
  free (text);
}

static gpointer
make_plan (const GstCufftFft *fft, gchar *scratch, guint flags)
{
  const GstCufftStep *step = fft->step;
  fftw_iodim64 line = { 0 }, batch[GST_CUFFT_MAX_DIMS];
  gint n_batch = 0;

  for (guint d = 0; d < fft->lines.rank; d++) {
    fftw_iodim64 *dim = d == step->dim ? &line : &batch[n_batch++];
    dim->n = (gssize) (d == step->dim ? fft->length : fft->lines.size[d]);
    dim->is = fft->from.strides[d] / (gssize) fft->from.sample_bytes;
    dim->os = fft->to.strides[d] / (gssize) fft->to.sample_bytes;
  }
  gpointer from = scratch + fft->from.offset, to = scratch + fft->to.offset;
  flags |= FFTW_DESTROY_INPUT;
  if (!step->real)
    return FFTW_PLAN (fft->is_double, plan_guru64_dft (1, &line, n_batch, batch, from, to,
                                                       step->inverse ? FFTW_BACKWARD : FFTW_FORWARD, flags));
  if (step->inverse)
    return FFTW_PLAN (fft->is_double, plan_guru64_dft_c2r (1, &line, n_batch, batch, from, to, flags));
  return FFTW_PLAN (fft->is_double, plan_guru64_dft_r2c (1, &line, n_batch, batch, from, to, flags));
}

gboolean
gst_cufft_fft_plan (GstCufftFft *fft, gchar *scratch)
{
  static gboolean started[2];

  G_LOCK (planner);
  if (!started[!!fft->is_double]) {
    started[!!fft->is_double] = TRUE;
    FFTW (fft->is_double, make_planner_thread_safe ());
    load_wisdom (fft->is_double);
  }
  /* Wisdom is filed under the time limit that it was found with. */
  FFTW (fft->is_double, set_timelimit (MEASURE_SECONDS));
  fft->measured = make_plan (fft, scratch, FFTW_MEASURE | FFTW_WISDOM_ONLY);
  FFTW (fft->is_double, set_timelimit (FFTW_NO_TIMELIMIT));
  if (!fft->measured)
    fft->guessed = make_plan (fft, scratch, FFTW_ESTIMATE);
  G_UNLOCK (planner);
  return fft->measured || fft->guessed;
}

void
gst_cufft_fft_measure (GstCufftFft *fft, gchar *scratch)
{
  if (fft->measured)
    return;
  G_LOCK (planner);
  FFTW (fft->is_double, set_timelimit (MEASURE_SECONDS));
  fft->measured = make_plan (fft, scratch, FFTW_MEASURE);
  FFTW (fft->is_double, set_timelimit (FFTW_NO_TIMELIMIT));
  save_wisdom (fft->is_double);
  G_UNLOCK (planner);
}

void
gst_cufft_fft_run (const GstCufftFft *fft, gchar *scratch, gboolean measured)
{
  gpointer plan = !fft->guessed || (measured && fft->measured) ? fft->measured : fft->guessed;
  gpointer from = scratch + fft->from.offset, to = scratch + fft->to.offset;

  if (!fft->step->real)
    FFTW (fft->is_double, execute_dft (plan, from, to));
  else if (fft->step->inverse)
    FFTW (fft->is_double, execute_dft_c2r (plan, from, to));
  else
    FFTW (fft->is_double, execute_dft_r2c (plan, from, to));
}

void
gst_cufft_fft_clear (GstCufftFft *fft)
{
  G_LOCK (planner);
  if (fft->guessed)
    FFTW (fft->is_double, destroy_plan (fft->guessed));
  if (fft->measured)
    FFTW (fft->is_double, destroy_plan (fft->measured));
  G_UNLOCK (planner);
}
