/* A libFuzzer target for each parser; GST_CUFFT_FUZZ names the one to run. Besides what the sanitizers see, a
 * parser must give either a result or an error, and its result must keep the promises of its header. */
#include "formats/numbers.h"
#include "formats/part.h"
#include "formats/reader.h"
#include "packets.h"
#include "tensor/caps.h"
#include "tensor/selection.h"
#include "tensor/window.h"

#include <math.h>

#define MAX_READ_BYTES ((gsize) 1 << 20)

int LLVMFuzzerInitialize (int *argc, char ***argv);
int LLVMFuzzerTestOneInput (const guint8 *data, gsize size_bytes);

typedef struct {
  const gchar *name;
  void (*run) (const guint8 *data, gsize size_bytes);
  const gchar *path; /* of the file that a reader is given, in the current folder */
} Target;

static const Target *target;

/* Passes `has_result` on, and clears the error. */
static gboolean
expect_one_outcome (gboolean has_result, GError **error)
{
  g_assert_true (has_result == !*error);
  g_clear_error (error);
  return has_result;
}

static gchar *
text_of (const guint8 *data, gsize size_bytes)
{
  return g_strndup (size_bytes ? (const gchar *) data : "", size_bytes);
}

/* The next element must see the same stream. */
static void
expect_caps_to_carry (const GstCufftInfo *info)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstCaps) caps = gst_cufft_caps_new (info);
  g_autoptr (GstCufftInfo) again = gst_cufft_caps_parse (caps, &error);

  g_assert_no_error (error);
  g_assert_true (gst_caps_is_fixed (caps));
  g_assert_cmpuint (gst_cufft_info_frame_bytes (again), ==, gst_cufft_info_frame_bytes (info));
  for (guint a = 0; a < info->rank; a++)
    g_assert_cmpstr (again->axes[a].name, ==, info->axes[a].name);
}

static void
write_file (const gchar *path, gconstpointer data, gsize size_bytes)
{
  g_assert_true (
      g_file_set_contents_full (path, data, (gssize) size_bytes, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void
read_ends (const GstCufftReader *reader, const GstCufftRun *run)
{
  gsize n_frames = MIN (run->n_frames, MAX_READ_BYTES / reader->frame_bytes);
  g_autofree guint8 *frames = g_malloc (n_frames * reader->frame_bytes);
  g_autoptr (GError) error = NULL;

  for (guint end = 0; end < 2 && n_frames; end++) {
    gboolean is_read = gst_cufft_reader_read (reader, run->first + end * (run->n_frames - n_frames), n_frames,
                                              frames, FALSE, &error);
    /* Only a library that decodes may find damage later. */
    g_assert_true (expect_one_outcome (is_read, &error) || reader->decode);
  }
}

static void
fuzz_file (const guint8 *data, gsize size_bytes)
{
  g_autoptr (GError) error = NULL;
  guint64 next = 0;

  write_file (target->path, data, size_bytes);
  g_autoptr (GstCufftReader) reader =
      gst_cufft_reader_open (target->path, &(GstCufftReadOptions){ 0 }, &error);
  if (!expect_one_outcome (reader != NULL, &error))
    return;
  expect_caps_to_carry (reader->info);
  for (guint r = 0; r < reader->runs->len; r++) {
    const GstCufftRun *run = &g_array_index (reader->runs, GstCufftRun, r);
    g_assert_true (run->first >= next && run->first + run->n_frames > run->first);
    next = run->first + run->n_frames;
    read_ends (reader, run);
  }
}

static void
fuzz_note (const guint8 *data, gsize size_bytes)
{
  g_auto (GstCufftPart) part = { 0 };
  g_autoptr (GError) error = NULL;

  write_file ("in.sigmf-data" GST_CUFFT_PART_NOTE, data, size_bytes);
  if (expect_one_outcome (gst_cufft_part_load (&part, "in.sigmf-data", &error), &error))
    g_assert_cmpuint (part.index, <, part.count);
}

static void
fuzz_taps (const guint8 *data, gsize size_bytes)
{
  g_autofree gchar *text = text_of (data, size_bytes);
  g_autoptr (GError) error = NULL;
  GstCufftValues values = { 0 };

  if (!expect_one_outcome (gst_cufft_numbers_parse (&values, text, &error), &error))
    return;
  gsize n_parts = values.shape[0] * (values.rank == 2 ? values.shape[1] : 1) * (values.is_complex ? 2 : 1);
  g_assert_cmpuint (n_parts, >, 0);
  for (gsize i = 0; i < n_parts; i++)
    g_assert_true (isfinite (values.data[i]));
  g_free (values.data);
}

static GstCufftInfo *
info_of (const gchar *fields, GError **error)
{
  g_autofree gchar *text = g_strconcat (GST_CUFFT_TENSOR_CAPS ",", fields, NULL);
  g_autoptr (GstCaps) caps = gst_cufft_caps_from_text (text);

  if (caps)
    return gst_cufft_caps_parse (caps, error);
  gst_cufft_refuse (error, "these are not fixed caps");
  return NULL;
}

static void
fuzz_caps (const guint8 *data, gsize size_bytes)
{
  g_autofree gchar *text = text_of (data, size_bytes);
  g_autoptr (GError) error = NULL;
  g_autoptr (GstCufftInfo) info = info_of (text, &error);

  if (expect_one_outcome (info != NULL, &error))
    expect_caps_to_carry (info);
}

static void
expect_within (const GstCufftMap *map, gsize extent)
{
  g_assert_cmpuint (map->size, >, 0);
  g_assert_cmpuint (gst_cufft_map_index (map, 0), <, extent);
  g_assert_cmpuint (gst_cufft_map_index (map, map->size - 1), <, extent);
}

/* Three lines: isel, sel and the stream's caps. */
static void
fuzz_selection (const guint8 *data, gsize size_bytes)
{
  g_autofree gchar *text = text_of (data, size_bytes);
  g_auto (GStrv) lines = g_strsplit (text, "\n", 3);
  g_autoptr (GstCufftInfo) info = g_strv_length (lines) == 3 ? info_of (lines[2], NULL) : NULL;
  g_autoptr (GError) error = NULL;
  const gsize lengths[] = { GST_CUFFT_ENDLESS, 1000 };

  for (guint l = 0; info && l < G_N_ELEMENTS (lengths); l++) {
    g_auto (GstCufftSelection) selection = { 0 };
    if (!expect_one_outcome (
            gst_cufft_selection_parse (&selection, info, lengths[l], lines[0], lines[1], &error), &error))
      continue;
    expect_within (&selection.time.map, lengths[l]);
    g_autoptr (GstCufftInfo) kept = gst_cufft_info_copy (info);
    for (guint a = 0; a < info->rank; a++) {
      expect_within (&selection.axes[a].map, info->axes[a].size);
      if (selection.axes[a].map.size <= MAX_READ_BYTES / sizeof (gdouble))
        gst_cufft_map_apply (&selection.axes[a].map, &kept->axes[a]);
    }
    if (gst_cufft_info_check (kept, NULL))
      expect_caps_to_carry (kept);
  }
}

/* Shapes, and the other small values that people type. */
static void
fuzz_shapes (const guint8 *data, gsize size_bytes)
{
  g_autofree gchar *text = text_of (data, size_bytes);
  g_autoptr (GstCufftInfo) info = gst_cufft_info_new (gst_cufft_format_float (FALSE, FALSE));
  g_autoptr (GError) error = NULL;
  gsize sizes[GST_CUFFT_MAX_RANK], count = 0, n_weights = size_bytes % 16;
  guint rank;

  gst_cufft_info_set_shape (info, (const gsize[]){ 2, 3 }, 2);
  if (expect_one_outcome (gst_cufft_info_set_names (info, text, &error), &error) &&
      gst_cufft_info_check (info, NULL))
    expect_caps_to_carry (info);
  expect_one_outcome (gst_cufft_format_parse (text, &info->format, &error), &error);
  if (expect_one_outcome (gst_cufft_text_shape ("shape", text, sizes, &rank, &error), &error))
    gst_cufft_info_set_shape (info, sizes, rank);
  if (expect_one_outcome (gst_cufft_info_check (info, &error), &error))
    expect_caps_to_carry (info);
  if (expect_one_outcome (gst_cufft_text_bytes ("memory-limit", text, &count, &error), &error))
    g_assert_cmpuint (count, >, 0);

  g_autofree gdouble *weights = gst_cufft_window_new (text, n_weights, size_bytes & 16, &error);
  if (expect_one_outcome (weights != NULL, &error))
    for (gsize i = 0; i < n_weights; i++)
      g_assert_true (isfinite (weights[i]));
}

static const Target targets[] = {
  { "npy", fuzz_file, "in.npy" },
  { "mrc", fuzz_file, "in.mrc" },
  { "sigmf", fuzz_file, "in.sigmf-meta" },
  { "archive", fuzz_file, "in.sigmf" },
  { "wav", fuzz_file, "in.wav" },
  { "netcdf", fuzz_file, "in.nc" },
  { "note", fuzz_note },
  { "taps", fuzz_taps },
  { "caps", fuzz_caps },
  { "selection", fuzz_selection },
  { "shapes", fuzz_shapes },
  { "packets", fuzz_packets },
};

int
LLVMFuzzerInitialize (G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
  static const guint8 samples[4096];

  g_setenv ("GST_REGISTRY_DISABLE", "yes", TRUE);
  gst_init (NULL, NULL);
  GST_DEBUG_CATEGORY_INIT (gst_cufft_debug, "cufft", 0, "fuzzing");
  g_log_set_always_fatal (G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  for (guint t = 0; t < G_N_ELEMENTS (targets); t++)
    if (!g_strcmp0 (g_getenv ("GST_CUFFT_FUZZ"), targets[t].name))
      target = &targets[t];
  if (!target)
    g_error ("GST_CUFFT_FUZZ names no target");
  write_file ("in.sigmf-data", samples, sizeof samples);
  return 0;
}

int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size_bytes)
{
  target->run (data, size_bytes);
  return 0;
}
