# A program per API, since each must match the same reference.
foreach api : ['gl', 'vulkan', 'webgpu']
  painter_dep = get_variable(api + '_painter_dep', dependency('', required: false))
  if painter_dep.found()
    program = executable(
      'test-pictures-' + api,
      'test_pictures.c',
      c_args: '-DPAINTER=paint_' + api,
      dependencies: [dynmesh_dep, test_dep, painter_dep],
      export_dynamic: true,
    )
    test('pictures-' + api, program, suite: api, timeout: 120)
  endif
endforeach
