#include "elements/nnstreamer.h"
#include "tensor/caps.h"

#include <math.h>

#define MAX_DIMENSIONS 16

/* Those that we have too, by NumPy's names, in the order in which we prefer them. */
static const gchar *const types[] = { "float32", "float64", "int32", "uint32",  "int16",
                                      "uint16",  "int8",    "uint8", "float16", NULL };

gboolean
gst_cufft_nnstreamer_is (const GstCaps *caps)
{
  const GstStructure *structure = caps && gst_caps_get_size (caps) ? gst_caps_get_structure (caps, 0) : NULL;
  return structure && (gst_structure_has_name (structure, "other/tensors") ||
                       gst_structure_has_name (structure, "other/tensor"));
}

static gchar *
field_text (const GstStructure *structure, const gchar *name)
{
  g_autofree gchar *singular = g_strndup (name, strlen (name) - 1);
  return gst_cufft_caps_field_text (structure, gst_structure_has_field (structure, name) ? name : singular);
}

/* Innermost first, without the outer sizes of 1. Returns the rank, or -1. */
static gint
read_dimensions (const gchar *text, gsize *sizes)
{
  g_auto (GStrv) words = g_strsplit (text ? text : "", ":", MAX_DIMENSIONS);
  gint rank = *words ? 0 : -1;

  for (gint d = 0; words[d]; d++) {
    guint64 size;
    if (!g_ascii_string_to_unsigned (g_strstrip (words[d]), 10, 1, G_MAXUINT32, &size, NULL))
      return -1;
    sizes[d] = size;
    rank = size > 1 ? d + 1 : rank;
  }
  return rank;
}

GstCufftInfo *
gst_cufft_nnstreamer_parse (const GstCaps *caps, gboolean iq, GError **error)
{
  const GstStructure *structure = gst_caps_get_structure (caps, 0);
  g_autofree gchar *type = field_text (structure, "types"),
                   *dimensions = field_text (structure, "dimensions");
  const gchar *layout = gst_structure_get_string (structure, "format");
  g_autoptr (GstCufftInfo) info = gst_cufft_info_new ((GstCufftFormat){ 0 });
  gsize sizes[MAX_DIMENSIONS], shape[GST_CUFFT_MAX_RANK];
  gint rank = read_dimensions (dimensions, sizes), n_tensors = 1, numerator = 0, denominator = 1;
  gint n_parts = iq && rank > 0 && sizes[0] == 2;

  gst_structure_get_int (structure, "num_tensors", &n_tensors);
  gst_structure_get_fraction (structure, "framerate", &numerator, &denominator);
  if (layout && !g_str_equal (layout, "static")) {
    gst_cufft_refuse (error, "the tensors are %s: put tensor_converter in front, to make them static",
                      layout);
  } else if (n_tensors != 1) {
    gst_cufft_refuse (error, "the input has %d tensors a buffer: pick one with tensor_demux", n_tensors);
  } else if (!type || !g_strv_contains (types, type)) {
    gst_cufft_refuse (error, "the tensors have types=%s: cast them to float64 or less with tensor_transform",
                      type ? type : "");
  } else if (rank < 0 || rank - n_parts > GST_CUFFT_MAX_RANK) {
    gst_cufft_refuse (error,
                      "the tensors have dimensions=%s: give up to %d sizes, innermost first, as in 2:1024",
                      dimensions ? dimensions : "", GST_CUFFT_MAX_RANK);
  } else {
    gst_cufft_format_parse (type, &info->format, NULL);
    info->format.is_complex = n_parts;
    for (gint d = n_parts; d < rank; d++)
      shape[rank - 1 - d] = sizes[d];
    gst_cufft_info_set_shape (info, shape, (guint) (rank - n_parts));
    if (numerator > 0)
      gst_cufft_info_set_rate (info, (gdouble) numerator / denominator);
    return g_steal_pointer (&info);
  }
  return NULL;
}

/* Under the pad's stream lock. */
typedef struct {
  GstCaps *caps; /* NULL unless they are NNStreamer's, with a rate */
  gint numerator, denominator;
  gboolean is_known; /* whether it is audio, and then its hop */
  gint hop;          /* in samples; 0 unless it is audio */
  GstBuffer *first;
  GstClockTime last_time;
} Mender;

static gdouble
count_samples (const Mender *mender, GstClockTimeDiff time)
{
  return round ((gdouble) time / GST_SECOND * mender->numerator / mender->denominator);
}

/* Audio lasts as many periods of the rate as one of its dimensions says. */
static gboolean
is_audio (const Mender *mender, const GstBuffer *buffer)
{
  g_autofree gchar *dimensions = field_text (gst_caps_get_structure (mender->caps, 0), "dimensions");
  gsize sizes[MAX_DIMENSIONS];

  if (GST_BUFFER_PTS_IS_VALID (buffer) && GST_BUFFER_DURATION_IS_VALID (buffer))
    for (gint d = read_dimensions (dimensions, sizes); d-- > 0;)
      if (sizes[d] > 1 && sizes[d] <= G_MAXINT &&
          count_samples (mender, (GstClockTimeDiff) buffer->duration) == (gdouble) sizes[d])
        return TRUE;
  return FALSE;
}

/* Tensors that overlap follow each other sooner than they last. `second` may be NULL. */
static void
release_first (Mender *mender, GstPad *pad, const GstBuffer *second)
{
  GstBuffer *first = g_steal_pointer (&mender->first);
  gdouble length = count_samples (mender, (GstClockTimeDiff) first->duration);
  gdouble hop = second ? count_samples (mender, GST_CLOCK_DIFF (first->pts, second->pts)) : 0;
  g_autoptr (GstCaps) timed = gst_caps_copy (mender->caps);
  const Mender before = *mender;
  gint numerator = 0, denominator = 1;

  hop = hop >= 1 && hop < length ? hop : length;
  gst_util_fraction_multiply (mender->numerator, mender->denominator, 1, (gint) hop, &numerator,
                              &denominator);
  gst_caps_set_simple (timed, "framerate", GST_TYPE_FRACTION, numerator, denominator, NULL);
  gst_pad_send_event (pad, gst_event_new_caps (timed));
  /* That event has come through here too. */
  mender->numerator = before.numerator;
  mender->denominator = before.denominator;
  mender->is_known = TRUE;
  mender->hop = (gint) hop;
  /* The element keeps the flow, and returns it for the next buffer. */
  gst_pad_chain (pad, first);
}

static void
take_event (Mender *mender, GstPad *pad, GstEvent *event)
{
  GstCaps *caps;

  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP || !gst_pad_has_current_caps (pad))
    gst_clear_buffer (&mender->first);
  if (mender->first)
    release_first (mender, pad, NULL);
  if (GST_EVENT_TYPE (event) != GST_EVENT_CAPS)
    return;
  gst_event_parse_caps (event, &caps);
  gboolean has_rate = gst_cufft_nnstreamer_is (caps) &&
                      gst_structure_get_fraction (gst_caps_get_structure (caps, 0), "framerate",
                                                  &mender->numerator, &mender->denominator);
  gst_caps_replace (&mender->caps, has_rate ? caps : NULL);
  mender->is_known = FALSE;
  mender->hop = 0;
  mender->last_time = GST_CLOCK_TIME_NONE;
}

static GstPadProbeReturn
mend (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Mender *mender = data;

  if (GST_IS_EVENT (info->data) && GST_EVENT_IS_SERIALIZED (info->data))
    take_event (mender, pad, info->data);
  if (!GST_IS_BUFFER (info->data) || !mender->caps)
    return GST_PAD_PROBE_OK;
  if (mender->first) {
    release_first (mender, pad, info->data);
  } else if (!mender->is_known && is_audio (mender, info->data)) {
    mender->first = info->data;
    return GST_PAD_PROBE_HANDLED;
  }
  mender->is_known = TRUE;

  GstClockTime time = GST_BUFFER_PTS (info->data);
  if (mender->hop && GST_BUFFER_IS_DISCONT (info->data) && GST_CLOCK_TIME_IS_VALID (mender->last_time) &&
      count_samples (mender, GST_CLOCK_DIFF (mender->last_time, time)) == mender->hop) {
    info->data = gst_buffer_make_writable (info->data);
    GST_BUFFER_FLAG_UNSET (info->data, GST_BUFFER_FLAG_DISCONT);
  }
  mender->last_time = time;
  return GST_PAD_PROBE_OK;
}

static void
mender_free (gpointer data)
{
  g_autofree Mender *mender = data;

  gst_clear_caps (&mender->caps);
  gst_clear_buffer (&mender->first);
}

void
gst_cufft_nnstreamer_mend (GstPad *sinkpad)
{
  gst_pad_add_probe (sinkpad,
                     GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM |
                         GST_PAD_PROBE_TYPE_EVENT_FLUSH,
                     mend, g_new0 (Mender, 1), mender_free);
}

gchar *
gst_cufft_nnstreamer_dimensions (const GstCufftInfo *info)
{
  GString *text = g_string_new (info->format.is_complex ? "2" : info->rank ? "" : "1");

  for (guint a = info->rank; a--;)
    g_string_append_printf (text, "%s%zu", text->len ? ":" : "", info->axes[a].size);
  return g_string_free (text, FALSE);
}

/* The peer's own spelling of `dimensions` if that means the same, since caps compare it as text. */
static void
spell_dimensions (GstStructure *own, const GstStructure *wanted)
{
  g_autofree gchar *theirs = gst_cufft_caps_field_text (wanted, "dimensions");
  gsize sizes[2][MAX_DIMENSIONS];
  gint rank = read_dimensions (gst_structure_get_string (own, "dimensions"), sizes[0]);

  if (rank >= 0 && read_dimensions (theirs, sizes[1]) == rank &&
      !memcmp (sizes[0], sizes[1], rank * sizeof **sizes))
    gst_structure_set_value (own, "dimensions", gst_structure_get_value (wanted, "dimensions"));
}

GstCaps *
gst_cufft_nnstreamer_choose (const GstCaps *wanted, const GstCufftInfo *info, GstCufftFormat *format)
{
  g_autofree gchar *dimensions = gst_cufft_nnstreamer_dimensions (info);
  GstCaps *chosen = NULL;
  gint numerator, denominator;

  gst_util_double_to_fraction (info->has_time && info->rate <= G_MAXINT ? info->rate : 0, &numerator,
                               &denominator);
  for (guint t = 0; types[t]; t++)
    for (guint i = 0; i < gst_caps_get_size (wanted); i++) {
      g_autoptr (GstStructure) own = gst_structure_from_string (GST_CUFFT_NNSTREAMER_CAPS, NULL);
      GstCufftFormat offered;

      gst_structure_set (own, "types", G_TYPE_STRING, types[t], "dimensions", G_TYPE_STRING, dimensions,
                         "framerate", GST_TYPE_FRACTION, numerator, denominator, NULL);
      spell_dimensions (own, gst_caps_get_structure (wanted, i));
      gst_cufft_format_parse (types[t], &offered, NULL);
      offered.is_complex = info->format.is_complex;
      g_autoptr (GstStructure) common = gst_structure_intersect (own, gst_caps_get_structure (wanted, i));
      if (common && (!chosen || gst_cufft_format_equal (offered, info->format))) {
        gst_clear_caps (&chosen);
        chosen = gst_caps_fixate (gst_caps_new_full (g_steal_pointer (&common), NULL));
        *format = offered;
      }
    }
  return chosen;
}
