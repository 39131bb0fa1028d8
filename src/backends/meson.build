# With DYNMESH_API empty, a back end does not export the core's functions a second time.
backend_base = static_library(
  'backend-base',
  base_sources,
  c_args: library_args + '-DDYNMESH_API=',
  gnu_symbol_visibility: 'hidden',
  pic: true,
  build_by_default: false,
)

subdir('gl')
subdir('vulkan')
subdir('webgpu')
