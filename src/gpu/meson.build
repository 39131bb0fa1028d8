library_sources += files(
  'copy.c', 'device.c', 'failure.c', 'flush.c', 'frustum.c', 'mirror.c', 'ranges.c', 'state.c', 'upload.c',
)
