query_support = static_library(
  'query-support',
  'brute.c',
  'edits.c',
  'fixture.c',
  'invariants.c',
  'reference.c',
  'sweeping.c',
  '../kernels/reference.c',
  dependencies: [dynmesh_dep, test_dep],
)

foreach name : ['contract', 'quality', 'rays', 'shapes', 'submeshes', 'sweeps', 'sync']
  program = executable(
    'test-query-' + name,
    name + '.c',
    link_with: query_support,
    dependencies: [dynmesh_dep, test_dep],
  )
  test(name, program, suite: 'query', timeout: 300)
endforeach

models_test_dep = dependency('assimp', required: get_option('peers'), include_type: 'system')
if models_test_dep.found()
  program = executable(
    'test-query-models',
    'models.c',
    '../bench/geometry.c',
    '../bench/harness.c',
    '../bench/model.c',
    c_args: '-DBENCH_HAS_ASSIMP',
    link_with: query_support,
    dependencies: [dynmesh_dep, test_dep, models_test_dep],
  )
  test('models', program, suite: 'query', timeout: 180)
endif

embree_test_deps = [
  meson.get_compiler('c').find_library(
    'embree3',
    has_headers: 'embree3/rtcore.h',
    required: get_option('peers'),
  ),
  models_test_dep,
]
if embree_test_deps[0].found() and embree_test_deps[1].found()
  program = executable(
    'test-query-embree',
    'embree.c',
    '../bench/geometry.c',
    '../bench/harness.c',
    '../bench/model.c',
    '../bench/peer.c',
    '../bench/picking.c',
    c_args: '-DBENCH_HAS_ASSIMP',
    dependencies: [dynmesh_dep, test_dep, embree_test_deps],
  )
  test('embree', program, suite: 'query', timeout: 180)
endif
