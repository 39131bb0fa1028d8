vulkan_painter_dep = dependency('', required: false)
vulkan_tests = get_option('vulkan_tests').require(
  dynmesh_vulkan_dep.found(),
  error_message: 'the Vulkan back end is not being built',
)
glslang = find_program('glslangValidator', required: vulkan_tests)

if glslang.found()
  canvas_shaders = []
  foreach stage : ['vert', 'frag']
    canvas_shaders += custom_target(
      input: 'canvas.' + stage,
      output: '@PLAINNAME@.inc',
      command: [glslang, '--quiet', '-V', '--vn', 'canvas_' + stage, '-o', '@OUTPUT@', '@INPUT@'],
    )
  endforeach

  vulkan_test_deps = [dynmesh_vulkan_dep, vulkan_loader_dep, test_dep, keep_loaded_dep]
  vulkan_painter_dep = declare_dependency(
    link_with: static_library(
      'test-vulkan-painter',
      ['canvas.c', 'lab.c', 'painter.c', canvas_shaders],
      dependencies: vulkan_test_deps,
    ),
    dependencies: vulkan_test_deps,
  )
  vulkan_engine = static_library(
    'test-vulkan-engine',
    ['engine.c', 'spy.c'],
    # With no driver the tests are skipped, unless they were asked for.
    c_args: '-DDRIVER_REQUIRED=@0@'.format(vulkan_tests.enabled().to_int()),
    dependencies: vulkan_test_deps,
  )

  foreach name : ['frames', 'memory', 'faults', 'limits']
    program = executable(
      'test-vulkan-' + name,
      name + '.c',
      link_with: vulkan_engine,
      dependencies: [vulkan_painter_dep, scene_dep],
      export_dynamic: true,
    )
    test(name, program, suite: 'vulkan', timeout: 120)
  endforeach
endif
