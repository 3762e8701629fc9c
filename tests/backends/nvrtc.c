/* device=nvrtc: plans passes as for an H100 and compiles their kernels, with no GPU. It cannot run them. */
#include "compile.h"
#include "pretend.h"
#include "source.h"

#include <gmodule.h>

static const GstCufftChip chip = { 90, 227 << 10, 228 << 10 };

static gboolean
fuses (G_GNUC_UNUSED gpointer device, const GstCufftPass *pass)
{
  GstCufftShape shape;
  return gst_cufft_shape_choose (&shape, pass, &chip);
}

static gpointer
prepare (gpointer device, const GstCufftPass *pass, GError **error)
{
  GstCufftShape shape;

  if (!gst_cufft_shape_choose (&shape, pass, &chip) || shape.shared_bytes > chip.block_shared_bytes) {
    gst_cufft_fail (error, "a planned pass does not fit on the chip");
    return NULL;
  }
  g_autofree gchar *source = gst_cufft_source_new (pass, &shape);
  g_autoptr (GBytes) binary = shape.kernel ? gst_cufft_compile (source, chip.architecture, error) : NULL;
  return binary || !shape.kernel ? pretend_prepare (device, pass, error) : NULL;
}

G_MODULE_EXPORT const GstCufftBackend gst_cufft_backend = { PRETEND_TABLE, .fuses = fuses, .prepare = prepare,
                                                            .launch = pretend_launch };
