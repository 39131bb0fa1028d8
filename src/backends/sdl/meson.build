dynmesh_sdl_dep = dependency('', required: false)

sdl_prefix = get_option('sdl_prefix')
sdl_args = sdl_prefix == '' ? [] : ['-isystem' + sdl_prefix / 'include']
if sdl_prefix == ''
  sdl_dep = dependency('sdl3', version: '>=3.2', required: sdl_option, include_type: 'system')
else
  sdl_dep = cc.find_library(
    'SDL3',
    dirs: sdl_prefix / 'lib',
    has_headers: 'SDL3/SDL_gpu.h',
    header_args: sdl_args,
    required: sdl_option,
  )
endif
if not sdl_dep.found()
  subdir_done()
endif

dynmesh_sdl_lib = library(
  'dynmesh-sdl',
  ['layout.c', 'sdl.c', 'transfer.c'],
  objects: backend_base.extract_all_objects(recursive: false),
  c_args: library_args + user_args + sdl_args,
  dependencies: sdl_dep,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)
dynmesh_sdl_dep = declare_dependency(
  link_with: dynmesh_sdl_lib,
  compile_args: sdl_args,
  dependencies: [dynmesh_dep, sdl_dep],
)
meson.override_dependency('dynmesh-sdl', dynmesh_sdl_dep)

install_headers('../../../include/dynmesh/sdl.h', subdir: 'dynmesh')
pkgconfig.generate(
  dynmesh_sdl_lib,
  description: 'The back end of dynmesh for the GPU API of SDL3',
  requires: dynmesh_lib,
  libraries: sdl_prefix == '' ? sdl_dep : ['-L' + sdl_prefix / 'lib', '-lSDL3'],
  extra_cflags: sdl_args,
)
