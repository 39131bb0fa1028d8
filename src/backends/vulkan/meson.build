dynmesh_vulkan_dep = dependency('', required: false)
# The headers must be 1.3, though the device need not.
vulkan_loader_dep = dependency('vulkan', version: '>=1.3', required: vulkan_option)

if vulkan_loader_dep.found()
  vulkan_headers_dep = vulkan_loader_dep.partial_dependency(compile_args: true, includes: true)
  dynmesh_vulkan_lib = library(
    'dynmesh-vulkan',
    ['driver.c', 'pool.c', 'staging.c', 'vulkan.c'],
    objects: backend_base.extract_all_objects(recursive: false),
    c_args: library_args + user_args,
    dependencies: vulkan_headers_dep,
    gnu_symbol_visibility: 'hidden',
    version: meson.project_version(),
    install: true,
  )
  dynmesh_vulkan_dep = declare_dependency(
    link_with: dynmesh_vulkan_lib,
    dependencies: [dynmesh_dep, vulkan_headers_dep],
  )
  meson.override_dependency('dynmesh-vulkan', dynmesh_vulkan_dep)

  install_headers('../../../include/dynmesh/vulkan.h', subdir: 'dynmesh')
  pkgconfig.generate(
    dynmesh_vulkan_lib,
    description: 'The Vulkan back end of dynmesh',
    requires: dynmesh_lib,
  )
endif
