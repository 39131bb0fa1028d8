dynmesh_vulkan_dep = dependency('', required: false)
