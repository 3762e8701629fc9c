#include "elements/survey.h"
#include "elements/properties.h"
#include "tensor/arrays.h"

#define QUERY "cufft-shard"

/* The settings that change no result. */
static const gchar *const unsigned_properties[] = {
  "backlog", "device", "frames", "latency", "location", "memory-limit", "scratch", "shard", "threads", NULL,
};

void
gst_cufft_survey_ask (GstCufftSurvey *survey, GstPad *srcpad)
{
  g_autoptr (GstQuery) query = gst_query_new_custom (
      GST_CUFFT_QUERY_IN_STREAM, gst_structure_new (QUERY, "survey", G_TYPE_POINTER, survey, NULL));

  survey->needed = (GstCufftSpan){ 0 };
  survey->is_answered = survey->has_failed = FALSE;
  gst_pad_peer_query (srcpad, query);
  /* A sink that discards its input does not answer. */
  if (!survey->is_answered)
    survey->needed = survey->share;
}

GstCufftSurvey *
gst_cufft_survey_of_query (GstQuery *query)
{
  const GstStructure *structure = gst_query_get_structure (query);
  GstCufftSurvey *survey = NULL;

  if (structure && gst_structure_has_name (structure, QUERY))
    gst_structure_get (structure, "survey", G_TYPE_POINTER, &survey, NULL);
  return survey;
}

void
gst_cufft_survey_need (GstCufftSurvey *survey, GstCufftSpan needed)
{
  GstCufftSpan before = survey->needed;

  survey->is_answered = TRUE;
  if (gst_cufft_span_is_empty (before))
    survey->needed = needed;
  else if (!gst_cufft_span_is_empty (needed))
    survey->needed = (GstCufftSpan){ MIN (before.first, needed.first), MAX (before.end, needed.end) };
}

void
gst_cufft_survey_sign (GstCufftSurvey *survey, const gchar *text)
{
  g_autofree gchar *both = g_strconcat (survey->job, text, NULL);
  g_autofree gchar *digest = g_compute_checksum_for_string (G_CHECKSUM_SHA256, both, -1);

  g_strlcpy (survey->job, digest, sizeof survey->job);
}

void
gst_cufft_survey_sign_file (GstCufftSurvey *survey, const GStatBuf *file)
{
  g_autofree gchar *text =
      g_strdup_printf ("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT ".%ld", (gint64) file->st_size,
                       (gint64) file->st_mtim.tv_sec, file->st_mtim.tv_nsec);

  gst_cufft_survey_sign (survey, text);
}

/* A setting that names a file stands for that file, wherever each machine has it. */
void
gst_cufft_survey_sign_element (GstCufftSurvey *survey, gpointer element)
{
  guint n_specs;
  g_autofree GParamSpec **specs = g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &n_specs);

  gst_cufft_survey_sign (survey, G_OBJECT_TYPE_NAME (element));
  for (guint i = 0; i < n_specs; i++) {
    if (specs[i]->owner_type != G_OBJECT_TYPE (element) || !(specs[i]->flags & G_PARAM_WRITABLE) ||
        g_strv_contains (unsigned_properties, specs[i]->name))
      continue;
    g_auto (GValue) value = G_VALUE_INIT;
    GStatBuf file;
    g_object_get_property (element, specs[i]->name, &value);
    g_autofree gchar *text = gst_value_serialize (&value);
    const gchar *path = G_VALUE_HOLDS_STRING (&value) ? g_value_get_string (&value) : NULL;
    g_autoptr (GstCufftInfo) info = NULL;
    g_autoptr (GBytes) array = path ? gst_cufft_arrays_find (path, &info) : NULL;
    g_autofree gchar *digest = array ? g_compute_checksum_for_bytes (G_CHECKSUM_SHA256, array) : NULL;
    if (digest)
      gst_cufft_survey_sign (survey, digest);
    else if (path && g_stat (path, &file) == 0 && S_ISREG (file.st_mode))
      gst_cufft_survey_sign_file (survey, &file);
    else
      gst_cufft_survey_sign (survey,
                             text && !gst_cufft_properties_is_unset (element, specs[i]) ? text : "unset");
  }
}
