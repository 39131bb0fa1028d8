contract_library = static_library(
  'test-contract',
  'contract.c',
  'floor.c',
  dependencies: [dynmesh_dep, test_dep],
)

foreach name : [
  'mesh',
  'gpu',
  'testing',
  'surface',
  'query',
  'normals',
  'patch',
  'topology',
  'cuts',
  'meshers',
  'world',
  'chunks',
]
  program = executable(
    'test-contracts-' + name,
    name + '.c',
    link_with: contract_library,
    dependencies: [dynmesh_dep, test_dep],
  )
  test(name, program, suite: 'contracts', timeout: 180)
endforeach
