// One call of topology.h as data, and the rules that it must keep.
#ifndef TESTS_TOPOLOGY_JUDGE_H
#define TESTS_TOPOLOGY_JUDGE_H

#include "flat.h"

typedef enum verb { ADD, REMOVE, SPLIT, COLLAPSE, FLIP, REMESH, COMPACT, VERB_COUNT } verb;

typedef struct call {
    verb verb;
    uint32_t submesh;
    const uint32_t *list; // the indices to add, or the triangles to remove
    uint32_t count;       // of triangles
    uint32_t triangle, side;
    float fraction;
    dynmesh_remesh_desc remesh;
} call;

// Its pointers are the topology's.
typedef struct answer {
    dynmesh_status status;
    dynmesh_error error;
    uint32_t vertex;
    dynmesh_remesh_result remeshed;
    dynmesh_remap remap;
    const dynmesh_topology_event *events;
    size_t event_count;
} answer;

answer make_call(dynmesh_topology *topology, dynmesh_edit *edit, const call *c);

// Fails unless the call succeeded or was declined, and did what the header says and no more.
answer judge_call(dynmesh_topology *topology, dynmesh_edit *edit, const call *c);

#endif
