naive_surface = static_library('naive-surface', 'naive.c', dependencies: [dynmesh_dep, test_dep])

surface_tests = {'attributes': [], 'blends': [], 'random': [], 'shapes': []}
if assets_dep.found()
  surface_tests += {'models': assets_dep}
endif
foreach name, extra : surface_tests
  program = executable(
    'test-surface-' + name,
    name + '.c',
    link_with: naive_surface,
    dependencies: [dynmesh_dep, test_dep, extra],
  )
  test(name, program, suite: 'surface', timeout: 180)
endforeach

program = executable(
  'test-surface-random-validated',
  'random.c',
  'naive.c',
  c_args: validated_args,
  link_with: validated_library,
  include_directories: public_includes,
  dependencies: [test_dep, threads_dep, atomic_dep],
)
test('random-validated', program, suite: ['surface', 'recompiled'], timeout: 300)
