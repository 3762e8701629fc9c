tensor_sources = files('caps.c', 'error.c', 'format.c', 'info.c', 'map.c', 'parallel.c', 'text.c')
