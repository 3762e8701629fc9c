/* A constant array that a step multiplies by: a window, an operand or a mask. */
#pragma once

#include "plan/pass.h"

typedef struct {
  gsize sizes[GST_CUFFT_MAX_DIMS]; /* along each axis: all of it, or 1 where the table repeats */
  gboolean is_complex;
  GBytes *values; /* doubles in C order, owned */
} GstCufftTable;

/* Zeros for a table that may be as long as a user says; free them. */
gdouble *gst_cufft_table_values_new (gsize n_values, GError **error);

/* A real table along one axis. Takes `values`. */
GstCufftTable gst_cufft_table_along (guint axis, gdouble *values, gsize size);

/* Keeps what `map` keeps along `axis`. */
void gst_cufft_table_take (GstCufftTable *table, guint axis, const GstCufftMap *map);

/* The values times `gain`, as the floats of a pass. Fills in the format and strides of `array`. */
GBytes *gst_cufft_table_encode (const GstCufftTable *table, gdouble gain, gboolean is_double,
                                GstCufftArray *array);

/* Whether the table is real, lies along one axis, and has one `value` at all positions but the first and
 * last. */
gboolean gst_cufft_table_is_level (const GstCufftTable *table, guint *axis, gdouble *value);

/* No value's magnitude is above this. */
gdouble gst_cufft_table_bound (const GstCufftTable *table);
