# `.ci/run fuzz` makes such a build.
fuzzing = '-fsanitize=fuzzer-no-link' in get_option('c_args')

calls_deps = [dynmesh_dep, test_dep]
calls_target = static_library(
  'fuzz-calls',
  'calls.c',
  'cuts.c',
  'followers.c',
  link_with: [cut_rig, mesh_support, query_support, topology_support],
  dependencies: scene_dep,
)
test(
  'random bytes are call sequences',
  executable('calls-seeds', 'calls_seeds.c', link_with: calls_target, dependencies: calls_deps),
  suite: 'mesh',
  timeout: 120,
)
if fuzzing
  executable(
    'calls-fuzzer',
    'calls_fuzzer.c',
    link_with: calls_target,
    link_args: '-fsanitize=fuzzer',
    dependencies: calls_deps,
  )
endif

fuzz_xxhash_dep = dependency('libxxhash', required: get_option('peers').enabled())
if not fuzz_xxhash_dep.found()
  subdir_done()
endif

fuzz_deps = [dynmesh_dep, test_dep, fuzz_xxhash_dep]
fuzz_target = static_library(
  'fuzz-target',
  'plain.c',
  'starters.c',
  'target.c',
  dependencies: fuzz_deps,
)
test(
  'the seeds of the fuzzer are accepted',
  executable('patch-seeds', 'seeds.c', link_with: fuzz_target, dependencies: fuzz_deps),
  suite: 'patch',
)
if fuzzing
  executable(
    'patch-fuzzer',
    'fuzzer.c',
    link_with: fuzz_target,
    link_args: '-fsanitize=fuzzer',
    dependencies: fuzz_deps,
  )
endif
