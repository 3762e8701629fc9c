/* The ALIGN pass. Each thread is a team of one, and takes whole images. */
#include "cpu/loops.h"

#include "tensor/parallel.h"

#define TEAM_SIZE 1
#define TEAM_MEMBER 0
#define TEAM_LANES 128
#define TEAM_VECTOR(clauses) _Pragma (G_STRINGIFY (omp simd clauses))
#define team_wait()
#define team_total(value, mode) (value)
#include "tensor/shifts.h"

/* The bins that are worth waking a thread for. */
#define ITEM_BINS 16384

typedef struct {
  GstCufftAlign align;
  const GstCufftLaunch *launch;
  gsize n_images, item_images;
} Images;

static void
align_item (gsize item, G_GNUC_UNUSED guint thread, gpointer data)
{
  const Images *images = data;

  for (gsize i = item * images->item_images; i < MIN ((item + 1) * images->item_images, images->n_images);
       i++)
    gst_cufft_align_image (images->align, images->launch, (gint64) i);
}

void
VARIANT (gst_cufft_align) (const GstCufftPass *pass, const GstCufftLaunch *launch)
{
  Images images = { pass->align, launch, (gsize) launch->groups.n_frames * pass->dims[1].length,
                    ITEM_BINS / (gsize) count_bins (pass->align) + 1 };

  gst_cufft_parallel_for ((images.n_images - 1) / images.item_images + 1, align_item, &images);
}
