formats_sources = files(
  'array.c',
  'names.c',
  'npy.c',
  'numbers.c',
  'output.c',
  'raw.c',
  'reader.c',
  'samples.c',
  'sigmf.c',
  'values.c',
  'writer.c',
)
formats_deps = [
  dependency('json-glib-1.0'),
]
