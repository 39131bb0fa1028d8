gl_tests = get_option('gl_tests').require(
  dynmesh_gl_dep.found(),
  error_message: 'the gl option is disabled',
)
gl_test_deps = [dependency('epoxy', required: gl_tests), dependency('egl', required: gl_tests)]

gl_painter_dep = dependency('', required: false)
if gl_test_deps[0].found() and gl_test_deps[1].found()
  gl_device_dep = declare_dependency(
    sources: files('context.c', 'device.c'),
    # With no driver the tests are skipped, unless they were asked for.
    compile_args: '-DCONTEXT_REQUIRED=@0@'.format(gl_tests.enabled().to_int()),
    dependencies: [dynmesh_gl_dep, scene_dep, gl_test_deps, keep_loaded_dep],
  )
  gl_painter_dep = declare_dependency(sources: files('painter.c'), dependencies: gl_device_dep)

  program = executable('test-world-cave', '../world/cave.c', dependencies: gl_device_dep)
  test('cave', program, suite: 'world', timeout: 180)

  foreach name : ['buffers', 'attributes', 'switching', 'sharing']
    program = executable(
      'test-gl-' + name,
      name + '.c',
      dependencies: [gl_device_dep, hardening_dep],
      export_dynamic: true,
    )
    foreach api : ['gl', 'gles']
      test(name + '-' + api, program, args: api, suite: 'gl')
      if name in ['buffers', 'switching']
        test(name + '-' + api + '-shared', program, args: [api, 'shared'], suite: 'gl')
      endif
    endforeach
  endforeach
endif
