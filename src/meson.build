needs_of = {}
foreach line : fs.read('modules.txt').split('\n')
  words = line.replace(':', '').split()
  if words.length() > 0 and words[0] != '#'
    needs_of += {words[0]: words}
  endif
endforeach

wanted = get_option('modules') == ['all'] ? needs_of.keys() : get_option('modules')
without = get_option('without')
foreach module : wanted + without
  if module not in needs_of
    error('No module is called @0@. There are @1@.'.format(module, ', '.join(needs_of.keys())))
  endif
endforeach
if 'mesh' in without
  error('Every build needs the module mesh.')
endif

library_sources = []
subdir('base')
subdir('mesh')
modules = ['mesh']
foreach module : wanted
  foreach needed : module in without ? [] : needs_of[module]
    if needed in without
      error('@0@ needs @1@. Leave out both or neither.'.format(module, needed))
    elif needed not in modules
      modules += needed
      subdir(needed)
    endif
  endforeach
endforeach

library_args = ['-DDYNMESH_BUILDING'] + cc.get_supported_arguments(
  '-Wcast-qual',
  '-Wconversion',
  '-Wformat=2',
  '-Wmissing-prototypes',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wundef',
  '-Wvla',
)
if get_option('asserts') or get_option('buildtype') == 'debug'
  library_args += '-DDYNMESH_DEBUG'
endif
if not get_option('threads')
  library_args += '-DDYNMESH_NO_THREADS'
endif
user_args = []
if host_machine.system() == 'windows' and get_option('default_library') == 'shared'
  user_args += '-DDYNMESH_SHARED'
elif host_machine.system() == 'windows' and get_option('default_library') == 'both'
  error('A DLL and a static library need different flags. Set default_library to one of them.')
endif

dynmesh_lib = library(
  'dynmesh',
  library_sources,
  c_args: library_args + user_args,
  dependencies: [library_threads_dep, math_dep, atomic_dep],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)
dynmesh_dep = declare_dependency(
  link_with: dynmesh_lib,
  include_directories: public_includes,
  compile_args: user_args,
)
meson.override_dependency('dynmesh', dynmesh_dep)

# Those of modules that are left out too, since dynmesh.hpp includes them.
headers = ['../include/dynmesh/dynmesh.hpp']
foreach module : needs_of.keys()
  headers += '../include/dynmesh/@0@.h'.format(module == 'mesh' ? 'dynmesh' : module)
endforeach
install_headers(headers, subdir: 'dynmesh')
pkgconfig.generate(
  dynmesh_lib,
  description: 'Meshes that change at run time, changed in transactions',
  extra_cflags: user_args,
)

subdir('backends')
subdir('cmake')
