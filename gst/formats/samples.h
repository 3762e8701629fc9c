/* Samples from one format to another, for files. Not for the bulk of a job: it goes a value at a time. */
#pragma once

#include "tensor/format.h"

/* Stored component `index` of `data`, where a complex sample has two. */
gdouble gst_cufft_samples_get (GstCufftFormat format, const guint8 *data, gsize index);

/* Writes (x - zero) * scale. Both formats are real or both complex, and `to_format` is not cs4. */
void gst_cufft_samples_recode (GstCufftFormat to_format, guint8 *to, GstCufftFormat from_format,
                               const guint8 *from, gsize n_samples, gdouble zero, gdouble scale);

/* `format` with s24 widened to s32 and s4 to s8, which other programs know. */
GstCufftFormat gst_cufft_samples_unpacked (GstCufftFormat format);

/* Turns 64-bit integers into doubles, in place. */
void gst_cufft_samples_from_int64 (guint8 *data, gsize n_values, gboolean is_unsigned, gboolean big_endian);
