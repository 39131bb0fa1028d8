dynmesh_ogre_dep = dependency('', required: false)

# The header only names Ogre's classes, so it needs nothing to compile.
install_headers('../../../include/dynmesh/ogre.hpp', subdir: 'dynmesh')

ogre_dep = dependency(
  'OGRE',
  version: ['>=1.12.10', '<1.13'],
  method: 'pkg-config',
  required: ogre_option,
  include_type: 'system',
)
if not (ogre_dep.found() and add_languages('cpp', native: false, required: ogre_option))
  subdir_done()
endif

dynmesh_ogre_lib = library(
  'dynmesh-ogre',
  ['copy.cpp', 'object.cpp', 'ogre.cpp'],
  objects: backend_base.extract_objects(base_sources),
  cpp_args: ['-DDYNMESH_BUILDING'] + user_args,
  dependencies: ogre_dep,
  override_options: ['cpp_std=c++17'],
  gnu_symbol_visibility: 'inlineshidden',
  version: meson.project_version(),
  install: true,
)
dynmesh_ogre_dep = declare_dependency(
  link_with: dynmesh_ogre_lib,
  dependencies: [dynmesh_dep, ogre_dep],
)
meson.override_dependency('dynmesh-ogre', dynmesh_ogre_dep)

pkgconfig.generate(
  dynmesh_ogre_lib,
  description: 'The Ogre back end of dynmesh',
  requires: [dynmesh_lib, 'OGRE'],
)
