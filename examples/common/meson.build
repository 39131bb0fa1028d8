examples_common_dep = declare_dependency(
  link_with: static_library(
    'examples-common',
    [
      'camera.c',
      'display.c',
      'display_headless.c',
      'display_window.c',
      'file.c',
      'import.c',
      'model.c',
      'options.c',
      'overlay.c',
      'picture.c',
      'renderer.c',
      'shader.c',
      'support.c',
    ],
    c_args: '-D_XOPEN_SOURCE=700',
    dependencies: examples_deps,
  ),
  include_directories: '.',
  dependencies: [examples_deps, keep_loaded_dep],
)
