/* Memory that stands for what a row would make of a chunk. Mapping it runs the row. */
#pragma once

#include "engine/row.h"

typedef struct {
  GstCufftRow *row;
  GstCufftChunk chunk;
  GstElement *element;
} GstCufftDeferred;

/* Takes `chunk`. The row must not end in an average. Errors in mapping are posted on `element`. */
GstMemory *gst_cufft_deferred_new (GstCufftRow *row, GstCufftChunk chunk, gpointer element);

/* What `buffer` stands for, if it is one whole deferred memory; else NULL. */
const GstCufftDeferred *gst_cufft_deferred_peek (GstBuffer *buffer);
