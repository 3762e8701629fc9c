/* cufftfilter: convolution along time, by overlap-save. To decimate by D it reads a block as D interleaved
 * phases, filters each with its share of the taps, and adds their spectra, so the samples that would be
 * discarded are never made. */
#include "elements/element.h"
#include "elements/elements.h"
#include "elements/taps.h"
#include "tensor/phase.h"

#include <math.h>

#define MIN_BLOCK_SAMPLES 256
/* Longer blocks waste less on their overlap, but past this they stop fitting well on a chip or in a cache. */
#define GOOD_BLOCK_SAMPLES 8192
/* Of the filter that removes negative frequencies behind given taps, in cycles a sample. */
#define ANALYTIC_TRANSITION 0.005

typedef struct {
  gchar *taps, *band, *mode;
  gdouble transition, tune;
  gint decimate;
  gboolean correlate, analytic;
} Settings;

#define AT(member) G_STRUCT_OFFSET (Settings, member)
static const GstCufftProperty properties[] = {
  { "taps", "A file of taps, .npy or text; a 2-D array is a bank, one channel a row", GST_CUFFT_PROPERTY_TEXT,
    AT (taps) },
  { "band", "LOW:HIGH, the pass band's edges in Hz from center-frequency; the stop band is 80 dB down",
    GST_CUFFT_PROPERTY_TEXT, AT (band) },
  { "transition", "From a pass-band edge to the stop band, in Hz (0: a tenth of the band)",
    GST_CUFFT_PROPERTY_NUMBER, AT (transition) },
  { "correlate", "Correlate with the taps: a matched filter", GST_CUFFT_PROPERTY_FLAG, AT (correlate) },
  { "analytic", "Give complex output with positive frequencies only, for envelopes", GST_CUFFT_PROPERTY_FLAG,
    AT (analytic) },
  { "mode", "same, full or valid, as scipy.signal.convolve and correlate", GST_CUFFT_PROPERTY_TEXT, AT (mode),
    .text = "same" },
  { "tune", "Moves this frequency, in Hz from center-frequency, to 0 first", GST_CUFFT_PROPERTY_NUMBER,
    AT (tune) },
  { "decimate", "Keeps samples 0, D, 2D and so on; with no taps or band, behind a low-pass of its own",
    GST_CUFFT_PROPERTY_INT, AT (decimate), 1 },
  { NULL },
};

enum { MODE_SAME, MODE_FULL, MODE_VALID };

/* With no rate, frequencies count in cycles a sample. */
static gdouble
sample_rate (const GstCufftInfo *unit)
{
  return unit->rate > 0 ? unit->rate : 1;
}

static GstCufftTaps *
design_band (const Settings *settings, const GstCufftInfo *unit, GError **error)
{
  g_auto (GStrv) edges = g_strsplit (settings->band, ":", -1);
  gboolean is_complex = unit->format.is_complex || settings->tune != 0;
  gdouble rate = sample_rate (unit), lowest = is_complex && !settings->analytic ? -rate / 2 : 0, low, high;

  if (g_strv_length (edges) != 2 || !gst_cufft_text_number (edges[0], &low) ||
      !gst_cufft_text_number (edges[1], &high) || low >= high) {
    gst_cufft_refuse (error, "band=%s: give the pass band's edges in Hz, the lower first, as in 300:3400",
                      settings->band);
    return NULL;
  }
  if (low < lowest || high > rate / 2) {
    gst_cufft_refuse (error, "band=%s lies outside %.15g:%.15g, which is all that %s holds", settings->band,
                      lowest, rate / 2, unit->rate > 0 ? "the input's rate" : "an input with no rate");
    return NULL;
  }
  gdouble transition = settings->transition > 0 ? settings->transition : (high - low) / 10;
  /* Where the band comes close to an end of the spectrum, the default must not reach past it. */
  if (settings->transition <= 0 && lowest == 0 && low > 0)
    transition = MIN (transition, low);
  if (settings->transition <= 0 && lowest == 0 && high < rate / 2)
    transition = MIN (transition, rate / 2 - high);
  return gst_cufft_taps_design (low / rate, high / rate, transition / rate, is_complex || settings->analytic,
                                settings->analytic && !is_complex ? 2 : 1, error);
}

static GstCufftTaps *
make_taps (const Settings *settings, const GstCufftInfo *unit, GError **error)
{
  gboolean is_complex = unit->format.is_complex || settings->tune != 0;
  gdouble transition = settings->transition / sample_rate (unit), share = 0.5 / settings->decimate;
  g_autofree GstCufftTaps *taps = NULL;

  if (settings->band)
    return design_band (settings, unit, error);
  if (settings->taps) {
    taps = gst_cufft_taps_load (settings->taps, settings->correlate, error);
    if (!taps)
      g_prefix_error (error, "taps: ");
  } else if (settings->decimate > 1) {
    /* The stop band starts at the new Nyquist frequency, so nothing folds back. */
    transition = transition > 0 ? MIN (transition, share) : share / 5;
    taps = gst_cufft_taps_design (0, share - transition, transition, FALSE, 1, error);
  } else if ((taps = gst_cufft_taps_new (1, 1, error))) {
    taps->values[0] = 1;
  }
  if (!taps || !settings->analytic)
    return g_steal_pointer (&taps);

  /* Its edges lie on DC and the Nyquist frequency, so the real part of the output is the real input. */
  transition = transition > 0 ? transition : ANALYTIC_TRANSITION;
  g_autofree GstCufftTaps *positive = gst_cufft_taps_design (transition / 2, 0.5 - transition / 2, transition,
                                                             TRUE, is_complex ? 1 : 2, error);
  return positive ? gst_cufft_taps_convolve (taps, positive, error) : NULL;
}

/* A bank on one channel reads that channel once for each row. */
static gboolean
view (const GstCufftEntry *entry, GstCufftLayout *layout, GError **error)
{
  const GstCufftTaps *taps = g_bytes_get_data (entry->data, NULL);
  gsize every = entry->hop / entry->n_outputs;

  if (taps->n_rows > 1 && !gst_cufft_info_has_channels (layout->info) &&
      !gst_cufft_layout_insert_axis (layout, 0, GST_CUFFT_CHANNEL, taps->n_rows, 0, error))
    return FALSE;
  return every == 1 ||
         gst_cufft_layout_split_axis (layout, gst_cufft_info_first_axis (layout->info), "kept", every, error);
}

static gboolean
check (const Settings *settings, const GstCufftInfo *unit, GError **error)
{
  if (settings->decimate < 1)
    return gst_cufft_refuse (error, "decimate=%d: give a count of 1 or more", settings->decimate);
  if (settings->transition < 0)
    return gst_cufft_refuse (error, "transition=%g: give a width in Hz", settings->transition);
  if (settings->taps && settings->band)
    return gst_cufft_refuse (error, "taps and band are both set: give one of them");
  if (!settings->taps && !settings->band && settings->decimate == 1 && settings->tune == 0 &&
      !settings->analytic)
    return gst_cufft_refuse (error, "there is nothing to do: set taps, band, decimate, tune or analytic");
  if (settings->tune != 0 && unit->rate <= 0 && fabs (settings->tune) > 0.5)
    return gst_cufft_refuse (error,
                             "tune=%g is in Hz, but the input has no rate: set it with cufftchunk rate=...",
                             settings->tune);
  if (!unit->has_time || unit->time.coords)
    return gst_cufft_refuse (
        error,
        "the input has no evenly spaced time to filter along: name it with cufftfilesrc axes=time,...");
  return TRUE;
}

static gsize
count_phase_taps (const GstCufftTaps *taps, gsize every)
{
  return (taps->n_taps - 1) / every + 1;
}

/* The transform's length, in samples of one phase. */
static gsize
choose_block (gsize phase_taps, gsize every, gboolean is_double)
{
  const gsize good_samples = GOOD_BLOCK_SAMPLES / (is_double ? 2 : 1);
  gsize overlap = phase_taps - 1, block = 4;

  while (block < 2 * overlap || block * every < MIN_BLOCK_SAMPLES)
    block *= 2;
  while (block < 8 * overlap && block * every < good_samples)
    block *= 2;
  /* Only a block that is at the edge of what fits on a chip is left at half overlap. */
  return block < 4 * overlap && (every > 1 || block > 2 * good_samples) ? 2 * block : block;
}

static gboolean
cut (gconstpointer data, GstCufftEntry *entry, G_GNUC_UNUSED GstCufftElement *element, GError **error)
{
  const Settings *settings = data;
  const GstCufftInfo *unit = entry->unit;
  gint mode;

  if (!gst_cufft_text_choice ("mode", settings->mode, "same|full|valid", &mode, error) ||
      !check (settings, unit, error))
    return FALSE;
  GstCufftTaps *taps = make_taps (settings, unit, error);
  if (!taps)
    return FALSE;
  entry->data = g_bytes_new_take (taps, gst_cufft_taps_bytes (taps));
  if (taps->n_rows > 1 && gst_cufft_info_has_channels (unit) && unit->axes[0].size != taps->n_rows)
    return gst_cufft_refuse (
        error, "taps=%s is a bank of %zu rows, but the input has %zu channels: give one row, or one for each",
        settings->taps, taps->n_rows, unit->axes[0].size);

  gsize every = (gsize) settings->decimate, phase_taps = count_phase_taps (taps, every),
        block = choose_block (phase_taps, every, unit->format.type == GST_CUFFT_F64);
  /* The index, in the full convolution, of the first output. */
  gssize spread = (gssize) taps->n_given - 1,
         first = taps->centre + (mode == MODE_SAME   ? 0
                                 : mode == MODE_FULL ? -(spread / 2)
                                                     : spread - spread / 2);
  entry->size = (gssize) (block * every);
  entry->n_outputs = block - phase_taps + 1;
  entry->hop = entry->n_outputs * every;
  entry->edge = GST_CUFFT_EDGE_PAD;
  entry->lead = phase_taps * every - 1 - (gsize) first;
  entry->extra = mode == MODE_SAME ? 0 : mode == MODE_FULL ? spread : -spread;
  entry->shortage = "fewer than the taps, which mode=valid needs";
  entry->view = view;
  return TRUE;
}

/* A frequency as a fraction of a turn a sample, in 64 bits. */
static guint64
count_turns (gdouble frequency, gdouble rate)
{
  long double turns = fmodl (frequency, rate) / rate;
  guint64 size = (guint64) ldexpl (fabsl (turns), 64);
  return turns < 0 ? -size : size;
}

/* Tap q * every + i meets phase every - 1 - i, q samples of that phase back. */
static gboolean
add_response (GstCufftStage *stage, guint t, const GstCufftTaps *taps, gsize every, guint64 tuning,
              gboolean is_real, GError **error)
{
  gsize block = stage->in->axes[t].size, row_size = count_phase_taps (taps, every) * every;
  g_autofree double complex *phased =
      (double complex *) gst_cufft_table_values_new (2 * taps->n_rows * row_size, error);
  GstCufftTable response = { .is_complex = TRUE };

  if (!phased)
    return FALSE;
  for (gsize row = 0; row < taps->n_rows; row++)
    for (gsize k = 0; k < taps->n_taps; k++)
      phased[row * row_size + k - k % every + (every - 1 - k % every)] =
          taps->values[row * taps->n_taps + k] * (tuning ? gst_cufft_phase_of_turns (k * tuning) : 1) /
          (gdouble) block;
  gsize n_bins = is_real ? block / 2 + 1 : block;
  if (!(response.values = gst_cufft_taps_transform (
            phased, (const gsize[]){ taps->n_rows, row_size / every, every }, block, n_bins, error)))
    return FALSE;
  for (guint a = 0; a < stage->in->rank; a++)
    response.sizes[a] = a == t ? n_bins : a == t + 1 ? every : a ? 1 : taps->n_rows;
  gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_MULTIPLY, .table = response });
  return TRUE;
}

/* Tuning first is the same as filtering with taps tuned the other way, and then tuning only the samples kept.
 */
static gboolean
describe (gconstpointer data, GstCufftStage *stage, GstCufftElement *element, GError **error)
{
  const Settings *settings = data;
  const GstCufftEntry *entry = gst_cufft_element_entry (element);
  const GstCufftTaps *taps = g_bytes_get_data (entry->data, NULL);
  guint t = gst_cufft_info_first_axis (stage->in);
  gsize block = stage->in->axes[t].size, every = entry->hop / entry->n_outputs,
        overlap = block - entry->n_outputs;
  gsize first = (overlap + 1) * every - 1 - entry->lead;
  guint phase_axis = every > 1 ? 2u << t : 0;
  guint64 tuning = count_turns (settings->tune, sample_rate (entry->unit));
  gboolean is_real = !stage->in->format.is_complex && !taps->is_complex && settings->tune == 0;

  gst_cufft_stage_compute (stage, stage->in->format.type == GST_CUFFT_F64, !is_real);
  gst_cufft_stage_transform (stage, t, block, FALSE, is_real);
  if (!add_response (stage, t, taps, every, tuning, is_real, error))
    return FALSE;
  if (phase_axis)
    gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_SUM, .axes = phase_axis });
  gst_cufft_stage_transform (stage, t, block, TRUE, is_real);
  gst_cufft_stage_add (
      stage,
      (GstCufftOp){ GST_CUFFT_OP_TAKE, t, .map = gst_cufft_map_range (block, overlap, 1, entry->n_outputs) });
  if (tuning) {
    double complex *phases = g_new (double complex, entry->n_outputs);
    for (gsize j = 0; j < entry->n_outputs; j++)
      phases[j] = gst_cufft_phase_of_turns (-(first + j * every) * tuning);
    GstCufftTable table = gst_cufft_table_along (t, (gdouble *) phases, 2 * entry->n_outputs);
    table.sizes[t] = entry->n_outputs;
    table.is_complex = TRUE;
    gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_MULTIPLY, .table = table });
    gst_cufft_stage_add (stage, (GstCufftOp){ GST_CUFFT_OP_ROTATE, .turns = -every * tuning });
  }
  gst_cufft_stage_unframe (stage, t, phase_axis, entry->n_outputs);
  stage->out->time.start =
      entry->unit->time.start + (gdouble) ((gssize) first - taps->centre) * entry->unit->time.step;
  stage->out->center_frequency += settings->tune;
  return TRUE;
}

GType
gst_cufft_filter_get_type (void)
{
  static const GstCufftElementSpec spec = {
    "GstCufftFilter",
    "FIR filter",
    "Convolves along time by FFT: given taps, banks, designed bands, tuning and decimation",
    properties,
    sizeof (Settings),
    describe,
    .cut = cut,
  };
  return gst_cufft_element_register (&spec);
}
