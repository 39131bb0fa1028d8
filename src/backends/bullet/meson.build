dynmesh_bullet_dep = dependency('', required: false)

# The header only names Bullet's classes, so it needs nothing to compile.
install_headers('../../../include/dynmesh/bullet.hpp', subdir: 'dynmesh')

bullet_option = get_option('bullet').disable_auto_if(meson.is_subproject()).require(
  'cut' in modules and 'world' in modules,
  error_message: 'it needs the modules cut and world',
)
bullet_dep = dependency('bullet', required: bullet_option, include_type: 'system')
if not (bullet_dep.found() and add_languages('cpp', native: false, required: bullet_option))
  subdir_done()
endif

dynmesh_bullet_lib = library(
  'dynmesh-bullet',
  'body.cpp',
  'collider.cpp',
  'common.cpp',
  'ground.cpp',
  'shape.cpp',
  objects: backend_base.extract_objects(base_sources),
  cpp_args: ['-DDYNMESH_BUILDING'] + user_args,
  link_with: dynmesh_lib,
  dependencies: bullet_dep,
  override_options: ['cpp_std=c++17'],
  gnu_symbol_visibility: 'inlineshidden',
  version: meson.project_version(),
  install: true,
)
dynmesh_bullet_dep = declare_dependency(
  link_with: dynmesh_bullet_lib,
  dependencies: [dynmesh_dep, bullet_dep],
)
meson.override_dependency('dynmesh-bullet', dynmesh_bullet_dep)

pkgconfig.generate(
  dynmesh_bullet_lib,
  description: 'Bullet colliders and bodies that follow the meshes of dynmesh',
  requires: [dynmesh_lib, 'bullet'],
)
