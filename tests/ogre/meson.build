if have_ogre and not meson.is_cross_build()
  xvfb_run = find_program('xvfb-run', required: get_option('ogre'))
  if xvfb_run.found()
    program = executable(
      'test-ogre',
      'scene.cpp',
      dependencies: [ogre_host_dep, test_dep],
      override_options: ogre_options,
    )
    # Alone, because two xvfb-run at once can pick the same display.
    test('scene', xvfb_run, args: ['-a', program], suite: 'ogre', is_parallel: false, timeout: 120)
  endif
endif
