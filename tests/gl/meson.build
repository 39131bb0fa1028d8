gl_tests = get_option('gl_tests').require(
  dynmesh_gl_dep.found(),
  error_message: 'the gl option is disabled',
)
gl_test_deps = [dependency('epoxy', required: gl_tests), dependency('egl', required: gl_tests)]

if gl_test_deps[0].found() and gl_test_deps[1].found()
  foreach name : ['buffers', 'attributes']
    program = executable(
      'test-gl-' + name,
      name + '.c',
      'context.c',
      # With no driver the tests are skipped, unless they were asked for.
      c_args: '-DCONTEXT_REQUIRED=@0@'.format(gl_tests.enabled().to_int()),
      dependencies: [dynmesh_gl_dep, scene_dep, gl_test_deps],
      export_dynamic: true,
    )
    foreach api : ['gl', 'gles']
      test(name + '-' + api, program, args: api, suite: 'gl')
    endforeach
  endforeach
endif
