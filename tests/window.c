/* The named windows, against scipy.signal.get_window. */
#include <math.h>

#include "tensor/window.h"

/* GstCheck logs to a category of its own. */
#undef GST_CAT_DEFAULT
#include "support/suite.h"

static const struct {
  gsize n, index;
  gboolean symmetric;
} places[] = { { 2, 0 }, { 17, 1 }, { 17, 10 }, { 32, 29 }, { 20, 2, TRUE } };

/* SciPy 1.10's weights at those places. */
static const struct {
  const gchar *spec;
  gdouble weights[G_N_ELEMENTS (places)];
} windows[] = {
  { "none", { 1, 1, 1, 1, 1 } },
  { "hann", { 0, 0.0337638852978221, 0.925108567864807, 0.0842651938487273, 0.105429745301803 } },
  { "hamming",
    { 0.0800000000000001, 0.111062774473996, 0.931099882435622, 0.157523978340829, 0.176995365677659 } },
  { "blackman",
    { -1.38777878078145e-17, 0.0128845986754748, 0.88076763632693, 0.0348798684379345, 0.0450685842730672 } },
  { "blackmanharris",
    { 6.0000000000001e-05, 0.0026340909336119, 0.835798745670991, 0.00909587329447843, 0.0127945728500338 } },
  { "nuttall",
    { 0.000362800000000038, 0.00364256817078048, 0.839394792603385, 0.0111960148728326, 0.01535979444871 } },
  { "flattop",
    { -0.000421051000000001, -0.00463180222946522, 0.681494665852601, -0.0133406186639722,
      -0.0176745730527569 } },
  { "bartlett", { 0, 0.117647058823529, 0.823529411764706, 0.1875, 0.210526315789474 } },
  { "kaiser:8.6",
    { 0.00133251399790242, 0.0156852178211577, 0.880914987134014, 0.0367369025488894, 0.046593519350064 } },
  { "tukey:0.25", { 0, 0.453865820268349, 1, 0.853553390593274, 0.939736875603244 } },
  { "tukey", { 0, 0.130495541389671, 1, 0.308658283817455, 0.3772572564296 } },
  { "gaussian:3",
    { 0.945959468906765, 0.0439369336234074, 0.882496902584595, 8.36483472297275e-05, 0.0439369336234074 } },
  { "chebwin:100",
    { 0.500010000100001, 0.0127886050945172, 0.87980316260701, 0.0172898945485465, 0.0326807391618199 } },
  { "chebwin:25",
    { 0.559584833968547, 0.384636671071294, 0.969952221503738, 0.446649706993166, 0.473853731633312 } },
};

GST_START_TEST (weights_are_scipys)
{
  for (guint w = 0; w < G_N_ELEMENTS (windows); w++) {
    for (guint p = 0; p < G_N_ELEMENTS (places); p++) {
      g_autofree gdouble *weights =
          gst_cufft_window_new (windows[w].spec, places[p].n, places[p].symmetric, NULL);
      gdouble got = weights[places[p].index];
      /* SciPy's own rounding reaches 1e-14. */
      fail_unless (fabs (got - windows[w].weights[p]) < 1e-13, "%s of %zu has %.15g at %zu, not %.15g",
                   windows[w].spec, places[p].n, got, places[p].index, windows[w].weights[p]);
    }
    g_autofree gdouble *single = gst_cufft_window_new (windows[w].spec, 1, FALSE, NULL);
    fail_unless (single[0] == 1, "%s of one sample is %g", windows[w].spec, single[0]);
  }
}
GST_END_TEST

/* At an odd length the Nyquist frequency is the top of a side lobe, and all of those are equally high. */
GST_START_TEST (a_long_chebwin_has_its_attenuation)
{
  const gsize n = (1 << 20) + 1;
  g_autofree gdouble *weights = gst_cufft_window_new ("chebwin:100", n, TRUE, NULL);
  gdouble sum = 0, alternating = 0;

  for (gsize i = 0; i < n; i++) {
    sum += weights[i];
    alternating += i % 2 ? -weights[i] : weights[i];
  }
  gdouble attenuation = 20 * log10 (sum / fabs (alternating));
  fail_unless (fabs (attenuation - 100) < 1e-6, "the side lobes are %.9f dB down", attenuation);
}
GST_END_TEST

GST_START_TEST (names_differ_from_files)
{
  fail_unless (gst_cufft_window_is_named ("Hann"));
  fail_unless (gst_cufft_window_is_named ("KAISER:oops"));
  fail_if (gst_cufft_window_is_named ("hann.npy"));
  fail_if (gst_cufft_window_is_named (""));
}
GST_END_TEST

GST_START_TEST (a_bad_window_says_what_would_work)
{
  static const gchar *const cases[][2] = {
    { "han", "blackmanharris" },  { "kaiser", "kaiser:8.6" },  { "kaiser:1e9", "0 to 700" },
    { "tukey:25", "0 to 1" },     { "gaussian:0", "above 0" }, { "chebwin:nan", "chebwin:100" },
    { "hann:2", "no parameter" },
  };

  for (guint c = 0; c < G_N_ELEMENTS (cases); c++) {
    g_autoptr (GError) error = NULL;
    g_autofree gdouble *weights = gst_cufft_window_new (cases[c][0], 8, FALSE, &error);
    fail_if (weights, "%s was taken", cases[c][0]);
    fail_unless (strstr (error->message, cases[c][0]) && strstr (error->message, cases[c][1]), "%s",
                 error->message);
  }
}
GST_END_TEST

int
main (int argc, char **argv)
{
  suite_add (weights_are_scipys, SUITE_ONCE);
  suite_add (a_long_chebwin_has_its_attenuation, SUITE_ONCE);
  suite_add (names_differ_from_files, SUITE_ONCE);
  suite_add (a_bad_window_says_what_would_work, SUITE_ONCE);
  return suite_main (argc, argv);
}
