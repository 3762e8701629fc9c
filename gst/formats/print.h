/* What the text formats share. Numbers print the same in every locale. */
#pragma once

#include "formats/writer.h"

/* With enough digits to read back as the same value of `type`. What is not finite is nan, inf or -inf. */
void gst_cufft_print_number (GString *text, gdouble value, GstCufftType type);

/* Writes `text` out and empties it: always with `is_last`, and otherwise once it is long. */
gboolean gst_cufft_print_flush (GstCufftWriter *writer, GString *text, gboolean is_last, GError **error);

/* Moves `index` to the frame's next sample in C order. Returns how many axes have started again from 0. */
guint gst_cufft_print_advance (const GstCufftInfo *info, gsize *index);
