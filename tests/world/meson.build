land_library = static_library('test-land', 'land.c', dependencies: [dynmesh_dep, test_dep])

foreach name : ['cases', 'amending', 'contacts', 'levels', 'seams', 'storms', 'streaming', 'schedules']
  program = executable(
    'test-world-' + name,
    name + '.c',
    link_with: land_library,
    dependencies: [dynmesh_dep, test_dep],
  )
  test(name, program, suite: 'world', timeout: 180)
endforeach
