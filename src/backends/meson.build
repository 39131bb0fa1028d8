# With DYNMESH_API empty, a back end does not export the core's functions a second time.
backend_base = static_library(
  'backend-base',
  base_sources + files('holes.c', 'pages.c', 'shadow.c'),
  c_args: library_args + '-DDYNMESH_API=',
  gnu_symbol_visibility: 'hidden',
  pic: true,
  build_by_default: false,
)

# A subproject looks for an SDK only when it is asked to.
vulkan_option = get_option('vulkan').disable_auto_if(meson.is_subproject())
webgpu_option = get_option('webgpu').disable_auto_if(meson.is_subproject())

needs_gpu = {'error_message': 'it needs the module gpu, which is left out'}
gl_option = get_option('gl').require('gpu' in modules, kwargs: needs_gpu)
vulkan_option = vulkan_option.require('gpu' in modules, kwargs: needs_gpu)
webgpu_option = webgpu_option.require('gpu' in modules, kwargs: needs_gpu)
sdl_option = get_option('sdl').require('gpu' in modules, kwargs: needs_gpu)
ogre_option = get_option('ogre').disable_auto_if(meson.is_subproject())
ogre_option = ogre_option.require('gpu' in modules, kwargs: needs_gpu)

subdir('gl')
subdir('vulkan')
subdir('webgpu')
subdir('sdl')
subdir('bullet')
subdir('ogre')
