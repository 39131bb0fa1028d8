library_sources += files(
  'build.c',
  'closest.c',
  'facet.c',
  'overlap.c',
  'picker.c',
  'ray.c',
  'repair.c',
  'scene.c',
  'storage.c',
  'sweep.c',
  'sync.c',
  'tree.c',
)
