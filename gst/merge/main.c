#include "merge/merge.h"

#include <locale.h>
#include <stdlib.h>

int
main (int argc, char **argv)
{
  g_autofree gchar *type = NULL;
  const GOptionEntry options[] = {
    { "type", 0, 0, G_OPTION_ARG_STRING, &type,
      "The output's format, as for cufftfilesink (default: by its extension)", "TYPE" },
    { NULL },
  };
  g_autoptr (GOptionContext) context = g_option_context_new ("PARTS OUTPUT");
  g_autoptr (GError) error = NULL;

  setlocale (LC_CTYPE, "");
  g_option_context_set_summary (context,
                                "Joins the parts that a job with cufftfilesrc shard=... has written.\n"
                                "PARTS is the location that its cufftfilesink had, such as part-%d.npy.");
  g_option_context_add_main_entries (context, options, NULL);
  if (g_option_context_parse (context, &argc, &argv, &error) && argc != 3)
    gst_cufft_refuse (&error, "give the parts and the output, as in: gst-cufft-merge part-%%d.npy whole.npy");
  if (!error) {
    /* It needs caps, but no plugin. */
    g_setenv ("GST_REGISTRY_DISABLE", "yes", TRUE);
    gst_init (NULL, NULL);
    gst_cufft_debug_init ();
    g_auto (GStrv) paths = merge_find_parts (argv[1], &error);
    if (paths && merge_join_parts (paths, argv[2], type, &error))
      return EXIT_SUCCESS;
  }
  g_printerr ("gst-cufft-merge: %s\n", error->message);
  return EXIT_FAILURE;
}
