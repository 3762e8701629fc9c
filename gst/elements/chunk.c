/* cufftchunk: describes the input, cuts it into frames, and picks the devices. */
#include "elements/backlog.h"
#include "elements/element.h"
#include "elements/elements.h"
#include "elements/media.h"
#include "engine/context.h"

typedef struct {
  gchar *format, *shape, *axes, *edge, *device, *memory_limit, *scratch;
  gint channels, size, hop, frames;
  gint64 skip;
  gboolean iq;
  gdouble rate, latency, backlog;
  GstCufftOptional center_frequency, zero, scale;
} Settings;

#define AT(member) G_STRUCT_OFFSET (Settings, member)
static const GstCufftProperty properties[] = {
  { "format", "The sample format of raw bytes, such as cu8, s16be or cf32", GST_CUFFT_PROPERTY_TEXT,
    AT (format) },
  { "shape", "The frames in raw bytes, slowest axis first, such as 256x64", GST_CUFFT_PROPERTY_TEXT,
    AT (shape) },
  { "channels", "The channels in raw bytes, interleaved sample by sample (0: one, or as the caps say)",
    GST_CUFFT_PROPERTY_INT, AT (channels) },
  { "skip", "The length of a header in front of raw bytes, in bytes", GST_CUFFT_PROPERTY_INT64, AT (skip) },
  { "rate", "Input samples or frames a second (0: as the input says)", GST_CUFFT_PROPERTY_NUMBER, AT (rate) },
  { "center-frequency", "The frequency that 0 Hz stands for, in Hz (unset: as the input says)",
    GST_CUFFT_PROPERTY_OPTIONAL, AT (center_frequency) },
  { "axes", "Names for the axes of an input frame, such as y,x", GST_CUFFT_PROPERTY_TEXT, AT (axes) },
  { "zero", "A stored x means (x - zero) * scale (unset: by the format)", GST_CUFFT_PROPERTY_OPTIONAL,
    AT (zero) },
  { "scale", "A stored x means (x - zero) * scale (unset: by the format)", GST_CUFFT_PROPERTY_OPTIONAL,
    AT (scale) },
  { "iq", "Pairs of channels are I and Q; in NNStreamer's tensors, an innermost dimension of 2",
    GST_CUFFT_PROPERTY_FLAG, AT (iq) },
  { "size",
    "Input frames to gather along a new axis t, first after channel (0: keep frames as they are; -1: the "
    "whole stream, which ends time)",
    GST_CUFFT_PROPERTY_INT, AT (size) },
  { "hop", "Input frames from the start of one frame to the next (0: size)", GST_CUFFT_PROPERTY_INT,
    AT (hop) },
  { "edge",
    "The stream's ends: drop (whole frames only), center (size/2 zeros at both), pad (cover every sample "
    "fully) or auto",
    GST_CUFFT_PROPERTY_TEXT, AT (edge), .text = "auto" },
  { "frames", "The most frames a chunk (0: what suits the device)", GST_CUFFT_PROPERTY_INT, AT (frames) },
  { "latency", "The longest that a finished frame waits for its chunk to fill, in milliseconds",
    GST_CUFFT_PROPERTY_NUMBER, AT (latency), GST_CUFFT_DEFAULT_LATENCY_MS },
  { "backlog",
    "The longest that a live source's chunks wait for the pipeline before they are dropped, in milliseconds "
    "(-1: never drop, and hold the source up)",
    GST_CUFFT_PROPERTY_NUMBER, AT (backlog), GST_CUFFT_DEFAULT_BACKLOG_MS },
  { "device",
    "auto (all GPUs, else the CPU), cpu, cuda, or a list such as cuda:0,cuda:1, in which a member may repeat "
    "(unset: GST_CUFFT_DEVICE, else auto)",
    GST_CUFFT_PROPERTY_TEXT, AT (device) },
  { "memory-limit",
    "The working memory of each pool member, in bytes, such as 512M or 4G (unset: a quarter of what is free)",
    GST_CUFFT_PROPERTY_TEXT, AT (memory_limit) },
  { "scratch", "The folder for arrays that exceed host memory (unset: the user's cache folder)",
    GST_CUFFT_PROPERTY_TEXT, AT (scratch) },
  { "stats", "Devices, chunks a member, passes a chunk, bytes each way and frames lost",
    GST_CUFFT_PROPERTY_REPORT, .read = gst_cufft_element_read_stats },
  { NULL },
};

static gboolean
check_counts (const Settings *settings, GError **error)
{
  const struct {
    const gchar *name;
    gdouble value, least;
    const gchar *advice;
  } counts[] = {
    { "channels", settings->channels, 0, "a count of 1 or more" },
    { "skip", (gdouble) settings->skip, 0, "a count of bytes" },
    { "rate", settings->rate, 0, "samples or frames a second" },
    { "size", settings->size, -1, "a count of samples or frames, or -1 for the whole stream" },
    { "hop", settings->hop, 0, "a count of 1 or more" },
    { "frames", settings->frames, 0, "a count of frames, or 0 for what suits the device" },
    { "latency", settings->latency, 0, "milliseconds, 0 or more" },
    { "backlog", settings->backlog, -1, "milliseconds, or -1 never to drop" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (counts); i++)
    if (counts[i].value < counts[i].least)
      return gst_cufft_refuse (error, "%s=%.15g: give %s", counts[i].name, counts[i].value, counts[i].advice);
  return TRUE;
}

static GstClockTime
from_milliseconds (gdouble milliseconds)
{
  return (GstClockTime) (CLAMP (milliseconds, 0, 1e12) * GST_MSECOND);
}

/* `said` is what the caps say of the same bytes, or NULL. */
static gboolean
read_bytes (const Settings *settings, GstCufftFormat format, const GstCufftInfo *said, GstCufftEntry *entry,
            GError **error)
{
  gsize sizes[GST_CUFFT_MAX_RANK];
  guint rank;

  if (!gst_cufft_text_shape ("shape", settings->shape ? settings->shape : "", sizes, &rank, error))
    return FALSE;
  GstCufftInfo *unit = entry->unit = gst_cufft_info_new (format);
  gst_cufft_info_set_shape (unit, sizes, rank);
  gst_cufft_info_set_signal (unit, rank == 0);
  if (said && said->rate > 0 && !rank)
    gst_cufft_info_set_rate (unit, said->rate);
  unit->center_frequency = said ? said->center_frequency : 0;
  entry->is_bytes = TRUE;
  entry->is_interleaved = settings->channels > 1;
  entry->skip_bytes = (guint64) settings->skip;
  return settings->channels <= 1 ||
         gst_cufft_info_insert_axis (unit, 0, GST_CUFFT_CHANNEL, (gsize) settings->channels, error);
}

static gboolean
read_unit (const Settings *settings, const GstCaps *caps, GstCufftEntry *entry, GError **error)
{
  const gchar *media =
      caps && gst_caps_get_size (caps) ? gst_structure_get_name (gst_caps_get_structure (caps, 0)) : "bytes";
  gboolean is_tensor = gst_cufft_caps_is_tensor (caps), is_nnstreamer = gst_cufft_nnstreamer_is (caps);
  g_autoptr (GstCufftInfo) said = NULL;
  GstCufftFormat format;

  if (settings->format && !gst_cufft_format_parse (settings->format, &format, error))
    return FALSE;
  entry->is_uncounted = is_nnstreamer;
  if (!is_tensor && !is_nnstreamer && !g_str_has_suffix (media, "/x-raw"))
    return settings->format
               ? read_bytes (settings, format, NULL, entry, error)
               : gst_cufft_refuse (
                     error,
                     "the input is %s in no known sample format: set format, as in format=cu8 or format=f32",
                     media);

  said = is_tensor       ? gst_cufft_caps_parse (caps, error)
         : is_nnstreamer ? gst_cufft_nnstreamer_parse (caps, settings->iq, error)
                         : gst_cufft_media_parse (caps, &entry->video, error);
  if (!said)
    return FALSE;
  g_autofree gchar *shape = gst_cufft_info_shape_text (said);
  format = settings->format ? format : said->format;
  if (gst_cufft_format_equal (format, said->format) &&
      (!settings->shape || g_str_equal (settings->shape, shape)) &&
      (!settings->channels || (gsize) settings->channels == gst_cufft_info_count_channels (said)) &&
      !settings->skip) {
    entry->unit = g_steal_pointer (&said);
    return TRUE;
  }
  if (!is_tensor && !is_nnstreamer)
    return gst_cufft_refuse (error,
                             "format, shape, channels and skip describe raw bytes, but the input is %s of "
                             "format=%s shape=(%s): leave them out",
                             media, gst_cufft_format_name (said->format), shape);
  return read_bytes (settings, format, said, entry, error);
}

static gboolean
pair_channels (GstCufftEntry *entry, GError **error)
{
  GstCufftInfo *unit = entry->unit;
  gsize n_channels = gst_cufft_info_count_channels (unit);

  if (unit->format.is_complex)
    return TRUE;
  if (n_channels % 2 || (unit->rank > 1 && !entry->is_interleaved))
    return gst_cufft_refuse (
        error, "iq=true needs an even number of interleaved channels, but the input has %zu", n_channels);
  unit->format.is_complex = TRUE;
  gst_cufft_info_remove_axis (unit, 0);
  return n_channels == 2 || gst_cufft_info_insert_axis (unit, 0, GST_CUFFT_CHANNEL, n_channels / 2, error);
}

static gboolean
read_entry (gconstpointer data, const GstCaps *caps, GstCufftEntry *entry, GError **error)
{
  const Settings *settings = data;
  if (!check_counts (settings, error) || !read_unit (settings, caps, entry, error) ||
      !gst_cufft_info_check (entry->unit, error) || (settings->iq && !pair_channels (entry, error)) ||
      (settings->axes && !gst_cufft_info_set_names (entry->unit, settings->axes, error)))
    return FALSE;

  GstCufftInfo *unit = entry->unit;
  if (settings->rate > 0)
    gst_cufft_info_set_rate (unit, settings->rate);
  unit->center_frequency =
      settings->center_frequency.given ? settings->center_frequency.value : unit->center_frequency;
  unit->zero = settings->zero.given ? settings->zero.value : unit->zero;
  unit->scale = settings->scale.given ? settings->scale.value : unit->scale;
  entry->backlog = settings->backlog < 0 ? GST_CLOCK_TIME_NONE : from_milliseconds (settings->backlog);
  return TRUE;
}

static gboolean
cut (gconstpointer data, GstCufftEntry *entry, GstCufftElement *element, GError **error)
{
  const Settings *settings = data;
  const GstCufftInfo *unit = entry->unit;
  const GstCufftNeeds needs = gst_cufft_link_ask_needs (gst_cufft_element_srcpad (element));
  gsize size = (gsize) MAX (settings->size, 0);
  gint edge;

  if (!gst_cufft_text_choice ("edge", settings->edge, GST_CUFFT_EDGES, &edge, error))
    return FALSE;
  if (settings->size > 0 && !unit->has_time)
    return gst_cufft_refuse (error,
                             "size=%d cuts along time, but the input is one array: name its time axis with "
                             "cufftfilesrc axes=time,...",
                             settings->size);
  if (settings->size <= 0 && (settings->hop || edge > GST_CUFFT_EDGE_DROP))
    return gst_cufft_refuse (error, "hop and edge need frames of a given size, but size=%d", settings->size);
  entry->size = unit->has_time ? settings->size : 0;
  entry->hop = (gsize) (settings->hop ? settings->hop : MAX (settings->size, 1));
  gboolean is_joined = size && needs.n_joining;
  if (edge == GST_CUFFT_EDGE_AUTO && is_joined && needs.n_other)
    return gst_cufft_refuse (
        error,
        "edge=auto: a branch with cufftjoin needs edge=pad, and one without would get edge=drop; set edge");
  entry->edge = edge != GST_CUFFT_EDGE_AUTO ? (GstCufftEdge) edge
                : is_joined                 ? GST_CUFFT_EDGE_PAD
                                            : GST_CUFFT_EDGE_DROP;
  entry->lead = entry->edge == GST_CUFFT_EDGE_CENTER ? size / 2
                : entry->edge == GST_CUFFT_EDGE_PAD  ? size - MIN (size, entry->hop)
                                                     : 0;
  entry->announces = is_joined && entry->edge == GST_CUFFT_EDGE_PAD;
  entry->extra = (gint64) entry->lead;
  return TRUE;
}

static GstCufftPool *
make_pool (gconstpointer data, GstCufftPool *upstream, GstCufftElement *element, GError **error)
{
  const Settings *settings = data;
  const GstCufftPoolSettings own = { settings->device, settings->memory_limit, settings->scratch,
                                     (gsize) settings->frames, from_milliseconds (settings->latency) };

  if (!check_counts (settings, error))
    return NULL;
  if (upstream && !own.device && !own.memory_limit && !own.scratch && !own.max_frames &&
      settings->latency == GST_CUFFT_DEFAULT_LATENCY_MS)
    return gst_cufft_pool_ref (upstream);
  g_autoptr (GstCufftPool) shared = upstream ? NULL : gst_cufft_context_find_pool (element);
  return gst_cufft_pool_new (&own, upstream ? upstream : shared, element, error);
}

GType
gst_cufft_chunk_get_type (void)
{
  static const GstCufftElementSpec spec = {
    "GstCufftChunk",
    "Frames and chunks",
    "Describes raw bytes, audio or video as tensors, cuts frames, gathers chunks and picks the devices",
    properties,
    sizeof (Settings),
    .read_entry = read_entry,
    .make_pool = make_pool,
    .cut = cut,
  };
  return gst_cufft_element_register (&spec);
}
