library_sources += files(
  'array.c',
  'begin.c',
  'check.c',
  'commit.c',
  'draft.c',
  'edit.c',
  'history.c',
  'layout.c',
  'mesh.c',
  'reorder.c',
  'spares.c',
  'submesh.c',
  'summaries.c',
)
subdir('kernels')
