program = executable(
  'test-conformance',
  'conformance.c',
  'flawed.c',
  dependencies: [dynmesh_dep, test_dep],
)
test('conformance', program, suite: 'gpu')
