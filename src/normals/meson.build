library_sources += files(
  'border.c',
  'crease.c',
  'fans.c',
  'lone.c',
  'renames.c',
  'rewired.c',
  'shared.c',
  'spread.c',
  'stale.c',
  'store.c',
  'tangents.c',
  'update.c',
)
