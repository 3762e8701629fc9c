/* SciPy's windows, as scipy.signal.get_window gives them. */
#pragma once

#include "tensor/error.h"

/* TRUE if `spec` ("hann", "kaiser:8.6") starts with the name of a window, in any letter case. */
gboolean gst_cufft_window_is_named (const gchar *spec);

/* `n` weights, periodic unless `symmetric`; free them. An error for an unknown name lists the known ones. */
gdouble *gst_cufft_window_new (const gchar *spec, gsize n, gboolean symmetric, GError **error);
