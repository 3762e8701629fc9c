/* Angles as 64-bit fractions of a turn. Whole turns fall off the top, so a phase is as exact after days as at
 * the start. */
#pragma once

#include <complex.h>
#include <glib.h>

static inline double complex
gst_cufft_phase_of_turns (guint64 turns)
{
  return cexp (I * 2 * G_PI * 0x1p-64 * (gdouble) (gint64) turns);
}
