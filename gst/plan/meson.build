plan_sources = []
