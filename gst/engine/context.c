#include "engine/context.h"

#include <gst/cufft/devicepool.h>

GType gst_cufft_pool_get_type (void);
G_DEFINE_BOXED_TYPE (GstCufftPool, gst_cufft_pool, gst_cufft_pool_ref, gst_cufft_pool_unref)

GstContext *
gst_cufft_context_new (GstCufftPool *pool)
{
  GstContext *context = gst_context_new (GST_CUFFT_CONTEXT_TYPE, TRUE);

  gst_structure_set (gst_context_writable_structure (context), "pool", gst_cufft_pool_get_type (), pool,
                     NULL);
  return context;
}

GstCufftPool *
gst_cufft_context_find_pool (gpointer element)
{
  g_autoptr (GstContext) context = gst_element_get_context (element, GST_CUFFT_CONTEXT_TYPE);
  GstCufftPool *pool = NULL;

  if (!context) {
    gst_element_post_message (element, gst_message_new_need_context (element, GST_CUFFT_CONTEXT_TYPE));
    context = gst_element_get_context (element, GST_CUFFT_CONTEXT_TYPE);
  }
  if (context)
    gst_structure_get (gst_context_get_structure (context), "pool", gst_cufft_pool_get_type (), &pool, NULL);
  return pool;
}
