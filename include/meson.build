public_include = include_directories('.')
public_headers = files(
  'gst/cufft/cufft.h',
  'gst/cufft/devicepool.h',
  'gst/cufft/resident.h',
  'gst/cufft/tensorinfo.h',
)
install_headers(public_headers, subdir: 'gstreamer-1.0/gst/cufft')
