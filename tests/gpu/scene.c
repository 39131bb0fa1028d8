#include "gpu/scene.h"

dynmesh_mesh *make_mesh(dynmesh_layout layout, uint32_t vertex_count, uint32_t index_count) {
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&(dynmesh_desc){.layout = layout}, &mesh, NULL));
    if (vertex_count) {
        resize_mesh(mesh, vertex_count, index_count);
    }
    return mesh;
}

dynmesh_layout random_layout(rng *r) {
    return (dynmesh_layout){
        .strides = {12 + 4 * random_below(r, 6), 4 + 4 * random_below(r, 3)},
        .index_format = (dynmesh_index_format)(2 * random_below(r, 3)),
        .primitive = (dynmesh_primitive)random_below(r, 3),
    };
}

dynmesh_mirror *make_mirror(dynmesh_gpu *gpu, dynmesh_mesh *mesh) {
    dynmesh_mirror *mirror;
    dynmesh_mirror_desc desc = {.mesh = mesh, .name = "rock", .user = mesh};
    assert_ok(dynmesh_mirror_create(gpu, &desc, &mirror, NULL));
    return mirror;
}

dynmesh_edit *begin_edit(dynmesh_mesh *mesh) {
    dynmesh_edit *edit;
    assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    return edit;
}

void resize_mesh(dynmesh_mesh *mesh, uint32_t vertex_count, uint32_t index_count) {
    dynmesh_edit *edit = begin_edit(mesh);
    assert_ok(dynmesh_edit_resize(edit, vertex_count, index_count));
    assert_ok(dynmesh_edit_commit(edit, NULL));
}

void move_vertex(dynmesh_mesh *mesh, uint32_t vertex, float x) {
    dynmesh_edit *edit = begin_edit(mesh);
    float *position = dynmesh_edit_write_vertices(edit, 0, vertex, 1);
    require(position);
    position[0] = x;
    assert_ok(dynmesh_edit_commit(edit, NULL));
}

static dynmesh_range random_range(rng *r, uint32_t count, bool whole) {
    uint32_t first = whole ? 0 : random_below(r, count);
    uint32_t most = count - first;
    return (dynmesh_range){first, whole ? count : random_below(r, (most < 40 ? most : 40) + 1)};
}

static void scribble_vertices(dynmesh_edit *edit, rng *r, uint32_t stream, bool whole) {
    dynmesh_range range = random_range(r, dynmesh_edit_vertex_count(edit), whole);
    size_t words = (size_t)range.count * dynmesh_edit_layout(edit)->strides[stream] / 4;
    float *values = dynmesh_edit_write_vertices(edit, stream, range.first, range.count);
    for (size_t i = 0; i < words; i++) {
        values[i] = random_between(r, -9, 9);
    }
}

static void scribble_indices(dynmesh_edit *edit, rng *r, bool whole) {
    dynmesh_range range = random_range(r, dynmesh_edit_index_count(edit), whole);
    bool narrow = dynmesh_edit_layout(edit)->index_format == DYNMESH_INDEX_16;
    void *indices = range.count ? dynmesh_edit_write_indices(edit, range.first, range.count) : NULL;
    for (uint32_t i = 0; i < range.count; i++) {
        uint32_t index = random_below(r, dynmesh_edit_vertex_count(edit));
        if (narrow) {
            ((uint16_t *)indices)[i] = (uint16_t)index;
        } else {
            ((uint32_t *)indices)[i] = index;
        }
    }
}

static uint32_t random_count(rng *r) {
    return random_below(r, random_one_in(r, 8) ? 6000 : random_one_in(r, 6) ? 4 : 400);
}

static void reshape(dynmesh_edit *edit, rng *r) {
    const dynmesh_layout *layout = dynmesh_edit_layout(edit);
    uint32_t corners = 3 - (uint32_t)layout->primitive;
    uint32_t before = dynmesh_edit_vertex_count(edit);
    uint32_t vertices = random_count(r) / corners * corners;
    uint32_t indices = layout->index_format && vertices ? random_count(r) / corners * corners : 0;
    assert_ok(dynmesh_edit_resize(edit, vertices, indices));
    scribble_indices(edit, r, vertices < before);

    uint32_t primitives = (layout->index_format ? indices : vertices) / corners;
    dynmesh_submesh submeshes[5] = {{0}};
    for (size_t i = 0; i < COUNT_OF(submeshes); i++) {
        dynmesh_range range = random_range(r, primitives, false);
        submeshes[i].first = range.first * corners;
        submeshes[i].count = range.count * corners;
        submeshes[i].tag = random_below(r, 100);
    }
    assert_ok(dynmesh_edit_set_submeshes(edit, submeshes, random_below(r, 6)));
}

void edit_at_random(dynmesh_mesh *mesh, rng *r) {
    bool rebuild = random_one_in(r, 10);
    dynmesh_edit *edit;
    assert_ok((rebuild ? dynmesh_rebuild_begin : dynmesh_edit_begin)(mesh, &edit, NULL));
    if (rebuild && random_one_in(r, 2)) {
        dynmesh_index_format format = (dynmesh_index_format)(2 * random_below(r, 3));
        assert_ok(dynmesh_edit_set_index_format(edit, format));
    }
    if (rebuild || random_one_in(r, 4)) {
        reshape(edit, r);
    }
    for (uint32_t i = random_below(r, 5); i > 0; i--) {
        scribble_vertices(edit, r, random_below(r, 2), rebuild);
    }
    if (random_one_in(r, 3)) {
        scribble_indices(edit, r, rebuild);
    }
    assert_ok(dynmesh_edit_commit(edit, NULL));
}

static void assert_array_holds(void *handle, uint32_t array, const void *expected, size_t size,
                               read_back *read, void *user) {
    require(size > 0);
    void *bytes = malloc(size);
    require(bytes);
    read(user, handle, array, size, bytes);
    bool same = memcmp(bytes, expected, size) == 0;
    free(bytes);
    assert_true(same);
}

void assert_shows(const dynmesh_mirror *mirror, const dynmesh_snapshot *version, read_back *read,
                  void *user) {
    const dynmesh_layout *layout = &version->layout;
    const dynmesh_drawable *drawable = dynmesh_mirror_drawable(mirror);
    assert_int_equal(dynmesh_mirror_version(mirror), version->version);
    if ((layout->index_format ? version->index_count : version->vertex_count) == 0) {
        assert_null(drawable);
        return;
    }
    require(drawable);
    assert_int_equal(drawable->version, version->version);
    assert_int_equal(drawable->vertex_count, version->vertex_count);
    assert_int_equal(drawable->index_count, version->index_count);
    assert_int_equal(drawable->submesh_count, version->submesh_count);
    assert_int_equal(drawable->layout->index_format, layout->index_format);
    assert_memory_equal(drawable->layout->strides, layout->strides, sizeof layout->strides);
    assert_memory_equal(&drawable->bounds, &version->bounds, sizeof version->bounds);
    assert_memory_equal(drawable->submeshes, version->submeshes,
                        version->submesh_count * sizeof(dynmesh_submesh));
    for (uint32_t stream = 0; stream < version->stream_count; stream++) {
        assert_array_holds(drawable->handle, stream, version->vertices[stream],
                           (size_t)version->vertex_count * layout->strides[stream], read, user);
    }
    if (version->index_count) {
        assert_array_holds(drawable->handle, DYNMESH_INDICES, version->indices,
                           (size_t)version->index_count * layout->index_format, read, user);
    }
}
