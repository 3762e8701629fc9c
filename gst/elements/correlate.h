/* The operations of cufftalign. An image is one channel of a frame. */
#pragma once

#include "plan/op.h"

typedef enum { GST_CUFFT_METHOD_AUTO, GST_CUFFT_METHOD_PLAIN, GST_CUFFT_METHOD_PHASE } GstCufftMethod;
typedef enum { GST_CUFFT_GIVES_SHIFTS, GST_CUFFT_GIVES_CORRELATION, GST_CUFFT_GIVES_FRAMES } GstCufftGives;

typedef struct {
  GstCufftMethod method;
  GstCufftGives gives;
  const gchar *window; /* NULL for none */
  GstCufftAlign align; /* with no task */
} GstCufftCorrelation;

/* Adds what takes images to the spectra that are compared. */
gboolean gst_cufft_correlation_add_spectrum (const GstCufftCorrelation *correlation, GstCufftStage *stage,
                                             GError **error);

/* Adds the unnormalised transforms that undo a spectrum; each keeps the `lags` around 0 unless that is NULL.
 */
void gst_cufft_correlation_add_inverse (const GstCufftAlign *align, GstCufftStage *stage,
                                        const long long *lags);

/* Describes the whole stage. It takes the values of `spectrum`, the reference's; with NULL, the reference is
 * the chain's second input. */
gboolean gst_cufft_correlation_describe (const GstCufftCorrelation *correlation, GstCufftStage *stage,
                                         GstCufftTable *spectrum, GError **error);
