/* cufftchannelize: a critically sampled polyphase filter bank. */
#include "elements/element.h"
#include "elements/elements.h"
#include "elements/taps.h"
#include "elements/transform.h"
#include "tensor/spectrum.h"
#include "tensor/window.h"

typedef struct {
  gint channels, taps;
  gchar *window;
  gboolean shift;
} Settings;

#define AT(member) G_STRUCT_OFFSET (Settings, member)
static const GstCufftProperty properties[] = {
  { "channels", "The frequency channels, and the input samples for each output frame", GST_CUFFT_PROPERTY_INT,
    AT (channels) },
  { "taps", "The prototype filter's taps for each channel", GST_CUFFT_PROPERTY_INT, AT (taps), 8 },
  { "window", "The prototype's window, named as for cufft", GST_CUFFT_PROPERTY_TEXT, AT (window),
    .text = "hann" },
  { "shift", "Put frequency 0 in the middle of a two-sided axis", GST_CUFFT_PROPERTY_FLAG, AT (shift) },
  { NULL },
};

/* Reads a frame of taps * channels samples as that many rows. */
static gboolean
view (const GstCufftEntry *entry, GstCufftLayout *layout, GError **error)
{
  return gst_cufft_layout_split_axis (layout, gst_cufft_info_first_axis (layout->info), "tap", entry->hop,
                                      error);
}

static gboolean
cut (gconstpointer data, GstCufftEntry *entry, G_GNUC_UNUSED GstCufftElement *element, GError **error)
{
  const Settings *settings = data;

  if (settings->channels < 2)
    return gst_cufft_refuse (error, "channels=%d: give a count of 2 or more", settings->channels);
  if (settings->taps < 1 || (gsize) settings->taps > GST_CUFFT_MAX_TAPS / (gsize) settings->channels)
    return gst_cufft_refuse (
        error, "taps=%d: give 1 or more, and within the limit of 2^24 for all channels together",
        settings->taps);
  if (!entry->unit->has_time || entry->unit->time.coords)
    return gst_cufft_refuse (
        error, "the input has no evenly spaced time to channelise: name it with cufftfilesrc axes=time,...");
  entry->hop = (gsize) settings->channels;
  entry->size = (gssize) settings->channels * settings->taps;
  entry->shortage = "fewer than channels times taps";
  entry->view = view;
  return TRUE;
}

static gboolean
describe (gconstpointer data, GstCufftStage *stage, G_GNUC_UNUSED GstCufftElement *element, GError **error)
{
  const Settings *settings = data;
  const GstCufftInfo *in = stage->in;
  guint tap = gst_cufft_info_first_axis (in), t = tap + 1;
  gsize n_channels = in->axes[t].size, n_taps = in->axes[tap].size * n_channels;
  gdouble *prototype = gst_cufft_window_new (settings->window, n_taps, TRUE, error), sum = 0, energy = 0;
  gboolean onesided = !in->format.is_complex;

  if (!prototype)
    return FALSE;
  /* As scipy.signal.firwin: a windowed sinc whose gain at DC is 1. */
  for (gsize i = 0; i < n_taps; i++)
    sum += prototype[i] *=
        gst_cufft_taps_sinc (0.5 / (gdouble) n_channels, (gdouble) i - (gdouble) (n_taps - 1) / 2);
  for (gsize i = 0; i < n_taps; i++) {
    prototype[i] /= sum;
    energy += prototype[i] * prototype[i];
  }
  GstCufftTable table = gst_cufft_table_along (t, prototype, n_taps);
  table.sizes[tap] = in->axes[tap].size;
  table.sizes[t] = n_channels;

  gst_cufft_stage_compute (stage, in->format.type == GST_CUFFT_F64, TRUE);
  gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_MULTIPLY, .table = table });
  if (sum == 0)
    return gst_cufft_refuse (error, "window=%s leaves nothing of %zu taps: use more", settings->window,
                             n_taps);
  gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_SUM, .axes = 1u << tap });
  gst_cufft_stage_transform (stage, t, n_channels, FALSE, onesided);
  if (settings->shift && !onesided)
    gst_cufft_transform_take (stage, t, n_channels, (n_channels + 1) / 2, n_channels);
  gst_cufft_spectrum_forward (&stage->out->axes[t],
                              (GstCufftSpectrum){ n_channels, onesided, settings->shift && !onesided,
                                                  .window_sum = 1, .window_energy = energy,
                                                  .center = in->center_frequency });
  gst_cufft_stage_drop (stage, 1u << tap);
  return TRUE;
}

GType
gst_cufft_channelize_get_type (void)
{
  static const GstCufftElementSpec spec = {
    "GstCufftChannelize",
    "Polyphase filter bank",
    "Splits a signal into frequency channels with little leakage between them",
    properties,
    sizeof (Settings),
    describe,
    .cut = cut,
  };
  return gst_cufft_element_register (&spec);
}
