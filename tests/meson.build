check_dep = dependency('gstreamer-check-1.0', required: get_option('tests'))
app_dep = dependency('gstreamer-app-1.0', required: get_option('tests'))
if not check_dep.found() or not app_dep.found()
  subdir_done()
endif

# C programs, by name, with their sources; see support/suite.h.
test_programs = {
  'plugin': files('plugin.c'),
  'selection': files('selection.c'),
  'window': files('window.c'),
}

# Files of unittest cases, which may import NumPy, SciPy, xarray, netCDF4 and mrcfile.
test_scripts = [
]

# What must be built before any test runs.
test_depends = [plugin, backend_modules]

test_env = environment({
  'GST_PLUGIN_PATH': plugin_dir,
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
  'G_DEBUG': 'fatal-criticals',
  'G_SLICE': 'always-malloc',
  'PYTHONDONTWRITEBYTECODE': '1',
})
test_env.set('GST_CUFFT_TEST_DATA', meson.project_source_root() / '../shared/data')
test_options = {'env': test_env, 'protocol': 'tap', 'timeout': 900, 'depends': test_depends}
add_test_setup('default', exclude_suites: 'large', is_default: true)
add_test_setup('large', env: {'CK_TIMEOUT_MULTIPLIER': '10'}, timeout_multiplier: 4)

support_deps = [check_dep, app_dep, math_dep]
support_dep = declare_dependency(
  link_with: static_library('support', 'support/run.c', 'support/suite.c', dependencies: support_deps),
  include_directories: '.',
  dependencies: support_deps)

foreach name, sources : test_programs
  program = executable('test-' + name, sources, dependencies: [support_dep, core_dep])
  test(name, program, kwargs: test_options, suite: name == 'large' ? 'large' : [])
endforeach

# The distribution's Python comes first, since that is the one that sees its packages.
python = find_program('/usr/bin/python3', 'python3')
foreach script : test_scripts
  test(script.replace('.py', ''), python, args: files('support/tap.py', script), kwargs: test_options)
endforeach
