library_sources += files(
  'call.c',
  'collapse.c',
  'compact.c',
  'elements.c',
  'flip.c',
  'operations.c',
  'places.c',
  'remesh.c',
  'slide.c',
  'split.c',
  'star.c',
)
