program = executable(
  'test-conformance',
  'conformance.c',
  'flawed.c',
  c_args: '-DHOSTS_MANUAL="@0@"'.format(meson.project_source_root() / 'docs' / 'hosts.md'),
  dependencies: [dynmesh_dep, test_dep],
)
test('conformance', program, suite: 'gpu')
