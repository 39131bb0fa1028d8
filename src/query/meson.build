library_sources += files(
  'build.c',
  'closest.c',
  'facet.c',
  'overlap.c',
  'picker.c',
  'ray.c',
  'repair.c',
  'storage.c',
  'sync.c',
  'tree.c',
)
