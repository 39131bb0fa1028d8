dynmesh_webgpu_dep = dependency('', required: false)
