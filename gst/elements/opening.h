/* How our sources start and stop. They do not use start() and stop(), since GstBaseSrc adds a second, vaguer
 * error to a start() that fails. */
#pragma once

#include "elements/properties.h"

typedef struct {
  const GstCufftProperty *properties;
  gsize settings_offset, settings_bytes;
  /* On the way to PAUSED, with a snapshot of the settings. It may block. */
  gboolean (*open) (gpointer element, gconstpointer settings, GError **error);
  /* On the way back to READY, and after an `open` that has failed. */
  void (*close) (gpointer element);
} GstCufftOpening;

/* The change_state of `parent_class` between those two. It posts the error of `open`. */
GstStateChangeReturn gst_cufft_opening_change_state (const GstCufftOpening *opening, gpointer parent_class,
                                                     GstElement *element, GstStateChange transition);
