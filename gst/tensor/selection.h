/* The text of cufftselect's `isel` and `sel`, resolved against a stream. */
#pragma once

#include "tensor/map.h"

/* The extent of `time` when the stream's length is unknown; a range with no end runs up to it. */
#define GST_CUFFT_ENDLESS ((gsize) 1 << 62)

typedef struct {
  GstCufftMap map; /* never empty; all of the axis if it was not named */
  gboolean drops;  /* one value was picked, so the axis goes */
} GstCufftPick;

typedef struct {
  GstCufftPick axes[GST_CUFFT_MAX_RANK];
  GstCufftPick time; /* strictly ascending, since a stream cannot run backwards */
} GstCufftSelection;

/* `isel` is by index, as Python slices (y=0:64:2,x=-1,z=1/5/9), and `sel` by coordinate (t_freq=1e3:2e3);
 * either may be NULL. `n_frames` is the stream's length or GST_CUFFT_ENDLESS. Clear the selection, even on
 * failure. */
gboolean gst_cufft_selection_parse (GstCufftSelection *selection, const GstCufftInfo *info, gsize n_frames,
                                    const gchar *isel, const gchar *sel, GError **error);

void gst_cufft_selection_clear (GstCufftSelection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCufftSelection, gst_cufft_selection_clear)
