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

if not assets_dep.found()
  subdir_done()
endif
cut_deps = [dynmesh_dep, test_dep, assets_dep]
program = executable('test-cut-models', 'models.c', link_with: cut_rig, dependencies: cut_deps)
test('models', program, suite: 'cut', timeout: 300)

cut_node = find_program('node', required: get_option('peers'))
cut_npm = find_program('npm', required: get_option('peers'))
if cut_node.found() and cut_npm.found() and not meson.is_cross_build()
  program = executable('test-cut-volumes', 'manifold/volumes.c', link_with: cut_rig, dependencies: cut_deps)
  test(
    'manifold',
    cut_node,
    args: [files('manifold/compare.mjs'), cut_npm.full_path(), meson.current_build_dir(), program],
    suite: 'cut',
    timeout: 180,
  )
endif
