formats_sources = []
formats_deps = []
