/* cufftjoin: weighted overlap-add. Each hop of output is a weighted sum over the frames that cover it, so the
 * element cuts the stream of frames into runs of that many, and reads each with a stride that slips back a
 * hop. */
#include "elements/element.h"
#include "elements/elements.h"
#include "elements/transform.h"

#define COVER_AXIS "cover"
/* Below this share of the largest, the squared weights on a sample would blow its rounding errors up. */
#define LEAST_ENERGY 1e-8

static const GstCufftProperty properties[] = { { NULL } };

static gboolean
view (const GstCufftEntry *entry, GstCufftLayout *layout, G_GNUC_UNUSED GError **error)
{
  guint cover = gst_cufft_info_first_axis (entry->unit);

  if (entry->size > 1)
    layout->strides[cover] -= entry->n_outputs * layout->strides[cover + 1];
  return TRUE;
}

static gboolean
cut (G_GNUC_UNUSED gconstpointer settings, GstCufftEntry *entry, G_GNUC_UNUSED GstCufftElement *element,
     GError **error)
{
  const GstCufftInfo *unit = entry->unit;
  const GstCufftFraming *framing = &unit->framing;
  const GstCufftAxis *axis = &unit->axes[gst_cufft_info_first_axis (unit)];

  if (!unit->has_time || !framing->size || !framing->hop || gst_cufft_info_first_axis (unit) == unit->rank)
    return gst_cufft_refuse (error, "the input is not the frames of a cufftchunk size=N, whole and in order, "
                                    "so there is nothing to join");
  if (axis->spectrum.length)
    return gst_cufft_refuse (error, "the frames are spectra along %s: put cuifft in front", axis->name);
  if (axis->name[0] != 't' || axis->size < framing->size)
    return gst_cufft_refuse (error,
                             "the frames were cut with size=%zu, but now start with %zu samples along %s",
                             framing->size, axis->size, axis->name);
  if (framing->hop > framing->size)
    return gst_cufft_refuse (error,
                             "hop=%zu leaves gaps between frames of size=%zu, so they cannot be inverted",
                             framing->hop, framing->size);
  if (framing->lead != framing->size - framing->hop)
    return gst_cufft_refuse (
        error, "the frames do not cover the stream's ends fully: use cufftchunk edge=pad or edge=auto");

  entry->axis = COVER_AXIS;
  entry->size = (gssize) ((framing->size - 1) / framing->hop + 1);
  entry->hop = 1;
  entry->n_outputs = framing->hop;
  entry->is_announced = TRUE;
  entry->shortage = "frames that do not cover one hop";
  entry->view = view;
  return TRUE;
}

/* Sample i of a hop lies at size - hop + i - q * hop in its q-th frame, or before that frame's start. */
static gboolean
add_weights (GstCufftStage *stage, guint cover, const GstCufftFraming *framing, GError **error)
{
  const gchar *name = framing->window ? framing->window : "none";
  gsize hop = framing->hop, n_frames = stage->in->axes[cover].size, n_weights = n_frames * hop;
  g_autofree gdouble *window = gst_cufft_transform_window (name, framing->size, error);
  g_autofree gdouble *weights = window ? gst_cufft_table_values_new (n_weights, error) : NULL;
  gdouble least = G_MAXDOUBLE, most = 0;

  if (!weights)
    return FALSE;
  for (gsize i = 0; i < hop; i++) {
    gsize last = framing->size - hop + i;
    gdouble energy = 0;
    for (gsize q = 0; q * hop <= last; q++)
      energy += window[last - q * hop] * window[last - q * hop];
    for (gsize q = 0; q * hop <= last; q++)
      weights[q * hop + i] = window[last - q * hop] / energy;
    least = MIN (least, energy);
    most = MAX (most, energy);
  }
  if (!(least > LEAST_ENERGY * most))
    return gst_cufft_refuse (error,
                             "window=%s with size=%zu and hop=%zu cannot be inverted, since it gives some "
                             "samples no weight: use a smaller hop",
                             name, framing->size, hop);

  GstCufftTable table = gst_cufft_table_along (cover + 1, g_steal_pointer (&weights), n_weights);
  table.sizes[cover] = n_frames;
  table.sizes[cover + 1] = hop;
  /* What lies before a frame's start belongs to other samples, and a NaN there must not get through. */
  if (n_weights > framing->size) {
    g_bytes_ref (table.values);
    gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_MASK, .table = table });
  }
  gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_MULTIPLY, .table = table });
  return TRUE;
}

static gboolean
describe (G_GNUC_UNUSED gconstpointer settings, GstCufftStage *stage, GstCufftElement *element,
          GError **error)
{
  const GstCufftInfo *unit = gst_cufft_element_entry (element)->unit;
  const GstCufftFraming *framing = &unit->framing;
  guint cover = gst_cufft_info_first_axis (unit);

  gst_cufft_stage_compute (stage, unit->format.type == GST_CUFFT_F64, unit->format.is_complex);
  gst_cufft_transform_take (stage, cover + 1, unit->axes[cover].size, framing->lead, framing->hop);
  if (!add_weights (stage, cover, framing, error))
    return FALSE;
  gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_SUM, .axes = 1u << cover });
  gst_cufft_stage_unframe (stage, cover + 1, 1u << cover, framing->hop);
  stage->out->time.start += (gdouble) framing->lead * stage->out->time.step;
  return TRUE;
}

GType
gst_cufft_join_get_type (void)
{
  static const GstCufftElementSpec spec = {
    "GstCufftJoin",
    "Overlap-add",
    "Undoes the framing of cufftchunk, with the window and hop that the stream records",
    properties,
    0,
    describe,
    .cut = cut,
    .joins = TRUE,
  };
  return gst_cufft_element_register (&spec);
}
