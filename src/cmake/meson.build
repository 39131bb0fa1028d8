# A package for CMake's find_package. Writing it needs no CMake.
package = configuration_data()
package.set('dynmesh_version', meson.project_version())
package.set('dynmesh_pointer_size', cc.sizeof('void *'))
package.set('dynmesh_modules', ' '.join(modules))
package.set('with_gl', dynmesh_gl_dep.found() ? 'TRUE' : 'FALSE')

# Paths start from the folder of libraries, so that the installed tree can be moved.
to_prefix = get_option('prefix')
if not fs.is_absolute(get_option('libdir'))
  to_prefix = '.'
  foreach part : get_option('libdir').split('/')
    to_prefix = to_prefix / '..'
  endforeach
endif
package.set('headers', to_prefix / get_option('includedir'))

is_static = get_option('default_library') == 'static'
package.set('type', is_static ? 'STATIC' : 'SHARED')
file = fs.name(dynmesh_lib.full_path()).replace('dynmesh', '${name}')
is_dll = host_machine.system() == 'windows' and not is_static
package.set('file', is_dll ? to_prefix / get_option('bindir') / file : file)
package.set('import_file', cc.get_argument_syntax() == 'msvc' ? '${name}.lib' : 'lib${name}.dll.a')

links = []
if is_static
  links += library_threads_dep.found() ? 'Threads::Threads' : []
  links += math_dep.found() ? 'm' : []
  links += atomic_dep.found() ? 'atomic' : []
endif
package.set('links', ';'.join(links))
package.set('dynmesh_packages', 'Threads::Threads' in links ? 'Threads' : '')

foreach name : ['config', 'config-version', 'targets']
  configure_file(
    input: 'dynmesh-@0@.cmake.in'.format(name),
    output: '@BASENAME@',
    configuration: package,
    install_dir: get_option('libdir') / 'cmake' / 'dynmesh',
  )
endforeach
