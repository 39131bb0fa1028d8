dynmesh_bullet_dep = dependency('', required: false)

install_headers('../../../include/dynmesh/bullet.hpp', subdir: 'dynmesh')
