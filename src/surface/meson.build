library_sources += files('attributes.c', 'blend.c')
