cairo_dep = dependency('cairo')
picture_dep = declare_dependency(
  link_with: static_library('picture',
    'colormap.c',
    'figure.c',
    'history.c',
    'label.c',
    'range.c',
    'screen.c',
    'sheet.c',
    'ticks.c',
    dependencies: [core_dep, cairo_dep],
    gnu_symbol_visibility: 'hidden'),
  dependencies: cairo_dep)
