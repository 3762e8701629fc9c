#include "elements/entry.h"

#define LARGE_FRAME_BYTES ((gsize) 64 << 20)

void
gst_cufft_entry_clear (GstCufftEntry *entry)
{
  g_clear_pointer (&entry->unit, gst_cufft_info_unref);
  g_clear_pointer (&entry->data, g_bytes_unref);
}

guint64
gst_cufft_entry_count_outputs (const GstCufftEntry *entry, guint64 n_units)
{
  gint64 covered = (gint64) n_units + entry->extra;
  return n_units && covered > 0 ? ((guint64) covered - 1) / (entry->hop / MAX (entry->n_outputs, 1)) + 1 : 0;
}

guint64
gst_cufft_entry_count_frames (const GstCufftEntry *entry, guint64 n_units, gboolean is_all)
{
  if (entry->size <= 0 || !n_units)
    return entry->size < 0 ? is_all && n_units : n_units;
  if (is_all && entry->edge == GST_CUFFT_EDGE_PAD)
    return (gst_cufft_entry_count_outputs (entry, n_units) + MAX (entry->n_outputs, 1) - 1) /
           MAX (entry->n_outputs, 1);
  n_units += is_all ? 2 * entry->lead : entry->lead;
  return n_units < (gsize) entry->size ? 0 : (n_units - (gsize) entry->size) / entry->hop + 1;
}

guint64
gst_cufft_entry_unit_at (const GstCufftEntry *entry, guint64 offset_bytes)
{
  gsize unit_bytes = gst_cufft_entry_unit_bytes (entry);
  return (offset_bytes - MIN (offset_bytes, entry->skip_bytes) + unit_bytes - 1) / unit_bytes;
}

guint64
gst_cufft_entry_find_unit (const GstCufftEntry *entry, guint64 index, gboolean is_stop)
{
  gsize hop = MAX (entry->hop, 1);

  if (is_stop && index && entry->size > 0 && !entry->is_announced && entry->edge != GST_CUFFT_EDGE_PAD)
    return gst_util_uint64_scale (index - 1, hop, 1) + (gsize) entry->size - entry->lead;
  return (is_stop ? gst_util_uint64_scale_ceil : gst_util_uint64_scale) (index, hop,
                                                                         MAX (entry->n_outputs, 1));
}

guint64
gst_cufft_entry_find_output (const GstCufftEntry *entry, guint64 unit)
{
  return gst_util_uint64_scale_ceil (unit, MAX (entry->n_outputs, 1), MAX (entry->hop, 1));
}

gboolean
gst_cufft_entry_ask_units (const GstCufftEntry *entry, GstPad *sinkpad, GstQueryType type, guint64 *n_units)
{
  GstFormat format = entry->is_bytes ? GST_FORMAT_BYTES : GST_FORMAT_DEFAULT;
  gint64 count = -1;

  if ((entry->is_uncounted && !entry->is_bytes) ||
      !(type == GST_QUERY_DURATION ? gst_pad_peer_query_duration
                                   : gst_pad_peer_query_position) (sinkpad, format, &count) ||
      count < 0)
    return FALSE;
  *n_units = (guint64) count;
  if (entry->is_bytes)
    *n_units = (*n_units - MIN (*n_units, entry->skip_bytes)) / gst_cufft_entry_unit_bytes (entry);
  return TRUE;
}

/* Gives `layout` the new axis of `size` units, and the time of such frames. */
static gboolean
add_t (GstCufftLayout *layout, const GstCufftEntry *entry, guint at, gsize size, GError **error)
{
  GstCufftInfo *info = layout->info;
  const GstCufftAxis *time = &entry->unit->time;

  if (gst_cufft_info_find_axis (info, entry->axis, NULL) >= 0)
    return gst_cufft_refuse (error, "time would become the axis %s, but a frame has one: rename it with axes",
                             entry->axis);
  if (entry->hop > GST_CUFFT_MAX_FRAME_BYTES / gst_cufft_entry_unit_bytes (entry))
    return gst_cufft_refuse (error, "hop=%zu is past the limit of 2^40 bytes", entry->hop);
  if (!gst_cufft_layout_insert_axis (layout, at, entry->axis, size, gst_cufft_entry_unit_bytes (entry),
                                     error))
    return FALSE;
  GstCufftAxis *t = &info->axes[at];
  t->unit = time->unit;
  t->step = time->step;
  t->start = entry->size < 0 ? time->start : 0;
  if (time->coords) {
    g_autofree gdouble *coords = g_new (gdouble, size);
    for (gsize i = 0; i < size; i++)
      coords[i] = gst_cufft_axis_coord (time, i);
    t->coords = g_bytes_new (coords, size * sizeof *coords);
  }

  info->has_time = entry->size > 0;
  if (info->has_time)
    gst_cufft_info_keep_every (info, 0, entry->hop);
  else
    info->rate = 0;
  info->time.start -= (gdouble) entry->lead * time->step;
  if (info->has_time)
    info->framing = (GstCufftFraming){ size, entry->hop, entry->lead };
  return gst_cufft_info_check (info, error);
}

GstCufftRow *
gst_cufft_entry_make_row (const GstCufftEntry *entry, GstCufftPool *pool, gsize size, GError **error)
{
  g_autoptr (GstCufftInfo) info = gst_cufft_info_copy (entry->unit);
  g_autoptr (GstCufftStage) stage = NULL;
  GstCufftChain chain = { .hop = MAX (entry->hop, 1) };
  GstCufftLayout *layout = &chain.inputs[0];
  guint at = gst_cufft_info_first_axis (info);

  *layout = gst_cufft_layout_dense (info);
  if (entry->is_interleaved && at) {
    for (guint a = 1; a < info->rank; a++)
      layout->strides[a] *= info->axes[0].size;
    layout->strides[0] = gst_cufft_format_bytes (info->format);
  }
  if (size) {
    if (!add_t (layout, entry, at, size, error))
      return NULL;
    layout->span_bytes *= size;
    layout->step_bytes *= entry->size < 0 ? size : entry->hop;
  }
  if (entry->view && !entry->view (entry, layout, error))
    return NULL;
  /* The padding is made of zero bytes. Where those do not mean 0, the pass puts that right. */
  if (entry->size > 0 && entry->edge >= GST_CUFFT_EDGE_CENTER && info->zero != 0) {
    stage = gst_cufft_stage_new (info);
    gst_cufft_stage_compute (stage, info->format.type == GST_CUFFT_F64, info->format.is_complex);
    /* The axes that framing has added lie between `channel` and those of a unit. */
    guint begin = gst_cufft_info_first_axis (info), end = info->rank - (entry->unit->rank - at);
    gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_EDGE, .axes = (1u << end) - (1u << begin) });
  }
  return gst_cufft_row_new (pool, &chain, stage, 1);
}

gboolean
gst_cufft_entry_refuse_short (const GstCufftEntry *entry, guint64 n_bytes, GError **error)
{
  guint64 size_bytes = n_bytes - MIN (n_bytes, entry->skip_bytes);

  if (!n_bytes)
    return gst_cufft_refuse (error, "the input is empty");
  if (!size_bytes)
    return gst_cufft_refuse (error,
                             "the input is too short: its %" G_GUINT64_FORMAT
                             " bytes are all within skip=%" G_GUINT64_FORMAT,
                             n_bytes, entry->skip_bytes);
  if (entry->shortage)
    return gst_cufft_refuse (error, "the input is too short: its %" G_GUINT64_FORMAT " samples are %s",
                             size_bytes / gst_cufft_entry_unit_bytes (entry), entry->shortage);
  if (entry->size > 1)
    return gst_cufft_refuse (error,
                             "the input is too short for one frame: it has %" G_GUINT64_FORMAT
                             " samples, and size=%zd must come "
                             "in a row; use a smaller size, or edge=pad",
                             size_bytes / gst_cufft_entry_unit_bytes (entry), entry->size);
  return gst_cufft_refuse (
      error, "the input is too short for one frame: it has %" G_GUINT64_FORMAT " bytes, and a frame has %zu",
      size_bytes, gst_cufft_entry_unit_bytes (entry));
}

gboolean
gst_cufft_entry_check_length (const GstCufftEntry *entry, GstPad *sinkpad, GError **error)
{
  gsize units_a_frame = (gsize) MAX (entry->size, 1);
  guint64 n_units;
  gint64 n_bytes;

  if (gst_cufft_entry_unit_bytes (entry) < LARGE_FRAME_BYTES / units_a_frame ||
      !gst_cufft_entry_ask_units (entry, sinkpad, GST_QUERY_DURATION, &n_units) ||
      gst_cufft_entry_count_frames (entry, n_units, TRUE))
    return TRUE;
  if (!entry->is_bytes || !gst_pad_peer_query_duration (sinkpad, GST_FORMAT_BYTES, &n_bytes))
    n_bytes = (gint64) (n_units * gst_cufft_entry_unit_bytes (entry));
  return !n_bytes || gst_cufft_entry_refuse_short (entry, (guint64) n_bytes, error);
}
