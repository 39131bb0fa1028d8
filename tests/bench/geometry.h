// Meshes in plain arrays: the input of every figure, and what baselines work on.
#ifndef TESTS_BENCH_GEOMETRY_H
#define TESTS_BENCH_GEOMETRY_H

#include <dynmesh/dynmesh.h>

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

// Rolling hills of `side` by `side` vertices in rows, with y up and no indices.
geometry geometry_terrain(uint32_t side, uint32_t stride);

// Gives a terrain its two triangles per cell.
void geometry_add_triangles(geometry *terrain, uint32_t side);

// Separate squares of 4 vertices and 6 indices, as a voxel mesher makes them.
geometry geometry_quads(uint32_t quad_count, uint32_t stride);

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

// Ends the program unless the mesh has these vertices, and the bounds that a scan finds.
void geometry_verify(const geometry *g, dynmesh_mesh *mesh);

#endif
