// The least that a world's host can be: every chunk has a floor, and no optional callback is set.
#ifndef TESTS_CONTRACTS_FLOOR_H
#define TESTS_CONTRACTS_FLOOR_H

#include "contract.h"

#include <dynmesh/world.h>

// The default size of a chunk, and the height of the floor in each.
#define CHUNK 32.0
#define FLOOR 8.0

// Start from zero.
typedef struct floors {
    dynmesh_world *world;
    void *extra;                 // for a test's own callbacks
    dynmesh_status build_answer; // gives no reason
    uint32_t padding_triangles;  // collapsed, after the floor's two
    uint32_t builds;             // failed ones too
    uint32_t loads;
    char data[1024]; // a byte for each load, so that each chunk's data is another pointer
} floors;

// With radii of 1, and room to mesh all of that in one update.
dynmesh_world_desc floors_desc(floors *host);

// Updates until nothing is pending, for a viewer at (x, 16, 16).
void settle_at(const floors *host, double x);

// Marks a point in the middle of chunk (0, 0, 0).
void touch_middle(const floors *host);

#endif
