dynmesh_webgpu_dep = dependency('', required: false)

# Implementations come with no pkg-config file.
webgpu_prefix = get_option('webgpu_prefix')
webgpu_args = []
webgpu_dirs = []
if webgpu_prefix != ''
  webgpu_args += '-isystem' + webgpu_prefix / 'include'
  webgpu_dirs += webgpu_prefix / 'lib'
endif
if webgpu_option.disabled()
  subdir_done()
endif

# Drafts from before the standard, such as Emscripten's own header, lack this member.
webgpu_header = cc.has_header('webgpu/webgpu.h', args: webgpu_args) ? 'webgpu/webgpu.h' : 'webgpu.h'
webgpu_option = webgpu_option.require(
  cc.has_member(
    'WGPUPopErrorScopeCallbackInfo',
    'userdata1',
    prefix: '#include <@0@>'.format(webgpu_header),
    args: webgpu_args,
  ),
  error_message: 'there is no webgpu.h of November 2024 or later: set webgpu_prefix',
)
if webgpu_option.disabled()
  subdir_done()
endif

# The program links the implementation. If one is here, the dependency and the pkg-config file name
# it for the program. Only a DLL links it too, since a DLL cannot leave symbols undefined.
webgpu_is_dll = host_machine.system() == 'windows' and get_option('default_library') == 'shared'
wgpu_lib = cc.find_library(
  get_option('webgpu_library'),
  dirs: webgpu_dirs,
  required: webgpu_is_dll and webgpu_option.enabled(),
)
if webgpu_is_dll and not wgpu_lib.found()
  subdir_done()
endif

dynmesh_webgpu_lib = library(
  'dynmesh-webgpu',
  'webgpu.c',
  '../../base/system.c',
  objects: backend_base.extract_all_objects(recursive: false),
  c_args: library_args + user_args + webgpu_args,
  link_with: dynmesh_lib,
  dependencies: [webgpu_is_dll ? wgpu_lib : [], threads_dep],
  override_options: ['b_lundef=false'],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)
dynmesh_webgpu_dep = declare_dependency(
  link_with: dynmesh_webgpu_lib,
  compile_args: webgpu_args,
  dependencies: [dynmesh_dep, wgpu_lib],
)
meson.override_dependency('dynmesh-webgpu', dynmesh_webgpu_dep)

install_headers('../../../include/dynmesh/webgpu.h', subdir: 'dynmesh')
# Not the library's whole path, which CMake would put before the objects that need it.
webgpu_libs = []
if wgpu_lib.found()
  foreach folder : webgpu_dirs
    webgpu_libs += '-L' + folder
    webgpu_libs += host_machine.system() == 'windows' ? [] : ['-Wl,-rpath,' + folder]
  endforeach
  webgpu_libs += '-l' + get_option('webgpu_library')
endif
pkgconfig.generate(
  dynmesh_webgpu_lib,
  description: 'The WebGPU back end of dynmesh',
  requires: dynmesh_lib,
  libraries: webgpu_libs,
  extra_cflags: webgpu_args,
)
