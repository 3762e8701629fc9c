/* Files of numbers, as windows and operands come. */
#include "formats/values.h"

/* GstCheck logs to a category of its own. */
#undef GST_CAT_DEFAULT
#include "support/suite.h"

static const struct {
  const gchar *name, *text;
  const gchar *expected; /* "SHAPE: VALUES" with a c after a complex shape, or "!" and a part of the error */
} rows[] = {
  { "savetxt", "# taps\n1.000000000000000000e+00\n-2.5e-01\n", "2: 1 -0.25" },
  { "one-number", "7", "1: 7" },
  { "row", "1,-1, 2\n", "3: 1 -1 2" },
  { "row-of-two", "1,2\n", "2: 1 2" },
  { "table", "1.5 2\t3\r\n\r\n4 5 6\r\n", "2x3: 1.5 2 3 4 5 6" },
  { "whole-numbers", "1,2,3\n4,5,6\n", "2x3: 1 2 3 4 5 6" },
  { "old-mac", "1\r2\r3", "3: 1 2 3" },
  { "savetxt-complex", " (1.0e+00+2.0e+00j)\n (3.0e+00+-4.0e+00j)\n", "2c: 1 2 3 -4" },
  { "numpy-print", "[[1. +2.j 3. -4.j\n  0. +1.j]\n [5. +0.j 6. +0.j\n  7. +0.j]]",
    "2x3c: 1 2 3 -4 0 1 5 0 6 0 7 0" },
  { "python", "taps = np.array([1, 2,\n  3])\n", "3: 1 2 3" },
  { "json", "[\n  [1, 2],\n  [3, 4]\n]\n", "2x2: 1 2 3 4" },
  { "matlab", "% lowpass\nh = [1 2; 3 4];\n", "2x2: 1 2 3 4" },
  { "matlab-display", "ans =\n\n   1.0000 + 2.0000i   0.0000 - 1.0000i\n", "2c: 1 2 0 -1" },
  { "matlab-csv", "1+2i,3i,4\n", "3c: 1 2 0 3 4 0" },
  { "fortran", "1.5D-1 2d0", "2: 0.15 2" },
  { "gnu-radio-designer", "restype,fir\nfs,32000.0\nntaps,3\ntaps,0.25,0.5,0.25\n", "3: 0.25 0.5 0.25" },
  { "gnu-radio-pairs", "(1,2), (3.5,-4)\n", "2c: 1 2 3.5 -4" },
  { "tuple", "(0.5, 0.25)\n", "2: 0.5 0.25" },
  { "pandas", ",0\n0,0.5\n1,0.25\n", "2: 0.5 0.25" },
  { "spreadsheet",
    "\xef\xbb\xbf"
    "64 tap filter,,\n2024-01-31,,\n\"a\",\"b\",\n\"1.5\",\"2\",\n,,\n3,\xe2\x88\x92"
    "4,\n",
    "2x2: 1.5 2 3 -4" },
  { "decimal-commas", "a;b\n1,5;2\n3;-4,25\n", "2x2: 1.5 2 3 -4.25" },
  { "decimal-column", "0,05\n0,5\n", "2: 0.05 0.5" },
  { "decimal-column-with-a-whole", "0,5\n1\n0,5\n", "3: 0.5 1 0.5" },
  { "decimal-quoted", "\"0,5\"\n\"0,25\"\n", "2: 0.5 0.25" },
  { "ambiguous-comma", "0,5\n0,25\n", "!\"0,5\" may be" },
  { "thousands", "\"1,234.5\"\n\"2.5\"\n", "!line 1 has both" },
  { "thousands-with-points", "1;2\n1.234,5;6\n", "!line 2 has both" },
  { "ragged", "1 2\n\n3\n", "!line 3 has 1 numbers" },
  { "empty-cell", "1,,3\n", "!empty cell" },
  { "typo", "1\n2x\n", "!line 2: \"2x\"" },
  { "typo-in-the-first-line", "O.5\n2\n", "!line 1: \"O.5\"" },
  { "missing-first-value", "gain\nn/a\n2\n", "!line 2: \"n/a\"" },
  { "spoilt-first-row", "a,b\nabout 0.5,1\n2,3.5\n", "!line 2: \"about\"" },
  { "spreadsheet-error", "1\n#DIV/0!\n2\n", "!line 2: \"#DIV/0!\"" },
  { "empty-cell-in-a-column", "1\n\"\"\n2\n", "!line 2 has an empty cell" },
  { "accountant", "1\n(2.5)\n", "!line 2: (2.5)" },
  { "header-like-a-number", "information\n1\n2\n", "2: 1 2" },
  { "not-finite-pair", "(1,2)\n(9e312,2)\n", "!\"9e312\"" },
  { "not-finite", "nan\n1\n", "!\"nan\"" },
  { "three-deep", "[[[1]]]", "!.npy" },
  { "only-words", "no taps here\n", "!no numbers" },
  { "empty", "", "!empty" },
};

static gchar *
load (const gchar *path)
{
  g_autoptr (GError) error = NULL;
  GstCufftValues values;

  if (!gst_cufft_values_load (&values, path, G_MAXSIZE, &error)) {
    fail_unless (g_str_has_prefix (error->message, path), "%s", error->message);
    return g_strconcat ("!", error->message, NULL);
  }
  GString *text = g_string_new (NULL);
  gsize n_parts = values.is_complex ? 2 : 1;
  for (guint a = 0; a < values.rank; a++) {
    g_string_append_printf (text, "%s%zu", a ? "x" : "", values.shape[a]);
    n_parts *= values.shape[a];
  }
  g_string_append (text, values.is_complex ? "c:" : ":");
  for (gsize i = 0; i < n_parts; i++)
    g_string_append_printf (text, " %g", values.data[i]);
  g_free (values.data);
  return g_string_free (text, FALSE);
}

static void
expect (const gchar *path, const gchar *content, gssize size_bytes, const gchar *expected)
{
  fail_unless (g_file_set_contents (path, content, size_bytes, NULL));
  g_autofree gchar *result = load (path);
  fail_unless (*expected == '!' ? *result == '!' && strstr (result, expected + 1)
                                : g_str_equal (result, expected),
               "got \"%s\", not \"%s\"", result, expected);
}

GST_START_TEST (text)
{
  expect ("in.txt", rows[__i__].text, -1, rows[__i__].expected);
}
GST_END_TEST

GST_START_TEST (array_files)
{
  static const gchar npy[] =
      "\x93NUMPY\1\0\x38\0{'descr': '|i1', 'fortran_order': True, 'shape': (2, 3)}\1\2\3\4\5\xff";

  expect ("in.npy", npy, sizeof npy - 1, "2x3: 1 3 5 2 4 -1");
  expect ("in.npy", npy, sizeof npy - 2, "!cut short");
  expect ("in.cs8", "\x40\xc0\0\x20", 4, "2c: 0.5 -0.5 0 0.25");
  expect ("in.bin", "\0\0\x80\x3f", 4, "!neither");
}
GST_END_TEST

int
main (int argc, char **argv)
{
  for (guint i = 0; i < G_N_ELEMENTS (rows); i++) {
    g_autofree gchar *name = g_strconcat ("text/", rows[i].name, NULL);
    suite_add_row (name, text, (gint) i, SUITE_ONCE);
  }
  suite_add (array_files, SUITE_ONCE);
  return suite_main (argc, argv);
}
