pieces_tests = {'pieces': [], 'pieces_hull': [], 'pieces_shatter': []}
if assets_dep.found()
  pieces_tests += {'pieces_models': assets_dep}
endif
foreach name, extra : pieces_tests
  program = executable('test-cut-' + name, name + '.c', dependencies: [dynmesh_dep, test_dep, extra])
  test(name, program, suite: 'cut', timeout: 300)
endforeach

cut_rig = static_library('test-cut-rig', 'rig.c', 'rig_models.c', dependencies: [dynmesh_dep, test_dep])
program = executable('test-cut-cuts', 'cuts.c', link_with: cut_rig, dependencies: [dynmesh_dep, test_dep])
test('cuts', program, suite: 'cut', timeout: 300)
