soup_library = static_library('test-meshers-soup', 'soup.c', dependencies: [dynmesh_dep, test_dep])
foreach name : ['volumes', 'heightfields', 'samples']
  program = executable(
    'test-meshers-' + name,
    name + '.c',
    link_with: soup_library,
    dependencies: [dynmesh_dep, test_dep],
  )
  test(name, program, suite: 'meshers', timeout: 300)
endforeach

program = executable('test-meshers-blocks', 'blocks.c', 'blocks_model.c', dependencies: [dynmesh_dep, test_dep])
test('blocks', program, suite: 'meshers', timeout: 300)

meshers_python = find_program('python3', required: false)
if meshers_python.found()
  test(
    'cube_cases',
    meshers_python,
    args: files('cube_cases.py', '../../src/meshers/cube_cases.py'),
    suite: 'meshers',
  )
endif

if assets_dep.found()
  program = executable(
    'test-meshers-models',
    'models.c',
    link_with: soup_library,
    dependencies: [dynmesh_dep, test_dep, assets_dep],
  )
  test('models', program, suite: 'meshers', timeout: 300)
endif

# Debian installs VTK for its own Python, which may not be the first on the PATH.
vtk_python = import('python').find_installation(
  '/usr/bin/python3',
  modules: 'vtkmodules',
  required: get_option('peers'),
)
if vtk_python.found() and not meson.is_cross_build()
  program = executable(
    'test-meshers-contour',
    'contour.c',
    link_with: soup_library,
    dependencies: [dynmesh_dep, test_dep],
  )
  test('vtk', vtk_python, args: [files('against_vtk.py'), program], suite: 'meshers', timeout: 180)
endif
