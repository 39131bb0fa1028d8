library_sources += files('follow.c', 'room.c', 'shade.c', 'update.c', 'welds.c')
