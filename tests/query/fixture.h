// Meshes, random edits of them, and a picker that is checked at every sync.
#ifndef TESTS_QUERY_FIXTURE_H
#define TESTS_QUERY_FIXTURE_H

#include "brute.h"
#include "support/heap.h"

// Float positions. With no `indices`, the mesh has no index format.
dynmesh_mesh *make_mesh(const float *xyz, uint32_t vertex_count, const uint32_t *indices,
                        uint32_t index_count);

// `side` by `side` cells, each `cell` wide, along x and z from `corner`, and facing +y. Heights are
// random, within `bumps` cells.
dynmesh_mesh *make_grid(uint32_t side, double cell, vec corner, double bumps);

dynmesh_edit *begin_edit(dynmesh_mesh *mesh);
void move_vertex(dynmesh_edit *edit, uint32_t vertex, vec to);
void append_vertex(dynmesh_edit *edit, vec at);
void append_triangle(dynmesh_edit *edit, uint32_t a, uint32_t b, uint32_t c); // 32-bit indices

// Commits one random change to a mesh of float positions whose triangles are about `cell` wide.
// No change is larger than about `most` triangles.
void edit_randomly(dynmesh_mesh *mesh, rng *r, double cell, uint32_t most);

typedef struct follower {
    test_heap heap;
    dynmesh_picker *picker;
    surface now; // what the picker is at
} follower;

// Makes the picker, and follows `mesh` unless it is NULL.
void follower_start(follower *f, dynmesh_mesh *mesh);
void follower_end(follower *f);

// Syncs to `next`, and checks the region, the counters and the invariants. Takes `next` over,
// unless it fails.
dynmesh_status follow_surface(follower *f, surface *next);
void follow(follower *f, dynmesh_mesh *mesh);

static inline dynmesh_picker_counters counters_of(const follower *f) {
    return dynmesh_picker_get_counters(f->picker);
}

// Returns the tree's depth.
uint32_t check_invariants(const dynmesh_picker *picker, const surface *s);

dynmesh_bounds no_bounds(void);
// Does nothing if there is no such triangle.
void include_triangle(dynmesh_bounds *box, const surface *s, uint32_t number);

#endif
