#include "cpu/fft.h"

#include <fftw3.h>
#include <stdlib.h>

/* The two precisions are separate libraries with the same calls. */
#define FFTW(is_double, call) ((is_double) ? fftw_##call : fftwf_##call)
#define FFTW_PLAN(is_double, call) ((is_double) ? (gpointer) fftw_##call : (gpointer) fftwf_##call)

/* FFTW's own lock covers planning, but not its wisdom. Its time limit is the application's, since it cannot
 * be read and put back; our lines are short enough to need none. */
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
  fft->measured = make_plan (fft, scratch, FFTW_MEASURE | FFTW_WISDOM_ONLY);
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
  fft->measured = make_plan (fft, scratch, FFTW_MEASURE);
  save_wisdom (fft->is_double);
  G_UNLOCK (planner);
}

static GstCufftLines
lines_of (const GstCufftFft *fft, const GstCufftView *view, gboolean is_real)
{
  gsize stride = (gsize) view->strides[fft->step->dim];
  GstCufftLines lines;

  lines.stride = fft->is_double ? stride / sizeof (gdouble) : stride / sizeof (gfloat);
  lines.parts = is_real ? 1 : 2;
  return lines;
}

/* A dimension along which lines follow each other. */
typedef struct {
  gsize size, position;
  gssize from, to; /* strides */
} Wheel;

/* Innermost first; there is at least one. Dimensions that run on from each other on both sides become one. */
static guint
list_wheels (const GstCufftBox *lines, guint dim, const GstCufftView *from, const GstCufftView *to,
             Wheel *wheels)
{
  Wheel *last = wheels;

  *last = (Wheel){ .size = 1 };
  for (guint i = lines->rank; i-- > 0;) {
    guint d = lines->order[i];

    if (d == dim || lines->size[d] == 1)
      continue;
    if (last->size > 1 && from->strides[d] == last->from * (gssize) last->size &&
        to->strides[d] == last->to * (gssize) last->size) {
      last->size *= lines->size[d];
    } else {
      last += last->size > 1;
      *last = (Wheel){ lines->size[d], 0, from->strides[d], to->strides[d] };
    }
  }
  return (guint) (last - wheels) + 1;
}

void
gst_cufft_fft_run_own (const GstCufftFft *fft, const GstCufftBox *lines, const GstCufftView *from,
                       const GstCufftView *to, const GstCufftEnds *ends, gchar *scratch)
{
  const GstCufftStep *step = fft->step;
  GstCufftLines from_lines = lines_of (fft, from, step->real && !step->inverse);
  GstCufftLines to_lines = lines_of (fft, to, step->real && step->inverse);
  Wheel wheels[GST_CUFFT_MAX_DIMS];
  const guint n_wheels = list_wheels (lines, step->dim, from, to, wheels), n_lanes = fft->own->n_lanes;
  const Wheel inner = wheels[0];
  gchar *from_row = gst_cufft_view_first (from, lines), *to_row = gst_cufft_view_first (to, lines);
  gsize n = 0;

  for (guint w = 0; w < n_wheels;) {
    for (gssize i = 0; i < (gssize) inner.size; i++) {
      from_lines.starts[n] = from_row + i * inner.from;
      to_lines.starts[n] = to_row + i * inner.to;
      if (++n == n_lanes) {
        fft->own->run (fft->own_plan, &from_lines, &to_lines, n, ends, scratch + fft->work_offset);
        n = 0;
      }
    }
    for (w = 1; w < n_wheels && ++wheels[w].position == wheels[w].size; w++) {
      wheels[w].position = 0;
      from_row -= (gssize) (wheels[w].size - 1) * wheels[w].from;
      to_row -= (gssize) (wheels[w].size - 1) * wheels[w].to;
    }
    if (w < n_wheels) {
      from_row += wheels[w].from;
      to_row += wheels[w].to;
    }
  }
  if (n == 0)
    return;
  for (gsize lane = n; lane < n_lanes; lane++) {
    from_lines.starts[lane] = from_lines.starts[n - 1];
    to_lines.starts[lane] = to_lines.starts[n - 1];
  }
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
