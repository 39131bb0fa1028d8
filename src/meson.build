library_sources = []
subdir('base')
subdir('mesh')
core_sources = library_sources # enough for dynmesh.h
subdir('gpu')
subdir('surface')
subdir('query')
subdir('normals')
subdir('topology')
subdir('cut')
subdir('meshers')
subdir('patch')
subdir('world')
subdir('testing')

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
  dependencies: [threads_dep, math_dep, atomic_dep],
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

install_headers(
  '../include/dynmesh/cut.h',
  '../include/dynmesh/dynmesh.h',
  '../include/dynmesh/dynmesh.hpp',
  '../include/dynmesh/gpu.h',
  '../include/dynmesh/meshers.h',
  '../include/dynmesh/normals.h',
  '../include/dynmesh/patch.h',
  '../include/dynmesh/query.h',
  '../include/dynmesh/surface.h',
  '../include/dynmesh/testing.h',
  '../include/dynmesh/topology.h',
  '../include/dynmesh/world.h',
  subdir: 'dynmesh',
)
pkgconfig.generate(
  dynmesh_lib,
  description: 'Meshes that change at run time, changed in transactions',
  extra_cflags: user_args,
)

subdir('backends')
