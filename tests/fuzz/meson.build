# Compiled in every build, so that the targets keep up with the parsers; only tests/fuzz/run links them.
fuzz_lib = static_library('fuzz-targets', 'packets.c', 'targets.c', dependencies: [formats_dep, net_dep])
if '-fsanitize=fuzzer-no-link' in get_option('c_args')
  executable('fuzz', 'excused.c',
    link_whole: fuzz_lib,
    dependencies: [formats_dep, net_dep, dependency('json-glib-1.0')],
    link_args: ['-fsanitize=fuzzer', '-Wl,--wrap=json_parser_load_from_data'])
endif
