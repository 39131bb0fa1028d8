#include "shapes.h"

#include <math.h>

static const dynmesh_layout layouts[PACKING_COUNT] = {
    [BARE] = {.strides = {12}},
    [INTERLEAVED] = {.strides = {32},
                     .attributes = {{.semantic = DYNMESH_NORMAL, .offset = 12},
                                    {.semantic = DYNMESH_TEXCOORD, .offset = 24}}},
    [PACKED] =
        {.strides = {20},
         .position = {.type = DYNMESH_INT16, .scale = {0x1p-8F, 0x1p-8F, 0x1p-8F}},
         .attributes = {{.semantic = DYNMESH_NORMAL, .type = DYNMESH_SNORM10, .offset = 8},
                        {.semantic = DYNMESH_TEXCOORD, .type = DYNMESH_UNORM16, .offset = 12},
                        {.semantic = DYNMESH_COLOR, .type = DYNMESH_UNORM8, .offset = 16}}},
    [SKINNED] = {.strides = {8, 24, 12},
                 .position = {.stream = 1},
                 .attributes = {{.semantic = DYNMESH_JOINTS, .type = DYNMESH_UINT8},
                                {.semantic = DYNMESH_WEIGHTS, .type = DYNMESH_UNORM8, .offset = 4},
                                {.semantic = DYNMESH_NORMAL, .stream = 1, .offset = 12},
                                {.semantic = DYNMESH_TEXCOORD, .stream = 2}}},
};

dynmesh_edit *open_edit(dynmesh_mesh *mesh) {
    dynmesh_edit *edit;
    assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    return edit;
}

uint32_t add_vertex(dynmesh_edit *edit, float x, float y, float z, float u, float v) {
    uint32_t vertex = 0;
    (void)dynmesh_edit_append_vertices(edit, 1, &vertex);
    (void)dynmesh_edit_write_attribute(edit, DYNMESH_POSITION, vertex, 1, (float[4]){x, y, z});
    const float joint = 10.0F * (float)(vertex % 7 * 3);
    const float values[DYNMESH_CUSTOM][4] = {[DYNMESH_NORMAL] = {0, 0, 1},
                                             [DYNMESH_COLOR] = {u, v, 0, 1},
                                             [DYNMESH_TEXCOORD] = {u, v},
                                             [DYNMESH_JOINTS] = {joint, joint + 10, joint + 20},
                                             [DYNMESH_WEIGHTS] = {0.6F, 0.2F, 0.2F}};
    const dynmesh_attribute *attributes = dynmesh_edit_layout(edit)->attributes;
    for (uint32_t a = 0; attributes[a].semantic; a++) {
        (void)dynmesh_edit_write_attribute(edit, a, vertex, 1, values[attributes[a].semantic]);
    }
    return vertex;
}

static void add_triangle(dynmesh_edit *edit, uint32_t a, uint32_t b, uint32_t c) {
    uint32_t *indices = dynmesh_edit_append_indices(edit, 3, NULL);
    require(indices);
    memcpy(indices, (uint32_t[3]){a, b, c}, 3 * sizeof a);
}

static uint32_t add_grid_vertex(dynmesh_edit *edit, const recipe *r, uint32_t face, uint32_t at) {
    uint32_t i = at % (r->cells + 1);
    uint32_t j = at / (r->cells + 1);
    float u = (float)i / (float)r->cells;
    float v = (float)j / (float)r->cells;
    float p[3] = {u, v, 0};
    if (r->shape == TORUS || r->shape == SOUP) {
        float around = 6.2831853F * (float)(i % r->cells) / (float)r->cells;
        float through = 6.2831853F * (float)(j % r->cells) / (float)r->cells;
        p[0] = (0.5F + 0.2F * cosf(through)) * cosf(around);
        p[1] = (0.5F + 0.2F * cosf(through)) * sinf(around);
        p[2] = 0.2F * sinf(through);
    } else if (r->shape == CUBE) {
        bool high = face >= 3;
        p[face % 3] = high;
        p[(face + 1) % 3] = high ? u : v;
        p[(face + 2) % 3] = high ? v : u;
    }
    return add_vertex(edit, p[0], p[1], p[2], u, v);
}

static void add_grid(dynmesh_edit *edit, const recipe *r, uint32_t face) {
    uint32_t row = r->cells + 1;
    uint32_t first = dynmesh_edit_vertex_count(edit);
    for (uint32_t at = 0; at < row * row && r->shape != SOUP; at++) {
        (void)add_grid_vertex(edit, r, face, at);
    }
    for (uint32_t cell = 0; cell < r->cells * r->cells; cell++) {
        uint32_t at = cell / r->cells * row + cell % r->cells;
        uint32_t corners[6] = {at, at + 1, at + row + 1, at, at + row + 1, at + row};
        for (uint32_t c = 0; c < 6; c++) {
            corners[c] =
                r->shape == SOUP ? add_grid_vertex(edit, r, face, corners[c]) : first + corners[c];
        }
        add_triangle(edit, corners[0], corners[1], corners[2]);
        add_triangle(edit, corners[3], corners[4], corners[5]);
    }
}

static void add_flaws(dynmesh_edit *edit, const recipe *r) {
    uint32_t row = r->cells + 1;
    uint32_t above = add_vertex(edit, 0.3F, 0.3F, 0.4F, 0, 0);
    uint32_t below = add_vertex(edit, 0.3F, 0.4F, -0.4F, 0, 1);
    uint32_t copy = add_grid_vertex(edit, r, 0, 2 * row + 1);
    (void)add_vertex(edit, 0.5F, 0.5F, 0.1F, 0, 0);
    uint32_t last = add_vertex(edit, 0.7F, 0.1F, 0.3F, 1, 1);
    add_triangle(edit, row + 1, row + 2, above);
    add_triangle(edit, row * row - 1, above, below);
    add_triangle(edit, 0, 1, row + 1);
    add_triangle(edit, row + 1, row, 0);
    add_triangle(edit, 1, 2, 3);
    add_triangle(edit, 2 * row + 1, copy, 2 * row + 2);
    add_triangle(edit, last, last, 2);
}

dynmesh_mesh *make_shape(recipe r) {
    dynmesh_desc desc = {.layout = layouts[r.packing], .allocator = r.allocator};
    desc.layout.index_format = DYNMESH_INDEX_32;
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&desc, &mesh, NULL));
    dynmesh_edit *edit = open_edit(mesh);
    for (uint32_t face = 0; face < (r.shape == CUBE ? 6U : 1U); face++) {
        add_grid(edit, &r, face);
    }
    if (r.shape == FLAWED) {
        add_flaws(edit, &r);
    }
    uint32_t triangles = dynmesh_edit_index_count(edit) / 3;
    for (uint32_t s = 0; s < r.submeshes; s++) {
        uint32_t first = 3 * (triangles * s / r.submeshes);
        uint32_t end = 3 * (triangles * (s + 1) / r.submeshes);
        assert_ok(dynmesh_edit_set_submesh(
            edit, s, &(dynmesh_submesh){.first = first, .count = end - first, .tag = 100 + s}));
    }
    if (r.narrow) {
        assert_ok(dynmesh_edit_set_index_format(edit, DYNMESH_INDEX_16));
    }
    assert_ok(dynmesh_edit_commit(edit, NULL));
    return mesh;
}

dynmesh_mesh *make_bare_mesh(const float (*points)[3], uint32_t vertex_count,
                             const uint32_t (*triangles)[3], uint32_t triangle_count) {
    const dynmesh_desc desc = {.layout.index_format = DYNMESH_INDEX_32,
                               .vertices = {points},
                               .indices = triangles,
                               .vertex_count = vertex_count,
                               .index_count = 3 * triangle_count};
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&desc, &mesh, NULL));
    return mesh;
}
