foreach name : ['attributes', 'blends']
  program = executable('test-surface-' + name, name + '.c', dependencies: [dynmesh_dep, test_dep])
  test(name, program, suite: 'surface', timeout: 180)
endforeach
