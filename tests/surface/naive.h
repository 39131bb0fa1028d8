// What meets what, found by looking at every vertex and triangle for each question.
#ifndef TESTS_SURFACE_NAIVE_H
#define TESTS_SURFACE_NAIVE_H

#include "support/test.h"

#include <dynmesh/surface.h>

// Each fails the test unless the surface answers as the naive model does. A small mesh is asked
// about everything, and a large one about some vertices and triangles, spread evenly.
void assert_surface_of_snapshot(const dynmesh_surface *surface, const dynmesh_snapshot *snapshot);
void assert_surface_of_edit(const dynmesh_surface *surface, dynmesh_edit *edit);
void assert_surface_empty(const dynmesh_surface *surface);

// How many sides of each kind those have compared.
extern size_t edges_compared[DYNMESH_EDGE_NON_MANIFOLD + 1];

// Syncs to the mesh's current version, and compares.
void sync_and_compare(dynmesh_surface *surface, dynmesh_mesh *mesh);

#endif
