// Meshes for the normals tests, and the two things that their normals are held against.
#ifndef TESTS_NORMALS_RIG_H
#define TESTS_NORMALS_RIG_H

#include "support/heap.h"
#include "support/random.h"
#include "support/test.h"

#include <dynmesh/normals.h>

// Float positions, with a float normal after each, and 32-bit indices.
dynmesh_layout plain_layout(void);

dynmesh_mesh *empty_mesh(dynmesh_layout layout, test_heap *heap);
dynmesh_normals *make_normals(bool weld, test_heap *heap);
dynmesh_edit *begin_edit(dynmesh_mesh *mesh);
void update_and_commit(dynmesh_normals *normals, dynmesh_edit *edit, const dynmesh_border *border);

// These two need the plain layout. A grid has `side` vertices each way, one apart from (x, 0).
dynmesh_mesh *grid_mesh(uint32_t side, float x, test_heap *heap);
void set_height(dynmesh_edit *edit, uint32_t vertex, float z);
float grid_height(float x, float y);

void read_normal(dynmesh_edit *edit, uint32_t vertex, double normal[3]);

// Holds every normal against a brute-force sum, and every byte against a new object's recompute.
void assert_normals_right(dynmesh_edit *edit, bool weld, const dynmesh_border *border);

#endif
