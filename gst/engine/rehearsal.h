/* Pays a row's first-time costs before its data comes. */
#pragma once

#include "engine/row.h"

/* Prepares the row, and runs it on zeros, with every member and with chunks of every order of magnitude. That
 * loads its kernels and makes streams, memory, and a library's plan for each batch. Blocks, and sets the
 * counts of the pool and the stages back to 0. */
gboolean gst_cufft_row_rehearse (GstCufftRow *row, gboolean stays_resident, GError **error);
