library_sources += files(
  'adjacency.c',
  'amend.c',
  'attributes.c',
  'blend.c',
  'corners.c',
  'follow.c',
  'skin.c',
  'storage.c',
  'submeshes.c',
  'validate.c',
  'view.c',
  'welds.c',
)
