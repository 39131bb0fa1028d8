library_sources += files(
  'array.c',
  'begin.c',
  'changes.c',
  'check.c',
  'commit.c',
  'counted.c',
  'draft.c',
  'edit.c',
  'layout.c',
  'mesh.c',
  'reorder.c',
  'spares.c',
  'submesh.c',
  'summaries.c',
  'transactions.c',
)
subdir('kernels')
