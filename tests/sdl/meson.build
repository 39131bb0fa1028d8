sdl_painter_dep = dependency('', required: false)

# SDL runs on Vulkan here, with the Vulkan tests' shaders.
if dynmesh_sdl_dep.found() and glslang.found()
  sdl_test_deps = [dynmesh_sdl_dep, scene_dep, keep_loaded_dep]
  sdl_painter_dep = declare_dependency(
    link_with: static_library(
      'test-sdl',
      ['device.c', 'painter.c', canvas_shaders],
      dependencies: sdl_test_deps,
    ),
    dependencies: sdl_test_deps,
  )

  foreach name : ['conformance', 'faults', 'frames', 'layouts']
    program = executable(
      'test-sdl-' + name,
      name + '.c',
      name in ['faults', 'frames'] ? 'spy.c' : [],
      dependencies: [sdl_painter_dep, cc.find_library('dl', required: false)],
      export_dynamic: true,
    )
    test('sdl-' + name, program, suite: 'sdl', timeout: 120)
  endforeach
endif
