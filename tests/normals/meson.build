normals_rig = static_library('test-normals-rig', 'model.c', 'rig.c', dependencies: [dynmesh_dep, test_dep])

foreach name : ['cases', 'faults', 'seams', 'sequences', 'tangents']
  program = executable(
    'test-normals-' + name,
    name + '.c',
    link_with: normals_rig,
    dependencies: [dynmesh_dep, test_dep],
  )
  test(name, program, suite: 'normals', timeout: 180)
endforeach

if not assets_dep.found()
  subdir_done()
endif
foreach name : ['models', 'renames']
  program = executable(
    'test-normals-' + name,
    name + '.c',
    link_with: normals_rig,
    dependencies: [dynmesh_dep, test_dep, assets_dep],
  )
  test(name, program, suite: 'normals', timeout: 180)
endforeach

normals_node = find_program('node', required: get_option('peers'))
normals_npm = find_program('npm', required: get_option('peers'))
if normals_node.found() and normals_npm.found() and not meson.is_cross_build()
  program = executable(
    'test-normals-corners',
    'mikktspace/corners.c',
    link_with: normals_rig,
    dependencies: [dynmesh_dep, test_dep, assets_dep],
  )
  test(
    'mikktspace',
    normals_node,
    args: [
      files('mikktspace/compare.mjs'),
      normals_npm.full_path(),
      meson.current_build_dir(),
      program,
    ],
    suite: 'normals',
    timeout: 180,
  )
endif
