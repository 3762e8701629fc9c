/* What `isel` and `sel` keep. The indices are those of Python's slices and of masks over numpy.fft.fftfreq.
 */
#include <math.h>

#include "tensor/selection.h"

/* GstCheck logs to a category of its own. */
#undef GST_CAT_DEFAULT
#include "support/suite.h"

#define ENDLESS GST_CUFFT_ENDLESS

static GstCufftAxis *
add_axis (GstCufftInfo *info, const gchar *name, gsize size, gdouble start, gdouble step)
{
  GstCufftAxis *axis = gst_cufft_info_insert_axis (info, info->rank, name, size, NULL);

  axis->start = start;
  axis->step = step;
  return axis;
}

/* One axis of each kind, at 10 frames a second. */
static GstCufftInfo *
info_new (gsize n_bins)
{
  static const gdouble uneven[] = { 5, 1, NAN, 0.7f, 20, 2.1f };
  GstCufftInfo *info = gst_cufft_info_new (gst_cufft_format_float (FALSE, FALSE));

  gst_cufft_info_set_rate (info, 10);
  add_axis (info, "channel", 3, 0, 1)->labels = g_strsplit ("u v a:b", " ", -1);
  add_axis (info, "x", 10, 0, 0.1);
  add_axis (info, "down", 5, 90, -45);
  gst_cufft_axis_set_coords (add_axis (info, "uneven", G_N_ELEMENTS (uneven), 0, 1), uneven, 0);
  add_axis (info, "huge", (gsize) 1 << 39, 1e9, 1);
  GstCufftAxis *bins = add_axis (info, "t_freq", n_bins, 1000, 100);
  bins->unit = "Hz";
  bins->spectrum.length = n_bins;
  return info;
}

typedef struct {
  const gchar *isel, *sel;
  /* The indices kept of the one axis that is named: "1 2 3", "[4]" if it is dropped, and "5 6 7 ... (count)"
   * past ten. Or words of the error, after "!". */
  const gchar *expected;
  gsize n_frames, n_bins; /* 0 for 100 and 8 */
} Case;

static const Case cases[] = {
  { "x=2:5", NULL, "2 3 4" },
  { "x=-3:", NULL, "7 8 9" },
  { "x=:-7", NULL, "0 1 2" },
  { "x=1:99:4", NULL, "1 5 9" },
  { "x=-99:2", NULL, "0 1" },
  { "x=::-3", NULL, "9 6 3 0" },
  { "x=99:6:-1", NULL, "9 8 7" },
  { "x=2:-99:-1", NULL, "2 1 0" },
  { "x=-2:-5:-2", NULL, "8 6" },
  { "x=3::99999999999999999999", NULL, "3" },
  { " x = 3 : 4 ,", NULL, "3" },
  { "x=-1", NULL, "[9]" },
  { "x=9/1/1/-5", NULL, "9 1 1 5" },
  { "freq=1:3", NULL, "1 2" },
  { "time=-2:", NULL, "98 99" },
  { "time=1/5/9", NULL, "1 5 9", ENDLESS },
  { "time=4::2", NULL, "4 6 8 ... (2305843009213693950)", ENDLESS },
  { "x=5:5", NULL, "!empty: x has the indices 0 to 9" },
  { "x=2:5:-1", NULL, "!empty" },
  { "x=10", NULL, "!10 is out of range" },
  { "x=-11", NULL, "!-11 is out of range" },
  { "x=::0", NULL, "!cannot be 0" },
  { "x=0.5", NULL, "!use sel" },
  { "x=1:2:3:4", NULL, "!start:stop:step" },
  { "x", NULL, "!as in x=0:64" },
  { "y=1", NULL, "!no axis y" },
  { "x=1", "x=0.1", "!selected twice" },
  { "time=:-1", NULL, "!length is unknown", ENDLESS },
  { "time=::-1", NULL, "!forwards" },
  { "time=90/5", NULL, "!forwards" },
  { "time=5/5", NULL, "!forwards" },

  /* 3 * 0.1 and 7 * 0.1 both round to more than the number typed. */
  { NULL, "x=0.3:0.7", "3 4 5 6 7" },
  { NULL, "x=0.301:0.699", "4 5 6" },
  { NULL, "x=:0.1", "0 1" },
  { NULL, "x=0.8:", "8 9" },
  { NULL, "x=0.44", "[4]" },
  { NULL, "x=0.86/-0.04", "9 0" },
  { NULL, "freq=800:1100", "6 7 0 1" },
  { NULL, "freq=:", "4 5 6 7 0 1 2 3" },
  { NULL, "freq=:", "4 5 6 0 1 2 3", .n_bins = 7 },
  { NULL, "freq=:", "0", .n_bins = 1 },
  { NULL, "freq=890", "[7]" },
  { NULL, "freq=1400", "[3]" },
  { NULL, "down=-45:45", "3 2 1" },
  { NULL, "down=80", "[0]" },
  { NULL, "uneven=0.7:2.1", "3 1 5" },
  { NULL, "uneven=2:", "5 0 4" },
  { NULL, "uneven=13", "[4]" },
  { NULL, "huge=2e9:2000000002", "1000000000 1000000001 1000000002" },
  { NULL, "channel=v", "[1]" },
  { NULL, "channel=v/u", "1 0" },
  { NULL, "channel=a:b", "[2]" },
  { NULL, "time=0.3:0.5", "3 4 5", ENDLESS },
  { NULL, "time=1e9", "[10000000000]", ENDLESS },
  { NULL, "time=1:", "10 11 12 ... (4611686018427387894)", ENDLESS },
  { NULL, "time=9.8:", "98 99" },
  { NULL, "freq=2e3:3e3", "!empty: t_freq has 8 values from 600 to 1300 Hz" },
  { NULL, "x=0.31:0.39", "!empty" },
  { NULL, "x=0.7:0.3", "!lower end must come first" },
  { NULL, "freq=100", "!100 is outside" },
  { NULL, "time=-5", "!runs from 0 s", ENDLESS },
  { NULL, "freq=1kHz", "!no unit" },
  { NULL, "x=0:1:2", "!only isel" },
  { NULL, "channel=w", "!u, v, a:b" },
};

static void
describe_pick (GString *text, const GstCufftPick *pick)
{
  const GstCufftMap *map = &pick->map;

  g_string_append (text, pick->drops ? "[" : "");
  for (gsize j = 0; j < (map->size > 10 ? 3 : map->size); j++)
    g_string_append_printf (text, "%s%zu", j ? " " : "", gst_cufft_map_index (map, j));
  if (map->size > 10)
    g_string_append_printf (text, " ... (%zu)", map->size);
  g_string_append (text, pick->drops ? "]" : "");
}

GST_START_TEST (keeps_or_refuses)
{
  const Case *row = &cases[__i__];
  g_autoptr (GstCufftInfo) info = info_new (row->n_bins ? row->n_bins : 8);
  g_autoptr (GError) error = NULL;
  g_autoptr (GString) kept = g_string_new (NULL);
  g_auto (GstCufftSelection) selection;

  if (!gst_cufft_selection_parse (&selection, info, row->n_frames ? row->n_frames : 100, row->isel, row->sel,
                                  &error)) {
    fail_unless (row->expected[0] == '!' && strstr (error->message, row->expected + 1), "%s", error->message);
    return;
  }
  for (guint a = 0; a <= info->rank; a++) {
    const GstCufftPick *pick = a < info->rank ? &selection.axes[a] : &selection.time;
    if (!gst_cufft_map_is_all (&pick->map) || pick->map.size == 1)
      describe_pick (kept, pick);
  }
  fail_unless_equals_string (kept->str, row->expected);
}
GST_END_TEST

GST_START_TEST (both_lists_apply_together)
{
  g_autoptr (GstCufftInfo) info = info_new (8);
  g_auto (GstCufftSelection) selection;

  fail_unless (gst_cufft_selection_parse (&selection, info, 100, "x=:4,time=7", "down=0:,channel=v", NULL));
  fail_unless (selection.axes[0].drops && selection.time.drops);
  fail_unless_equals_uint64 (selection.axes[1].map.size, 4);
  fail_unless_equals_uint64 (selection.axes[2].map.size, 3);
  fail_unless (gst_cufft_map_is_all (&selection.axes[3].map));
}
GST_END_TEST

int
main (int argc, char **argv)
{
  for (guint c = 0; c < G_N_ELEMENTS (cases); c++) {
    g_autofree gchar *name = g_strdup_printf ("%s/%u/%s", cases[c].sel ? "sel" : "isel", c,
                                              cases[c].sel ? cases[c].sel : cases[c].isel);
    suite_add_row (name, keeps_or_refuses, (gint) c, SUITE_ONCE);
  }
  suite_add (both_lists_apply_together, SUITE_ONCE);
  return suite_main (argc, argv);
}
