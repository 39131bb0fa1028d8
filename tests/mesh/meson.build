# The model and its driver, for any program that supplies the choices.
mesh_driver_sources = files('draft.c', 'driver.c', 'generate.c', 'model.c')

mesh_support = static_library(
  'mesh-support',
  mesh_driver_sources,
  'fixture.c',
  include_directories: public_includes,
  c_args: user_args,
  dependencies: test_dep,
)

foreach name : [
  'allocation',
  'costs',
  'edits',
  'model',
  'positions',
  'submeshes',
  'threads',
  'transactions',
  'validation',
  'watchlists',
]
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    link_with: mesh_support,
    dependencies: [dynmesh_dep, test_dep],
  )
  test(name, program, suite: 'mesh', timeout: 300)
endforeach

# With blocks of 2 to 4 elements, small meshes have deep trees.
tiny_blocks = executable(
  'test_model_tiny_blocks',
  'test_model.c',
  mesh_driver_sources,
  core_sources,
  c_args: ['-DDYNMESH_TINY_BLOCKS', '-DDYNMESH_DEBUG'],
  include_directories: public_includes,
  dependencies: test_dep,
)
test('model-tiny-blocks', tiny_blocks, suite: ['mesh', 'recompiled'], timeout: 300)
