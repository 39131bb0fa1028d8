#include "fixture.h"

test_heap heap;

int reset_heap(void **state __attribute__((unused))) {
    heap = (test_heap){0};
    return 0;
}

int check_heap(void **state __attribute__((unused))) {
    assert_heap_empty(&heap);
    return 0;
}

float *row_positions(uint32_t vertex_count) {
    float *xyz = calloc((size_t)vertex_count + 1, 3 * sizeof *xyz);
    require(xyz);
    for (size_t i = 0; i < vertex_count; i++) {
        memcpy(&xyz[3 * i], (float[]){(float)i, 1, -(float)i}, 3 * sizeof *xyz);
    }
    return xyz;
}

dynmesh_mesh *row_with(dynmesh_desc desc, uint32_t vertex_count) {
    float *xyz = row_positions(vertex_count);
    uint32_t *wide = calloc((size_t)vertex_count + 1, sizeof *wide);
    uint16_t *narrow = calloc((size_t)vertex_count + 1, sizeof *narrow);
    require(wide && narrow);
    for (uint32_t i = 0; i < vertex_count; i++) {
        wide[i] = i;
        narrow[i] = (uint16_t)i;
    }
    desc.vertex_count = vertex_count;
    desc.vertices[0] = xyz;
    desc.vertices[1] = desc.layout.strides[1] ? wide : NULL;
    if (desc.layout.index_format) {
        desc.index_count = vertex_count / 3 * 3;
        desc.indices = desc.layout.index_format == DYNMESH_INDEX_16 ? (void *)narrow : wide;
    }
    if (!desc.allocator.allocate) {
        desc.allocator = heap_allocator(&heap);
    }
    dynmesh_mesh *mesh = NULL;
    dynmesh_status status = dynmesh_create(&desc, &mesh, NULL);
    free(xyz);
    free(wide);
    free(narrow);
    assert_ok(status);
    return mesh;
}

dynmesh_mesh *row(uint32_t vertex_count) {
    return row_with((dynmesh_desc){.layout.index_format = DYNMESH_INDEX_32}, vertex_count);
}

dynmesh_edit *begin_edit(dynmesh_mesh *mesh) {
    dynmesh_edit *edit = NULL;
    assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    return edit;
}

dynmesh_edit *begin_rebuild(dynmesh_mesh *mesh) {
    dynmesh_edit *edit = NULL;
    assert_ok(dynmesh_rebuild_begin(mesh, &edit, NULL));
    return edit;
}

dynmesh_edit *begin_rebuild_to(dynmesh_mesh *mesh, float x) {
    dynmesh_edit *edit = begin_rebuild(mesh);
    assert_ok(dynmesh_edit_resize(edit, 3, 0));
    set_x(edit, 0, x);
    return edit;
}

void set_x(dynmesh_edit *edit, uint32_t vertex, float x) {
    float *position = dynmesh_edit_write_vertices(edit, 0, vertex, 1);
    require(position);
    position[0] = x;
}

void set_index(dynmesh_edit *edit, uint32_t place, uint32_t value) {
    void *index = dynmesh_edit_write_indices(edit, place, 1);
    require(index);
    if (dynmesh_edit_layout(edit)->index_format == DYNMESH_INDEX_16) {
        *(uint16_t *)index = (uint16_t)value;
    } else {
        *(uint32_t *)index = value;
    }
}

void commit(dynmesh_edit *edit) {
    dynmesh_error error;
    if (dynmesh_edit_commit(edit, &error) != DYNMESH_OK) {
        FAIL("%s: %s", dynmesh_status_name(error.status), error.message);
    }
}

dynmesh_error refused(dynmesh_mesh *mesh, dynmesh_edit *edit, dynmesh_status expected) {
    const dynmesh_snapshot *before = dynmesh_acquire(mesh);
    dynmesh_error error;
    assert_status(dynmesh_edit_commit(edit, &error), expected);
    assert_status(error.status, expected);
    require(error.message[0] != '\0');
    const dynmesh_snapshot *after = dynmesh_acquire(mesh);
    assert_ptr_equal(after, before);
    dynmesh_release(before);
    dynmesh_release(after);
    return error;
}

void move_x(dynmesh_mesh *mesh, uint32_t vertex, float x) {
    dynmesh_edit *edit = begin_edit(mesh);
    set_x(edit, vertex, x);
    commit(edit);
}

float x_of(dynmesh_mesh *mesh, uint32_t vertex) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    require(vertex < now->vertex_count);
    float x = ((const float *)now->vertices[0])[3 * (size_t)vertex];
    dynmesh_release(now);
    return x;
}

dynmesh_bounds bounds_now(dynmesh_mesh *mesh) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    dynmesh_bounds bounds = now->bounds;
    dynmesh_release(now);
    return bounds;
}

void assert_changes(dynmesh_mesh *mesh, uint32_t array, uint64_t since,
                    const dynmesh_range *expected, size_t count) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    dynmesh_range r = {0, 0};
    for (size_t i = 0; i < count; i++) {
        require(dynmesh_next_change(now, array, since, &r));
        assert_int_equal(r.first, expected[i].first);
        assert_int_equal(r.count, expected[i].count);
    }
    require(!dynmesh_next_change(now, array, since, &r));
    dynmesh_release(now);
}
