support_includes = include_directories('..')
if cmocka_dep.found()
  test_dep = declare_dependency(
    link_with: static_library(
      'test-support',
      'heap.c',
      include_directories: [public_includes, support_includes],
      dependencies: [cmocka_dep, threads_dep],
    ),
    include_directories: support_includes,
    dependencies: [cmocka_dep, threads_dep, math_dep],
  )
endif
