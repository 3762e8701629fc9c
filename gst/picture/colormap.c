#include "picture/colormap.h"

#define SPACING 15

/* Every 15th colour, in the order of GST_CUFFT_COLORMAPS. The first five are matplotlib's maps, which their
 * authors gave to the public (CC0); gray is even in CIE lightness. */
static const guint32 anchors[][(GST_CUFFT_N_COLORS - 1) / SPACING + 1] = {
  { 0x440154, 0x481769, 0x472a7a, 0x433d84, 0x3d4e8a, 0x355e8d, 0x2e6d8e, 0x297b8e, 0x23898e, 0x1f978b,
    0x21a585, 0x2eb37c, 0x46c06f, 0x65cb5e, 0x89d548, 0xb0dd2f, 0xd8e219, 0xfde725 },
  { 0x000004, 0x0a0722, 0x1e0c45, 0x380962, 0x510e6c, 0x69166e, 0x801f6c, 0x982766, 0xb0315b, 0xc63d4d,
    0xd94d3d, 0xe9612b, 0xf47918, 0xfa9407, 0xfcb014, 0xf8cd37, 0xf2ea69, 0xfcffa4 },
  { 0x000004, 0x090720, 0x1a1042, 0x311165, 0x4a1079, 0x621980, 0x792282, 0x912b81, 0xaa337d, 0xc23b75,
    0xd9466b, 0xec5860, 0xf7725c, 0xfc8e64, 0xfeaa74, 0xfec68a, 0xfde2a3, 0xfcfdbf },
  { 0x0d0887, 0x2f0596, 0x4903a0, 0x6100a7, 0x7801a8, 0x8e0ca4, 0xa21d9a, 0xb42e8d, 0xc43e7f, 0xd24f71,
    0xde6164, 0xe97257, 0xf3854b, 0xf99a3e, 0xfdaf31, 0xfdc627, 0xf8df25, 0xf0f921 },
  { 0x00224e, 0x002d68, 0x163770, 0x2e416d, 0x3f4c6c, 0x4e566c, 0x5c616e, 0x696b71, 0x767676, 0x838179,
    0x928c78, 0xa09875, 0xafa471, 0xbfb06b, 0xcfbd62, 0xdfca57, 0xf0d846, 0xfee838 },
  { 0x000000, 0x131313, 0x1f1f1f, 0x2b2b2b, 0x383838, 0x454545, 0x535353, 0x616161, 0x707070, 0x7e7e7e,
    0x8d8d8d, 0x9d9d9d, 0xadadad, 0xbdbdbd, 0xcdcdcd, 0xdddddd, 0xeeeeee, 0xffffff },
};

gboolean
gst_cufft_colormap_parse (const gchar *name, GstCufftColormap *colormap, GError **error)
{
  gint index;

  if (!gst_cufft_text_choice ("colormap", g_ascii_strcasecmp (name, "grey") != 0 ? name : "gray",
                              GST_CUFFT_COLORMAPS, &index, error))
    return FALSE;
  for (guint c = 0; c < GST_CUFFT_N_COLORS; c++) {
    guint32 below = anchors[index][c / SPACING], above = anchors[index][(c + SPACING - 1) / SPACING];
    guint32 weight = c % SPACING;

    colormap->colors[c] = 0xff000000;
    for (guint shift = 0; shift < 24; shift += 8)
      colormap->colors[c] |=
          ((below >> shift & 0xff) * (SPACING - weight) + (above >> shift & 0xff) * weight + SPACING / 2) /
              SPACING
          << shift;
  }
  return TRUE;
}
