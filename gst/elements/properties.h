/* Properties bound to the members of a struct, so that no element has a setter of its own.
 *
 * Ranges are as wide as the type and choices are text, because GObject only warns about a value out of range:
 * an element checks its settings when it starts, and posts an error that says what would work. */
#pragma once

#include <gst/gst.h>

/* A number whose absence means something. */
typedef struct {
  gdouble value;
  gboolean given;
} GstCufftOptional;

typedef enum {
  GST_CUFFT_PROPERTY_TEXT,     /* gchar *; empty text counts as the default */
  GST_CUFFT_PROPERTY_FLAG,     /* gboolean */
  GST_CUFFT_PROPERTY_INT,      /* gint */
  GST_CUFFT_PROPERTY_INT64,    /* gint64 */
  GST_CUFFT_PROPERTY_NUMBER,   /* gdouble */
  GST_CUFFT_PROPERTY_OPTIONAL, /* GstCufftOptional */
  GST_CUFFT_PROPERTY_REPORT,   /* a GstStructure that `read` sets; read-only */
  GST_CUFFT_PROPERTY_COUNT,    /* a guint64 that `read` sets; read-only */
} GstCufftPropertyKind;

typedef struct {
  const gchar *name; /* NULL ends a table */
  const gchar *blurb;
  GstCufftPropertyKind kind;
  gsize offset;      /* in the settings struct */
  gdouble number;    /* the default of a flag or a number */
  const gchar *text; /* the default of text */
  void (*read) (gpointer element, GValue *value);
} GstCufftProperty;

/* Gives `klass` the properties of `table`, which must outlive it, for a settings struct that lies
 * `settings_offset` bytes into each instance. Members are set and read under the object lock. */
void gst_cufft_properties_install (gpointer klass, const GstCufftProperty *table, gsize settings_offset);

/* A snapshot of the `size_bytes` of `settings`, which belong to `element`, that needs no lock. Clear it. */
void gst_cufft_properties_copy (const GstCufftProperty *table, gpointer element, gconstpointer settings,
                                gpointer copy, gsize size_bytes);

/* Whether `pspec`, which gst_cufft_properties_install() made, is an optional number that reads as 0 only
 * because it has not been set. */
gboolean gst_cufft_properties_is_unset (gpointer element, GParamSpec *pspec);

/* Frees the text in a settings struct. */
void gst_cufft_properties_clear (const GstCufftProperty *table, gpointer settings);
