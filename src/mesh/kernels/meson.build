library_sources += files('decode.c', 'measure.c', 'scalar.c')
