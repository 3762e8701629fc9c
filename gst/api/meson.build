api_sources = files('devicepool.c', 'resident.c', 'tensorinfo.c')
api_lib = shared_library('gstcufft-1.0', api_sources,
  c_args: '-DG_LOG_DOMAIN="GstCufft"',
  dependencies: core_dep,
  soversion: 0,
  install_rpath: '$ORIGIN/gst-cufft',
  install: true)
api_dep = declare_dependency(link_with: api_lib, include_directories: public_include, dependencies: gst_dep)
meson.override_dependency('gstreamer-cufft-1.0', api_dep)

import('pkgconfig').generate(
  name: 'gstreamer-cufft-1.0',
  description: 'Tensor caps, pinned buffers and device memory for applications that run gst-cufft',
  libraries: ['-L${libdir}', '-lgstcufft-1.0'],
  requires: 'gstreamer-1.0',
  subdirs: 'gstreamer-1.0',
  variables: {'pluginsdir': '${libdir}/gstreamer-1.0'})

# The scanner runs a program that loads the library, which it cannot do under the sanitizers.
introspection = get_option('introspection').disable_auto_if(get_option('b_sanitize') != 'none')
typelib = []
if dependency('gobject-introspection-1.0', required: introspection).found()
  typelib = import('gnome').generate_gir(api_lib,
    sources: public_headers,
    namespace: 'GstCufft',
    nsversion: '1.0',
    identifier_prefix: 'GstCufft',
    symbol_prefix: 'gst_cufft',
    includes: 'Gst-1.0',
    header: 'gst/cufft/cufft.h',
    export_packages: 'gstreamer-cufft-1.0',
    fatal_warnings: get_option('werror'),
    install: true)
endif
api_dir = meson.current_build_dir()
meson.add_devenv({'GI_TYPELIB_PATH': api_dir})
