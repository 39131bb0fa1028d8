// Makes the same randomly chosen calls on two equal meshes. One has a new topology for each call,
// and each call is judged. The other keeps one topology, and is not read until it is committed,
// since reading an edit makes a topology look at it again. Both must end with the same bytes.
#ifndef TESTS_TOPOLOGY_TWINS_H
#define TESTS_TOPOLOGY_TWINS_H

#include "judge.h"
#include "mesh/generate.h"

// How far the choices got. Start from zero.
typedef struct tally {
    uint64_t done[VERB_COUNT];
    uint64_t declined[VERB_COUNT];
    uint64_t commits, refusals, rebuilds;
} tally;

// Destroys the meshes.
void drive_twins(const choices *c, dynmesh_mesh *kept, dynmesh_mesh *judged, uint32_t steps,
                 tally *seen);
// The same, on a shape and a layout that the choices pick.
void drive_shape(const choices *c, uint32_t steps, tally *seen);

#endif
