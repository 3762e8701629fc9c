#include "picture/pixels.h"

Pixels
pixels_of (const RunTap *tap, gint index)
{
  Pixels pixels = { NULL };

  fail_unless (tap->caps && gst_structure_get (gst_caps_get_structure (tap->caps, 0), "width", G_TYPE_INT,
                                               &pixels.width, "height", G_TYPE_INT, &pixels.height, NULL));
  gsize size_bytes = 4ul * (gsize) pixels.width * (gsize) pixels.height,
        end = index < 0 ? tap->bytes->len : (gsize) (index + 1) * size_bytes;
  fail_unless (end >= size_bytes && end <= tap->bytes->len, "there is no picture %d", index);
  pixels.data = tap->bytes->data + end - size_bytes;
  return pixels;
}

guint32
pixels_color (Pixels pixels, gint x, gint y)
{
  return GST_READ_UINT32_LE (pixels.data + 4l * (y * pixels.width + x)) & 0xffffff;
}

gdouble
pixels_lightness (Pixels pixels, gint x, gint y)
{
  const gdouble weights[] = { 0.0722, 0.7152, 0.2126 };
  gdouble luminance = 0;

  for (guint c = 0; c < 3; c++) {
    gdouble part = (pixels_color (pixels, x, y) >> 8 * c & 0xff) / 255.0;
    luminance += weights[c] * (part <= 0.04045 ? part / 12.92 : pow ((part + 0.055) / 1.055, 2.4));
  }
  return luminance > 0.008856 ? 116 * cbrt (luminance) - 16 : 903.3 * luminance;
}

gint
pixels_lightest (Pixels pixels, gint y, gint first, gint end)
{
  gint lightest = first;

  for (gint x = first; x < end; x++)
    if (pixels_lightness (pixels, x, y) > pixels_lightness (pixels, lightest, y))
      lightest = x;
  return lightest;
}

gfloat *
pixels_floor (gsize n, gfloat value)
{
  gfloat *values = g_new (gfloat, n);

  for (gsize i = 0; i < n; i++)
    values[i] = value;
  return values;
}
