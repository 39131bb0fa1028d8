# .ci/platforms.sh also runs this one with arguments, to pass files between platforms.
program = executable(
  'test-exchange',
  'exchange.c',
  'journals.c',
  link_with: patch_support,
  dependencies: [dynmesh_dep, test_dep],
)
test('exchange', program, suite: 'platforms', timeout: 180)

# A cross file names the kernels that its target must use.
vector_kernels = meson.get_external_property('vector_kernels', '')
if vector_kernels != ''
  wraps = []
  foreach name : ['floats', 'voxels', 'indices', 'fold']
    wraps += '-Wl,--wrap=dynmesh__@0@_@1@'.format(vector_kernels, name)
  endforeach
  program = executable(
    'test-vectors',
    'vectors.c',
    link_args: wraps,
    dependencies: [dynmesh_dep, test_dep],
  )
  test('vectors', program, suite: 'platforms')
endif
