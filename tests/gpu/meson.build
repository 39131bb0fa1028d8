scene_dep = declare_dependency(
  link_with: static_library('test-scene', 'scene.c', dependencies: [dynmesh_dep, test_dep]),
  dependencies: [dynmesh_dep, test_dep],
)

foreach name : ['upload', 'faults']
  program = executable('test-gpu-' + name, name + '.c', 'rig.c', dependencies: scene_dep)
  test(name, program, suite: 'gpu')
endforeach
