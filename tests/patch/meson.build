# The library does not export its hash, so the tests compile it in.
patch_support = static_library(
  'patch-support',
  'kit.c',
  'samples.c',
  '../../src/patch/xxh64.c',
  link_with: mesh_support,
  dependencies: [dynmesh_dep, test_dep],
)
golden_folder = meson.current_source_dir() / 'golden'

foreach name : [
  'damage',
  'faults',
  'golden',
  'history',
  'journals',
  'lives',
  'replicas',
  'sequences',
  'shading',
]
  program = executable(
    'test-patch-' + name,
    name + '.c',
    link_with: patch_support,
    dependencies: [dynmesh_dep, test_dep],
  )
  test(name, program, args: golden_folder, suite: 'patch', timeout: 300)
endforeach

program = executable(
  'test-patch-followers',
  'followers.c',
  link_with: rig_library,
  dependencies: scene_dep,
)
test('followers', program, suite: 'patch', timeout: 300)

xxhash_dep = dependency('libxxhash', required: get_option('peers'), include_type: 'system')
if xxhash_dep.found()
  program = executable(
    'test-patch-peers',
    'peers.c',
    'reader.c',
    link_with: patch_support,
    dependencies: [dynmesh_dep, test_dep, xxhash_dep],
  )
  test('peers', program, args: golden_folder, suite: 'patch', timeout: 300)
endif
