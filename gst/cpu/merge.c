/* The MERGE pass, which ends an average. */
#include "cpu/kernel.h"

#include "tensor/parallel.h"
#include "tensor/sample.h"

#include <string.h>

#define N_TOTALS GST_CUFFT_STRIP_SAMPLES

/* An item takes some consecutive groups, in some consecutive columns. */
typedef struct {
  const GstCufftKernel *kernel;
  const GstCufftLaunch *launch;
  const gchar *input;
  gchar *output;
  gsize width, item_columns, n_column_items;
  gint64 n_groups, n_finished, item_groups;
} Merge;

static void
start_totals (const Merge *merge, gdouble *totals, gint64 group, gsize column, gsize n)
{
  const gdouble *carry = group == 0 ? merge->launch->carry_in : NULL;
  gdouble start = GST_CUFFT_AVERAGE_START (merge->kernel->pass->average);

  for (gsize i = 0; i < n; i++)
    totals[i] = carry ? carry[column + i] : start;
}

static void
add_group (const Merge *merge, gdouble *totals, gint64 group, gsize column, gsize n)
{
  const GstCufftKernel *kernel = merge->kernel;
  GstCufftAverage mode = kernel->pass->average;
  GstCufftGroups groups = merge->launch->groups;
  gboolean decays = mode == GST_CUFFT_AVERAGE_EXPONENTIAL;
  gint64 begin = decays ? gst_cufft_groups_begin (groups, group) : group * groups.runs;
  gint64 end = decays ? gst_cufft_groups_begin (groups, group + 1) : begin + groups.runs;
  gint64 n_rows = !decays && n == merge->width ? end - begin : 1;

  for (gint64 row = begin; row < end; row += n_rows) {
    const gchar *values = merge->input + ((gsize) row * merge->width + column) * kernel->real_bytes;
    if (decays)
      kernel->loops->decay (totals, values, n, 1 / (gdouble) groups.group_frames);
    else
      kernel->loops->merge[mode](totals, values, (gsize) n_rows, n);
  }
}

static void
merge_columns (const Merge *merge, gint64 first_group, gsize column, gsize n)
{
  const GstCufftKernel *kernel = merge->kernel;
  GstCufftGroups groups = merge->launch->groups;
  gboolean decays = kernel->pass->average == GST_CUFFT_AVERAGE_EXPONENTIAL;
  gint64 end = MIN (first_group + merge->item_groups, merge->n_groups);
  gdouble totals[N_TOTALS];

  start_totals (merge, totals, first_group, column, n);
  for (gint64 group = first_group; group < end; group++) {
    if (!decays && group > first_group)
      start_totals (merge, totals, group, column, n);
    if (groups.n_frames > 0)
      add_group (merge, totals, group, column, n);
    if (group < merge->n_finished)
      kernel->loops->finish (merge->output + ((gsize) group * merge->width + column) * kernel->real_bytes,
                             totals, n, kernel->pass, gst_cufft_groups_seen (groups, group));
  }
  if ((decays || end > merge->n_finished) && merge->launch->carry_out)
    memcpy (merge->launch->carry_out + column, totals, n * sizeof *totals);
}

static void
merge_item (gsize item, G_GNUC_UNUSED guint thread, gpointer data)
{
  const Merge *merge = data;
  gsize begin = item % merge->n_column_items * merge->item_columns;
  gsize end = MIN (begin + merge->item_columns, merge->width);

  for (gsize column = begin; column < end; column += N_TOTALS)
    merge_columns (merge, (gint64) (item / merge->n_column_items) * merge->item_groups, column,
                   MIN (N_TOTALS, end - column));
}

static gchar *
find_array (const GstCufftArray *array, const GstCufftLaunch *launch)
{
  return launch->slots[array->slot] ? launch->slots[array->slot] + array->offset : NULL;
}

void
gst_cufft_kernel_merge (const GstCufftKernel *kernel, const GstCufftLaunch *launch)
{
  const GstCufftPass *pass = kernel->pass;
  GstCufftGroups groups = launch->groups;
  gboolean decays = pass->average == GST_CUFFT_AVERAGE_EXPONENTIAL;
  Merge merge = {
    .kernel = kernel,
    .launch = launch,
    .input = find_array (&pass->inputs[0].array, launch),
    .output = find_array (&pass->output, launch),
    .width = pass->dims[1].length,
    .n_groups = gst_cufft_groups_count (groups),
    .n_finished = gst_cufft_groups_finished (groups),
  };
  /* An exponential average cannot be cut between groups. */
  gsize n_groups = (gsize) MAX (merge.n_groups, 1), runs = (gsize) MAX (groups.runs, 1);
  gsize item_groups = decays ? n_groups : gst_cufft_divide_up (GST_CUFFT_ITEM_SAMPLES, runs * merge.width);
  gsize item_rows = decays ? (gsize) groups.n_frames : runs * MIN (item_groups, n_groups);

  merge.item_groups = (gint64) item_groups;
  merge.item_columns = MAX (GST_CUFFT_ITEM_SAMPLES / N_TOTALS / MAX (item_rows, 1), 1) * N_TOTALS;
  merge.n_column_items = gst_cufft_divide_up (merge.width, merge.item_columns);
  gst_cufft_parallel_for (gst_cufft_divide_up (n_groups, item_groups) * merge.n_column_items, merge_item,
                          &merge);
}
