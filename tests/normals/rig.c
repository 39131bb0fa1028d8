#include "rig.h"

#include <math.h>

dynmesh_layout plain_layout(void) {
    return (dynmesh_layout){.strides = {24},
                            .index_format = DYNMESH_INDEX_32,
                            .attributes = {{.semantic = DYNMESH_NORMAL, .offset = 12}}};
}

static dynmesh_allocator allocator_of(test_heap *heap) {
    return heap ? heap_allocator(heap) : (dynmesh_allocator){0};
}

dynmesh_mesh *empty_mesh(dynmesh_layout layout, test_heap *heap) {
    dynmesh_desc desc = {.layout = layout, .allocator = allocator_of(heap), .check_writes = true};
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&desc, &mesh, NULL));
    return mesh;
}

dynmesh_normals *make_normals(bool weld, test_heap *heap) {
    return normals_with((dynmesh_normals_desc){.weld = weld, .allocator = allocator_of(heap)});
}

dynmesh_normals *normals_with(dynmesh_normals_desc desc) {
    dynmesh_normals *normals;
    assert_ok(dynmesh_normals_create(&desc, &normals, NULL));
    return normals;
}

dynmesh_edit *begin_edit(dynmesh_mesh *mesh) {
    dynmesh_edit *edit;
    assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    return edit;
}

void update_and_commit(dynmesh_normals *normals, dynmesh_edit *edit, const dynmesh_border *border) {
    dynmesh_error error = {.status = DYNMESH_BUSY};
    assert_ok(dynmesh_normals_update(normals, edit, border, &error));
    assert_ok(error.status);
    assert_ok(dynmesh_edit_commit(edit, NULL));
}

float grid_height(float x, float y) {
    return (float)((int)(x * x * 3 + x * y + y * 5) % 16) / 8;
}

dynmesh_mesh *grid_mesh(uint32_t side, float x, test_heap *heap) {
    dynmesh_mesh *mesh = empty_mesh(plain_layout(), heap);
    dynmesh_edit *edit = begin_edit(mesh);
    for (uint32_t row = 0; row < side; row++) {
        for (uint32_t column = 0; column < side; column++) {
            uint32_t v;
            const float xyz[3] = {x + (float)column, (float)row,
                                  grid_height(x + (float)column, (float)row)};
            memcpy(dynmesh_edit_append_vertices(edit, 1, &v), xyz, sizeof xyz);
            if (row && column) {
                const uint32_t cell[6] = {v - side - 1, v - side, v, v - side - 1, v, v - 1};
                memcpy(dynmesh_edit_append_indices(edit, 6, NULL), cell, sizeof cell);
            }
        }
    }
    assert_ok(dynmesh_edit_commit(edit, NULL));
    return mesh;
}

void set_height(dynmesh_edit *edit, uint32_t vertex, float z) {
    float *xyz = dynmesh_edit_write_vertices(edit, 0, vertex, 1);
    require(xyz);
    xyz[2] = z;
}

dynmesh_layout textured_layout(dynmesh_index_format format) {
    return (dynmesh_layout){
        .strides = {sizeof(textured)},
        .index_format = format,
        .attributes = {{.semantic = DYNMESH_NORMAL, .offset = offsetof(textured, normal)},
                       {.semantic = DYNMESH_TEXCOORD, .offset = offsetof(textured, uv)},
                       {.semantic = DYNMESH_TANGENT, .offset = offsetof(textured, tangent)}}};
}

dynmesh_mesh *textured_mesh(const textured *vertices, uint32_t vertex_count,
                            const uint32_t *indices, uint32_t index_count) {
    dynmesh_desc desc = {.layout = textured_layout(indices ? DYNMESH_INDEX_32 : DYNMESH_INDEX_NONE),
                         .vertices = {vertices},
                         .vertex_count = vertex_count,
                         .indices = indices,
                         .index_count = index_count,
                         .check_writes = true};
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&desc, &mesh, NULL));
    return mesh;
}

dynmesh_mesh *sheet_mesh(uint32_t side, bool mirrored) {
    textured *vertices = calloc((size_t)side * side, sizeof *vertices);
    uint32_t *indices = calloc((size_t)side * side, sizeof(uint32_t[6]));
    require(vertices && indices);
    uint32_t count = 0;
    for (uint32_t v = 0; v < side * side; v++) {
        uint32_t row = v / side;
        uint32_t middle = side / 2;
        float x = (float)(v % side);
        float y = (float)row;
        float u = mirrored ? fabsf(x - (float)middle) : x;
        vertices[v] = (textured){.position = {x, y, grid_height(x, y) / 4},
                                 .normal = {0.6F, 0, 0.8F},
                                 .uv = {u / 16, (y + u / 4) / 16}};
        if (row && v % side) {
            const uint32_t cell[6] = {v - side - 1, v - side, v, v - side - 1, v, v - 1};
            memcpy(indices + count, cell, sizeof cell);
            count += 6;
        }
    }
    dynmesh_mesh *mesh = textured_mesh(vertices, side * side, indices, count);
    free(vertices);
    free(indices);
    return mesh;
}

textured read_textured(dynmesh_edit *edit, uint32_t vertex) {
    const textured *found = dynmesh_edit_read_vertices(edit, 0, vertex, 1);
    require(found);
    return *found;
}

textured *write_textured(dynmesh_edit *edit, uint32_t vertex) {
    textured *found = dynmesh_edit_write_vertices(edit, 0, vertex, 1);
    require(found);
    return found;
}

uint32_t corner_count(dynmesh_edit *edit) {
    return dynmesh_edit_layout(edit)->index_format ? dynmesh_edit_index_count(edit)
                                                   : dynmesh_edit_vertex_count(edit);
}

uint32_t vertex_at(dynmesh_edit *edit, uint32_t corner) {
    dynmesh_index_format format = dynmesh_edit_layout(edit)->index_format;
    if (!format) {
        return corner;
    }
    uint32_t index = 0;
    memcpy(&index, dynmesh_edit_read_indices(edit, corner, 1), format);
    return index;
}

void relight(dynmesh_edit *edit, dynmesh_normals_desc desc, bool everything) {
    dynmesh_normals *normals = normals_with(desc);
    assert_ok((everything ? dynmesh_normals_recompute : dynmesh_normals_update)(normals, edit, NULL,
                                                                                NULL));
    dynmesh_normals_destroy(normals);
}

bool same_point(const float *a, const float *b) {
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

double degrees_between(const float *a, const float *b) {
    double cross = 0;
    double dot = 0;
    for (int c = 0; c < 3; c++) {
        int u = (c + 1) % 3;
        int v = (c + 2) % 3;
        cross = hypot(cross, (double)a[u] * b[v] - (double)a[v] * b[u]);
        dot += (double)a[c] * b[c];
    }
    require(cross > 0 || dot != 0); // neither is zero
    return atan2(cross, dot) * 45 / atan(1);
}
