library_sources += files('digest.c', 'format.c', 'read.c', 'undo.c', 'write.c', 'xxh64.c')
