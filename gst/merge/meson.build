merge_program = executable('gst-cufft-merge', 'join.c', 'main.c', 'parts.c',
  dependencies: [core_dep, formats_dep],
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
  install: true)
merge_dir = meson.current_build_dir()
