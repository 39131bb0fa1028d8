voxels_exe = executable(
  'voxels',
  ['land.c', 'looks.c', 'main.c', 'player.c', 'tour.c', 'view.c'],
  c_args: '-D_XOPEN_SOURCE=700',
  dependencies: examples_common_dep,
)
