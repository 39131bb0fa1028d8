# A program per API, since each must match the same reference.
foreach painter, api : {'gl': 'gl', 'gles': 'gl', 'vulkan': 'vulkan', 'webgpu': 'webgpu', 'sdl': 'sdl'}
  painter_dep = get_variable(api + '_painter_dep', dependency('', required: false))
  foreach name : painter_dep.found() ? ['pictures', 'crowd'] : []
    program = executable(
      'test-@0@-@1@'.format(name, painter),
      'test_@0@.c'.format(name),
      c_args: '-DPAINTER=paint_' + painter,
      dependencies: [dynmesh_dep, test_dep, painter_dep],
      export_dynamic: true,
    )
    test(name + '-' + painter, program, suite: api, timeout: 120)
  endforeach
endforeach
