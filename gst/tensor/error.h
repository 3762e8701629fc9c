/* Errors that a user can cause. A message names the value, the cause and what would work. */
#pragma once

#include <gst/gst.h>

GST_DEBUG_CATEGORY_EXTERN (gst_cufft_debug);
#define GST_CAT_DEFAULT gst_cufft_debug
/* Before anything is logged; it may be called again. */
void gst_cufft_debug_init (void);

/* Sets `error` for a setting or an input that cannot work. Returns FALSE. */
gboolean gst_cufft_refuse (GError **error, const gchar *format, ...) G_GNUC_PRINTF (2, 3);

/* Sets `error` for a device, a file or memory that failed. Returns FALSE. */
gboolean gst_cufft_fail (GError **error, const gchar *format, ...) G_GNUC_PRINTF (2, 3);

/* Sets `error` for working memory that ran out, so that less work at a time may succeed. Returns FALSE. */
gboolean gst_cufft_run_out (GError **error, const gchar *format, ...) G_GNUC_PRINTF (2, 3);

/* Whether `error`, which may be NULL, is of that kind. */
gboolean gst_cufft_ran_out (const GError *error);

/* Fails unless the host would grant this much, for a step whose allocations cannot fail but by aborting. */
gboolean gst_cufft_check_room (const gchar *purpose, gsize size_bytes, GError **error);

/* The outermost bin that holds `element`, or else the element itself. Unref it. */
GstElement *gst_cufft_pipeline_of (gpointer element);

/* Posts `error` on the bus, and returns what the streaming thread should return. That is FLUSHING, which
 * stops a source quietly; after ERROR it would post a second, vaguer error and push EOS. */
GstFlowReturn gst_cufft_error_post (gpointer element, const GError *error);

void gst_cufft_warning_post (gpointer element, const gchar *format, ...) G_GNUC_PRINTF (2, 3);
