library_sources += files('digest.c', 'followed.c', 'format.c', 'journal.c', 'load.c', 'read.c', 'undo.c', 'write.c', 'xxh64.c')
