shatter_exe = executable(
  'shatter',
  ['main.c', 'props.c', 'scene.cpp', 'view.c'],
  c_args: '-D_XOPEN_SOURCE=700',
  dependencies: [examples_common_dep, dynmesh_bullet_dep],
  override_options: ['cpp_std=c++17'],
)
