fuzz_xxhash_dep = dependency('libxxhash', required: get_option('peers').enabled())
if not fuzz_xxhash_dep.found()
  subdir_done()
endif

fuzz_deps = [dynmesh_dep, test_dep, fuzz_xxhash_dep]
# Coverage of the checks would only distract the fuzzer from the library's.
fuzzing = '-fsanitize=fuzzer-no-link' in get_option('c_args')
fuzz_target = static_library(
  'fuzz-target',
  'plain.c',
  'starters.c',
  'target.c',
  c_args: fuzzing ? ['-fno-sanitize=fuzzer-no-link'] : [],
  dependencies: fuzz_deps,
)
test(
  'the seeds of the fuzzer are accepted',
  executable('patch-seeds', 'seeds.c', link_with: fuzz_target, dependencies: fuzz_deps),
  suite: 'patch',
)

# `.ci/run fuzz` makes such a build.
if fuzzing
  executable(
    'patch-fuzzer',
    'fuzzer.c',
    link_with: fuzz_target,
    link_args: '-fsanitize=fuzzer',
    dependencies: fuzz_deps,
  )
endif
