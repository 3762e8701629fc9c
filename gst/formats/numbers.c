#include "formats/numbers.h"

#include <math.h>

#define SPACES " \t"
/* Room for an empty line behind each number, and a heading. */
#define MAX_LINES (2 * GST_CUFFT_MAX_TEXT_VALUES + 1024)
#define EMPTY_CELL "line %u has an empty cell; write 0 for a zero"

typedef struct {
  GArray *parts; /* real and imaginary in turn */
  gboolean is_complex;
  gboolean decimal_comma;
  gsize n_rows, n_columns;
} Table;

static void
blank (gchar *at, gsize length)
{
  memset (at, ' ', length);
}

/* After a digit, % is a percentage and not MATLAB's comment; #DIV/0! and #N/A are a spreadsheet's errors. */
static gboolean
is_comment (const gchar *line, const gchar *at)
{
  if (*at == '#') {
    gchar after = at[1 + strspn (at + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0")];
    return !g_str_has_prefix (at, "#N/A") && !(g_ascii_isupper (at[1]) && (after == '!' || after == '?'));
  }
  return (*at == '%' && (at == line || !g_ascii_isdigit (at[-1]))) || (at[0] == '/' && at[1] == '/');
}

/* Cuts `text` into lines with no comments or spaces around them. Empty ones stay, for the numbering.
 * It stops one past the limit. */
static GPtrArray *
split_lines (gchar *text)
{
  GPtrArray *lines = g_ptr_array_new ();

  for (gchar *at = text; *(at += strcspn (at, "\xef\xc2\xe2")); at++)
    if (g_str_has_prefix (at, "\xef\xbb\xbf")) {
      blank (at, 3);
    } else if (g_str_has_prefix (at, "\xc2\xa0")) {
      blank (at, 2);
    } else if (g_str_has_prefix (at, "\xe2\x88\x92")) { /* a typeset minus */
      blank (at, 2);
      at[2] = '-';
    }
  while (*text && lines->len <= MAX_LINES) {
    gchar *line = text, *end = text + strcspn (text, "\r\n");
    text = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    line += strspn (line, " ");
    for (gchar *at = line; *at; at++)
      if (is_comment (line, at)) {
        *at = '\0';
        break;
      }
    g_ptr_array_add (lines, g_strchomp (line));
  }
  return lines;
}

/* Reads a real or an imaginary number, and moves `*at` past it. */
static gboolean
read_term (gchar **at, gdouble *value, gboolean *is_imaginary)
{
  gchar *end;

  *value = g_ascii_strtod (*at, &end);
  if (end == *at)
    return FALSE;
  /* Fortran writes 1.5D-3. */
  if ((*end == 'D' || *end == 'd') && g_ascii_isdigit (end[1 + (end[1] == '-' || end[1] == '+')])) {
    *end = 'e';
    *value = g_ascii_strtod (*at, &end);
  }
  *is_imaginary = *end && strchr ("ijIJ", *end);
  *at = end + *is_imaginary;
  return TRUE;
}

/* Reads 1.5, 2j, 1+2j, NumPy's 1+-2j and 1. +2.j, or MATLAB's 1 - 2i. */
static gboolean
read_number (gchar **at, gdouble z[2], gboolean *is_complex)
{
  gboolean is_imaginary;
  gdouble value;

  if (!read_term (at, &value, &is_imaginary))
    return FALSE;
  z[!is_imaginary] = 0;
  z[is_imaginary] = value;
  *is_complex |= is_imaginary;

  gchar *sign = *at + strspn (*at, " ");
  if (is_imaginary || (*sign != '+' && *sign != '-'))
    return TRUE;

  gchar *rest = sign + 1;
  if (read_term (&rest, &value, &is_imaginary) && is_imaginary) {
    z[1] = *sign == '-' ? -value : value;
    *is_complex = TRUE;
    *at = rest;
  }
  return TRUE;
}

/* C++ and GNU Radio print a complex number as (1,2). A whole row such as (1, 2, 3) is a tuple. */
static gboolean
read_pair (gchar **at, gdouble z[2])
{
  gchar *comma, *end;

  if (**at != '(')
    return FALSE;
  z[0] = g_ascii_strtod (*at + 1, &comma);
  if (comma == *at + 1 || *comma != ',' || comma[1] == ' ')
    return FALSE;
  z[1] = g_ascii_strtod (comma + 1, &end);
  if (end == comma + 1 || *end != ')' || !isfinite (z[0]) || !isfinite (z[1]))
    return FALSE;
  *at = end + 1;
  return TRUE;
}

static gboolean
end_row (Table *table, guint line, GError **error)
{
  gsize n_values = table->parts->len / 2 - table->n_rows * table->n_columns;

  if (n_values && table->n_rows && n_values != table->n_columns)
    return gst_cufft_refuse (error, "line %u has %zu numbers, but the rows before it have %zu", line,
                             n_values, table->n_columns);
  if (n_values) {
    table->n_columns = n_values;
    table->n_rows++;
  }
  return TRUE;
}

/* What may stand before a line's first number: nothing, or the start of an assignment such as "h = [". */
static gchar *
skip_lead (gchar *line)
{
  gchar *bracket = strchr (line, '[');
  const gchar *before = bracket;

  while (before && before > line && before[-1] == ' ')
    before--;
  return before && before > line && (before[-1] == '=' || before[-1] == '(') ? bracket : line;
}

#define PUNCTUATION SPACES ",;|[](){}\"'"

static gboolean
matches (const gchar *pattern, const gchar *text)
{
  return g_regex_match_simple (pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static gboolean
is_title (const gchar *line)
{
  return matches ("[a-z]{3} +[a-z]{3}|^\\W*\\d+-\\d+-\\d", line);
}

static gboolean
starts_with_number (gchar *line)
{
  gchar *at = skip_lead (line);
  gboolean is_complex = FALSE;
  gdouble z[2];

  at += strspn (at, PUNCTUATION);
  return read_number (&at, z, &is_complex) && (!g_ascii_isalpha (*at) || g_ascii_isdigit (at[-1])) &&
         !is_title (line);
}

/* A first row with a missing or mistyped number, or with full-width digits, must not pass for a header. */
static gboolean
is_spoilt_row (const gchar *line)
{
  return !is_title (line) &&
         matches ("^\"?(#|n/?a\\b|null\\b|none\\b)|^\"\"$|\\.\\d|\\xef\\xbc[\\x90-\\x99]", line);
}

/* Lines are rows. Inside brackets, where NumPy wraps its lines, a row ends at a semicolon or a closing
 * bracket. */
static gboolean
read_line (Table *table, gchar *at, guint line, gint *depth, GError **error)
{
  const gchar *start = at;
  gboolean has_value = FALSE, has_hole = FALSE, after_separator = TRUE;

  if (g_str_equal (at, "\"\""))
    return gst_cufft_refuse (error, EMPTY_CELL, line);
  if (table->decimal_comma)
    g_strdelimit (at, ",", '.');
  for (at = skip_lead (at); *at;) {
    gchar *begin = at;
    gdouble z[2];
    if (read_pair (&at, z)) {
      table->is_complex = TRUE;
    } else if (strchr (PUNCTUATION, *at)) {
      gboolean is_separator = strchr (",;|\t", *at) != NULL;
      has_hole |= is_separator && after_separator && has_value && *at != '\t';
      after_separator |= is_separator;
      if ((*at == ']' || (*at == ';' && *depth > 0)) && !end_row (table, line, error))
        return FALSE;
      if ((*depth += (*at == '[') - (*at == ']')) > 2)
        return gst_cufft_refuse (error, "line %u nests lists three deep; save such an array as .npy", line);
      at++;
      continue;
    } else if (!read_number (&at, z, &table->is_complex) || (*at && !strchr (PUNCTUATION, *at)) ||
               !isfinite (z[0]) || !isfinite (z[1])) {
      return gst_cufft_refuse (error, "line %u: \"%.*s\" is not a finite number", line,
                               (gint) MIN (strcspn (begin, PUNCTUATION), 40), begin);
    }
    if (begin > start && begin[-1] == '(' && *at == ')' && g_ascii_isdigit (*begin) &&
        g_ascii_isdigit (at[-1]))
      return gst_cufft_refuse (
          error,
          "line %u: (%.*s) may be an accountant's negative number; write it with a sign or "
          "without the parentheses",
          line, (gint) (at - begin), begin);
    if (has_hole)
      return gst_cufft_refuse (error, EMPTY_CELL, line);
    if (table->parts->len >= GST_CUFFT_MAX_TEXT_VALUES * 2)
      return gst_cufft_refuse (error, "it is past the limit of 2^24 numbers in text; save it as .npy");
    g_array_append_vals (table->parts, z, 2);
    has_value = TRUE;
    after_separator = FALSE;
  }
  return *depth > 0 || end_row (table, line, error);
}

/* Commas are decimal where something else parts the columns, or where they cannot be parting them. Two
 * columns of whole numbers look just like one column with decimal commas, and are refused. */
static gboolean
find_decimal_comma (Table *table, gchar **lines, guint n_lines, GError **error)
{
  g_autoptr (GRegex) cells =
      g_regex_new ("^(?:[\\s;|\"]*+[-+]?\\d++(?:,\\d++)?+(?:[eE][-+]?\\d++)?+(?![^\\s;|\"]))*+[\\s;|\"]*+$",
                   G_REGEX_RAW, 0, NULL);
  g_autoptr (GRegex) sure = g_regex_new (
      ",0\\d|,\\d+[eE]|\\d\"?[\\s;|]+\"?[-+\\d]|\"[-+]?\\d+,|^[^,\\d]*+\\d[^,]*+$", G_REGEX_RAW, 0, NULL);
  const gchar *example = NULL;
  guint n_rows = 0;

  for (guint i = 0; i < n_lines; i++) {
    if (!g_regex_match (cells, lines[i], 0, NULL)) {
      table->decimal_comma = FALSE;
      return TRUE;
    }
    table->decimal_comma |= g_regex_match (sure, lines[i], 0, NULL);
    if (strchr (lines[i], ',') && !n_rows++)
      example = lines[i];
  }
  if (table->decimal_comma || n_rows < 2)
    return TRUE;
  return gst_cufft_refuse (error,
                           "\"%.40s\" may be one number with a decimal comma or two numbers; write "
                           "decimal points, or a space after each comma",
                           example);
}

/* A comma that is neither decimal nor parts the columns: 1.234,5;6 or "1,234.5". */
static gboolean
check_grouping (gchar **lines, guint first, guint end, GError **error)
{
  g_autoptr (GRegex) grouped = g_regex_new (
      "^(?=.*[;\t]\\s*[-+.\\d])[^[(]*\\d,\\d|\"[-+]?[\\d.]+,\\d[\\d.,]*\"", G_REGEX_RAW, 0, NULL);

  for (guint i = first; i < end; i++)
    if (strchr (lines[i], ',') && g_regex_match (grouped, lines[i], 0, NULL))
      return gst_cufft_refuse (error,
                               "line %u has both points and commas in its numbers; write decimal points, and "
                               "nothing between thousands",
                               i + 1);
  return TRUE;
}

static void
take_values (GstCufftValues *values, Table *table, gboolean has_index)
{
  gsize n_parts = table->is_complex ? 2 : 1, n_columns = table->n_columns - (gsize) has_index;
  gdouble *to = values->data = g_new (gdouble, table->n_rows * n_columns * n_parts);

  for (gsize i = 0; i < table->n_rows * table->n_columns; i++)
    for (gsize part = 0; part < n_parts && (!has_index || i % table->n_columns); part++)
      *to++ = g_array_index (table->parts, gdouble, 2 * i + part);
  values->is_complex = table->is_complex;
  values->rank = table->n_rows > 1 && n_columns > 1 ? 2 : 1;
  values->shape[0] = values->rank == 2 ? table->n_rows : table->n_rows * n_columns;
  values->shape[1] = values->rank == 2 ? n_columns : 0;
}

/* pandas writes an index column 0, 1, ... under an empty heading. */
static gboolean
has_index_column (const Table *table)
{
  for (gsize row = 0; row < table->n_rows; row++)
    if (g_array_index (table->parts, gdouble, 2 * row * table->n_columns) != (gdouble) row)
      return FALSE;
  return table->n_columns > 1;
}

gboolean
gst_cufft_numbers_parse (GstCufftValues *values, gchar *text, GError **error)
{
  gboolean has_commas = strchr (text, ',') != NULL;
  g_autoptr (GPtrArray) all = split_lines (text);
  g_autoptr (GArray) parts = g_array_new (FALSE, FALSE, sizeof (gdouble));
  gchar **lines = (gchar **) all->pdata;
  Table table = { parts };
  guint first = 0, end = all->len;
  gboolean has_empty_heading = FALSE, is_designed = FALSE;
  gint depth = 0;

  if (all->len > MAX_LINES)
    return gst_cufft_refuse (error, "it is past the limit of 2^25 lines of text; save it as .npy");
  /* GNU Radio's filter designer writes its settings, and the taps on a line of their own. */
  for (guint i = 0; i < all->len; i++)
    if (g_str_has_prefix (lines[i], "taps,") && starts_with_number (lines[i] + strlen ("taps,"))) {
      lines[i] += strlen ("taps,");
      first = i;
      end = i + 1;
      is_designed = TRUE;
    }
  for (; first < end; first++) {
    gboolean is_heading =
        lines[first][0] == ',' && first + 1 < end && g_str_has_prefix (lines[first + 1], "0,");
    has_empty_heading |= is_heading;
    if (!is_heading &&
        (starts_with_number (lines[first]) || g_str_has_suffix (skip_lead (lines[first]), "[")))
      break;
  }
  if (first > 0 && first < end && is_spoilt_row (lines[first - 1]) && !is_designed)
    first--;
  if (has_commas && first < end && !has_empty_heading &&
      !find_decimal_comma (&table, lines + first, end - first, error))
    return FALSE;
  if (has_commas && !table.decimal_comma && !check_grouping (lines, first, end, error))
    return FALSE;
  for (guint i = first; i < end; i++)
    if (!read_line (&table, lines[i], i + 1, &depth, error))
      return FALSE;
  if (!end_row (&table, end, error))
    return FALSE;
  if (!table.n_rows)
    return gst_cufft_refuse (error, "it holds no numbers");
  take_values (values, &table, has_empty_heading && has_index_column (&table));
  return TRUE;
}
