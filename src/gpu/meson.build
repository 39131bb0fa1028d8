library_sources += files(
  'copy.c', 'device.c', 'direct.c', 'failure.c', 'flush.c', 'frustum.c', 'layouts.c', 'mirror.c',
  'queue.c', 'ranges.c', 'state.c', 'upload.c',
)
