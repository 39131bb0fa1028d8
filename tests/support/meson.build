support_includes = include_directories('..')
if cmocka_dep.found()
  # The tests start their threads with pthreads, on Windows too.
  test_threads_dep = host_machine.system() == 'windows' ? cc.find_library('winpthread') : threads_dep
  test_dep = declare_dependency(
    link_with: static_library(
      'test-support',
      'heap.c',
      include_directories: [public_includes, support_includes],
      dependencies: [cmocka_dep, threads_dep],
    ),
    compile_args: get_option('short_tests') ? ['-DSHORT_TESTS'] : [],
    include_directories: support_includes,
    dependencies: [cmocka_dep, test_threads_dep, math_dep],
  )
endif

# Real models: see assets.h.
assets_dep = dependency('', required: false)
assets_assimp_dep = dependency('assimp', required: get_option('peers'), include_type: 'system')
assimp_models = '/usr/share/assimp/models'
glmark2_models = '/usr/share/glmark2/models'
if (
  assets_assimp_dep.found()
  and not meson.is_cross_build()
  and import('fs').is_dir(assimp_models)
  and import('fs').is_dir(glmark2_models)
)
  assets_dep = declare_dependency(
    link_with: static_library(
      'test-assets',
      'assets.c',
      include_directories: public_includes,
      dependencies: assets_assimp_dep,
    ),
    compile_args: [
      '-DASSIMP_MODELS="@0@"'.format(assimp_models),
      '-DGLMARK2_MODELS="@0@"'.format(glmark2_models),
    ],
    include_directories: [public_includes, support_includes],
  )
endif
