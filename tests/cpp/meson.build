if not add_languages('cpp', native: false, required: false)
  subdir_done()
endif

# One compiler's sanitizers do not link with another's.
if meson.get_compiler('cpp').get_id() == cc.get_id()
  program = executable(
    'test-cpp-owners',
    'owners.cpp',
    dependencies: [dynmesh_dep, test_dep],
    override_options: ['cpp_std=c++17', 'cpp_eh=none', 'cpp_rtti=false'],
  )
  test('owners', program, suite: 'cpp')
endif

# The rest uses this machine's compilers, whatever the target.
if meson.is_cross_build()
  subdir_done()
endif

sdk_prefix = get_option('webgpu_prefix')
sdk_args = sdk_prefix == '' ? [] : ['-isystem' + sdk_prefix / 'include']
foreach name : ['g++', 'clang++']
  compiler = find_program(name, required: false)
  if compiler.found()
    test(
      'headers-' + name,
      find_program('headers.sh'),
      args: [compiler.full_path(), sdk_args, sdl_args],
      suite: 'cpp',
    )
  endif
endforeach
