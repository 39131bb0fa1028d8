// Finding the submeshes that an edit reaches, without looking at the others.
//
// It is an 8-way tree of intervals over the submeshes in sorted order. It is a cache of one
// version, brought up to date by asking the submeshes what has changed.
#ifndef DYNMESH_MESH_INTERVALS_H
#define DYNMESH_MESH_INTERVALS_H

#include "array.h"

typedef struct dm_interval {
    uint32_t first;
    uint32_t end;
} dm_interval;

typedef struct dm_intervals {
    size_t size; // of the allocation
    uint64_t version;
    uint32_t count;
    uint32_t room; // the count that the tree is shaped for, so that adding a few needs no sorting
    uint32_t capacity;
    uint32_t drift; // intervals that have moved or been added since they were sorted
    bool of_spans;  // or else of the submeshes' own ranges
    dm_tree tree;
    dm_interval *nodes;
    uint32_t *submesh_at; // per leaf
    uint32_t *leaf_of;    // per submesh
} dm_intervals;

// Brings `*intervals`, which may be NULL, up to an array of submeshes. False if out of memory.
bool dynmesh__follow_intervals(const dynmesh_allocator *allocator, dm_intervals **intervals,
                               dm_array *submeshes, bool of_spans);

typedef struct dm_interval_search {
    const dm_bitset *marks; // may be NULL
    uint32_t count;         // what ends past this is reached too
    bool (*visit)(void *context, uint32_t submesh);
    void *context;
} dm_interval_search;

// Visits the submeshes whose intervals hold a mark. Stops, and returns false, when a visit does.
bool dynmesh__search_intervals(const dm_intervals *intervals, const dm_interval_search *search);

#endif
