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

// The vertices of a sphere at one height of its octahedron. A pole has 0 steps and one vertex.
typedef struct ring {
    uint32_t first;
    uint32_t steps; // in each quarter
} ring;

static uint32_t ring_vertex(ring r, uint32_t quarter, uint32_t step) {
    return r.first + (r.steps ? (quarter * r.steps + step) % (4 * r.steps) : 0);
}

static void place_ring(geometry *g, ring r, float height, float radius) {
    for (uint32_t quarter = 0; quarter < 4; quarter++) {
        for (uint32_t step = 0; step <= r.steps; step++) {
            float a = (float)(r.steps - step);
            float b = (float)step;
            const float turned[] = {a, -b, -a, b, a};
            float *p = geometry_vertex(g, ring_vertex(r, quarter, step));
            vector_unit((float[]){turned[quarter], height, turned[quarter + 1]}, p);
            for (int axis = 0; axis < 3; axis++) {
                p[axis] *= radius;
            }
        }
    }
}

static void add_triangle(geometry *g, uint32_t a, uint32_t b, uint32_t c, bool flip) {
    g->indices[g->index_count++] = a;
    g->indices[g->index_count++] = flip ? c : b;
    g->indices[g->index_count++] = flip ? b : c;
}

static void join_rings(geometry *g, ring inner, ring outer, bool flip) {
    for (uint32_t quarter = 0; quarter < 4; quarter++) {
        for (uint32_t step = 0; step < outer.steps; step++) {
            uint32_t apex = ring_vertex(inner, quarter, step);
            uint32_t next = ring_vertex(outer, quarter, step + 1);
            add_triangle(g, apex, ring_vertex(outer, quarter, step), next, flip);
            if (step < inner.steps) {
                add_triangle(g, apex, next, ring_vertex(inner, quarter, step + 1), flip);
            }
        }
    }
}

geometry geometry_sphere(uint32_t divisions) {
    geometry g = blank(4 * divisions * divisions + 2, 12);
    g.indices = bench_allocate(sizeof(uint32_t) * 24 * divisions * divisions);
    const float radius = (float)divisions;
    ring above = {0, 0};
    place_ring(&g, above, radius, radius);
    for (uint32_t level = 1; level <= 2 * divisions; level++) {
        bool south = level > divisions;
        ring r = {above.first + (above.steps ? 4 * above.steps : 1),
                  south ? 2 * divisions - level : level};
        place_ring(&g, r, radius - (float)level, radius);
        join_rings(&g, south ? r : above, south ? above : r, south);
        above = r;
    }
    return g;
}

geometry geometry_box(const dynmesh_bounds *box) {
    static const uint32_t corners[] = {0, 2, 1, 1, 2, 3, 4, 5, 6, 5, 7, 6, 0, 1, 4, 1, 5, 4,
                                       2, 6, 3, 3, 6, 7, 0, 4, 2, 2, 4, 6, 1, 3, 5, 3, 7, 5};
    geometry g = blank(8, 12);
    for (uint32_t i = 0; i < 8; i++) {
        for (uint32_t axis = 0; axis < 3; axis++) {
            geometry_vertex(&g, i)[axis] = (i >> axis) & 1 ? box->max[axis] : box->min[axis];
        }
    }
    g.indices = memcpy(bench_allocate(sizeof corners), corners, sizeof corners);
    g.index_count = COUNT_OF(corners);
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
