library_sources += files(
  'copy.c', 'device.c', 'flush.c', 'frustum.c', 'mirror.c', 'ranges.c', 'state.c', 'upload.c',
)
