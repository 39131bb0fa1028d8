library_sources += files(
  'blocks.c',
  'blocks_faces.c',
  'blocks_vertices.c',
  'crossings.c',
  'heightfield.c',
  'meshing.c',
  'samples.c',
  'transitions.c',
  'volume.c',
)
