/* cuffttestsrc: tones, chirps and seeded noise, made on the fly or replayed from a device's memory. */
#include <gst/base/gstbasesrc.h>
#include <math.h>

#include "elements/elements.h"
#include "elements/opening.h"
#include "elements/testsignal.h"
#include "engine/memory.h"
#include "tensor/caps.h"

/* Far more than any device's cache, so that a replay is read from its memory each time. */
#define RESIDENT_BYTES ((gsize) 1 << 30)
#define UPLOAD_BYTES ((gsize) 16 << 20)
#define PLAIN_BUFFER_BYTES (1 << 20)
#define LIVE_BUFFER_SECONDS 0.01

typedef enum { SIGNAL_AUTO, SIGNAL_TONE, SIGNAL_CHIRP, SIGNAL_NOISE } SignalKind;
#define SIGNALS "auto|tone|chirp|noise"

typedef struct {
  gchar *signal, *format, *shape, *device;
  GstCufftOptional frequency, end_frequency, noise;
  gdouble rate, amplitude;
  gint64 num_frames, frames, replay_frames, sweep, seed;
  gboolean is_live, resident;
} Settings;

typedef struct {
  GstBaseSrc parent;
  Settings settings;

  /* From READY to PAUSED until back in READY. */
  GstCufftInfo *info; /* set under the object lock, for queries */
  GstCufftTestSignal signal;
  guint64 n_frames;    /* G_MAXUINT64 if endless */
  guint64 position;    /* set under the object lock */
  gsize buffer_frames; /* 0 leaves it to `wanted_bytes` */
  guint wanted_bytes;  /* by the next element */
  GstMemory *replay;
  GError *caps_error;
} GstCufftTestSrc;

typedef GstBaseSrcClass GstCufftTestSrcClass;
G_DEFINE_TYPE (GstCufftTestSrc, gst_cufft_test_src, GST_TYPE_BASE_SRC)

#define AT(member) G_STRUCT_OFFSET (Settings, member)
static const GstCufftProperty properties[] = {
  { "signal", "tone, chirp or noise; auto is noise if resident, else tone", GST_CUFFT_PROPERTY_TEXT,
    AT (signal), .text = "auto" },
  { "format", "The sample format; integers are filled to their full scale", GST_CUFFT_PROPERTY_TEXT,
    AT (format), .text = "cf32" },
  { "shape", "The sizes of a frame, as in 256x64; the signal runs through its samples in order",
    GST_CUFFT_PROPERTY_TEXT, AT (shape) },
  { "rate", "Frames a second; 0 for none", GST_CUFFT_PROPERTY_NUMBER, AT (rate) },
  { "num-frames", "The length of the stream, in frames; -1 for no end", GST_CUFFT_PROPERTY_INT64,
    AT (num_frames), -1 },
  { "frames", "Frames a buffer; 0 is what the next element asks for, 10 ms if live, or the whole replay",
    GST_CUFFT_PROPERTY_INT64, AT (frames) },
  { "frequency",
    "Of the tone or the chirp's start, in Hz, or with no rate in cycles a sample (default: an eighth of the "
    "sample rate for a tone, 0 for a chirp)",
    GST_CUFFT_PROPERTY_OPTIONAL, AT (frequency) },
  { "end-frequency", "Where the chirp ends, in the unit of frequency (default: half the sample rate)",
    GST_CUFFT_PROPERTY_OPTIONAL, AT (end_frequency) },
  { "sweep", "The samples in one sweep of the chirp", GST_CUFFT_PROPERTY_INT64, AT (sweep), 1 << 20 },
  { "amplitude", "Of the tone or chirp, as a share of full scale", GST_CUFFT_PROPERTY_NUMBER, AT (amplitude),
    0.5 },
  { "noise",
    "The standard deviation of the noise in each component, as a share of full scale (default: 0.25 alone, "
    "0 on a tone or chirp)",
    GST_CUFFT_PROPERTY_OPTIONAL, AT (noise) },
  { "seed", "The same seed gives the same noise", GST_CUFFT_PROPERTY_INT64, AT (seed) },
  { "is-live", "Deliver frames at `rate` by the clock", GST_CUFFT_PROPERTY_FLAG, AT (is_live) },
  { "resident",
    "Put the first GiB of the signal, rounded up to whole buffers, on the device, and replay it from there",
    GST_CUFFT_PROPERTY_FLAG, AT (resident) },
  { "replay-frames", "The frames that a resident signal repeats after; 0 for a GiB of them",
    GST_CUFFT_PROPERTY_INT64, AT (replay_frames) },
  { "device",
    "Where a resident signal lies: the first of these devices (default: GST_CUFFT_DEVICE, else auto)",
    GST_CUFFT_PROPERTY_TEXT, AT (device) },
  { NULL },
};

static GstCufftInfo *
describe_stream (const Settings *settings, GError **error)
{
  GstCufftFormat format;
  gsize sizes[GST_CUFFT_MAX_RANK];
  guint rank;

  if (!gst_cufft_format_parse (settings->format, &format, error) ||
      !gst_cufft_text_shape ("shape", settings->shape ? settings->shape : "", sizes, &rank, error))
    return NULL;
  if (settings->rate < 0 || (settings->is_live && settings->rate == 0)) {
    gst_cufft_refuse (error, "rate=%g: give the frames a second%s, as in rate=48000", settings->rate,
                      settings->is_live ? " that is-live=true should keep to" : "");
    return NULL;
  }
  g_autoptr (GstCufftInfo) info = gst_cufft_info_new (format);
  gst_cufft_info_set_shape (info, sizes, rank);
  gst_cufft_info_set_signal (info, rank == 0);
  if (settings->rate > 0)
    gst_cufft_info_set_rate (info, settings->rate);
  return gst_cufft_info_check (info, error) ? g_steal_pointer (&info) : NULL;
}

static gboolean
to_cycles (const gchar *what, GstCufftOptional frequency, gdouble usual, const GstCufftInfo *info,
           gdouble *cycles, GError **error)
{
  gdouble sample_rate = info->rate > 0 ? info->rate * (gdouble) gst_cufft_info_frame_samples (info) : 1;

  *cycles = frequency.given ? frequency.value / sample_rate : usual;
  return fabs (*cycles) <= 0.5 ||
         gst_cufft_refuse (error, "%s=%g would alias: keep within %g %s", what, frequency.value,
                           sample_rate / 2,
                           info->rate > 0 ? "Hz, half the sample rate" : "cycles a sample, or set a rate");
}

static gboolean
describe_signal (const Settings *settings, const GstCufftInfo *info, GstCufftTestSignal *signal,
                 GError **error)
{
  gint kind;

  if (!gst_cufft_text_choice ("signal", settings->signal, SIGNALS, &kind, error))
    return FALSE;
  if (kind == SIGNAL_AUTO)
    kind = settings->resident ? SIGNAL_NOISE : SIGNAL_TONE;
  if (settings->sweep < 1)
    return gst_cufft_refuse (error, "sweep=%" G_GINT64_FORMAT ": give a count of samples", settings->sweep);
  if (settings->noise.value < 0)
    return gst_cufft_refuse (error, "noise=%g: give a standard deviation of 0 or more",
                             settings->noise.value);

  *signal = (GstCufftTestSignal){
    .format = info->format,
    .amplitude = kind == SIGNAL_NOISE ? 0 : settings->amplitude,
    .sweep_samples = kind == SIGNAL_CHIRP ? settings->sweep : 0,
    .noise = kind == SIGNAL_NOISE && !settings->noise.given ? 0.25 : settings->noise.value,
    .seed = settings->seed,
  };
  return to_cycles ("frequency", settings->frequency, kind == SIGNAL_CHIRP ? 0 : 0.125, info,
                    &signal->frequency, error) &&
         to_cycles ("end-frequency", settings->end_frequency, 0.5, info, &signal->end_frequency, error);
}

/* Fills `memory`, which is on the host, from sample `first`. */
static gboolean
fill_memory (const GstCufftTestSignal *signal, GstMemory *memory, guint64 first, gsize n_samples,
             GError **error)
{
  GstMapInfo map;

  if (!gst_memory_map (memory, &map, GST_MAP_WRITE))
    return gst_cufft_fail (error, "a buffer of %zu bytes cannot be written", memory->size);
  gst_cufft_test_signal_fill (signal, first, n_samples, map.data);
  gst_memory_unmap (memory, &map);
  return TRUE;
}

/* The replay is a whole number of buffers, unless the stream ends within it. */
static gboolean
make_replay (GstCufftTestSrc *self, const Settings *settings, GError **error)
{
  g_autoptr (GPtrArray) devices = gst_cufft_devices_open (settings->device, error);
  if (!devices)
    return FALSE;

  GstCufftDevice *device = devices->pdata[0];
  gsize frame_bytes = gst_cufft_info_frame_bytes (self->info);
  gsize least =
      settings->replay_frames ? (gsize) settings->replay_frames : (RESIDENT_BYTES - 1) / frame_bytes + 1;
  if (!self->buffer_frames)
    self->buffer_frames = least;
  gsize n_frames = ((least - 1) / self->buffer_frames + 1) * self->buffer_frames;
  gsize size_bytes = MIN (n_frames, self->n_frames) * frame_bytes;
  self->replay = gst_cufft_memory_new_resident (device, size_bytes, self, error);
  if (!self->replay)
    return FALSE;

  /* It goes up in pieces, because pinning all of it would take longer than making it. */
  gsize sample_bytes = frame_bytes / gst_cufft_info_frame_samples (self->info);
  gsize piece_bytes = MIN (size_bytes, UPLOAD_BYTES / sample_bytes * sample_bytes);
  g_autoptr (GstMemory) piece = gst_cufft_memory_new_host (device, piece_bytes, error);
  if (!piece)
    return FALSE;
  for (gsize offset = 0; offset < size_bytes; offset += piece_bytes)
    if (!fill_memory (&self->signal, piece, offset / sample_bytes, piece_bytes / sample_bytes, error) ||
        !gst_cufft_memory_copy (self->replay, offset, piece, 0, MIN (piece_bytes, size_bytes - offset),
                                error))
      return FALSE;
  GST_MINI_OBJECT_FLAG_SET (self->replay, GST_MEMORY_FLAG_READONLY);
  return TRUE;
}

static gboolean
check_count (const gchar *what, gint64 count, gint64 most, GError **error)
{
  return (count >= 0 && count <= most) ||
         gst_cufft_refuse (
             error, "%s=%" G_GINT64_FORMAT ": give a count up to %" G_GINT64_FORMAT ", or 0 to leave it open",
             what, count, most);
}

static gboolean
set_up (gpointer element, gconstpointer data, GError **error)
{
  GstCufftTestSrc *self = element;
  const Settings *settings = data;
  g_autoptr (GstCufftInfo) info = describe_stream (settings, error);
  if (!info || !describe_signal (settings, info, &self->signal, error))
    return FALSE;

  gint64 most_frames = (gint64) (GST_CUFFT_MAX_FRAME_BYTES / gst_cufft_info_frame_bytes (info));
  if (settings->num_frames < -1)
    return gst_cufft_refuse (error, "num-frames=%" G_GINT64_FORMAT ": give a count, or -1 for no end",
                             settings->num_frames);
  if (!check_count ("frames", settings->frames, most_frames, error) ||
      !check_count ("replay-frames", settings->replay_frames, most_frames, error))
    return FALSE;
  self->buffer_frames = settings->frames;
  if (settings->is_live && !settings->frames)
    self->buffer_frames = (gsize) CLAMP (info->rate * LIVE_BUFFER_SECONDS, 1, (gdouble) most_frames);
  gst_base_src_set_live (&self->parent, settings->is_live);

  GST_OBJECT_LOCK (self);
  self->info = g_steal_pointer (&info);
  self->n_frames = (guint64) settings->num_frames;
  self->position = 0;
  GST_OBJECT_UNLOCK (self);
  return !settings->resident || !self->n_frames || make_replay (self, settings, error);
}

static void
tear_down (gpointer element)
{
  GstCufftTestSrc *self = element;

  GST_OBJECT_LOCK (self);
  g_clear_pointer (&self->info, gst_cufft_info_unref);
  GST_OBJECT_UNLOCK (self);
  g_clear_pointer (&self->replay, gst_memory_unref);
  g_clear_error (&self->caps_error);
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  static const GstCufftOpening opening = { properties, G_STRUCT_OFFSET (GstCufftTestSrc, settings),
                                           sizeof (Settings), set_up, tear_down };

  return gst_cufft_opening_change_state (&opening, gst_cufft_test_src_parent_class, element, transition);
}

/* A refusal waits for create(), which can stop the stream with that error alone. */
static gboolean
negotiate (GstBaseSrc *base)
{
  GstCufftTestSrc *self = (GstCufftTestSrc *) base;

  g_clear_error (&self->caps_error);
  g_autoptr (GstCaps) caps = gst_cufft_caps_new_for_peer (self->info, base->srcpad, &self->caps_error);
  return !caps || gst_base_src_set_caps (base, caps);
}

/* Takes the allocator and the size on offer, but no pool, whose buffers might not hold whole frames. */
static gboolean
decide_allocation (GstBaseSrc *base, GstQuery *query)
{
  GstCufftTestSrc *self = (GstCufftTestSrc *) base;
  g_autoptr (GstAllocator) allocator = NULL;

  if (gst_query_get_n_allocation_params (query))
    gst_query_parse_nth_allocation_param (query, 0, &allocator, NULL);
  self->wanted_bytes = gst_cufft_allocator_good_bytes (allocator);
  while (gst_query_get_n_allocation_pools (query))
    gst_query_remove_nth_allocation_pool (query, 0);
  return GST_BASE_SRC_CLASS (gst_cufft_test_src_parent_class)->decide_allocation (base, query);
}

static GstMemory *
make_frames (GstCufftTestSrc *self, gsize n_frames, GError **error)
{
  gsize size_bytes = n_frames * gst_cufft_info_frame_bytes (self->info);
  gsize frame_samples = gst_cufft_info_frame_samples (self->info);
  g_autoptr (GstAllocator) allocator = NULL;
  GstAllocationParams params;

  gst_base_src_get_allocator (&self->parent, &allocator, &params);
  /* GStreamer's own allocator aborts when memory runs out. */
  g_autoptr (GstMemory) memory = allocator ? gst_allocator_alloc (allocator, size_bytes, &params)
                                           : gst_cufft_memory_new_large (size_bytes, NULL, error);
  if (!memory && allocator)
    gst_cufft_fail (error, "there is no memory for a buffer of %zu bytes: lower frames or shape", size_bytes);
  if (!memory ||
      !fill_memory (&self->signal, memory, self->position * frame_samples, n_frames * frame_samples, error))
    return NULL;
  return g_steal_pointer (&memory);
}

static GstMemory *
replay_frames (GstCufftTestSrc *self, gsize size_bytes)
{
  gsize frame_bytes = gst_cufft_info_frame_bytes (self->info);
  gsize offset = self->position % (self->replay->size / frame_bytes) * frame_bytes;

  return size_bytes == self->replay->size ? gst_memory_ref (self->replay)
                                          : gst_memory_share (self->replay, offset, size_bytes);
}

static GstFlowReturn
create (GstBaseSrc *base, G_GNUC_UNUSED guint64 offset, G_GNUC_UNUSED guint length, GstBuffer **buffer)
{
  GstCufftTestSrc *self = (GstCufftTestSrc *) base;
  g_autoptr (GError) error = NULL;

  if (self->caps_error)
    return gst_cufft_error_post (self, self->caps_error);
  gsize frame_bytes = gst_cufft_info_frame_bytes (self->info), n_frames = self->buffer_frames;
  if (!n_frames)
    n_frames = MAX ((self->wanted_bytes ? self->wanted_bytes : PLAIN_BUFFER_BYTES) / frame_bytes, 1);
  n_frames = MIN (n_frames, self->n_frames - self->position);
  if (!n_frames)
    return GST_FLOW_EOS;

  GstMemory *memory =
      self->replay ? replay_frames (self, n_frames * frame_bytes) : make_frames (self, n_frames, &error);
  if (!memory)
    return gst_cufft_error_post (self, error);
  *buffer = gst_buffer_new ();
  gst_buffer_append_memory (*buffer, memory);
  gst_cufft_info_stamp (self->info, *buffer, 0, self->position, n_frames);
  GST_OBJECT_LOCK (self);
  self->position += n_frames;
  GST_OBJECT_UNLOCK (self);
  return GST_FLOW_OK;
}

static void
get_times (GstBaseSrc *base, GstBuffer *buffer, GstClockTime *start, GstClockTime *end)
{
  if (gst_base_src_is_live (base)) {
    *start = GST_BUFFER_PTS (buffer);
    *end = *start + GST_BUFFER_DURATION (buffer);
  }
}

/* The stream's length or position in `format`; -1 if there is none. */
static gint64
measure (GstCufftTestSrc *self, gboolean is_duration, GstFormat format)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) lock = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));
  guint64 n_frames = is_duration ? self->n_frames : self->position, size_bytes;

  if (!self->info || n_frames == G_MAXUINT64)
    return -1;
  if (format == GST_FORMAT_TIME)
    return (gint64) gst_cufft_info_frame_time (self->info, n_frames);
  if (format == GST_FORMAT_BYTES &&
      g_uint64_checked_mul (&size_bytes, n_frames, gst_cufft_info_frame_bytes (self->info)))
    return (gint64) size_bytes;
  return format == GST_FORMAT_DEFAULT ? (gint64) n_frames : -1;
}

static gboolean
answer_query (GstBaseSrc *base, GstQuery *query)
{
  gboolean is_duration = GST_QUERY_TYPE (query) == GST_QUERY_DURATION;
  GstFormat format;

  if (!is_duration && GST_QUERY_TYPE (query) != GST_QUERY_POSITION)
    return GST_BASE_SRC_CLASS (gst_cufft_test_src_parent_class)->query (base, query);
  (is_duration ? gst_query_parse_duration : gst_query_parse_position) (query, &format, NULL);
  gint64 value = measure ((GstCufftTestSrc *) base, is_duration, format);
  if (value >= 0)
    (is_duration ? gst_query_set_duration : gst_query_set_position) (query, format, value);
  return value >= 0;
}

static void
finalize (GObject *object)
{
  gst_cufft_properties_clear (properties, &((GstCufftTestSrc *) object)->settings);
  G_OBJECT_CLASS (gst_cufft_test_src_parent_class)->finalize (object);
}

static void
gst_cufft_test_src_init (GstCufftTestSrc *self)
{
  gst_base_src_set_format (&self->parent, GST_FORMAT_TIME);
}

static void
gst_cufft_test_src_class_init (GstCufftTestSrcClass *klass)
{
  static GstStaticPadTemplate pad =
      GST_STATIC_PAD_TEMPLATE ("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS (GST_CUFFT_TENSOR_CAPS));
  GstElementClass *element = GST_ELEMENT_CLASS (klass);

  gst_element_class_set_static_metadata (element, "Tensor test source", "Source/Tensor",
                                         "Makes tones, chirps and seeded noise in any format and shape",
                                         PACKAGE);
  gst_element_class_add_static_pad_template (element, &pad);
  gst_cufft_properties_install (klass, properties, G_STRUCT_OFFSET (GstCufftTestSrc, settings));
  G_OBJECT_CLASS (klass)->finalize = finalize;
  element->change_state = change_state;
  klass->negotiate = negotiate;
  klass->decide_allocation = decide_allocation;
  klass->create = create;
  klass->get_times = get_times;
  klass->query = answer_query;
}
