# What edits the meshes is apart from what draws them, so that it can be tested without a GPU.
sculpt_editing_dep = declare_dependency(
  link_with: static_library(
    'sculpt-editing',
    ['brush.c', 'export.c', 'patch.c', 'save.c', 'scene.c', 'strokes.c', 'worker.c'],
    dependencies: [examples_common_dep, threads_dep],
  ),
  include_directories: '.',
  dependencies: examples_common_dep,
)

sculpt_exe = executable(
  'sculpt',
  ['main.c', 'surface.c', 'terrain.c', 'view.c'],
  dependencies: [sculpt_editing_dep, threads_dep],
)
