#include "plan/share.h"

/* A slab is gathered whole before it is scattered, so a pass that goes in slabs may write over an input that
 * has the output's layout. Fresh pages cost a large frame more than its trip to the device. */
static gboolean
can_work_in_place (const GstCufftPlanned *planned, guint storage)
{
  const GstCufftPass *pass = &planned->pass;
  const GstCufftArray *in = &pass->inputs[0].array, *out = &pass->output;
  gboolean matches = !planned->on_host && gst_cufft_pass_transformed (pass) &&
                     planned->storage_of_slot[in->slot] == storage && in->offset == out->offset &&
                     !memcmp (in->strides, out->strides, sizeof in->strides) &&
                     gst_cufft_format_equal (in->format, out->format);

  for (guint d = 1; d < pass->rank; d++)
    matches &=
        gst_cufft_map_is_all (&pass->dims[d].load) && pass->dims[d].load.size == pass->dims[d].store.size;
  return matches;
}

void
gst_cufft_plan_share_scratch (GstCufftPlan *plan, gboolean in_slabs)
{
  g_autofree guint *last_use = g_new0 (guint, plan->storages->len);
  g_autofree guint *home = g_new0 (guint, plan->storages->len);

  for (guint p = 0; p < plan->passes->len; p++)
    for (guint s = 0; s < gst_cufft_plan_pass (plan, p)->n_slots; s++)
      last_use[gst_cufft_plan_pass (plan, p)->storage_of_slot[s]] = p;
  for (guint p = 0, newest = 0; p < plan->passes->len; p++) {
    GstCufftPlanned *planned = gst_cufft_plan_pass (plan, p);
    guint written = planned->storage_of_slot[planned->pass.output.slot];
    GstCufftStorage *storage = gst_cufft_plan_storage (plan, written);
    gboolean needs_home = written > newest && storage->kind != GST_CUFFT_STORAGE_PARTIALS;

    newest = MAX (newest, written);
    for (guint s = 0; s < planned->n_slots; s++)
      if (home[planned->storage_of_slot[s]])
        planned->storage_of_slot[s] = home[planned->storage_of_slot[s]];
    for (guint old = 0; old < written && needs_home && !home[written]; old++) {
      GstCufftStorage *spent = gst_cufft_plan_storage (plan, old);
      /* The output leaves the job, so it takes only the place of an input of just its size. */
      gboolean is_free = last_use[old] < p
                             ? storage->kind == GST_CUFFT_STORAGE_SCRATCH
                             : in_slabs && last_use[old] == p && can_work_in_place (planned, old) &&
                                   spent->frame_bytes == storage->frame_bytes;
      if (spent->kind == GST_CUFFT_STORAGE_SCRATCH && !home[old] && is_free) {
        spent->kind = storage->kind;
        home[written] = old;
        last_use[old] = last_use[written];
        spent->frame_bytes = MAX (spent->frame_bytes, storage->frame_bytes);
        storage->frame_bytes = 0;
      }
    }
    if (home[written])
      planned->storage_of_slot[planned->pass.output.slot] = home[written];
  }
}
