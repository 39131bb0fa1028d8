hardening_dep = declare_dependency(
  link_with: static_library(
    'hardening-support',
    'capped.c',
    'sweep.c',
    dependencies: [dynmesh_dep, test_dep],
  ),
  dependencies: [dynmesh_dep, test_dep],
)

foreach name, extra : {
  'faults_cuts': {'link_with': cut_rig},
  'faults_gpu': {'dependencies': scene_dep, 'sources': '../conformance/flawed.c'},
  'faults_meshers': {'link_with': soup_library},
  'faults_normals': {'link_with': normals_rig},
  'faults_patcher': {'link_with': patch_support},
  'faults_picker': {'link_with': query_support},
  'faults_surface': {'link_with': naive_surface},
  'faults_topology': {'link_with': topology_support},
  'faults_world': {'link_with': land_library},
  'limits_followers': {'dependencies': scene_dep},
  'limits_mesh': {},
  'limits_patch': {'link_with': patch_support},
  'limits_world': {'link_with': land_library},
}
  program = executable(
    'test_' + name,
    name + '.c',
    dependencies: [hardening_dep, declare_dependency(kwargs: extra)],
  )
  test(name, program, suite: 'hardening', timeout: 180)
endforeach

# Not a test of its own, since it needs a cap on memory. `.ci/run limits` gives it one.
executable(
  'exhaustion',
  'exhaustion.c',
  link_with: land_library,
  dependencies: scene_dep,
  build_by_default: false,
)
