engine_sources = []
