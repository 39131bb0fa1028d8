dynmesh_webgpu_dep = dependency('', required: false)

# wgpu-native comes with no pkg-config file.
webgpu_prefix = get_option('webgpu_prefix')
webgpu_args = []
webgpu_dirs = []
if webgpu_prefix != ''
  webgpu_args += '-isystem' + webgpu_prefix / 'include'
  webgpu_dirs += webgpu_prefix / 'lib'
endif
wgpu_lib = cc.find_library('wgpu_native', dirs: webgpu_dirs, required: webgpu_option)
webgpu_nested = wgpu_lib.found() and cc.has_header('webgpu/webgpu.h', args: webgpu_args)

if webgpu_nested or (
  wgpu_lib.found() and cc.has_header('webgpu.h', args: webgpu_args, required: webgpu_option)
)
  wgpu_dep = declare_dependency(compile_args: webgpu_args, dependencies: wgpu_lib)
  dynmesh_webgpu_lib = library(
    'dynmesh-webgpu',
    'webgpu.c',
    '../../base/system.c',
    objects: backend_base.extract_all_objects(recursive: false),
    c_args: library_args + user_args,
    link_with: dynmesh_lib,
    dependencies: [wgpu_dep, threads_dep],
    gnu_symbol_visibility: 'hidden',
    version: meson.project_version(),
    install: true,
  )
  dynmesh_webgpu_dep = declare_dependency(
    link_with: dynmesh_webgpu_lib,
    dependencies: [dynmesh_dep, wgpu_dep],
  )
  meson.override_dependency('dynmesh-webgpu', dynmesh_webgpu_dep)

  install_headers('../../../include/dynmesh/webgpu.h', subdir: 'dynmesh')
  pkgconfig.generate(
    dynmesh_webgpu_lib,
    description: 'The WebGPU back end of dynmesh',
    requires: dynmesh_lib,
    libraries: wgpu_lib,
    extra_cflags: webgpu_args,
  )
endif
