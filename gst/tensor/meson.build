tensor_sources = files('arrays.c', 'caps.c', 'error.c', 'format.c', 'info.c', 'map.c', 'parallel.c', 'selection.c', 'spectrum.c', 'text.c', 'window.c')
