/* The highest local maxima of an array on the host, placed between its samples. */
#pragma once

#include "tensor/info.h"

/* Of the frames of `info`, which are real floats with ascending coordinates; one channel at a time. */
typedef struct _GstCufftMaxima GstCufftMaxima;

/* A peak is at least `threshold`, and at least `distance` samples from any higher one along some axis. */
GstCufftMaxima *gst_cufft_maxima_new (const GstCufftInfo *info, gsize count, gdouble threshold,
                                      gsize distance, GError **error);
void gst_cufft_maxima_free (GstCufftMaxima *maxima);

/* Fills `count` rows with a coordinate for each axis and then a value, the highest first and NaN where peaks
 * run out. Returns how many it found. One thread at a time. */
gsize gst_cufft_maxima_find (GstCufftMaxima *maxima, const guint8 *values, gdouble *rows);
