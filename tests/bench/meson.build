# The harness needs POSIX and GNU C.
bench = get_option('bench').require(
  host_machine.system() != 'windows',
  error_message: 'dynmesh-bench does not build on Windows',
)
if bench.disabled()
  subdir_done()
endif

bench_assimp_dep = dependency('assimp', required: bench, include_type: 'system')

dynmesh_bench = executable(
  'dynmesh-bench',
  'brush.c',
  'bunny.c',
  'core.c',
  'geometry.c',
  'harness.c',
  'main.c',
  c_args: bench_assimp_dep.found() ? ['-DBENCH_HAS_ASSIMP'] : [],
  include_directories: support_includes,
  dependencies: [dynmesh_dep, math_dep, bench_assimp_dep],
)
benchmark('core', dynmesh_bench, args: 'core', timeout: 120)
