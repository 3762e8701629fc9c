/* Arrays that the application has given an element in place of a file. Each has a name that is good in the
 * whole process, since a window's name travels in the caps to cufftjoin. Any thread may call any function. */
#pragma once

#include "tensor/info.h"

/* Keeps `data`, one frame of `info`, until `owner` goes or gives another under the same `key`. Returns its
 * name; free it. */
gchar *gst_cufft_arrays_give (GObject *owner, const gchar *key, const GstCufftInfo *info, GBytes *data);

/* New references to the array called `name`, or to the one that has replaced it; NULL if there is none. */
GBytes *gst_cufft_arrays_find (const gchar *name, GstCufftInfo **info);
