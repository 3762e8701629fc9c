/* The fuzz target for datagrams, through the parser and the sequence tracker. */
#pragma once

#include <glib.h>

/* Four bytes of settings, and then datagrams, each behind a byte for its delay and one for its length. */
void fuzz_packets (const guint8 *data, gsize size_bytes);
