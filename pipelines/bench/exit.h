/* How the benchmark's programs end on an error. */
#pragma once

#include <glib.h>
#include <stdlib.h>

/* Any thread may call it. */
static inline void
exit_on (const GError *error)
{
  if (error) {
    g_printerr ("%s\n", error->message);
    _Exit (EXIT_FAILURE);
  }
}
