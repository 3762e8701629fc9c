/* Files with no header: bytes that cufftchunk describes, and IQ samples whose extension names their format.
 */
#include "formats/names.h"
#include "formats/reader.h"
#include "formats/writer.h"

gboolean
gst_cufft_raw_open (GstCufftReader *reader, G_GNUC_UNUSED const GstCufftReadOptions *options, GError **error)
{
  if (!gst_cufft_reader_attach (reader, reader->path, error))
    return FALSE;
  gst_cufft_reader_add_run (reader, (GstCufftRun){ .n_frames = GST_CUFFT_TO_THE_END }, reader->size_bytes);
  return TRUE;
}

gboolean
gst_cufft_iq_open (GstCufftReader *reader, const GstCufftReadOptions *options, GError **error)
{
  const gchar *extension = gst_cufft_name_extension (reader->path, ".cu8|.cs8|.cs16");
  g_autofree gchar *name = extension ? g_strndup (extension + 1, strcspn (extension + 1, ".")) : NULL;
  GstCufftFormat format;

  if (!gst_cufft_format_parse (name ? name : "cf32", &format, error))
    return FALSE;
  reader->info = gst_cufft_info_new (format);
  gst_cufft_info_set_signal (reader->info, TRUE);
  return gst_cufft_raw_open (reader, options, error);
}

static gboolean
raw_begin (GstCufftWriter *writer, GError **error)
{
  return gst_cufft_output_open (writer->output, FALSE, error);
}

const GstCufftWriterFormat gst_cufft_raw_writer = {
  .name = "raw",
  .begin = raw_begin,
  .write = gst_cufft_writer_append,
};
