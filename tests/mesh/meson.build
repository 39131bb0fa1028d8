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

# The library with its asserts and validators. Its blocks are of 2 to 4 elements, so small meshes
# have deep trees, and small submeshes step along as large ones do.
validated_args = ['-DDYNMESH_TINY_BLOCKS', '-DDYNMESH_DEBUG']
validated_library = static_library(
  'dynmesh-validated',
  library_sources,
  c_args: validated_args,
  include_directories: public_includes,
  dependencies: [threads_dep, atomic_dep],
  override_options: 'optimization=1',
  build_by_default: false,
)

tiny_blocks = executable(
  'test_model_tiny_blocks',
  'test_model.c',
  mesh_driver_sources,
  c_args: validated_args,
  link_with: validated_library,
  include_directories: public_includes,
  dependencies: test_dep,
)
test('model-tiny-blocks', tiny_blocks, suite: ['mesh', 'recompiled'], timeout: 300)
