library_sources += files(
  'cutter.c',
)
