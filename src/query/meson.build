library_sources += files(
  'build.c',
  'picker.c',
  'ray.c',
  'repair.c',
  'storage.c',
  'sync.c',
  'tree.c',
)
