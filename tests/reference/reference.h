/* A naive model of the elements in double precision, which shares no code with the plugin. It reads the text
 * of a pipeline and applies each step to a whole stream in memory. Beside each value it carries a bound on
 * the error that the plugin's precision allows. */
#pragma once

#include <complex.h>
#include <gst/gst.h>
#include <math.h>

#define REF_MAX_AXES 10

typedef struct {
  double complex value;
  gdouble slack;
} RefValue;

/* One position on an axis. */
typedef struct {
  gdouble coord; /* NAN where the manual promises none */
  gsize bin;     /* its index before any selection */
} RefTick;

typedef struct {
  const gchar *name; /* interned */
  gsize size;
  RefTick *ticks;
  gdouble step; /* of the samples, also after they are transformed */
  /* Of a spectrum: */
  gsize length;
  gboolean onesided, shifted, is_calibrated;
  gdouble norm_gain, window_sum, window_energy;
} RefAxis;

typedef struct {
  gchar kind; /* 'u', 's' or 'f' */
  guint bits;
  gboolean is_complex, big_endian;
} RefFormat;

/* Axis 0 is time; it has size 1 once time has ended. */
typedef struct {
  guint rank;
  RefAxis axes[REF_MAX_AXES];
  RefValue *values;
  gboolean is_complex, is_double, is_signal, has_time;
  gdouble rate;     /* 0 for none, NAN where the manual promises none */
  gboolean is_late; /* frames at the start have been left out */
  gdouble center_frequency;
  gdouble
      dropped_gains[2]; /* the calibration of single bins that were picked: as a spectrum, and as a density */
  const gchar *format;  /* interned; NULL where the manual leaves the plugin the choice */
  gboolean is_packed;   /* the last step was a conversion, to these stored values: */
  gdouble zero, scale;  /* value * scale + zero */
} RefStream;

/* Where the samples of a frame lie in memory, and what they mean. */
typedef struct {
  RefFormat format;
  gdouble zero, scale;
  gsize skip_bytes, frame_bytes;
  GArray *offsets;  /* of each sample, as gsize */
  RefStream *frame; /* one frame, with no meaningful values */
} RefLayout;

/* ---- steps.c ---- */

/* The steps of a pipeline, each a GstStructure of strings that is named after its element or media type. */
GPtrArray *ref_steps_parse (const gchar *pipeline);
const gchar *ref_text (const GstStructure *step, const gchar *key, const gchar *otherwise);
gboolean ref_is (const GstStructure *step, const gchar *key, const gchar *text);
gdouble ref_number (const GstStructure *step, const gchar *key, gdouble otherwise);
guint ref_shape (const gchar *text, gsize *sizes);
/* Applies step `at`. `second` is the other input of cufftcombine. Writes the files that the step names. */
void ref_apply (RefStream *stream, const GPtrArray *steps, guint at, const RefStream *second);

/* ---- stream.c ---- */

RefStream *ref_stream_new (gsize n_frames);
void ref_stream_free (RefStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RefStream, ref_stream_free)
/* The product of the sizes from axis `first` on. */
gsize ref_count (const RefStream *stream, guint first);
/* The position on axis `a` of value `index`. */
gsize ref_position (const RefStream *stream, guint a, gsize index);
/* These three leave the values alone. */
void ref_insert_axis (RefStream *stream, guint at, const gchar *name, gsize size, gdouble step);
void ref_remove_axis (RefStream *stream, guint at);
void ref_resize_axis (RefAxis *axis, gsize size);
guint ref_find_axis (const RefStream *stream, const gchar *name);
/* Replaces each line along axis `a` by one of `size` values, which start as zeros. Resets the ticks. */
typedef void (*RefLineFunc) (const RefValue *in, gsize n_in, RefValue *out, gsize n_out, gconstpointer data);
void ref_map_lines (RefStream *stream, guint a, gsize size, RefLineFunc func, gconstpointer data);
/* Position j of axis `a` becomes the old position indices[j], or zero if there is no such one. */
void ref_take (RefStream *stream, guint a, const gssize *indices, gsize size);
/* The relative error of one rounding in the stream's precision. */
gdouble ref_unit (const RefStream *stream);
/* Allows for a few roundings of each value, and makes the format the working one. */
void ref_round (RefStream *stream);

/* ---- samples.c ---- */

RefFormat ref_format (const gchar *name);
gsize ref_sample_bytes (RefFormat format);
void ref_full_scale (RefFormat format, gdouble *zero, gdouble *scale);
double complex ref_load (RefFormat format, const guint8 *sample);
/* Noise over an integer format's whole range, or from -1 to 1. */
void ref_store_noise (RefFormat format, guint8 *sample, GRand *rand);
/* Writes noise to a .npy file with a name like cf32-4x16.npy, and returns it as one frame. */
RefStream *ref_write_operand (const gchar *name);

/* ---- layout.c ---- */

/* From caps, or from a cufftchunk that describes raw bytes. */
RefLayout *ref_layout_new (const GstStructure *step);
void ref_layout_free (RefLayout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RefLayout, ref_layout_free)
const gchar *ref_media_format (const GstStructure *caps);
GBytes *ref_layout_noise (const RefLayout *layout, gsize n_frames, guint32 seed);
RefStream *ref_layout_read (const RefLayout *layout, const guint8 *data, gsize size_bytes);

/* ---- windows.c, transforms.c, select.c, power.c ---- */

gdouble *ref_window (const gchar *spec, gsize n);
/* out[k] = the sum of in[j] exp (sign 2 pi i j k / n) */
void ref_dft (const double complex *in, double complex *out, gsize n, gint sign);
void ref_fft (RefStream *stream, const GstStructure *step);
void ref_ifft (RefStream *stream, const GstStructure *step);
void ref_select (RefStream *stream, const GstStructure *step);
/* As scipy.signal.periodogram scales the bin at `position`; 1 if the axis is not a spectrum. */
gdouble ref_calibration (const RefAxis *axis, gsize position, gboolean is_density);
void ref_power (RefStream *stream, const GstStructure *step);
