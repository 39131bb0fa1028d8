library_sources += files(
  'border.c',
  'crease.c',
  'fans.c',
  'lone.c',
  'shared.c',
  'stale.c',
  'store.c',
  'tangents.c',
  'update.c',
)
