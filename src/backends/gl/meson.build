dynmesh_gl_dep = dependency('', required: false)

if not gl_option.disabled()
  dynmesh_gl_lib = library(
    'dynmesh-gl',
    'gl.c',
    objects: backend_base.extract_all_objects(recursive: false),
    c_args: library_args + user_args,
    gnu_symbol_visibility: 'hidden',
    version: meson.project_version(),
    install: true,
  )
  dynmesh_gl_dep = declare_dependency(link_with: dynmesh_gl_lib, dependencies: dynmesh_dep)
  meson.override_dependency('dynmesh-gl', dynmesh_gl_dep)

  install_headers('../../../include/dynmesh/gl.h', subdir: 'dynmesh')
  pkgconfig.generate(
    dynmesh_gl_lib,
    description: 'The OpenGL 3.3 and OpenGL ES 3.0 back end of dynmesh',
    requires: dynmesh_lib,
  )
endif
