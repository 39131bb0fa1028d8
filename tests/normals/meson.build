normals_rig = static_library('test-normals-rig', 'rig.c', dependencies: [dynmesh_dep, test_dep])

foreach name : ['cases', 'faults', 'sequences']
  program = executable(
    'test-normals-' + name,
    name + '.c',
    link_with: normals_rig,
    dependencies: [dynmesh_dep, test_dep],
  )
  test(name, program, suite: 'normals', timeout: 180)
endforeach
