#include "support/checks.h"

#include "tensor/caps.h"

Run *
checks_process (gconstpointer data, gsize size_bytes, const gchar *format, ...)
{
  va_list args;

  va_start (args, format);
  g_autofree gchar *elements = g_strdup_vprintf (format, args);
  va_end (args);

  Run *run = run_new (RUN_IN " ! %s ! " RUN_OUT, elements);
  run_feed (run, "in", data, size_bytes, 0);
  run_expect_success (run);
  return run;
}

const gfloat *
checks_floats (const RunTap *tap, gsize n)
{
  fail_unless (tap->bytes->len == n * sizeof (gfloat), "%u bytes came out, not %zu floats", tap->bytes->len,
               n);
  return (const gfloat *) tap->bytes->data;
}

void
checks_expect_same (const RunTap *got, const RunTap *wanted, gdouble relative)
{
  gsize n = wanted->bytes->len / sizeof (gfloat);
  const gfloat *a = checks_floats (got, n), *b = checks_floats (wanted, n);
  gdouble largest = 0;

  for (gsize i = 0; i < n; i++)
    largest = fmax (largest, fabsf (b[i]));
  fail_unless (largest > 0, "there is nothing to compare");
  for (gsize i = 0; i < n; i++)
    if (!(fabsf (a[i] - b[i]) <= relative * largest))
      ck_abort_msg ("float %zu is %.9g, not %.9g", i, a[i], b[i]);
}

gsize
checks_argmax (const gfloat *values, gsize n)
{
  gsize best = 0;

  for (gsize i = 1; i < n; i++)
    if (values[i] > values[best])
      best = i;
  return best;
}

gdouble
checks_coord (const RunTap *tap, guint a, gsize index)
{
  g_autoptr (GstCufftInfo) info = gst_cufft_caps_parse (tap->caps, NULL);

  fail_unless (info && a < info->rank, "the caps have no axis %u", a);
  return gst_cufft_axis_coord (&info->axes[a], index);
}

gfloat *
checks_noise (gsize n)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  gfloat *values = g_new (gfloat, n);

  for (gsize i = 0; i < n; i++)
    values[i] = g_rand_double_range (rand, -1, 1);
  return values;
}

gfloat *
checks_tone (gsize n, gdouble cycles)
{
  gfloat *pairs = g_new (gfloat, 2 * n);

  for (gsize j = 0; j < n; j++) {
    pairs[2 * j] = cos (2 * G_PI * cycles * j);
    pairs[2 * j + 1] = sin (2 * G_PI * cycles * j);
  }
  return pairs;
}

guint64
checks_stat (const Run *run, const gchar *field)
{
  const GstStructure *stats = run_structure (run, "cufft-stats");
  const GValue *value = stats ? gst_structure_get_value (stats, field) : NULL;
  guint64 sum = 0;

  fail_unless (value, "%s\nposts no statistics with %s", run->description, field);
  if (!GST_VALUE_HOLDS_ARRAY (value))
    return G_VALUE_HOLDS_UINT (value) ? g_value_get_uint (value) : g_value_get_uint64 (value);
  for (guint i = 0; i < gst_value_array_get_size (value); i++)
    sum += g_value_get_uint64 (gst_value_array_get_value (value, i));
  return sum;
}

void
checks_expect_file (const gchar *path, gconstpointer data, gsize size_bytes)
{
  g_autofree gchar *contents = NULL;
  gsize length;

  fail_unless (g_file_get_contents (path, &contents, &length, NULL), "there is no %s", path);
  fail_unless (length == size_bytes && memcmp (contents, data, length) == 0, "%s holds other bytes", path);
}
