/* How far the sources that feed a pad have come. EOS does not tell: an interrupted source sends it too. */
#pragma once

#include <gst/gst.h>

typedef struct {
  gboolean has_length; /* some source knows where it ends */
  gchar *unfinished;   /* "filesrc0 stopped at 10 of 20 bytes" for one that is not there, or NULL. Free it */
} GstCufftUpstream;

/* Queries every source upstream of `sinkpad`. Any thread; hold no lock. */
GstCufftUpstream gst_cufft_upstream_ask (GstPad *sinkpad);

/* The sink pads that feed `srcpad` from within its element or, for a ghost pad, from the other side. Unref
 * it. */
GPtrArray *gst_cufft_upstream_inputs (GstPad *srcpad);
