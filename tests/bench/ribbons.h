// Thousands of small meshes: ribbons of up to 64 vertices of 32 bytes, with 16-bit indices.
#ifndef TESTS_BENCH_RIBBONS_H
#define TESTS_BENCH_RIBBONS_H

#include <dynmesh/gpu.h>

#define RIBBON_COUNT 2000U
#define RIBBON_MAX_VERTICES 64U

typedef struct ribbon_vertex {
    float position[3];
    float normal[3];
    float uv[2];
} ribbon_vertex;

static inline uint32_t ribbon_index_count(uint32_t vertex_count) {
    return 3 * (vertex_count - 2);
}

// What a game's simulation would compute, made in advance so that it is not timed. Both sides of a
// comparison copy from here. Call ribbons_prepare first.
void ribbons_prepare(void);
const ribbon_vertex *ribbon_vertices(uint32_t ribbon, uint32_t frame);
const uint16_t *ribbon_indices(void);

// A ribbon as it is in frame 0, and its mirror.
dynmesh_mesh *ribbon_create(uint32_t ribbon, uint32_t vertex_count, dynmesh_allocator allocator,
                            dynmesh_gpu *gpu, dynmesh_mirror **mirror);

// The baseline's check and bounds, in one pass with no branches. False if a position is not finite.
bool ribbon_measure(const ribbon_vertex *vertices, uint32_t count, dynmesh_bounds *bounds);

// Ends the program unless the mirror draws this many vertices, with their bounds.
void ribbon_verify(const dynmesh_mirror *mirror, const ribbon_vertex *vertices, uint32_t count);

#endif
