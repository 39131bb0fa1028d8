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
    include_directories: support_includes,
    dependencies: [cmocka_dep, test_threads_dep, math_dep],
  )
endif
