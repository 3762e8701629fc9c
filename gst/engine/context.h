/* The GstContext through which an application gives one pool to several pipelines. */
#pragma once

#include "engine/pool.h"

/* A persistent context that holds a reference to `pool`. */
GstContext *gst_cufft_context_new (GstCufftPool *pool);

/* The pool that the application has given `element`, as a new reference; or NULL. It asks on the bus, so call
 * it with no object lock held. */
GstCufftPool *gst_cufft_context_find_pool (gpointer element);
