/* The levels that a picture shows: rows of floats, each with the index that it has in the stream. NaN stands
 * for what is missing. One thread at a time. */
#pragma once

#include "tensor/error.h"

typedef struct {
  gsize row_size, max_rows;
  guint64 first, end; /* the indices of the rows that it holds; equal while it is empty */
  gfloat *rows;       /* a ring */
} GstCufftHistory;

gboolean gst_cufft_history_init (GstCufftHistory *history, gsize row_size, gsize max_rows, GError **error);
void gst_cufft_history_clear (GstCufftHistory *history);

/* Row `index`, from `first` up to `end`. */
static inline gfloat *
gst_cufft_history_row (const GstCufftHistory *history, guint64 index)
{
  return history->rows + index % history->max_rows * history->row_size;
}

/* Stores a row, or raises the one of that index to it. Rows that it skips are missing, and the oldest give
 * way. An index before `first` starts afresh. */
void gst_cufft_history_add (GstCufftHistory *history, guint64 index, const gfloat *row);

/* Makes each `factor` rows one, their maximum, whose index is theirs over `factor`. */
gboolean gst_cufft_history_merge (GstCufftHistory *history, guint64 factor, GError **error);

/* The maximum of each pair, into `levels`. It is missing only where both are. */
void gst_cufft_history_raise (gfloat *levels, const gfloat *by, gsize n);
