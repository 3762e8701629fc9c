# Adds backends += {'cpu': {'sources': ..., 'dependencies': ...}}
