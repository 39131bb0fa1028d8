jansson_dep = dependency('jansson', required: examples_option, include_type: 'system')
if not jansson_dep.found()
  subdir_done()
endif

# What edits the meshes is apart from what draws them, so that it can be tested without a GPU.
sculpt_editing_dep = declare_dependency(
  link_with: static_library(
    'sculpt-editing',
    [
      'asset.c',
      'brush.c',
      'detail.c',
      'export.c',
      'gltf.c',
      'materials.c',
      'part.c',
      'patch.c',
      'placement.c',
      'save.c',
      'scene.c',
      'strokes.c',
      'worker.c',
    ],
    dependencies: [examples_common_dep, jansson_dep, threads_dep],
  ),
  include_directories: '.',
  dependencies: [examples_common_dep, jansson_dep],
)

sculpt_exe = executable(
  'sculpt',
  ['looks.c', 'main.c', 'surface.c', 'terrain.c', 'view.c'],
  dependencies: [sculpt_editing_dep, threads_dep],
)
