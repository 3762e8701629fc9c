#include "net/report.h"

#define COUNT "%" G_GUINT64_FORMAT

GstStructure *
gst_cufft_report_stats (const GstCufftReceiverCounts *counts)
{
  const GstCufftSequenceCounts *sequence = &counts->sequence;
  const struct {
    const gchar *name;
    guint64 value;
  } fields[] = {
    { "packets", sequence->n_delivered },
    { "bytes", counts->n_bytes },
    { "packets-lost", sequence->n_lost },
    { "bytes-lost", sequence->n_lost_bytes },
    { "overflows", counts->n_overflows },
    { "reordered", sequence->n_reordered },
    { "late", sequence->n_late },
    { "duplicates", sequence->n_duplicates },
    { "restarts", sequence->n_restarts },
    { "bad", counts->n_bad + sequence->n_stray },
    { "ignored", counts->n_control + counts->n_foreign },
  };
  GstStructure *stats = gst_structure_new_empty ("cufft-udp-stats");

  for (guint i = 0; i < G_N_ELEMENTS (fields); i++)
    gst_structure_set (stats, fields[i].name, G_TYPE_UINT64, fields[i].value, NULL);
  return stats;
}

gchar *
gst_cufft_report_trouble (const GstCufftReceiverCounts *counts, const GstCufftReceiverCounts *before)
{
  const GstCufftSequenceCounts *now = &counts->sequence, *then = &before->sequence;
  g_autoptr (GString) text = g_string_new (NULL);

  if (now->n_lost > then->n_lost)
    g_string_append_printf (text, "; lost so far: " COUNT " of " COUNT " packets, " COUNT " bytes",
                            now->n_lost, now->n_lost + now->n_delivered, now->n_lost_bytes);
  if (counts->n_overflows > before->n_overflows)
    g_string_append_printf (text,
                            "; this machine had no room for " COUNT
                            " packets in a socket buffer of %zu bytes "
                            "(raise buffer-size and the sysctl net.core.rmem_max)",
                            counts->n_overflows, counts->buffer_bytes);
  if (now->n_late > then->n_late)
    g_string_append_printf (text, "; packets that came too late: " COUNT " (raise reorder and reorder-time)",
                            now->n_late);
  if (now->n_restarts > then->n_restarts)
    g_string_append_printf (text, "; restarts of the sender, each a break of unknown length: " COUNT,
                            now->n_restarts);
  if (counts->n_bad > before->n_bad)
    g_string_append_printf (text, "; %s (check sequence and header-bytes); bad packets dropped: " COUNT,
                            counts->last_bad, counts->n_bad);
  if (now->n_stray > then->n_stray)
    g_string_append_printf (text,
                            "; packets dropped because their number fits no other: " COUNT
                            " (check sequence and sequence-offset)",
                            now->n_stray);
  if (counts->n_foreign && !before->n_foreign)
    g_string_append_printf (text,
                            "; VITA 49 stream %u is taken and stream %u is ignored (choose with stream-id)",
                            counts->stream_id, counts->foreign_id);
  return text->len ? g_strdup (text->str + strlen ("; ")) : NULL;
}
