// Meshes in plain arrays: the input of every figure, and what baselines work on.
#ifndef TESTS_BENCH_GEOMETRY_H
#define TESTS_BENCH_GEOMETRY_H

#include <dynmesh/dynmesh.h>
#include <math.h>

typedef struct geometry {
    float *vertices; // xyz first in each
    uint32_t *indices;
    uint32_t stride; // bytes
    uint32_t vertex_count;
    uint32_t index_count;
} geometry;

static inline float *geometry_vertex(const geometry *g, size_t vertex) {
    return g->vertices + vertex * (g->stride / sizeof(float));
}

static inline size_t geometry_vertex_bytes(const geometry *g) {
    return (size_t)g->vertex_count * g->stride;
}

// The normal of a triangle in a geometry of stride 12, as long as twice its area.
static inline void geometry_face(const geometry *g, size_t triangle, float *face) {
    const uint32_t *corners = g->indices + 3 * triangle;
    const float *a = g->vertices + 3 * (size_t)corners[0];
    const float *b = g->vertices + 3 * (size_t)corners[1];
    const float *c = g->vertices + 3 * (size_t)corners[2];
    float u[] = {b[0] - a[0], b[1] - a[1], b[2] - a[2]};
    float v[] = {c[0] - a[0], c[1] - a[1], c[2] - a[2]};
    face[0] = u[1] * v[2] - u[2] * v[1];
    face[1] = u[2] * v[0] - u[0] * v[2];
    face[2] = u[0] * v[1] - u[1] * v[0];
}

static inline void vector_add(float *sum, const float *v) {
    sum[0] += v[0];
    sum[1] += v[1];
    sum[2] += v[2];
}

// A zero vector gives (0, 0, 1), as in dynmesh.
static inline void vector_unit(const float *v, float *unit) {
    float square = v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
    float scale = square > 0 ? 1 / sqrtf(square) : 0;
    unit[0] = v[0] * scale;
    unit[1] = v[1] * scale;
    unit[2] = square > 0 ? v[2] * scale : 1;
}

// Rolling hills of `side` by `side` vertices in rows, with y up and no indices.
geometry geometry_terrain(uint32_t side, uint32_t stride);

// Gives a terrain its two triangles per cell.
void geometry_add_triangles(geometry *terrain, uint32_t side);

// Separate squares of 4 vertices and 6 indices, as a voxel mesher makes them.
geometry geometry_quads(uint32_t quad_count, uint32_t stride);

// A closed sphere of stride 12: an octahedron with each edge in `divisions` parts, which gives
// 8 * divisions^2 triangles. Its radius is `divisions`, so its triangles' size does not vary with
// it.
geometry geometry_sphere(uint32_t divisions);

// A closed box of stride 12, with 8 vertices.
geometry geometry_box(const dynmesh_bounds *box);

// All of a file's triangles as one mesh of stride 12, placed as its scene places them. Returns
// false if there is no such file. Only in builds with assimp.
bool geometry_load(const char *path, geometry *model);

// Loads the Stanford bunny from $DYNMESH_BUNNY, or from where Debian's glmark2-data puts it.
// Returns NULL, or the reason that it is not available. assimp numbers vertices as the faces first
// use them, which is also this file's own order.
const char *geometry_bunny(geometry *bunny);

void geometry_free(geometry *g);

// Triangles with 32-bit indices, or points if there are no indices.
dynmesh_desc geometry_desc(const geometry *g);
dynmesh_mesh *geometry_mesh(const geometry *g);

// What a program does without dynmesh: a scalar finite check and bounds scan of every vertex.
bool geometry_scan(const geometry *g, dynmesh_bounds *bounds);

// What a program does without dynmesh: the area-weighted normal of every vertex. For stride 12.
void geometry_normals(const geometry *g, float *normals);

// Positions in stream 0, and these normals in stream 1.
dynmesh_desc geometry_lit_desc(const geometry *g, const float *normals);

// Ends the program unless the mesh has these vertices, and the bounds that a scan finds.
void geometry_verify(const geometry *g, dynmesh_mesh *mesh);

#endif
