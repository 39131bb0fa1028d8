// OpenMesh making the same splits and collapses as dynmesh, as a baseline.
#ifndef TESTS_BENCH_OPENMESH_H
#define TESTS_BENCH_OPENMESH_H

#include "geometry.h"

// The two libraries number things differently, so positions say which edge is meant. Each side
// finds its own name for the edge in a rehearsal, and searches for nothing while it is timed.
typedef struct edge_operation {
    bool collapses;
    float ends[2][3];
    float result[3]; // where the new or merged vertex goes
    uint32_t triangle, side;
    int halfedge;
} edge_operation;

typedef struct openmesh openmesh;

openmesh *openmesh_create(const geometry *model);
void openmesh_destroy(openmesh *peer);

// Both make the operations and then collect the garbage. A rehearsal also sets each `halfedge`.
void openmesh_rehearse(openmesh *peer, edge_operation *operations, size_t count);
// Returns the microseconds that the collection took.
double openmesh_perform(openmesh *peer, const edge_operation *operations, size_t count);

// Whether it has exactly these triangles, by their corners' positions.
bool openmesh_matches(const openmesh *peer, const dynmesh_snapshot *mesh);

#endif
