// Meshes, edits and comparisons for testing any host.
#ifndef TESTS_GPU_SCENE_H
#define TESTS_GPU_SCENE_H

#include "support/random.h"
#include "support/test.h"

#include <dynmesh/gpu.h>

// Reads the first `size` bytes of one array of a copy.
typedef void read_back(void *user, void *handle, uint32_t array, size_t size, void *bytes);

// Zeroed vertices and indices.
dynmesh_mesh *make_mesh(dynmesh_layout layout, uint32_t vertex_count, uint32_t index_count);

// Two streams, with the primitive and the index format drawn from `r`.
dynmesh_layout random_layout(rng *r);

dynmesh_mirror *make_mirror(dynmesh_gpu *gpu, dynmesh_mesh *mesh);
dynmesh_edit *begin_edit(dynmesh_mesh *mesh);

// Each of these is one commit.
void resize_mesh(dynmesh_mesh *mesh, uint32_t vertex_count, uint32_t index_count);
void move_vertex(dynmesh_mesh *mesh, uint32_t vertex, float x);
void edit_at_random(dynmesh_mesh *mesh, rng *r);

// The drawable and its copy are this version, byte for byte; or it has no primitives and no
// drawable.
void assert_shows(const dynmesh_mirror *mirror, const dynmesh_snapshot *version, read_back *read,
                  void *user);

#endif
