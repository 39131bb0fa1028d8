if dynmesh_bullet_dep.found()
  foreach name : ['chunks', 'collider', 'cuts', 'pieces']
    program = executable(
      'test-bullet-' + name,
      name + '.cpp',
      dependencies: [dynmesh_bullet_dep, test_dep],
      override_options: ['cpp_std=c++17'],
    )
    test(name, program, suite: 'bullet', timeout: 120)
  endforeach
endif

ode_dep = dependency('ode', required: get_option('peers'), include_type: 'system')
if ode_dep.found()
  program = executable('test-bullet-ode', 'ode.c', dependencies: [dynmesh_dep, ode_dep, test_dep])
  test('ode', program, suite: 'bullet')
endif
