library_sources += files(
  'cavities.c',
  'cutter.c',
  'hull.c',
  'islands.c',
  'separate.c',
  'solid.c',
  'soup.c',
)
