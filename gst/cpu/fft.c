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
first_line (const GstCufftFft *fft, const GstCufftView *side, gchar *scratch)
{
  gssize offset = side->offset;

  for (guint d = 0; d < fft->lines.rank; d++)
    offset += (gssize) fft->lines.begin[d] * side->strides[d];
  return scratch + offset;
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
  gpointer from = first_line (fft, &fft->from, scratch), to = first_line (fft, &fft->to, scratch);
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
  if (fft->measured || fft->own)
    return;
  G_LOCK (planner);
  FFTW (fft->is_double, set_timelimit (MEASURE_SECONDS));
  fft->measured = make_plan (fft, scratch, FFTW_MEASURE);
  FFTW (fft->is_double, set_timelimit (FFTW_NO_TIMELIMIT));
  save_wisdom (fft->is_double);
  G_UNLOCK (planner);
}

void
gst_cufft_fft_run_own (const GstCufftFft *fft, const GstCufftBox *lines, const GstCufftView *from,
                       const GstCufftView *to, const GstCufftEnds *ends, gchar *scratch)
{
  GstCufftLines from_lines = { .stride = (gsize) from->strides[fft->step->dim] };
  GstCufftLines to_lines = { .stride = (gsize) to->strides[fft->step->dim] };
  guint inner = lines->order[lines->rank - 1];
  GstCufftBox starts = *lines;
  GstCufftWalk walk;
  gsize n = 0;

  starts.size[fft->step->dim] = 1;
  gst_cufft_walk_lines (&walk, &starts);
  do {
    gchar *from_first = gst_cufft_view_first (from, &walk.part),
          *to_first = gst_cufft_view_first (to, &walk.part);

    for (gssize i = 0; i < (gssize) starts.size[inner]; i++) {
      from_lines.starts[n] = from_first + i * from->strides[inner];
      to_lines.starts[n] = to_first + i * to->strides[inner];
      if (++n == fft->own->n_lanes) {
        fft->own->run (fft->own_plan, &from_lines, &to_lines, n, ends, scratch + fft->work_offset);
        n = 0;
      }
    }
  } while (gst_cufft_walk_next (&walk));
  if (n > 0)
    fft->own->run (fft->own_plan, &from_lines, &to_lines, n, ends, scratch + fft->work_offset);
}

void
gst_cufft_fft_run (const GstCufftFft *fft, gchar *scratch, gboolean measured)
{
  gpointer plan = !fft->guessed || (measured && fft->measured) ? fft->measured : fft->guessed;
  gpointer from = first_line (fft, &fft->from, scratch), to = first_line (fft, &fft->to, scratch);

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
  if (fft->own_plan)
    fft->own->free (fft->own_plan);
  G_LOCK (planner);
  if (fft->guessed)
    FFTW (fft->is_double, destroy_plan (fft->guessed));
  if (fft->measured)
    FFTW (fft->is_double, destroy_plan (fft->measured));
  G_UNLOCK (planner);
}
