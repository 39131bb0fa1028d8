// A plain mesh on a heap that is checked for leaks, and the steps that tests repeat on it.
#ifndef TESTS_MESH_FIXTURE_H
#define TESTS_MESH_FIXTURE_H

#include "model.h"
#include "support/heap.h"

// Fresh for each MESH_TEST, and empty after it.
extern test_heap heap;
int reset_heap(void **state);
int check_heap(void **state);
#define MESH_TEST(name) cmocka_unit_test_setup_teardown(name, reset_heap, check_heap)

// Vertex i of a row is at (i, 1, -i), and index i is i. There are as many indices as make whole
// triangles. With `strides` of {12, 4}, the second stream holds i as a uint32_t.
// `desc` gives the rest; its counts, arrays and, if it has none, its allocator are filled in.
dynmesh_mesh *row_with(dynmesh_desc desc, uint32_t vertex_count);
// One stream and 32-bit indices.
dynmesh_mesh *row(uint32_t vertex_count);
// The positions of a row. Free them.
float *row_positions(uint32_t vertex_count);

dynmesh_edit *begin_edit(dynmesh_mesh *mesh);
dynmesh_edit *begin_rebuild(dynmesh_mesh *mesh);
// A rebuild that holds one triangle's worth of vertices, the first with this x.
dynmesh_edit *begin_rebuild_to(dynmesh_mesh *mesh, float x);
void set_x(dynmesh_edit *edit, uint32_t vertex, float x);
// Takes either index format.
void set_index(dynmesh_edit *edit, uint32_t place, uint32_t value);
void commit(dynmesh_edit *edit);
// Commits, expecting this failure, and checks that the mesh's snapshot is the one it was.
dynmesh_error refused(dynmesh_mesh *mesh, dynmesh_edit *edit, dynmesh_status expected);
// One whole partial edit.
void move_x(dynmesh_mesh *mesh, uint32_t vertex, float x);

float x_of(dynmesh_mesh *mesh, uint32_t vertex);
dynmesh_bounds bounds_now(dynmesh_mesh *mesh);
// Fails unless exactly these ranges of the array have changed since that version.
void assert_changes(dynmesh_mesh *mesh, uint32_t array, uint64_t since,
                    const dynmesh_range *expected, size_t count);

#endif
