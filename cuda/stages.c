#include "stages.h"

#include <math.h>

#define RADIX_BITS 6
#define MAX_STAGES 6
#define MAX_HELD 40
/* A store and a load, and their share of the barriers and addresses. */
#define EXCHANGE_WORK 6

/* For each point, with the twiddles. */
static gdouble
radix_work (guint radix)
{
  gdouble work = 0;

  for (guint prime = 2; radix > 1; prime++)
    for (; radix % prime == 0; radix /= prime)
      work += prime == 2 ? 3 : prime + 4;
  return work;
}

static GstCufftStages
with_stage (GstCufftStages stages, guint radix, guint points)
{
  guint n_held = (points + radix - 1) / radix * radix;
  guint n_twiddles = !stages.n_stages || radix == 1 ? 0 : radix & (radix - 1) ? n_held : n_held / 2;
  gdouble work = stages.n_stages ? EXCHANGE_WORK + radix_work (radix) : 0.75 * radix_work (radix);

  return (GstCufftStages){ stages.radices | (guint64) radix << RADIX_BITS * stages.n_stages,
                           stages.n_stages + 1, MAX (stages.n_held, n_held), stages.n_twiddles + n_twiddles,
                           stages.work + (work * n_held + n_twiddles) / points };
}

/* Tries each way to do the `rest` of the length. The order between the first and the last stage changes no
 * work, so those radices only descend. */
static void
search (GstCufftStages *best, GstCufftStages stages, gsize rest, guint largest, guint points)
{
  if (stages.work >= best->work || stages.n_held > MAX_HELD || stages.n_stages == MAX_STAGES)
    return;
  if (points % rest == 0) {
    GstCufftStages all = with_stage (stages, (guint) rest, points);
    *best = all.work < best->work ? all : *best;
  }
  for (guint radix = (guint) MIN (largest, rest); radix > 1; radix--)
    if (rest % radix == 0)
      search (best, with_stage (stages, radix, points), rest / radix, radix, points);
}

GstCufftStages
gst_cufft_stages_choose (gsize length, guint points)
{
  GstCufftStages first = with_stage ((GstCufftStages){ 0 }, points, points), best = { .work = INFINITY };

  if (length % points == 0 && length > points)
    search (&best, first, length / points, GST_CUFFT_MAX_RADIX, points);
  return length == points ? first : best;
}
