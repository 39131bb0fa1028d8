library_sources += files('digest.c', 'format.c', 'journal.c', 'load.c', 'read.c', 'undo.c', 'write.c', 'xxh64.c')
