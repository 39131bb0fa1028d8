#include "geometry.h"

#include "box.h"
#include "harness.h"
#include "support/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static geometry blank(uint32_t vertex_count, uint32_t stride) {
    geometry g = {.stride = stride, .vertex_count = vertex_count};
    g.vertices = bench_allocate(geometry_vertex_bytes(&g));
    return g;
}

geometry geometry_terrain(uint32_t side, uint32_t stride) {
    geometry g = blank(side * side, stride);
    float *wave = bench_allocate(side * sizeof *wave);
    for (uint32_t i = 0; i < side; i++) {
        wave[i] = sinf((float)i * 0.05F);
    }
    for (uint32_t row = 0; row < side; row++) {
        for (uint32_t column = 0; column < side; column++) {
            float *p = geometry_vertex(&g, (size_t)row * side + column);
            p[0] = (float)column;
            p[1] = 8 * wave[row] * wave[column];
            p[2] = (float)row;
        }
    }
    free(wave);
    return g;
}

static void add_quad(geometry *g, uint32_t near_edge, uint32_t far_edge) {
    uint32_t corners[] = {near_edge,     far_edge, near_edge + 1,
                          near_edge + 1, far_edge, far_edge + 1};
    memcpy(g->indices + g->index_count, corners, sizeof corners);
    g->index_count += 6;
}

void geometry_add_triangles(geometry *terrain, uint32_t side) {
    terrain->indices = bench_allocate(sizeof(uint32_t) * 6 * (side - 1) * (side - 1));
    for (uint32_t row = 0; row + 1 < side; row++) {
        for (uint32_t column = 0; column + 1 < side; column++) {
            add_quad(terrain, row * side + column, (row + 1) * side + column);
        }
    }
}

geometry geometry_quads(uint32_t quad_count, uint32_t stride) {
    geometry g = blank(4 * quad_count, stride);
    g.indices = bench_allocate(sizeof(uint32_t) * 6 * quad_count);
    rng random = {1};
    for (uint32_t first = 0; first < g.vertex_count; first += 4) {
        uint32_t cell = random_below(&random, 32 * 32 * 32);
        for (uint32_t corner = 0; corner < 4; corner++) {
            float *p = geometry_vertex(&g, first + corner);
            p[0] = (float)((cell & 31) + (corner & 1));
            p[1] = (float)((cell >> 5) & 31);
            p[2] = (float)((cell >> 10) + (corner >> 1));
        }
        add_quad(&g, first, first + 2);
    }
    return g;
}

void geometry_free(geometry *g) {
    free(g->vertices);
    free(g->indices);
    *g = (geometry){0};
}

dynmesh_desc geometry_desc(const geometry *g) {
    return (dynmesh_desc){
        .layout = {.strides = {g->stride},
                   .index_format = g->indices ? DYNMESH_INDEX_32 : DYNMESH_INDEX_NONE,
                   .primitive = g->indices ? DYNMESH_TRIANGLES : DYNMESH_POINTS},
        .vertices = {g->vertices},
        .vertex_count = g->vertex_count,
        .indices = g->indices,
        .index_count = g->index_count,
    };
}

dynmesh_mesh *geometry_mesh(const geometry *g) {
    dynmesh_desc desc = geometry_desc(g);
    dynmesh_mesh *mesh;
    bench_ok(dynmesh_create(&desc, &mesh, NULL));
    return mesh;
}

bool geometry_scan(const geometry *g, dynmesh_bounds *bounds) {
    dynmesh_bounds box = BOX_EMPTY;
    for (size_t i = 0; i < g->vertex_count; i++) {
        if (!box_add(&box, geometry_vertex(g, i))) {
            return false;
        }
    }
    *bounds = box;
    return true;
}

void geometry_normals(const geometry *g, float *normals) {
    memset(normals, 0, geometry_vertex_bytes(g));
    for (size_t triangle = 0; triangle < g->index_count / 3; triangle++) {
        float face[3];
        geometry_face(g, triangle, face);
        const uint32_t *corners = g->indices + 3 * triangle;
        vector_add(normals + 3 * (size_t)corners[0], face);
        vector_add(normals + 3 * (size_t)corners[1], face);
        vector_add(normals + 3 * (size_t)corners[2], face);
    }
    for (size_t i = 0; i < g->vertex_count; i++) {
        vector_unit(normals + 3 * i, normals + 3 * i);
    }
}

dynmesh_desc geometry_lit_desc(const geometry *g, const float *normals) {
    dynmesh_desc desc = geometry_desc(g);
    desc.layout.strides[1] = 12;
    desc.layout.attributes[0] = (dynmesh_attribute){.semantic = DYNMESH_NORMAL, .stream = 1};
    desc.vertices[1] = normals;
    return desc;
}

void geometry_verify(const geometry *g, dynmesh_mesh *mesh) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    bench_require(now->vertex_count == g->vertex_count);
    bench_require(memcmp(now->vertices[0], g->vertices, geometry_vertex_bytes(g)) == 0);
    dynmesh_bounds scanned;
    bench_require(geometry_scan(g, &scanned));
    bench_require(box_equal(&now->bounds, &scanned));
    dynmesh_release(now);
}
