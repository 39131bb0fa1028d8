library_sources += files('recorder.c')
