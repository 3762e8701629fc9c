/* Numbers in text, as NumPy, MATLAB, GNU Radio and spreadsheets save them. */
#pragma once

#include "formats/values.h"

#define GST_CUFFT_MAX_TEXT_VALUES (1u << 24)

/* One row or one column gives rank 1, and a table rank 2. `text` is UTF-8 or ASCII, and is overwritten. */
gboolean gst_cufft_numbers_parse (GstCufftValues *values, gchar *text, GError **error);
