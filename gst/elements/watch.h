/* Tells an element whether an error has been posted anywhere in its pipeline. */
#pragma once

#include <gst/gst.h>

/* How many times errors have been seen, since the first call for the pipeline that holds `element`. Only a
 * change means anything. Any thread. */
guint gst_cufft_watch_errors (gpointer element);
