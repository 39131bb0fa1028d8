if have_ogre and not meson.is_cross_build()
  xvfb_run = find_program('xvfb-run', required: get_option('ogre'))
  if xvfb_run.found()
    program = executable(
      'test-ogre',
      'scene.cpp',
      dependencies: [ogre_stage_dep, test_dep],
      override_options: ogre_options,
    )
    # Alone, because two xvfb-run at once can pick the same display.
    foreach name, command : {'scene': [program], 'demo': [files('demo.sh'), ogre_demo]}
      test(name, xvfb_run, args: ['-a', command], suite: 'ogre', is_parallel: false, timeout: 120)
    endforeach
  endif
endif

# The packaging stage builds this against the installed libraries too.
if dynmesh_ogre_dep.found() and dynmesh_sdl_dep.found()
  program = executable(
    'test-engines',
    '../packaging/engines.cpp',
    dependencies: [dynmesh_ogre_dep, dynmesh_sdl_dep],
    override_options: ['cpp_std=c++17'],
  )
  test('engines', program, suite: 'ogre')
endif
