project('gst-cufft', 'c',
  version: '0.1.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments(
  '-Wshadow', '-Wvla', '-Wformat=2', '-Wmissing-prototypes', '-Wno-missing-field-initializers',
  '-D_GNU_SOURCE', '-DPACKAGE="gst-cufft"', '-DVERSION="@0@"'.format(meson.project_version()),
  language: 'c')

gst_dep = dependency('gstreamer-1.0', version: '>= 1.20')
math_dep = cc.find_library('m')

tests = get_option('tests').disable_auto_if(meson.is_subproject())

# The arguments of each back end's module, by name.
backends = {}
subdir('cuda')
subdir('tests/backends')
subdir('include')
subdir('gst')
if not (meson.is_subproject() and tests.disabled())
  subdir('pipelines')
endif
subdir('tests')
