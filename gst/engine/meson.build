engine_sources = files('blocks.c', 'context.c', 'deferred.c', 'device.c', 'gather.c', 'host.c', 'job.c', 'memory.c', 'parts.c', 'pool.c', 'rehearsal.c', 'row.c', 'slabs.c')
