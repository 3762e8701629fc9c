/* The library for applications that run gst-cufft's elements: pkg-config gstreamer-cufft-1.0.
 *
 * Call gst_init() first. Any thread may call any function, and none blocks unless it says so. A value that
 * cannot work sets a GError; a NULL or an object of the wrong type is a GLib critical. */
#pragma once

#include <gst/cufft/devicepool.h>
#include <gst/cufft/resident.h>
#include <gst/cufft/tensorinfo.h>
