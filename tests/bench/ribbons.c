#include "ribbons.h"

#include "harness.h"

#include <math.h>

#define POSES 251U

static ribbon_vertex path[POSES + RIBBON_MAX_VERTICES];
static uint16_t strip[3 * RIBBON_MAX_VERTICES];

void ribbons_prepare(void) {
    for (uint32_t i = 0; i < COUNT_OF(path); i++) {
        float along = (float)(i & ~1U) * 0.1F;
        float side = (float)(i & 1);
        path[i] = (ribbon_vertex){{cosf(along) * along, side + along, sinf(along) * along},
                                  {cosf(along), 0, sinf(along)},
                                  {along, side}};
    }
    for (uint32_t i = 0; i < COUNT_OF(strip); i++) {
        uint32_t triangle = i / 3;
        strip[i] = (uint16_t)(triangle + (triangle & 1 ? 2 - i % 3 : i % 3));
    }
}

const ribbon_vertex *ribbon_vertices(uint32_t ribbon, uint32_t frame) {
    return &path[(ribbon + frame) % POSES];
}

const uint16_t *ribbon_indices(void) {
    return strip;
}

dynmesh_mesh *ribbon_create(uint32_t ribbon, uint32_t vertex_count, dynmesh_allocator allocator,
                            dynmesh_gpu *gpu, dynmesh_mirror **mirror) {
    const dynmesh_desc desc = {
        .layout = {.strides = {sizeof(ribbon_vertex)},
                   .index_format = DYNMESH_INDEX_16,
                   .attributes = {{.semantic = DYNMESH_NORMAL, .offset = 12},
                                  {.semantic = DYNMESH_TEXCOORD, .offset = 24}}},
        .vertices = {ribbon_vertices(ribbon, 0)},
        .vertex_count = vertex_count,
        .indices = strip,
        .index_count = ribbon_index_count(vertex_count),
        .allocator = allocator,
    };
    dynmesh_mesh *mesh;
    bench_ok(dynmesh_create(&desc, &mesh, NULL));
    bench_ok(dynmesh_mirror_create(gpu, &(dynmesh_mirror_desc){.mesh = mesh}, mirror, NULL));
    return mesh;
}

bool ribbon_measure(const ribbon_vertex *vertices, uint32_t count, dynmesh_bounds *bounds) {
    dynmesh_bounds box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    float zero[3] = {0}; // or NaN, after a value that is not finite
    for (uint32_t i = 0; i < count; i++) {
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            float value = vertices[i].position[axis];
            box.min[axis] = box.min[axis] < value ? box.min[axis] : value;
            box.max[axis] = box.max[axis] > value ? box.max[axis] : value;
            zero[axis] += value * 0;
        }
    }
    *bounds = box;
    return zero[0] + zero[1] + zero[2] == 0;
}

void ribbon_verify(const dynmesh_mirror *mirror, const ribbon_vertex *vertices, uint32_t count) {
    const dynmesh_drawable *drawable = dynmesh_mirror_drawable(mirror);
    dynmesh_bounds bounds;
    bench_require(ribbon_measure(vertices, count, &bounds));
    bench_require(drawable && drawable->vertex_count == count &&
                  drawable->index_count == ribbon_index_count(count));
    for (int axis = 0; axis < 3; axis++) {
        bench_require(drawable->bounds.min[axis] == bounds.min[axis] &&
                      drawable->bounds.max[axis] == bounds.max[axis]);
    }
}
