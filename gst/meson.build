subdir('tensor')
subdir('plan')
subdir('engine')

# What the public library, the plugin and the back ends have in common. It is private, so it lies outside the
# linker's path.
private_dir = get_option('libdir') / 'gst-cufft'
core_lib = shared_library('gstcufftcore', tensor_sources + plan_sources + engine_sources,
  dependencies: [gst_dep, math_dep, dependency('gmodule-no-export-2.0')],
  include_directories: public_include,
  soversion: 0,
  install_dir: private_dir,
  install: true)
core_dep = declare_dependency(link_with: core_lib, include_directories: ['.', public_include],
  dependencies: [gst_dep, math_dep])

# The back ends are made here so that they lie beside the library, where the engine looks for them. Their
# suffix keeps GStreamer from scanning them as plugins.
subdir('cpu')
backend_modules = []
foreach name, parts : backends
  backend_modules += shared_library('gstcufft-' + name,
    kwargs: {'install': true} + parts + {'dependencies': [core_dep, parts.get('dependencies', [])]},
    name_suffix: 'so.0',
    gnu_symbol_visibility: 'hidden',
    install_dir: private_dir,
    install_rpath: '$ORIGIN')
endforeach

subdir('api')
subdir('formats')
subdir('net')
subdir('picture')
subdir('elements')
subdir('merge')
