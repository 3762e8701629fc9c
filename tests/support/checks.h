/* Short ways to run a pipeline on a few values, and to check what comes out. */
#pragma once

#include <math.h>

#include "support/run.h"

#define expect_near(got, wanted, slack) \
  G_STMT_START \
  { \
    gdouble got_ = (got), wanted_ = (wanted); \
    if (!(fabs (got_ - wanted_) <= (slack))) \
      ck_abort_msg ("%s is %.10g, not %.10g within %g", #got, got_, wanted_, (gdouble) (slack)); \
  } \
  G_STMT_END

/* Feeds `data` to the elements, and checks that they reach the end with no error or warning. */
Run *checks_process (gconstpointer data, gsize size_bytes, const gchar *format, ...) G_GNUC_PRINTF (3, 4);

/* What `tap` saw, which must be exactly `n` floats. */
const gfloat *checks_floats (const RunTap *tap, gsize n);

/* Checks that two taps saw the same floats, within `relative` times the largest. */
void checks_expect_same (const RunTap *got, const RunTap *wanted, gdouble relative);

gsize checks_argmax (const gfloat *values, gsize n);

/* The coordinate of `index` on axis `a` of the caps that `tap` saw. */
gdouble checks_coord (const RunTap *tap, guint a, gsize index);

/* `n` seeded floats from -1 to 1; free them. */
gfloat *checks_noise (gsize n);

/* exp (2 pi i cycles j) for j below `n`, as pairs of floats; free them. */
gfloat *checks_tone (gsize n, gdouble cycles);

/* A number in the statistics that the run posted at its end. An array is added up. */
guint64 checks_stat (const Run *run, const gchar *field);

/* Checks that a file holds exactly these bytes. */
void checks_expect_file (const gchar *path, gconstpointer data, gsize size_bytes);
