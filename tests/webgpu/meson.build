webgpu_painter_dep = dependency('', required: false)

# The tests use wgpu-native's extensions.
if dynmesh_webgpu_dep.found() and wgpu_lib.found() and get_option('webgpu_library') == 'wgpu_native'
  webgpu_test_deps = [dynmesh_webgpu_dep, scene_dep, keep_loaded_dep]
  webgpu_painter_dep = declare_dependency(
    link_with: static_library(
      'test-webgpu',
      'device.c',
      'painter.c',
      c_args: '-DADAPTER_REQUIRED=@0@'.format(get_option('webgpu').enabled().to_int()),
      dependencies: webgpu_test_deps,
    ),
    dependencies: webgpu_test_deps,
  )

  foreach name : ['buffers', 'failures', 'conformance']
    program = executable(
      'test-webgpu-' + name,
      name + '.c',
      'spy.c',
      dependencies: [webgpu_painter_dep, hardening_dep, cc.find_library('dl', required: false)],
      export_dynamic: true,
    )
    test(name, program, suite: 'webgpu')
  endforeach
endif
