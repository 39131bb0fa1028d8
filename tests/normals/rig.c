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
    dynmesh_normals_desc desc = {.weld = weld, .allocator = allocator_of(heap)};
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

// Normals are read back by the mesh's own decoder, as if they were positions.
void read_normal(dynmesh_edit *edit, uint32_t vertex, double normal[3]) {
    dynmesh_layout layout = *dynmesh_edit_layout(edit);
    dynmesh_attribute at = layout.attributes[0];
    bool unorm =
        at.type == DYNMESH_UNORM8 || at.type == DYNMESH_UNORM10 || at.type == DYNMESH_UNORM16;
    layout.position = (dynmesh_position){.type = at.type,
                                         .components = 3,
                                         .stream = at.stream,
                                         .offset = at.offset,
                                         .scale = {1, 1, 1}};
    float xyz[3];
    dynmesh_decode_positions(&layout, dynmesh_edit_read_vertices(edit, at.stream, vertex, 1), 0, 1,
                             xyz);
    for (int c = 0; c < 3; c++) {
        normal[c] = unorm ? xyz[c] * 2.0 - 1 : xyz[c];
    }
}

// Half a step, and a little for the decoder's floats.
static double tolerance(dynmesh_type type) {
    const double steps[] = {[DYNMESH_FLOAT32] = 0,           [DYNMESH_FLOAT16] = 1.0 / 2048,
                            [DYNMESH_SNORM8] = 1.0 / 127,    [DYNMESH_UNORM8] = 2.0 / 255,
                            [DYNMESH_SNORM10] = 1.0 / 511,   [DYNMESH_UNORM10] = 2.0 / 1023,
                            [DYNMESH_SNORM16] = 1.0 / 32767, [DYNMESH_UNORM16] = 2.0 / 65535};
    return steps[type] / 2 + 2e-7;
}

typedef struct reference {
    double sum[3];
    double size; // of the terms, to tell when only rounding is left
} reference;

static bool same_point(const float *a, const float *b) {
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

// Newell's method, which the library does not use.
static void add_triangle(reference *to, const float *const corners[3]) {
    for (int k = 0; k < 3; k++) {
        const float *p = corners[k];
        const float *q = corners[(k + 1) % 3];
        for (int c = 0; c < 3; c++) {
            int u = (c + 1) % 3;
            int v = (c + 2) % 3;
            double term = ((double)p[u] - q[u]) * ((double)p[v] + q[v]);
            to->sum[c] += term;
            to->size += fabs(term);
        }
    }
}

static reference sum_for(dynmesh_edit *edit, const float *xyz, size_t vertex, bool weld,
                         const dynmesh_border *border) {
    dynmesh_index_format format = dynmesh_edit_layout(edit)->index_format;
    uint32_t count = format ? dynmesh_edit_index_count(edit) : dynmesh_edit_vertex_count(edit);
    const char *indices = dynmesh_edit_read_indices(edit, 0, format ? count : 0);
    const float *here = xyz + vertex * 3;
    reference result = {0};
    for (size_t at = 0; at < count; at += 3) {
        const float *corners[3];
        bool touches = false;
        for (size_t k = 0; k < 3; k++) {
            size_t index = format ? 0 : at + k;
            memcpy(&index, indices + (at + k) * format, format);
            corners[k] = xyz + index * 3;
            touches |= weld ? same_point(corners[k], here) : index == vertex;
        }
        if (touches) {
            add_triangle(&result, corners);
        }
    }
    for (size_t t = 0; border && t < border->triangle_count; t++) {
        const float *a = border->corners + t * 9;
        if (same_point(a, here) || same_point(a + 3, here) || same_point(a + 6, here)) {
            add_triangle(&result, (const float *const[]){a, a + 3, a + 6});
        }
    }
    return result;
}

static void assert_near_reference(dynmesh_edit *edit, uint32_t vertex, reference expected) {
    double normal[3];
    read_normal(edit, vertex, normal);
    double limit = tolerance(dynmesh_edit_layout(edit)->attributes[0].type);
    require(fabs(hypot(hypot(normal[0], normal[1]), normal[2]) - 1) <= 2 * limit);
    double length = hypot(hypot(expected.sum[0], expected.sum[1]), expected.sum[2]);
    for (int c = 0; c < 3 && length > expected.size * 1e-7; c++) {
        if (!(fabs(normal[c] - expected.sum[c] / length) <= limit)) {
            FAIL("vertex %u has %g, not %g", vertex, normal[c], expected.sum[c] / length);
        }
    }
}

void assert_normals_right(dynmesh_edit *edit, bool weld, const dynmesh_border *border) {
    const dynmesh_layout *layout = dynmesh_edit_layout(edit);
    uint32_t count = dynmesh_edit_vertex_count(edit);
    uint32_t stream = layout->attributes[0].stream;
    size_t size = (size_t)count * layout->strides[stream];
    float *xyz = calloc(count + 1, sizeof(float[3]));
    void *before = malloc(size + 1);
    require(xyz && before);
    dynmesh_decode_positions(
        layout, dynmesh_edit_read_vertices(edit, layout->position.stream, 0, count), 0, count, xyz);
    for (uint32_t vertex = 0; vertex < count; vertex++) {
        assert_near_reference(edit, vertex, sum_for(edit, xyz, vertex, weld, border));
    }
    memcpy(before, dynmesh_edit_read_vertices(edit, stream, 0, count), size);
    dynmesh_normals *fresh = make_normals(weld, NULL);
    assert_ok(dynmesh_normals_recompute(fresh, edit, border, NULL));
    require(memcmp(before, dynmesh_edit_read_vertices(edit, stream, 0, count), size) == 0);
    dynmesh_normals_destroy(fresh);
    free(before);
    free(xyz);
}
