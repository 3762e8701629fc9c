/* The small values that people type. Each error starts with `what`=`text`. Independent of the locale. */
#pragma once

#include "tensor/error.h"
#include "tensor/kinds.h"

/* The place of `text` among `choices` ("mean|max|min"), in any letter case. */
gboolean gst_cufft_text_choice (const gchar *what, const gchar *text, const gchar *choices, gint *index,
                                GError **error);

/* "256x64": up to GST_CUFFT_MAX_RANK sizes of 1 or more. Empty text has rank 0. */
gboolean gst_cufft_text_shape (const gchar *what, const gchar *text, gsize *sizes, guint *rank,
                               GError **error);

/* "512M": a count of bytes, in powers of 1024. */
gboolean gst_cufft_text_bytes (const gchar *what, const gchar *text, gsize *size_bytes, GError **error);

/* "y,x" or "y:x": distinct names. Free with g_strfreev. */
GStrv gst_cufft_text_names (const gchar *what, const gchar *text, GError **error);

/* TRUE if all of `text`, but for spaces around it, is one finite number. */
gboolean gst_cufft_text_number (const gchar *text, gdouble *value);
