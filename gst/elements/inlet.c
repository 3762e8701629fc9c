#include "elements/inlet.h"
#include "elements/media.h"

#include <math.h>

static gboolean
make_row (GstCufftInlet *inlet, gsize size, GError **error)
{
  inlet->row = gst_cufft_entry_make_row (&inlet->entry, inlet->gather.pool, size, error);
  if (!inlet->row)
    return FALSE;
  inlet->gather.step_bytes = inlet->row->chain.inputs[0].step_bytes;
  inlet->gather.span_bytes = inlet->row->chain.inputs[0].span_bytes;
  return TRUE;
}

void
gst_cufft_inlet_clear (GstCufftInlet *inlet)
{
  gst_cufft_gather_clear (&inlet->gather);
  g_clear_pointer (&inlet->row, gst_cufft_row_unref);
  g_clear_pointer (&inlet->entry.unit, gst_cufft_info_unref);
  g_clear_pointer (&inlet->entry.data, g_bytes_unref);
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
  guint64 hop = MAX (entry->hop, 1), dropped_bytes = 0;

  if (inlet->was_flushed)
    inlet->n_bytes = inlet->segment.format == GST_FORMAT_BYTES ? inlet->segment.start : 0;
  guint64 index = inlet->was_flushed ? 0 : inlet->run_unit;
  if (entry->is_bytes) {
    index =
        (inlet->n_bytes - MIN (inlet->n_bytes, entry->skip_bytes) + gst_cufft_entry_unit_bytes (entry) - 1) /
        gst_cufft_entry_unit_bytes (entry);
    dropped_bytes = entry->skip_bytes + index * gst_cufft_entry_unit_bytes (entry) - inlet->n_bytes;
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
    dropped_bytes += (first * hop - index) * gst_cufft_entry_unit_bytes (entry);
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
  if (!gst_cufft_gather_add (&inlet->gather, NULL, entry->lead * gst_cufft_entry_unit_bytes (entry), error))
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

guint64
gst_cufft_inlet_count_run (const GstCufftInlet *inlet)
{
  return (guint64) MAX (inlet->run_bytes, 0) / gst_cufft_entry_unit_bytes (&inlet->entry);
}

gboolean
gst_cufft_inlet_end_run (GstCufftInlet *inlet, gboolean ends_stream, gpointer element, GError **error)
{
  const GstCufftEntry *entry = &inlet->entry;

  if (!inlet->is_running)
    return TRUE;
  guint64 n_units = gst_cufft_inlet_count_run (inlet),
          n_frames = gst_cufft_entry_count_frames (entry, n_units, TRUE);
  gsize spare_bytes = (gsize) MAX (inlet->run_bytes, 0) % gst_cufft_entry_unit_bytes (entry);
  if (inlet->n_announced)
    n_frames = (inlet->n_announced - 1) / entry->n_outputs + 1;
  inlet->is_running = FALSE;
  inlet->is_padded = TRUE;
  inlet->run_unit += n_units;
  inlet->run_time += gst_cufft_mark_elapsed (entry->unit, n_units);
  if (ends_stream && spare_bytes && inlet->n_frames + n_frames)
    gst_cufft_warning_post (element,
                            "the input ends with %zu bytes of a %s of %zu bytes; the %" G_GUINT64_FORMAT
                            " whole ones before it are used",
                            spare_bytes, entry->unit->rank ? "frame" : "sample",
                            gst_cufft_entry_unit_bytes (entry), inlet->run_unit);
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
    guint64 needed = (n_frames - 1) * entry->hop + (gsize) entry->size, have = entry->lead + n_units;
    gst_cufft_gather_drop_last (&inlet->gather, spare_bytes);
    if (!gst_cufft_gather_add (&inlet->gather, NULL,
                               (needed - MIN (needed, have)) * gst_cufft_entry_unit_bytes (entry), error))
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
  chunk->edge_begin = (gint64) entry->lead - (gint64) (inlet->run_frames * MAX (entry->hop, 1));
  chunk->edge_end =
      inlet->is_padded ? chunk->edge_begin + (gint64) gst_cufft_inlet_count_run (inlet) : G_MAXINT64 / 2;
  chunk->first = inlet->mark.first;
  *mark = inlet->mark;
  if (inlet->n_announced)
    mark->n_left = inlet->n_announced - inlet->run_frames * entry->n_outputs;
  else if (entry->n_outputs && inlet->is_padded && !entry->is_announced)
    mark->n_left = gst_cufft_entry_count_outputs (entry, gst_cufft_inlet_count_run (inlet)) -
                   inlet->run_frames * entry->n_outputs;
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
  inlet->n_announced = 0;
  inlet->mark.first = 0;
}
