topology_sources = files('audience.c', 'flat.c', 'judge.c', 'shapes.c', 'twins.c')
topology_support = static_library(
  'topology-support',
  topology_sources,
  link_with: mesh_support,
  dependencies: [dynmesh_dep, test_dep],
)

topology_tests = {'cases': [], 'random': []}
if assets_dep.found()
  topology_tests += {'models': assets_dep}
endif
foreach name, extra : topology_tests
  program = executable(
    'test-topology-' + name,
    name + '.c',
    link_with: topology_support,
    dependencies: [dynmesh_dep, test_dep, extra],
  )
  test(name, program, suite: 'topology', timeout: 300)
endforeach

program = executable(
  'test-topology-random-validated',
  'random.c',
  topology_sources,
  c_args: validated_args,
  link_with: [validated_library, mesh_support],
  include_directories: public_includes,
  dependencies: [test_dep, threads_dep, atomic_dep],
)
test('random-validated', program, args: ['1001', get_option('short_tests') ? '30' : '150'], suite: ['topology', 'recompiled'], timeout: 300)
