/* device=manual holds each job's first launch until the test lets it go on or fail. */
#pragma once

#include <glib.h>

typedef struct {
  gfloat first_value; /* of the chunk, which is in f32, so that the test can tell jobs apart */
  GAsyncQueue *verdict;
} ManualLaunch;

#define MANUAL_RUN GINT_TO_POINTER (1)
#define MANUAL_FAIL GINT_TO_POINTER (2)

/* The test hangs a GAsyncQueue on the registry under this key, and pops a ManualLaunch for each job that
 * waits. Without one, no job waits. */
#define MANUAL_QUEUE "manual-launches"
