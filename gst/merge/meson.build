merge_program = executable('gst-cufft-merge', 'join.c', 'main.c', 'parts.c',
  dependencies: [core_dep, formats_dep],
  install_rpath: '$ORIGIN/..' / private_dir,
  install: true)
merge_dir = meson.current_build_dir()
