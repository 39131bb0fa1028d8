scene_dep = declare_dependency(
  link_with: static_library('test-scene', 'scene.c', dependencies: [dynmesh_dep, test_dep]),
  dependencies: [dynmesh_dep, test_dep],
)

rig_library = static_library('test-rig', 'rig.c', 'world.c', dependencies: scene_dep)

foreach name : [
  'upload', 'faults', 'recorder', 'budget', 'frames', 'sources', 'frustum', 'simulation',
  'fairness', 'engines', 'finish', 'crowds',
]
  program = executable(
    'test-gpu-' + name,
    name + '.c',
    link_with: rig_library,
    dependencies: [scene_dep, threads_dep],
  )
  test(name, program, suite: 'gpu', timeout: 180)
endforeach
