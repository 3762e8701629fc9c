/* The table of pipelines that are compared with the reference. */
#pragma once

#include <glib.h>

typedef struct {
  const gchar *name;
  gsize n_frames; /* of noise that go in */
  /* It starts with caps, or with a cufftchunk that describes raw bytes. A file such as cf32-4x16.npy is made
   * from its name. What stands before a cufftcombine feeds both of its pads, with different noise. */
  const gchar *pipeline;
  const gchar *second; /* if not NULL, this feeds the second pad instead */
} Row;

/* An array of Row that lasts as long as the program. GST_CUFFT_TEST_ROWS may name a file whose lines, each a
 * count of frames and a pipeline, replace the table. */
const GArray *rows_get (void);
