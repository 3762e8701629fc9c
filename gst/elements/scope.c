/* cufftscope: waterfalls, spectra and images as video. Its stage keeps the maximum of the frames that share a
 * row or a picture, and its tail that of the bins that share a pixel. */
#include "elements/element-private.h"
#include "elements/elements.h"
#include "elements/film.h"
#include "elements/levels.h"
#include "elements/shrink.h"

#include <math.h>

#define DEFAULT_FPS 25
#define DEFAULT_ROWS_A_SECOND 100
#define MAX_CHANNELS 64
#define MAX_GROUP 0x1p48

typedef struct {
  gchar *mode, *range, *colormap, *values, *title;
  gboolean whole, labels, hold;
  gdouble duration;
} Settings;

#define AT(member) G_STRUCT_OFFSET (Settings, member)
static const GstCufftProperty properties[] = {
  { "mode", "waterfall or spectrum, for frames of one axis; image, for frames of two",
    GST_CUFFT_PROPERTY_TEXT, AT (mode), .text = "waterfall" },
  { "whole", "Draw the whole stream as one picture, at its end", GST_CUFFT_PROPERTY_FLAG, AT (whole) },
  { "range", "The lowest and the highest level, in dB, as in -100:-30; or auto", GST_CUFFT_PROPERTY_TEXT,
    AT (range), .text = "auto" },
  { "colormap", "viridis, inferno, magma, plasma, cividis or gray; all are perceptually even",
    GST_CUFFT_PROPERTY_TEXT, AT (colormap), .text = "viridis" },
  { "labels",
    "Draw axes, titles and the colour bar; without them, or with no room for them, the plot fills the "
    "picture",
    GST_CUFFT_PROPERTY_FLAG, AT (labels), TRUE },
  { "title", "A line above the plot", GST_CUFFT_PROPERTY_TEXT, AT (title) },
  { "duration",
    "The time that a moving waterfall spans, in seconds, or in samples with no rate; at least that between "
    "two pictures (0: a row a frame, up to 100 rows a second)",
    GST_CUFFT_PROPERTY_NUMBER, AT (duration) },
  { "hold", "Also draw the highest level that each bin of a moving spectrum has had", GST_CUFFT_PROPERTY_FLAG,
    AT (hold), TRUE },
  { "values",
    "What real values are: auto (as the stream says), power, magnitude, db, or plain to draw them as they "
    "are",
    GST_CUFFT_PROPERTY_TEXT, AT (values), .text = "auto" },
  { NULL },
};

/* What follows from caps and settings. */
typedef struct {
  GstCaps *in_caps, *caps;
  GstVideoInfo video;
  gdouble fps;   /* that was asked for */
  guint64 group; /* the input frames that make one of the stage's; 0 if all do */
  GstCufftScreen screen;
  GstCufftShrink shrink;
} Setup;

typedef struct {
  /* The streaming thread's. `now` changes only while nothing is in flight. */
  Setup next, now;
  gboolean has_begun, was_flushed;
  guint64 begin, whole_group; /* of a whole waterfall: its first input frame, and those of a row */

  /* The tail's, as is `now.screen`. */
  GstCufftFilm film;
  GstClockTime news_time; /* of the first frame that no picture has shown */
} State;

static void
setup_clear (Setup *setup)
{
  gst_clear_caps (&setup->in_caps);
  gst_clear_caps (&setup->caps);
  gst_cufft_screen_clear (&setup->screen);
  gst_cufft_shrink_clear (&setup->shrink);
}

static void
state_free (gpointer data)
{
  State *state = data;

  setup_clear (&state->next);
  setup_clear (&state->now);
  gst_cufft_film_clear (&state->film);
  g_free (state);
}

static gboolean
read_settings (const Settings *settings, const GstCufftInfo *in, GstCufftScreen *screen, GError **error)
{
  gint plot, values;

  if (!gst_cufft_text_choice ("mode", settings->mode, GST_CUFFT_PLOTS, &plot, error) ||
      !gst_cufft_text_choice ("values", settings->values, GST_CUFFT_READINGS, &values, error) ||
      !gst_cufft_range_parse (settings->range, &screen->fixed, error) ||
      !gst_cufft_colormap_parse (settings->colormap, &screen->colormap, error))
    return FALSE;
  if (!(settings->duration >= 0))
    return gst_cufft_refuse (error, "duration=%g: give the seconds that a waterfall spans, or 0",
                             settings->duration);

  if (values == GST_CUFFT_READING_AUTO || (in->format.is_complex && values != GST_CUFFT_READING_PLAIN))
    values = in->format.is_complex                          ? GST_CUFFT_READING_POWER
             : in->is_decibels                              ? GST_CUFFT_READING_DECIBELS
             : in->quantity == GST_CUFFT_QUANTITY_MAGNITUDE ? GST_CUFFT_READING_MAGNITUDE
                                                            : GST_CUFFT_READING_AUTO;
  /* One spectrum has no time to fall along. */
  if (plot == GST_CUFFT_PLOT_WATERFALL && !in->has_time)
    plot = GST_CUFFT_PLOT_SPECTRUM;
  screen->values = values;
  screen->title = g_strdup (settings->title);
  screen->is_whole = settings->whole || !in->has_time;
  screen->holds = settings->hold && plot == GST_CUFFT_PLOT_SPECTRUM && !screen->is_whole;
  screen->sheet =
      (GstCufftSheet){ plot, .has_labels = settings->labels, .has_title = settings->title != NULL };
  return TRUE;
}

/* Drops axes of one position until the frames have those that the plot needs. */
static gboolean
fit_axes (const Settings *settings, GstCufftStage *stage, GstCufftScreen *screen, GError **error)
{
  const GstCufftInfo *in = stage->in;
  guint first = gst_cufft_info_first_axis (in), n_axes = in->rank - first, dropped = 0;
  guint n_wanted = screen->sheet.plot == GST_CUFFT_PLOT_IMAGE ? 2 : 1;
  g_autofree gchar *shape = gst_cufft_info_shape_text (in);

  for (guint a = first; a < in->rank && n_axes > n_wanted; a++)
    if (in->axes[a].size == 1) {
      dropped |= 1u << a;
      n_axes--;
    }
  if (!n_axes)
    return gst_cufft_refuse (
        error, "the frames have no axis to draw: make spectra first, as with cufftchunk size=1024 ! cufft");
  if (n_axes != n_wanted)
    return gst_cufft_refuse (error, "mode=%s draws frames of %s, but these have the shape %s: %s",
                             settings->mode, n_wanted == 1 ? "one axis" : "two axes", shape,
                             n_axes == 1 ? "use mode=waterfall or mode=spectrum"
                             : n_axes == 2
                                 ? "use mode=image, or drop an axis with cufftselect or cufftpower sum=..."
                                 : "drop axes with cufftselect or cufftpower sum=...");
  if (in->is_signal && !in->format.is_complex && screen->values == GST_CUFFT_READING_AUTO)
    return gst_cufft_refuse (error, "the frames are samples of a signal, not its power or spectrum: put "
                                    "cufft in front, or set values=plain");
  if (first && in->axes[0].size > MAX_CHANNELS)
    return gst_cufft_refuse (
        error,
        "%zu channels are more than the %d that a picture shows: pick some with cufftselect "
        "isel=channel=0:8, or add them with cufftpower sum=channel",
        in->axes[0].size, MAX_CHANNELS);
  screen->sheet.n_panels = (gint) gst_cufft_info_count_channels (in);
  gst_cufft_stage_drop (stage, dropped);
  return TRUE;
}

/* An image whose axes have one unit keeps its proportions, unless it is a mere strip. */
static gdouble
find_aspect (const GstCufftInfo *info)
{
  const GstCufftAxis *x = &info->axes[info->rank - 1], *y = x - 1;
  gdouble aspect = (gdouble) x->size * x->step / ((gdouble) y->size * y->step);

  return g_str_equal (x->unit, y->unit) && !x->coords && !y->coords && aspect >= 0.25 && aspect <= 4 ? aspect
                                                                                                     : 0;
}

/* The frames that the device makes one, in a moving picture. */
static gdouble
group_moving (const Settings *settings, const GstCufftInfo *in, GstCufftScreen *screen, gdouble fps)
{
  gdouble height = screen->sheet.first.height, per_picture = in->rate / fps;
  gdouble n_frames = settings->duration > 0 ? fmin (settings->duration / fabs (in->time.step), MAX_GROUP) : 0;
  gdouble per_row = ceil (n_frames > 0 ? n_frames / height : in->rate / DEFAULT_ROWS_A_SECOND);
  gdouble most = in->rate > 0 ? fmax (floor (per_picture), 1) : INFINITY;

  if (screen->sheet.plot != GST_CUFFT_PLOT_WATERFALL)
    return isfinite (most) ? most : 1;
  /* At most half of the rows pass between two pictures, and a row that lasts longer than one grows in parts.
   */
  per_row = fmax (fmax (per_row, 1), ceil (per_picture / ceil (height / 2)));
  gdouble n_parts = ceil (per_row / fmin (per_row, most)), group = ceil (per_row / n_parts);
  screen->per_row = (guint64) n_parts;
  screen->n_rows = (gsize) (n_frames > 0 ? ceil (fmax (n_frames, per_picture) / (group * n_parts)) : height);
  return group;
}

static void
add_time (const Settings *settings, GstCufftStage *stage, State *state, Setup *setup)
{
  const GstCufftInfo *in = stage->in;
  GstCufftScreen *screen = &setup->screen;
  gboolean is_waterfall = screen->sheet.plot == GST_CUFFT_PLOT_WATERFALL;
  gdouble fps = setup->video.fps_n ? (gdouble) setup->video.fps_n / setup->video.fps_d : DEFAULT_FPS;

  screen->n_rows = screen->per_row = 1;
  if (!screen->is_whole) {
    setup->group = (guint64) fmin (group_moving (settings, in, screen, fps), MAX_GROUP);
  } else if (is_waterfall) {
    setup->group = state->whole_group;
    /* Groups that are cut short at the ends, or start afresh, take a few rows more. */
    screen->n_rows = 2 * (gsize) screen->sheet.first.height + 4;
  }
  if (in->has_time)
    gst_cufft_stage_average (stage, GST_CUFFT_AVERAGE_MAX,
                             setup->group ? (gint64) setup->group : GST_CUFFT_WHOLE_STREAM, 0);
  setup->fps = screen->is_whole ? 0 : in->rate > 0 ? fmin (stage->out->rate, DEFAULT_FPS) : 0;
}

static gboolean
negotiate (GstCufftElement *element, gdouble fps, Setup *setup, GError **error)
{
  gst_clear_caps (&setup->caps);
  return (setup->caps = gst_cufft_film_negotiate (element->srcpad, fps, &setup->video, error)) != NULL;
}

static gboolean
describe (gconstpointer data, GstCufftStage *stage, GstCufftElement *element, GError **error)
{
  const Settings *settings = data;

  if (!element->state) {
    element->state = g_memdup2 (&(State){ .whole_group = 1 }, sizeof (State));
    gst_cufft_film_init (&((State *) element->state)->film, element->srcpad);
  }
  State *state = element->state;
  Setup *setup = &state->next;
  GstCufftScreen *screen = &setup->screen;
  GstCufftSheet *sheet = &screen->sheet;

  setup_clear (setup);
  *setup = (Setup){ gst_caps_ref (element->caps) };
  if (!read_settings (settings, stage->in, screen, error) || !gst_cufft_levels_describe (stage, error) ||
      !fit_axes (settings, stage, screen, error) || !negotiate (element, DEFAULT_FPS, setup, error))
    return FALSE;
  gboolean is_image = sheet->plot == GST_CUFFT_PLOT_IMAGE;
  sheet->width = setup->video.width;
  sheet->height = setup->video.height;
  sheet->aspect = is_image ? find_aspect (stage->out) : 0;
  if (!gst_cufft_sheet_arrange (sheet, error))
    return FALSE;

  add_time (settings, stage, state, setup);
  if (!gst_cufft_shrink_init (&setup->shrink, element->pool, stage->out, (gsize) sheet->first.width,
                              is_image ? (gsize) sheet->first.height : 0, error))
    return FALSE;
  screen->info = gst_cufft_info_ref (stage->out);
  screen->n_across = setup->shrink.n_across;
  screen->n_down = setup->shrink.n_down;
  return negotiate (element, setup->fps, setup, error);
}

/* A whole waterfall of known length gets about a row a pixel. Otherwise its rows double whenever they are two
 * a pixel. */
static guint64
group_whole (GstCufftElement *element, guint64 first, gsize n_frames)
{
  State *state = element->state;
  guint64 height = (guint64) state->now.screen.sheet.first.height, length;

  if (!state->has_begun || first < state->begin) {
    gboolean has_length =
        !first && !state->was_flushed && gst_cufft_element_count_input (element, &length) && length;
    state->whole_group = has_length ? (length - 1) / height + 1 : 1;
    state->begin = first;
    state->has_begun = TRUE;
  }
  while ((first + n_frames - state->begin) / state->whole_group >= 2 * height)
    state->whole_group *= 2;
  return state->whole_group;
}

/* As when a window is resized. */
static gboolean
wants_other_caps (GstCufftElement *element)
{
  const Setup *now = &((State *) element->state)->now;
  GstVideoInfo video;

  if (!gst_pad_needs_reconfigure (element->srcpad))
    return FALSE;
  g_autoptr (GstCaps) caps = gst_cufft_film_negotiate (element->srcpad, now->fps, &video, NULL);
  return caps && !gst_caps_is_equal (caps, now->caps);
}

static GstFlowReturn
feed (GstCufftElement *element, GstCufftRow *row, const GstCufftChunk *chunk, GstCufftMark mark)
{
  const Setup *now = &((State *) element->state)->now;
  g_autoptr (GError) error = NULL;
  gboolean is_stale = now->screen.is_whole
                          ? now->group && group_whole (element, mark.first, chunk->n_frames) != now->group
                          : wants_other_caps (element);

  if (is_stale && !gst_cufft_setup_describe (element, &error))
    return gst_cufft_error_post (element, error);
  /* The stage gives frames all along, so the outlet cannot know that no picture comes before the end. */
  if (now->screen.is_whole)
    gst_cufft_outlet_push_gap (element->outlet,
                               mark.origin + gst_cufft_mark_elapsed (element->stage->in, mark.first));
  return gst_cufft_outlet_push (element->outlet, row, chunk, mark);
}

static GstFlowReturn
push_news (gpointer element)
{
  State *state = ((GstCufftElement *) element)->state;
  return state->now.screen.has_news
             ? gst_cufft_film_push_now (&state->film, &state->now.screen, state->news_time)
             : GST_FLOW_OK;
}

/* What has come so far is shown before it is forgotten. */
static GstFlowReturn
end_part (GstCufftElement *element)
{
  GstCufftScreen *screen = &((State *) element->state)->now.screen;

  if (screen->is_whole && screen->has_news)
    gst_cufft_warning_post (element,
                            "whole=true: the stream has changed or started again, so it takes more than one "
                            "picture; write them with multifilesink");
  GstFlowReturn flow = push_news (element);
  gst_cufft_screen_wipe (screen);
  return flow;
}

static GstCaps *
open_tail (gpointer data, GError **error)
{
  GstCufftElement *element = data;
  State *state = element->state;
  Setup *now = &state->now, *next = &state->next;
  gboolean is_same_stream = now->in_caps && gst_caps_is_equal (now->in_caps, next->in_caps);
  gboolean has_rows = next->screen.sheet.plot == GST_CUFFT_PLOT_WATERFALL;
  gboolean follows =
      is_same_stream && gst_cufft_screen_can_follow (&next->screen, &now->screen) &&
      (!has_rows || (next->screen.is_whole ? next->group % now->group == 0 : next->group == now->group));

  state->has_begun &= is_same_stream;
  if (!follows)
    end_part (element);
  if (follows ? !gst_cufft_screen_follow (&next->screen, &now->screen,
                                          has_rows ? next->group / now->group : 1, error)
              : !gst_cufft_screen_open (&next->screen, error))
    return NULL;
  setup_clear (now);
  *now = *next;
  *next = (Setup){ 0 };
  gst_cufft_film_set_video (&state->film, &now->video);
  return gst_caps_ref (now->caps);
}

/* Puts frame `f` of `frames` on the screen. */
static gboolean
add_frame (GstCufftElement *element, GstMemory *frames, gsize f, guint64 index, GError **error)
{
  Setup *now = &((State *) element->state)->now;
  g_autoptr (GstMemory) memory = now->shrink.n_rows
                                     ? gst_cufft_shrink_run (&now->shrink, frames, f, element, error)
                                     : gst_memory_ref (frames);
  GstMapInfo map;

  if (!memory || !gst_memory_map (memory, &map, GST_MAP_READ))
    return FALSE;
  gst_cufft_screen_add (&now->screen, index,
                        map.data +
                            (now->shrink.n_rows ? 0 : f * gst_cufft_info_frame_bytes (now->screen.info)));
  gst_memory_unmap (memory, &map);
  return TRUE;
}

static GstFlowReturn
take (gpointer data, GstMemory *frames, gsize n_frames, GstCufftMark mark)
{
  GstCufftElement *element = data;
  State *state = element->state;
  GstCufftScreen *screen = &state->now.screen;
  gboolean is_timed = screen->info->has_time && screen->info->rate > 0;
  GstFlowReturn flow = GST_FLOW_OK;
  g_autoptr (GError) error = NULL;

  for (gsize f = 0; f < n_frames && gst_cufft_flow_is_open (flow); f++) {
    guint64 index = mark.first + f;
    GstClockTime begin = mark.origin + gst_cufft_mark_elapsed (screen->info, index);

    if (gst_cufft_screen_would_lose (screen, index))
      flow = screen->is_whole ? end_part (element) : push_news (element);
    if (!gst_cufft_flow_is_open (flow))
      break;
    if (!screen->has_news)
      state->news_time = is_timed ? begin : screen->is_whole ? 0 : GST_CLOCK_TIME_NONE;
    /* Memory that cannot be mapped has posted its error. */
    if (!add_frame (element, frames, f, index, &error))
      return error ? gst_cufft_error_post (element, error) : GST_FLOW_FLUSHING;
    if (screen->is_whole)
      continue;
    if (is_timed)
      flow = gst_cufft_film_push_due (&state->film, screen, begin,
                                      mark.origin + gst_cufft_mark_elapsed (screen->info, index + 1));
    else if (f + 1 == n_frames || screen->sheet.plot == GST_CUFFT_PLOT_IMAGE)
      flow = push_news (element);
  }
  return flow;
}

static void
flush (gpointer element)
{
  State *state = ((GstCufftElement *) element)->state;

  state->has_begun = FALSE;
  state->was_flushed = TRUE;
  gst_cufft_screen_wipe (&state->now.screen);
  gst_cufft_film_restart (&state->film);
}

GType
gst_cufft_scope_get_type (void)
{
  static const GstCufftTail tail = { GST_CUFFT_FILM_CAPS, GST_CUFFT_TAKES_RESIDENT,
                                     open_tail,           take,
                                     push_news,           flush };
  static const GstCufftElementSpec spec = {
    "GstCufftScope",
    "Scope",
    "Draws spectra as a waterfall, a trace or an image, with labelled axes",
    properties,
    sizeof (Settings),
    describe,
    .feed = feed,
    .free_state = state_free,
    .tail = &tail,
  };
  return gst_cufft_element_register (&spec);
}
