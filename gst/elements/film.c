#include "elements/film.h"

#include "elements/link.h"

#define DEFAULT_WIDTH 1024
#define DEFAULT_HEIGHT 640
/* Times are rounded down, and a frame rate is a fraction near the stream's rate. */
#define SLACK GST_USECOND

GstCaps *
gst_cufft_film_negotiate (GstPad *srcpad, gdouble fps, GstVideoInfo *video, GError **error)
{
  g_autoptr (GstCaps) own = gst_pad_get_pad_template_caps (srcpad);
  g_autoptr (GstCaps) wanted = gst_pad_peer_query_caps (srcpad, NULL);
  g_autoptr (GstCaps) caps = gst_caps_intersect_full (own, wanted, GST_CAPS_INTERSECT_FIRST);
  gint width, height, fps_n, fps_d;

  if (!gst_caps_is_empty (caps)) {
    caps = gst_caps_make_writable (gst_caps_truncate (caps));
    GstStructure *structure = gst_caps_get_structure (caps, 0);
    gboolean has_height = gst_structure_get_int (structure, "height", &height);

    gst_structure_fixate_field_string (structure, "format", "BGRx");
    gst_structure_fixate_field_nearest_int (
        structure, "width", has_height ? height * DEFAULT_WIDTH / DEFAULT_HEIGHT : DEFAULT_WIDTH);
    if (gst_structure_get_int (structure, "width", &width))
      gst_structure_fixate_field_nearest_int (structure, "height", width * DEFAULT_HEIGHT / DEFAULT_WIDTH);
    gst_util_double_to_fraction (fps, &fps_n, &fps_d);
    gst_structure_fixate_field_nearest_fraction (structure, "framerate", fps_n, fps_d);
    if (gst_structure_has_field (structure, "pixel-aspect-ratio"))
      gst_structure_fixate_field_nearest_fraction (structure, "pixel-aspect-ratio", 1, 1);
    caps = gst_caps_fixate (caps);
    if (gst_video_info_from_caps (video, caps))
      return g_steal_pointer (&caps);
  }
  g_autofree gchar *text = gst_caps_to_string (wanted);
  gst_cufft_refuse (error,
                    "the pictures are video/x-raw of up to 16384x16384, but the next element takes %.200s: "
                    "put videoconvert in between",
                    text);
  return NULL;
}

/* What the sinks have said. Under the pad's object lock. */
typedef struct _GstCufftDisplay {
  gboolean keeps_time; /* only a sink that waits for the clock reports on the quality of service */
  GstClockTime latency;
} Display;

static GstPadProbeReturn
on_upstream_event (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Display *display = data;

  GST_OBJECT_LOCK (pad);
  display->keeps_time |= GST_EVENT_TYPE (info->data) == GST_EVENT_QOS;
  if (GST_EVENT_TYPE (info->data) == GST_EVENT_LATENCY)
    gst_event_parse_latency (info->data, &display->latency);
  GST_OBJECT_UNLOCK (pad);
  return GST_PAD_PROBE_OK;
}

void
gst_cufft_film_init (GstCufftFilm *film, GstPad *srcpad)
{
  *film = (GstCufftFilm){ srcpad, .display = g_atomic_rc_box_new0 (Display) };
  film->probe = gst_pad_add_probe (srcpad, GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, on_upstream_event,
                                   g_atomic_rc_box_acquire (film->display), g_atomic_rc_box_release);
  gst_cufft_film_restart (film);
}

void
gst_cufft_film_clear (GstCufftFilm *film)
{
  gst_pad_remove_probe (film->pad, film->probe);
  g_atomic_rc_box_release (film->display);
  g_clear_pointer (&film->converter, gst_video_converter_free);
}

static GstVideoInfo
drawn_video (const GstCufftFilm *film)
{
  GstVideoInfo drawn;

  gst_video_info_set_format (&drawn, GST_VIDEO_FORMAT_BGRx, (guint) film->video.width,
                             (guint) film->video.height);
  drawn.fps_n = film->video.fps_n;
  drawn.fps_d = film->video.fps_d;
  drawn.interlace_mode = film->video.interlace_mode;
  return drawn;
}

/* The time of the picture after `n_later` more. */
static GstClockTime
next_time (const GstCufftFilm *film, guint64 n_later)
{
  if (!GST_CLOCK_TIME_IS_VALID (film->origin) || !film->video.fps_n)
    return film->origin;
  return film->origin + gst_util_uint64_scale (film->n_pictures + n_later,
                                               (guint64) film->video.fps_d * GST_SECOND,
                                               (guint64) film->video.fps_n);
}

static void
start_grid (GstCufftFilm *film, GstClockTime origin)
{
  film->origin = origin;
  film->n_pictures = 0;
}

void
gst_cufft_film_set_video (GstCufftFilm *film, const GstVideoInfo *video)
{
  start_grid (film, next_time (film, 0));
  film->video = *video;

  GstVideoInfo drawn = drawn_video (film);
  g_clear_pointer (&film->converter, gst_video_converter_free);
  if (GST_VIDEO_INFO_FORMAT (video) != GST_VIDEO_FORMAT_BGRx)
    film->converter = gst_video_converter_new (&drawn, &film->video, NULL);
}

void
gst_cufft_film_restart (GstCufftFilm *film)
{
  start_grid (film, GST_CLOCK_TIME_NONE);
  film->is_discont = TRUE;
}

/* The padding of its rows holds no stale bytes. */
static GstBuffer *
picture_new (const GstVideoInfo *video, GstVideoFrame *frame, GError **error)
{
  gpointer data = g_try_malloc0 (video->size);

  if (!data) {
    gst_cufft_fail (error, "no memory for a picture of %dx%d", video->width, video->height);
    return NULL;
  }
  GstBuffer *picture = gst_buffer_new_wrapped (data, video->size);
  gst_video_frame_map (frame, (GstVideoInfo *) video, picture, GST_MAP_READWRITE);
  return picture;
}

static GstBuffer *
draw (GstCufftFilm *film, GstCufftScreen *screen, GError **error)
{
  const GstVideoInfo video = drawn_video (film);
  GstVideoFrame from, to;
  g_autoptr (GstBuffer) drawn = picture_new (&video, &from, error);
  GstBuffer *picture = NULL;

  if (!drawn)
    return NULL;
  if (gst_cufft_screen_draw (screen, GST_VIDEO_FRAME_PLANE_DATA (&from, 0), error))
    picture = film->converter ? picture_new (&film->video, &to, error) : gst_buffer_ref (drawn);
  if (picture && film->converter) {
    gst_video_converter_frame (film->converter, &from, &to);
    gst_video_frame_unmap (&to);
  }
  gst_video_frame_unmap (&from);
  return picture;
}

/* A radio on a pipe or a network has a clock of its own and may stall, and once it has fallen behind, a video
 * sink would drop all of its pictures as late. Such a picture is stamped to be shown at once. */
static GstClockTime
catch_up (const GstCufftFilm *film, GstClockTime time)
{
  GstElement *element = GST_PAD_PARENT (film->pad);
  GstState state;

  GST_OBJECT_LOCK (film->pad);
  const Display display = *film->display;
  GST_OBJECT_UNLOCK (film->pad);
  gst_element_get_state (element, &state, NULL, 0);
  if (!GST_CLOCK_TIME_IS_VALID (time) || !display.keeps_time || state != GST_STATE_PLAYING)
    return time;

  g_autoptr (GstEvent) event = gst_pad_get_sticky_event (film->pad, GST_EVENT_SEGMENT, 0);
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  GstClockTime now = gst_element_get_current_running_time (element), latency = 0;
  const GstSegment *segment;

  /* The sinks may have told their latency before the stream began. */
  if (!display.latency && gst_pad_query (film->pad, query))
    gst_query_parse_latency (query, NULL, &latency, NULL);
  latency = MAX (latency, display.latency);
  if (!event || !GST_CLOCK_TIME_IS_VALID (now) || now < latency)
    return time;
  gst_event_parse_segment (event, &segment);
  now = gst_segment_position_from_running_time (segment, GST_FORMAT_TIME, now - latency);
  return GST_CLOCK_TIME_IS_VALID (now) ? MAX (now, time) : time;
}

/* `picture` is drawn if it is NULL, and shares its pixels with what is pushed. */
static GstFlowReturn
push_next (GstCufftFilm *film, GstCufftScreen *screen, GstBuffer **picture)
{
  g_autoptr (GError) error = NULL;
  GstClockTime time = next_time (film, 0);

  if (!*picture && !(*picture = draw (film, screen, &error)))
    return gst_cufft_error_post (GST_PAD_PARENT (film->pad), error);
  GstBuffer *buffer = gst_buffer_copy (*picture);
  GST_BUFFER_PTS (buffer) = catch_up (film, time);
  if (next_time (film, 1) != time)
    GST_BUFFER_DURATION (buffer) = next_time (film, 1) - time;
  if (film->is_discont)
    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DISCONT);
  film->is_discont = FALSE;
  film->n_pictures++;
  return gst_pad_push (film->pad, buffer);
}

GstFlowReturn
gst_cufft_film_push_due (GstCufftFilm *film, GstCufftScreen *screen, GstClockTime begin, GstClockTime end)
{
  g_autoptr (GstBuffer) picture = NULL;
  GstClockTime next = next_time (film, 0), period = next_time (film, 1) - next;
  GstFlowReturn flow = GST_FLOW_OK;

  /* After a gap, or a step back, the grid starts afresh. */
  if (!period || next + period <= begin || next > end + 2 * period)
    start_grid (film, begin);
  if (!film->video.fps_n)
    return push_next (film, screen, &picture);
  while (gst_cufft_flow_is_open (flow) && next_time (film, 0) + MIN (SLACK, (end - begin) / 2) < end)
    flow = push_next (film, screen, &picture);
  return flow;
}

GstFlowReturn
gst_cufft_film_push_now (GstCufftFilm *film, GstCufftScreen *screen, GstClockTime time)
{
  g_autoptr (GstBuffer) picture = NULL;

  if (!GST_CLOCK_TIME_IS_VALID (film->origin))
    start_grid (film, time);
  return push_next (film, screen, &picture);
}
