/* cufftpeaks: the strongest peaks of each frame and channel, as rows of coordinates and a value. */
#include "elements/element-private.h"
#include "elements/elements.h"
#include "elements/levels.h"
#include "elements/maxima.h"
#include "tensor/caps.h"

#include <math.h>

#define MAX_COUNT 4096
/* Few values can make many rows, so a chunk's rows go out in parts. */
#define MAX_BUFFER_BYTES ((gsize) 4 << 20)

typedef struct {
  gint count, distance;
  GstCufftOptional threshold;
  gboolean post_messages;
} Settings;

#define AT(member) G_STRUCT_OFFSET (Settings, member)
static const GstCufftProperty properties[] = {
  { "count", "The most peaks of each frame and channel, up to 4096", GST_CUFFT_PROPERTY_INT, AT (count), 1 },
  { "threshold",
    "The least value of a peak's highest bin, in the input's unit: in dB behind cufftpower db=true (unset: "
    "any)",
    GST_CUFFT_PROPERTY_OPTIONAL, AT (threshold) },
  { "distance", "In bins; a peak gives way to a stronger one that is nearer than this along every axis",
    GST_CUFFT_PROPERTY_INT, AT (distance), 1 },
  { "post-messages", "Post a cufft-peaks message for each frame and channel that has a peak",
    GST_CUFFT_PROPERTY_FLAG, AT (post_messages), TRUE },
  { NULL },
};

typedef struct {
  Settings settings;
  GstCufftInfo *levels, *out;
} Setup;

typedef struct {
  Setup next; /* the streaming thread's */
  Setup now;  /* the tail's */
  GstCufftMaxima *maxima;
} State;

static void
setup_clear (Setup *setup)
{
  g_clear_pointer (&setup->levels, gst_cufft_info_unref);
  g_clear_pointer (&setup->out, gst_cufft_info_unref);
}

static void
state_free (gpointer data)
{
  State *state = data;

  setup_clear (&state->next);
  setup_clear (&state->now);
  g_clear_pointer (&state->maxima, gst_cufft_maxima_free);
  g_free (state);
}

/* Doubles, since a float cannot tell 1 Hz apart at 100 MHz. */
static GstCufftInfo *
rows_info (const GstCufftInfo *levels, gsize count)
{
  GstCufftInfo *out = gst_cufft_info_new (gst_cufft_format_float (TRUE, FALSE));
  guint first = gst_cufft_info_first_axis (levels), n_axes = levels->rank - first;

  out->has_time = levels->has_time;
  out->rate = levels->rate;
  gst_cufft_axis_assign (&out->time, &levels->time);
  if (first)
    gst_cufft_axis_assign (gst_cufft_info_insert_axis (out, 0, GST_CUFFT_CHANNEL, 1, NULL), levels->axes);
  gst_cufft_info_insert_axis (out, first, "peak", count, NULL);

  GstCufftAxis *fields = gst_cufft_info_insert_axis (out, first + 1, GST_CUFFT_FIELD, n_axes + 1, NULL);
  fields->labels = g_new0 (gchar *, n_axes + 2);
  for (guint a = 0; a <= n_axes; a++)
    fields->labels[a] = g_strdup (a < n_axes ? levels->axes[first + a].name : "value");
  return out;
}

static gboolean
describe (gconstpointer data, GstCufftStage *stage, GstCufftElement *element, GError **error)
{
  const Settings *settings = data;
  State *state = element->state = element->state ? element->state : g_new0 (State, 1);

  if (settings->count < 1 || settings->count > MAX_COUNT)
    return gst_cufft_refuse (error, "count=%d: give from 1 to %d peaks", settings->count, MAX_COUNT);
  if (settings->distance < 0)
    return gst_cufft_refuse (error, "distance=%d: give a count of bins", settings->distance);
  if (stage->in->rank == gst_cufft_info_first_axis (stage->in))
    return gst_cufft_refuse (
        error, "the frames have no axis to find peaks along: cut the stream with cufftchunk size=N, "
               "or take all of it with size=-1");
  if (!gst_cufft_levels_describe (stage, error))
    return FALSE;
  setup_clear (&state->next);
  state->next =
      (Setup){ *settings, gst_cufft_info_ref (stage->out), rows_info (stage->out, (gsize) settings->count) };
  return gst_cufft_info_check (state->next.out, error);
}

static GstCaps *
open_tail (gpointer data, GError **error)
{
  GstCufftElement *element = data;
  State *state = element->state;
  const Settings *settings = &state->now.settings;

  setup_clear (&state->now);
  state->now = state->next;
  state->next = (Setup){ 0 };
  g_clear_pointer (&state->maxima, gst_cufft_maxima_free);
  state->maxima = gst_cufft_maxima_new (state->now.levels, (gsize) settings->count,
                                        settings->threshold.given ? settings->threshold.value : -INFINITY,
                                        (gsize) settings->distance, error);
  return state->maxima ? gst_cufft_caps_new_for_peer (state->now.out, element->srcpad, error) : NULL;
}

static void
append_number (GValue *array, gdouble number)
{
  GValue item = G_VALUE_INIT;

  g_value_set_double (g_value_init (&item, G_TYPE_DOUBLE), number);
  gst_value_array_append_and_take_value (array, &item);
}

static void
post (GstCufftElement *element, GstCufftMark frame, gsize channel, const gdouble *rows, gsize n_peaks)
{
  const GstCufftInfo *out = ((State *) element->state)->now.out;
  const GstCufftAxis *fields = &out->axes[out->rank - 1];
  GstClockTime elapsed = gst_cufft_info_frame_time (out, frame.first);
  GstStructure *structure =
      gst_structure_new ("cufft-peaks", "frame", G_TYPE_UINT64, frame.first, "timestamp", GST_TYPE_CLOCK_TIME,
                         GST_CLOCK_TIME_IS_VALID (elapsed) ? frame.origin + elapsed : elapsed, "time",
                         G_TYPE_DOUBLE, out->has_time ? gst_cufft_axis_coord (&out->time, frame.first) : 0,
                         "channel", G_TYPE_UINT, (guint) channel, NULL);
  GValue axes = G_VALUE_INIT, coords = G_VALUE_INIT, values = G_VALUE_INIT;

  g_value_init (&axes, GST_TYPE_ARRAY);
  g_value_init (&coords, GST_TYPE_ARRAY);
  g_value_init (&values, GST_TYPE_ARRAY);
  for (gsize a = 0; a + 1 < fields->size; a++) {
    GValue name = G_VALUE_INIT;
    g_value_take_string (g_value_init (&name, G_TYPE_STRING), g_utf8_make_valid (fields->labels[a], -1));
    gst_value_array_append_and_take_value (&axes, &name);
  }
  for (const gdouble *row = rows; row < rows + n_peaks * fields->size; row += fields->size) {
    GValue place = G_VALUE_INIT;
    g_value_init (&place, GST_TYPE_ARRAY);
    for (gsize a = 0; a + 1 < fields->size; a++)
      append_number (&place, row[a]);
    gst_value_array_append_and_take_value (&coords, &place);
    append_number (&values, row[fields->size - 1]);
  }
  gst_structure_take_value (structure, "axes", &axes);
  gst_structure_take_value (structure, "coords", &coords);
  gst_structure_take_value (structure, "values", &values);
  gst_element_post_message (&element->parent, gst_message_new_element (GST_OBJECT (element), structure));
}

static GstFlowReturn
push_rows (GstCufftElement *element, const guint8 *frames, gsize n_frames, GstCufftMark mark)
{
  State *state = element->state;
  const Setup *now = &state->now;
  gsize n_channels = gst_cufft_info_count_channels (now->out);
  gsize in_bytes = gst_cufft_info_frame_bytes (now->levels) / n_channels,
        n_numbers = gst_cufft_info_frame_samples (now->out) / n_channels;
  gsize size_bytes = n_frames * gst_cufft_info_frame_bytes (now->out);
  gdouble *rows = g_try_malloc (size_bytes);
  g_autoptr (GError) error = NULL;

  if (!rows) {
    gst_cufft_fail (&error, "no memory for %zu bytes of peaks: lower count", size_bytes);
    return gst_cufft_error_post (element, error);
  }
  for (gsize i = 0; i < n_frames * n_channels; i++) {
    gsize n_peaks = gst_cufft_maxima_find (state->maxima, frames + i * in_bytes, rows + i * n_numbers);
    if (n_peaks && now->settings.post_messages)
      post (element, (GstCufftMark){ mark.first + i / n_channels, mark.origin }, i % n_channels,
            rows + i * n_numbers, n_peaks);
  }
  GstBuffer *buffer = gst_buffer_new_wrapped (rows, size_bytes);
  gst_cufft_mark_buffer (mark, buffer, now->out, n_frames);
  return gst_pad_push (element->srcpad, buffer);
}

static GstFlowReturn
take (gpointer element, GstMemory *frames, gsize n_frames, GstCufftMark mark)
{
  const Setup *now = &((State *) ((GstCufftElement *) element)->state)->now;
  gsize most = MAX (MAX_BUFFER_BYTES / gst_cufft_info_frame_bytes (now->out), 1);
  GstFlowReturn flow = GST_FLOW_OK;
  GstMapInfo map;

  /* Memory that cannot be mapped has posted its error. */
  if (!gst_memory_map (frames, &map, GST_MAP_READ))
    return GST_FLOW_FLUSHING;
  for (gsize done = 0; done < n_frames && gst_cufft_flow_is_open (flow);
       done += most, mark.first += most, mark.discont = FALSE)
    flow = push_rows (element, map.data + done * gst_cufft_info_frame_bytes (now->levels),
                      MIN (most, n_frames - done), mark);
  gst_memory_unmap (frames, &map);
  return flow;
}

GType
gst_cufft_peaks_get_type (void)
{
  static const GstCufftTail tail = { NULL, GST_CUFFT_TAKES_HOST, open_tail, take };
  static const GstCufftElementSpec spec = {
    "GstCufftPeaks",
    "Peak finder",
    "Gives the coordinates and values of each frame's strongest peaks, between the bins",
    properties,
    sizeof (Settings),
    describe,
    .free_state = state_free,
    .tail = &tail,
  };
  return gst_cufft_element_register (&spec);
}
