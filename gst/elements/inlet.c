#include "elements/inlet.h"
#include "elements/media.h"

#include <math.h>

#define LARGE_FRAME_BYTES ((gsize) 64 << 20)

static gsize
unit_bytes (const GstCufftEntry *entry)
{
  return gst_cufft_info_frame_bytes (entry->unit);
}

static gsize
hop_units (const GstCufftEntry *entry)
{
  return entry->size > 0 ? entry->hop : 1;
}

/* The zeros in front of the first unit. */
static gsize
lead_units (const GstCufftEntry *entry)
{
  gsize size = (gsize) MAX (entry->size, 0);

  if (entry->edge == GST_CUFFT_EDGE_CENTER)
    return size / 2;
  return entry->edge == GST_CUFFT_EDGE_PAD ? size - MIN (size, entry->hop) : 0;
}

guint64
gst_cufft_entry_count_frames (const GstCufftEntry *entry, guint64 n_units, gboolean is_all)
{
  if (entry->size <= 0 || !n_units)
    return entry->size < 0 ? is_all && n_units : n_units;
  n_units += lead_units (entry);
  if (is_all && entry->edge == GST_CUFFT_EDGE_PAD)
    return (n_units - 1) / entry->hop + 1;
  n_units += is_all ? lead_units (entry) : 0;
  return n_units < (gsize) entry->size ? 0 : (n_units - (gsize) entry->size) / entry->hop + 1;
}

gboolean
gst_cufft_entry_ask_units (const GstCufftEntry *entry, GstPad *sinkpad, GstQueryType type, guint64 *n_units)
{
  GstFormat format = entry->is_bytes ? GST_FORMAT_BYTES : GST_FORMAT_DEFAULT;
  gint64 count = -1;

  if (!(type == GST_QUERY_DURATION ? gst_pad_peer_query_duration
                                   : gst_pad_peer_query_position) (sinkpad, format, &count) ||
      count < 0)
    return FALSE;
  *n_units = (guint64) count;
  if (entry->is_bytes)
    *n_units = (*n_units - MIN (*n_units, entry->skip_bytes)) / unit_bytes (entry);
  return TRUE;
}

/* Gives `info` the axis `t` of `size` units, and the time of such frames. */
static gboolean
add_t (GstCufftInfo *info, const GstCufftEntry *entry, guint at, gsize size, GError **error)
{
  const GstCufftAxis *time = &entry->unit->time;

  if (gst_cufft_info_find_axis (info, "t", NULL) >= 0)
    return gst_cufft_refuse (error, "size=%zd would add the axis t, but a frame has one: rename it with axes",
                             entry->size);
  GstCufftAxis *t = gst_cufft_info_insert_axis (info, at, "t", size, error);
  if (!t)
    return FALSE;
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
  info->time.start -= (gdouble) lead_units (entry) * time->step;
  return gst_cufft_info_check (info, error);
}

/* Makes the row that views the input as frames of `size` units, or as it is with 0. */
static gboolean
make_row (GstCufftInlet *inlet, gsize size, GError **error)
{
  const GstCufftEntry *entry = &inlet->entry;
  g_autoptr (GstCufftInfo) info = gst_cufft_info_copy (entry->unit);
  g_autoptr (GstCufftStage) stage = NULL;
  GstCufftChain chain = { { gst_cufft_layout_dense (info) }, .hop = hop_units (entry) };
  GstCufftLayout *layout = &chain.inputs[0];
  guint at = gst_cufft_info_has_channels (info) ? 1 : 0;

  if (entry->is_interleaved && at) {
    for (guint a = 1; a < info->rank; a++)
      layout->strides[a] *= info->axes[0].size;
    layout->strides[0] = gst_cufft_format_bytes (info->format);
  }
  if (size) {
    if (!add_t (info, entry, at, size, error))
      return FALSE;
    if (entry->size > 0 && entry->hop > GST_CUFFT_MAX_FRAME_BYTES / unit_bytes (entry))
      return gst_cufft_refuse (error, "hop=%zu is past the limit of 2^40 bytes", entry->hop);
    memmove (&layout->strides[at + 1], &layout->strides[at], (info->rank - 1 - at) * sizeof (gsize));
    layout->strides[at] = unit_bytes (entry);
    layout->span_bytes *= size;
    layout->step_bytes *= entry->size < 0 ? size : entry->hop;
  }
  /* The padding is made of zero bytes. Where those do not mean 0, the pass puts that right. */
  if (entry->size > 0 && entry->edge >= GST_CUFFT_EDGE_CENTER && info->zero != 0) {
    stage = gst_cufft_stage_new (info);
    gst_cufft_stage_compute (stage, info->format.type == GST_CUFFT_F64, info->format.is_complex);
    gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_EDGE, at });
  }
  inlet->row = gst_cufft_row_new (inlet->gather.pool, &chain, stage, 1);
  inlet->gather.step_bytes = layout->step_bytes;
  inlet->gather.span_bytes = layout->span_bytes;
  return TRUE;
}

void
gst_cufft_inlet_clear (GstCufftInlet *inlet)
{
  gst_cufft_gather_clear (&inlet->gather);
  g_clear_pointer (&inlet->row, gst_cufft_row_unref);
  g_clear_pointer (&inlet->entry.unit, gst_cufft_info_unref);
}

gboolean
gst_cufft_inlet_open (GstCufftInlet *inlet, const GstCufftEntry *entry, GstCufftPool *pool, GError **error)
{
  gst_cufft_inlet_clear (inlet);
  inlet->entry = *entry;
  inlet->gather = (GstCufftGather){ pool };
  inlet->mark.first = 0;
  return entry->size < 0 || make_row (inlet, (gsize) entry->size, error);
}

gboolean
gst_cufft_inlet_is_break (const GstCufftInlet *inlet, GstBuffer *buffer)
{
  return inlet->is_running && GST_BUFFER_IS_DISCONT (buffer);
}

/* Finds where `buffer` stands in the stream. Frames start at once, but after a seek on the grid that they
 * would have had without it. */
static gboolean
start_run (GstCufftInlet *inlet, GstBuffer *buffer, GError **error)
{
  const GstCufftEntry *entry = &inlet->entry;
  const GstCufftInfo *unit = entry->unit;
  gboolean is_timed = GST_BUFFER_PTS_IS_VALID (buffer);
  guint64 hop = hop_units (entry), dropped_bytes = 0;

  if (inlet->was_flushed)
    inlet->n_bytes = inlet->segment.format == GST_FORMAT_BYTES ? inlet->segment.start : 0;
  guint64 index = inlet->was_flushed ? 0 : inlet->run_unit;
  if (entry->is_bytes) {
    index = (inlet->n_bytes - MIN (inlet->n_bytes, entry->skip_bytes) + unit_bytes (entry) - 1) /
            unit_bytes (entry);
    dropped_bytes = entry->skip_bytes + index * unit_bytes (entry) - inlet->n_bytes;
  } else if (is_timed && inlet->has_origin && unit->rate > 0 &&
             (gint64) (GST_BUFFER_PTS (buffer) - inlet->origin) > 0) {
    index = MAX (index, (guint64) llround ((gdouble) (GST_BUFFER_PTS (buffer) - inlet->origin) * unit->rate /
                                           GST_SECOND));
  } else if (inlet->was_flushed && GST_BUFFER_OFFSET_IS_VALID (buffer)) {
    index = GST_BUFFER_OFFSET (buffer);
  }
  if (is_timed)
    inlet->run_time = GST_BUFFER_PTS (buffer);
  else if (inlet->was_flushed)
    inlet->run_time = inlet->origin + gst_cufft_mark_elapsed (unit, index);
  inlet->origin = inlet->run_time - gst_cufft_mark_elapsed (unit, index);
  inlet->has_origin = TRUE;

  guint64 first = (index + hop - 1) / hop;
  if (inlet->was_flushed) {
    dropped_bytes += (first * hop - index) * unit_bytes (entry);
    index = first * hop;
    inlet->run_time = inlet->origin + gst_cufft_mark_elapsed (unit, index);
  }
  inlet->mark = (GstCufftMark){ MAX (first, inlet->mark.first), inlet->origin, TRUE };
  if (inlet->row && inlet->mark.first * hop != index)
    inlet->mark.origin =
        inlet->run_time - gst_cufft_mark_elapsed (inlet->row->chain.inputs[0].info, inlet->mark.first);
  inlet->run_unit = index;
  inlet->run_bytes = -(gint64) dropped_bytes;
  inlet->run_frames = 0;
  inlet->is_running = TRUE;
  inlet->is_padded = inlet->was_flushed = FALSE;

  gst_cufft_gather_clear (&inlet->gather);
  if (!gst_cufft_gather_add (&inlet->gather, NULL, lead_units (entry) * unit_bytes (entry), error))
    return FALSE;
  inlet->gather.skip_bytes = dropped_bytes;
  return TRUE;
}

static gboolean
add_memory (GstCufftInlet *inlet, GstMemory *memory, GError **error)
{
  inlet->n_bytes += memory->size;
  inlet->run_bytes += (gint64) memory->size;
  return gst_cufft_gather_add (&inlet->gather, memory, memory->size, error);
}

gboolean
gst_cufft_inlet_add (GstCufftInlet *inlet, GstBuffer *buffer, GError **error)
{
  if (!inlet->is_running && !start_run (inlet, buffer, error))
    return FALSE;
  if (inlet->entry.video.size) {
    g_autoptr (GstMemory) planes = gst_cufft_media_read_picture (
        &inlet->entry.video, buffer, gst_cufft_pool_lead (inlet->gather.pool), error);
    return planes && add_memory (inlet, planes, error);
  }
  for (guint i = 0; i < gst_buffer_n_memory (buffer); i++)
    if (!add_memory (inlet, gst_buffer_peek_memory (buffer, i), error))
      return FALSE;
  return TRUE;
}

static guint64
run_units (const GstCufftInlet *inlet)
{
  return (guint64) MAX (inlet->run_bytes, 0) / unit_bytes (&inlet->entry);
}

gboolean
gst_cufft_inlet_end_run (GstCufftInlet *inlet, gboolean ends_stream, gpointer element, GError **error)
{
  const GstCufftEntry *entry = &inlet->entry;

  if (!inlet->is_running)
    return TRUE;
  guint64 n_units = run_units (inlet), n_frames = gst_cufft_entry_count_frames (entry, n_units, TRUE);
  gsize spare_bytes = (gsize) MAX (inlet->run_bytes, 0) % unit_bytes (entry);
  inlet->is_running = FALSE;
  inlet->is_padded = TRUE;
  inlet->run_unit += n_units;
  inlet->run_time += gst_cufft_mark_elapsed (entry->unit, n_units);
  if (ends_stream && spare_bytes && inlet->n_frames + n_frames)
    gst_cufft_warning_post (element,
                            "the input ends with %zu bytes of a %s of %zu bytes; the %" G_GUINT64_FORMAT
                            " whole ones before it are used",
                            spare_bytes, entry->unit->rank ? "frame" : "sample", unit_bytes (entry),
                            inlet->run_unit);
  if (!n_frames)
    return TRUE;

  if (entry->size < 0 && !ends_stream)
    return gst_cufft_refuse (error,
                             "size=-1: the stream breaks off after %" G_GUINT64_FORMAT
                             " frames, and no frame spans a "
                             "discontinuity or a change of caps; give a size",
                             n_units);
  if (entry->size < 0 && !make_row (inlet, n_units, error))
    return FALSE;
  if (entry->size > 0) {
    guint64 needed = (n_frames - 1) * entry->hop + (gsize) entry->size, have = lead_units (entry) + n_units;
    gst_cufft_gather_drop_last (&inlet->gather, spare_bytes);
    if (!gst_cufft_gather_add (&inlet->gather, NULL, (needed - MIN (needed, have)) * unit_bytes (entry),
                               error))
      return FALSE;
  }
  gst_cufft_gather_cut (&inlet->gather);
  return TRUE;
}

gboolean
gst_cufft_inlet_pop (GstCufftInlet *inlet, GstCufftChunk *chunk, GstCufftMark *mark)
{
  const GstCufftEntry *entry = &inlet->entry;

  if (!gst_cufft_gather_pop (&inlet->gather, chunk))
    return FALSE;
  chunk->edge_begin = (gint64) lead_units (entry) - (gint64) (inlet->run_frames * hop_units (entry));
  chunk->edge_end = inlet->is_padded ? chunk->edge_begin + (gint64) run_units (inlet) : G_MAXINT64 / 2;
  *mark = inlet->mark;
  inlet->mark.first += chunk->n_frames;
  inlet->mark.discont = FALSE;
  inlet->run_frames += chunk->n_frames;
  inlet->n_frames += chunk->n_frames;
  return TRUE;
}

void
gst_cufft_inlet_flush (GstCufftInlet *inlet)
{
  gst_cufft_gather_clear (&inlet->gather);
  if (inlet->entry.size < 0) {
    g_clear_pointer (&inlet->row, gst_cufft_row_unref);
    inlet->gather.span_bytes = 0;
  }
  inlet->is_running = FALSE;
  inlet->was_flushed = TRUE;
  inlet->mark.first = 0;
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
  if (entry->size > 1)
    return gst_cufft_refuse (error,
                             "the input is too short for one frame: it has %" G_GUINT64_FORMAT
                             " samples, and size=%zd must come "
                             "in a row; use a smaller size, or edge=pad",
                             size_bytes / unit_bytes (entry), entry->size);
  return gst_cufft_refuse (
      error, "the input is too short for one frame: it has %" G_GUINT64_FORMAT " bytes, and a frame has %zu",
      size_bytes, unit_bytes (entry));
}

gboolean
gst_cufft_entry_check_length (const GstCufftEntry *entry, GstPad *sinkpad, GError **error)
{
  gsize units_a_frame = (gsize) MAX (entry->size, 1);
  guint64 n_units;
  gint64 n_bytes;

  if (unit_bytes (entry) < LARGE_FRAME_BYTES / units_a_frame ||
      !gst_cufft_entry_ask_units (entry, sinkpad, GST_QUERY_DURATION, &n_units) ||
      gst_cufft_entry_count_frames (entry, n_units, TRUE))
    return TRUE;
  if (!entry->is_bytes || !gst_pad_peer_query_duration (sinkpad, GST_FORMAT_BYTES, &n_bytes))
    n_bytes = (gint64) (n_units * unit_bytes (entry));
  return !n_bytes || gst_cufft_entry_refuse_short (entry, (guint64) n_bytes, error);
}
