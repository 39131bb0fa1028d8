# .ci/platforms.sh also runs this one with arguments, to pass files between platforms.
program = executable(
  'test-exchange',
  'exchange.c',
  'journals.c',
  link_with: patch_support,
  dependencies: [dynmesh_dep, test_dep],
)
test('exchange', program, suite: 'platforms', timeout: 180)

# A cross file says whether its target must use the NEON or WebAssembly kernels.
if meson.get_external_property('vector_kernels', false)
  wraps = []
  foreach name : ['floats', 'small_vertices', 'indices', 'fold']
    wraps += '-Wl,--wrap=dynmesh__lanes_' + name
  endforeach
  program = executable(
    'test-vectors',
    'vectors.c',
    link_args: wraps,
    dependencies: [dynmesh_dep, test_dep],
  )
  test('vectors', program, suite: 'platforms')
endif

if host_machine.system() == 'emscripten'
  program = executable(
    'test-workers',
    'workers.c',
    link_args: ['-sPROXY_TO_PTHREAD=0', '-sPTHREAD_POOL_SIZE=1'],
    dependencies: [dynmesh_dep, test_dep],
  )
  test('workers', program, suite: 'platforms')
endif
