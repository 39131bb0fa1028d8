// A real model as a mesh of `textured` vertices, with no tangents yet.
#ifndef TESTS_NORMALS_IMPORTED_H
#define TESTS_NORMALS_IMPORTED_H

#include "rig.h"
#include "support/assets.h"

static inline dynmesh_mesh *imported_mesh(const char *path, bool with_submeshes) {
    asset model = asset_load(path);
    dynmesh_desc desc = model.desc;
    textured *vertices = calloc(desc.vertex_count, sizeof *vertices);
    require(vertices);
    for (uint32_t v = 0; v < desc.vertex_count; v++) {
        memcpy(&vertices[v], &model.vertices[v], sizeof(asset_vertex));
    }
    desc.layout = textured_layout(DYNMESH_INDEX_32);
    desc.vertices[0] = vertices;
    desc.submesh_count = with_submeshes ? desc.submesh_count : 0;
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&desc, &mesh, NULL));
    free(vertices);
    asset_free(&model);
    return mesh;
}

#endif
