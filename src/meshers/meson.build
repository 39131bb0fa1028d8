library_sources += files(
  'crossings.c',
  'heightfield.c',
  'meshing.c',
  'samples.c',
  'transitions.c',
  'volume.c',
)
