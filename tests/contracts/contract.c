#include "contract.h"

static void *never_allocate(void *user, size_t size, size_t alignment) {
    (void)user;
    (void)alignment;
    FAIL("an allocator that should have been refused was asked for %u bytes", (unsigned)size);
}

dynmesh_allocator half_an_allocator(void) {
    return (dynmesh_allocator){.allocate = never_allocate};
}

dynmesh_mesh *make_strip(dynmesh_layout layout, uint32_t vertex_count) {
    size_t floats = layout.strides[0] / sizeof(float);
    float *vertices = calloc(vertex_count, layout.strides[0]);
    require(vertices);
    for (uint32_t i = 0; i < vertex_count; i++) {
        vertices[i * floats] = (float)i;
        vertices[i * floats + 1] = (float)(i % 2);
    }
    dynmesh_mesh *mesh;
    const dynmesh_desc desc = {
        .layout = layout, .vertices = {vertices}, .vertex_count = vertex_count};
    dynmesh_status status = dynmesh_create(&desc, &mesh, NULL);
    free(vertices);
    assert_ok(status);
    return mesh;
}

void set_height(dynmesh_mesh *mesh, uint32_t vertex, float z) {
    dynmesh_edit *edit;
    assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    float *position = dynmesh_edit_write_vertices(edit, 0, vertex, 1);
    require(position);
    position[2] = z;
    assert_ok(dynmesh_edit_commit(edit, NULL));
}

float height_of(dynmesh_mesh *mesh, uint32_t vertex) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    float position[3];
    dynmesh_decode_positions(&now->layout, now->vertices[0], vertex, 1, position);
    dynmesh_release(now);
    return position[2];
}
