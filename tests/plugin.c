/* What gst-inspect-1.0 shows of the plugin. */
#include "support/suite.h"

GST_START_TEST (every_property_is_described)
{
  GList *features = gst_registry_get_feature_list_by_plugin (gst_registry_get (), "cufft");

  fail_unless (features, "the plugin has no elements");
  for (GList *feature = features; feature; feature = feature->next) {
    g_autoptr (GstElement) element = gst_object_ref_sink (gst_element_factory_create (feature->data, NULL));
    guint n_specs;
    g_autofree GParamSpec **specs = g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &n_specs);

    for (guint i = 0; i < n_specs; i++) {
      const gchar *blurb = g_param_spec_get_blurb (specs[i]);
      fail_unless (blurb && *blurb, "%s does not describe %s", GST_OBJECT_NAME (element), specs[i]->name);
    }
  }
  gst_plugin_feature_list_free (features);
}
GST_END_TEST

int
main (int argc, char **argv)
{
  suite_add (every_property_is_described, SUITE_ONCE);
  return suite_main (argc, argv);
}
