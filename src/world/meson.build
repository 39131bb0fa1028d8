library_sources += files('chunks.c', 'jobs.c', 'lookup.c', 'publish.c', 'range.c', 'world.c')
