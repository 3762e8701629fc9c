/* The CPU back end's table. */
#include "engine/backend.h"

#include "cpu/kernel.h"
#include "tensor/parallel.h"

#include <gmodule.h>

/* Several transforms share a pass while a tile stays in a core's second-level cache. */
#define MAX_FUSED_BYTES ((gsize) 512 << 10)
#define MAX_FOLDED_ROWS 64
/* The items that each thread should get, so that they finish at about the same time. */
#define ITEMS_PER_THREAD 4

typedef struct {
  const GstCufftLoops *loops[2]; /* single, double */
} Device;

static guint
cpu_count (G_GNUC_UNUSED GError **error)
{
  return 1;
}

static gpointer
cpu_open (G_GNUC_UNUSED guint index, GstCufftTraits *traits, G_GNUC_UNUSED GError **error)
{
  static Device plain = { { &gst_cufft_loops_plain_single, &gst_cufft_loops_plain_double } };
  guint n_threads = gst_cufft_parallel_width ();

  /* The second lane keeps the cores busy while the first waits for its last item. */
  *traits = (GstCufftTraits){ .is_host = TRUE,
                              .n_lanes = 2,
                              .host_chunk_bytes = (gsize) MIN (n_threads, 16) << 20 };
  g_snprintf (traits->model, sizeof traits->model, "CPU, %u thread%s", n_threads, n_threads == 1 ? "" : "s");
#ifdef __x86_64__
  static Device avx2 = { { &gst_cufft_loops_avx2_single, &gst_cufft_loops_avx2_double } };
  /* Every processor with these two has F16C. */
  if (__builtin_cpu_supports ("avx2") && __builtin_cpu_supports ("fma"))
    return &avx2;
#endif
  return &plain;
}

static gboolean
cpu_fuses (G_GNUC_UNUSED gpointer device, const GstCufftPass *pass)
{
  guint dims = gst_cufft_pass_transformed (pass);
  gsize tile_bytes = gst_cufft_format_bytes (gst_cufft_format_float (pass->is_double, TRUE));

  /* A long or innermost sum is better off in a pass of its own, which adds in double and along rows. */
  for (guint d = 1; d < pass->rank; d++)
    if (pass->dims[d].summed && (pass->dims[d].length > MAX_FOLDED_ROWS || !(dims >> d)))
      return FALSE;
  if ((dims & (dims - 1)) == 0)
    return TRUE;
  for (guint d = 1; d < pass->rank; d++)
    if (dims >> d & 1)
      tile_bytes *= pass->dims[d].length;
  /* A strided tile comes with its neighbours. */
  if (!(dims >> (pass->rank - 1)))
    tile_bytes *= MIN (pass->dims[pass->rank - 1].length, 16);
  return tile_bytes <= MAX_FUSED_BYTES;
}

static gpointer
cpu_prepare (gpointer device, const GstCufftPass *pass, GError **error)
{
  return gst_cufft_kernel_new (pass, ((const Device *) device)->loops[!!pass->is_double], error);
}

static void
cpu_discard (gpointer kernel)
{
  gst_cufft_kernel_free (kernel);
}

static gsize
cpu_count_runs (gpointer data, GstCufftGroups groups)
{
  const GstCufftKernel *kernel = data;
  gsize n_frames = (gsize) MIN (groups.n_frames, groups.group_frames);
  gsize n_units = (gsize) MAX (gst_cufft_groups_count (groups), 1) * kernel->n_cells;
  gsize wanted = gst_cufft_divide_up ((gsize) ITEMS_PER_THREAD * gst_cufft_parallel_width (), n_units);
  gsize worthwhile = n_frames * (kernel->block_samples / kernel->block[0]) / GST_CUFFT_ITEM_SAMPLES;

  return MAX (MIN (MIN (wanted, worthwhile), n_frames), 1);
}

static gboolean
cpu_launch (G_GNUC_UNUSED gpointer stream, gpointer data, const GstCufftLaunch *launch, GError **error)
{
  GstCufftKernel *kernel = data;

  if (kernel->pass->kind == GST_CUFFT_PASS_MERGE)
    gst_cufft_kernel_merge (kernel, launch);
  else if (kernel->pass->kind == GST_CUFFT_PASS_ALIGN)
    kernel->loops->align (kernel->pass, launch);
  else
    return gst_cufft_kernel_launch (kernel, launch, error);
  return TRUE;
}

G_MODULE_EXPORT const GstCufftBackend gst_cufft_backend = {
  .count = cpu_count,
  .open = cpu_open,
  .fuses = cpu_fuses,
  .prepare = cpu_prepare,
  .discard = cpu_discard,
  .count_runs = cpu_count_runs,
  .launch = cpu_launch,
};
