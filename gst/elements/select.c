/* cufftselect: keeps part of each axis, or zeroes the rest. */
#include "elements/element.h"
#include "elements/elements.h"
#include "tensor/selection.h"
#include "tensor/spectrum.h"

typedef struct {
  gchar *isel, *sel, *fill;
} Settings;

#define AT(member) G_STRUCT_OFFSET (Settings, member)
static const GstCufftProperty properties[] = {
  { "isel", "By index, as Python slices: y=0:64:2,x=-1. One value drops the axis; 1/5/9 is a list",
    GST_CUFFT_PROPERTY_TEXT, AT (isel) },
  { "sel",
    "By coordinate, in the axis's unit, ascending and with both ends included: t_freq=1e3:2e3. One value "
    "picks the nearest",
    GST_CUFFT_PROPERTY_TEXT, AT (sel) },
  { "fill", "none, or zero to keep the shape and zero what is not selected: a mask, for cuifft to follow",
    GST_CUFFT_PROPERTY_TEXT, AT (fill), .text = "none" },
  { NULL },
};

static gboolean
add_mask (GstCufftStage *stage, guint axis, const GstCufftMap *map, GError **error)
{
  gdouble *mask = gst_cufft_table_values_new (map->extent, error);

  if (!mask)
    return FALSE;
  for (gsize j = 0; j < map->size; j++)
    mask[gst_cufft_map_index (map, j)] = 1;
  gst_cufft_stage_add (
      stage, (GstCufftOp){ GST_CUFFT_OP_MASK, .table = gst_cufft_table_along (axis, mask, map->extent) });
  return TRUE;
}

static gboolean
zero_rest (GstCufftStage *stage, const GstCufftSelection *selection, GError **error)
{
  const GstCufftFormat format = stage->in->format;

  gst_cufft_stage_compute (stage, format.type == GST_CUFFT_F64, format.is_complex);
  for (guint a = 0; a < stage->in->rank; a++)
    if (!gst_cufft_map_is_all (&selection->axes[a].map) &&
        !add_mask (stage, a, &selection->axes[a].map, error))
      return FALSE;
  if (!stage->frames.size)
    return TRUE;
  stage->zeroed = gst_cufft_stage_new (stage->in);
  gst_cufft_stage_compute (stage->zeroed, stage->is_double, format.is_complex);
  return add_mask (stage->zeroed, 0, &(GstCufftMap){ .extent = 1 }, error);
}

static void
keep_times (GstCufftInfo *out, const GstCufftPick *pick)
{
  if (pick->drops) {
    out->has_time = FALSE;
    out->rate = 0;
  } else if (pick->map.list) {
    out->framing = (GstCufftFraming){ 0 };
    out->time.size = pick->map.extent;
    gst_cufft_map_apply (&pick->map, &out->time);
    out->rate = 0;
  } else {
    gst_cufft_info_keep_every (out, pick->map.start, (guint64) pick->map.step);
  }
}

static void
keep (GstCufftStage *stage, const GstCufftSelection *selection)
{
  GstCufftInfo *out = stage->out;
  guint dropped = 0;

  for (guint a = 0; a < out->rank; a++) {
    const GstCufftPick *pick = &selection->axes[a];
    gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_TAKE, a, .map = gst_cufft_map_copy (&pick->map) });
    gst_cufft_map_apply (&pick->map, &out->axes[a]);
    if (!pick->drops)
      continue;
    dropped |= 1u << a;
    for (GstCufftScaling scaling = 0; scaling < G_N_ELEMENTS (out->dropped_gains); scaling++)
      out->dropped_gains[scaling] *= gst_cufft_spectrum_gain (&out->axes[a], scaling, 0);
  }
  gst_cufft_stage_drop (stage, dropped);
  if (stage->frames.size)
    keep_times (out, &selection->time);
}

static gboolean
describe (gconstpointer data, GstCufftStage *stage, GstCufftElement *element, GError **error)
{
  const Settings *settings = data;
  g_auto (GstCufftSelection) selection = { 0 };
  guint64 n_frames = 0;
  gint fills;

  if (!gst_cufft_element_count_input (element, &n_frames) || !n_frames)
    n_frames = GST_CUFFT_ENDLESS;
  if (!gst_cufft_text_choice ("fill", settings->fill, "none|zero", &fills, error) ||
      !gst_cufft_selection_parse (&selection, stage->in, n_frames, settings->isel, settings->sel, error))
    return FALSE;
  if (stage->in->has_time && (selection.time.drops || !gst_cufft_map_is_all (&selection.time.map)))
    stage->frames = gst_cufft_map_copy (&selection.time.map);
  if (fills)
    return zero_rest (stage, &selection, error);
  keep (stage, &selection);
  return TRUE;
}

GType
gst_cufft_select_get_type (void)
{
  static const GstCufftElementSpec spec = {
    "GstCufftSelect",
    "Selection",
    "Keeps part of any axis, by index or by coordinate, and spares the transforms before it the rest",
    properties,
    sizeof (Settings),
    describe,
  };
  return gst_cufft_element_register (&spec);
}
