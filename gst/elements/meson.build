elements_sources = files(
  'filesink.c',
  'filesrc.c',
  'plugin.c',
  'properties.c',
  'readahead.c',
  'upstream.c',
)

plugin = shared_library('gstcufft', elements_sources + formats_sources,
  dependencies: [
    core_dep,
    formats_deps,
    dependency('gstreamer-base-1.0'),
    dependency('gstreamer-audio-1.0'),
    dependency('gstreamer-video-1.0'),
  ],
  gnu_symbol_visibility: 'hidden',
  install_rpath: '$ORIGIN/..',
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install: true)
plugin_dir = meson.current_build_dir()
meson.add_devenv({'GST_PLUGIN_PATH': plugin_dir})
