library_sources += files(
  'array.c',
  'commit.c',
  'draft.c',
  'edit.c',
  'layout.c',
  'marks.c',
  'mesh.c',
  'reorder.c',
  'spares.c',
  'submesh.c',
)
subdir('kernels')
