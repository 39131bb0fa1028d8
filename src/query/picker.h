// A picker: a four-way tree of boxes over triangles.
//
// 1. Between syncs, each slot's box is exactly that of the triangles below it.
// 2. Each triangle is in one lane of one leaf, and each of its corners is in its vertex's list.
//    The exception is a spare one, whose indices are all equal: its place is DYNMESH_NONE.
// 3. No path from the root passes more than DM_TREE_DEPTH nodes.
// 4. A sync allocates all that it needs before it changes anything.
#ifndef DYNMESH_QUERY_PICKER_H
#define DYNMESH_QUERY_PICKER_H

#include "../../include/dynmesh/query.h"
#include "../base/bits.h"
#include "../base/error.h"
#include "../base/memory.h"
#include "../surface/corners.h"
#include "../surface/submeshes.h"
#include "../surface/view.h"

#define DM_TREE_DEPTH 100U
// Enough for a walk that pops one child and pushes up to four.
#define DM_TREE_STACK (3U * DM_TREE_DEPTH + 4U)

// What it costs at worst to insert a triangle and to remove one, repairs included, where a build
// costs 1 for each triangle. A sync builds afresh when that is cheaper, unless it would insert and
// remove no more than DM_FEW_TRIANGLES.
#define DM_INSERT_COST 20U
#define DM_REMOVE_COST 7U
#define DM_FEW_TRIANGLES 64U

// A child is a node's number, a leaf's number with this bit, or DYNMESH_NONE.
#define DM_LEAF 0x80000000U

// A "slot" is a node's number times 4, plus which of its children. Two cache lines.
typedef struct dm_node {
    // planes[axis] is each child's minimum, and planes[3 + axis] its maximum. An empty slot has
    // FLT_MAX and -FLT_MAX, so it overlaps nothing finite.
    float planes[6][4];
    uint32_t children[4];
    uint32_t slot; // where it hangs; DYNMESH_NONE for the root. In the free list, the next.
    // A hint for prefetching: child i's own children start at grandchildren + skips[i], if a build
    // has left them together. DYNMESH_NONE where that is not worth it.
    uint32_t grandchildren;
    uint8_t skips[4];
    // Queries read nothing from here on.
    uint8_t dirty; // a bit per child whose box is out of date
    uint8_t height;
    uint16_t worn : 4; // a bit per child with a node, at or below it, that wants repair
    // About how many more triangles may come or go below this node before it wants repair.
    uint16_t patience : 12;
} dm_node;

// Apart from the nodes, since queries do not read it.
typedef struct dm_wear {
    float cost; // the summed areas of all the boxes below a node
    float built_cost;
    float built_ratio; // of the cost to the node's own area
} dm_wear;

// Up to four triangles, packed into the first lanes. An unused lane's triangle is DYNMESH_NONE, and
// its corners are all one vertex of lane 0. One cache line.
typedef struct dm_leaf {
    uint32_t corners[3][4];
    uint32_t triangles[4];
} dm_leaf;

// Items of one size, with a free list through them.
typedef struct dm_pool {
    void *items;
    uint32_t capacity;
    uint32_t used; // ever
    uint32_t live;
    uint32_t free; // the first, or DYNMESH_NONE
} dm_pool;

// All that a build replaces.
typedef struct dm_bvh {
    uint32_t root; // a node; DYNMESH_NONE before the first sync
    dm_pool nodes;
    dm_wear *wear; // per node
    dm_pool leaves;
    uint32_t *leaf_slots; // per leaf, where it hangs
    uint32_t vertex_count, vertex_capacity;
    float *positions; // xyz per vertex, and a float more so that any can be loaded as four
    dm_bitset movers; // the vertices with corners that a sync has moved. Empty between syncs.
    uint32_t mover_capacity;
    uint32_t triangle_count, triangle_capacity;
    uint32_t triangle_room; // the largest reserve that the pools have grown for
    dm_corner_lists lists;  // in no order, and with collapsed triangles, which a ray can hit
    uint32_t *places;       // per triangle, its leaf times 4, plus its lane
    uint32_t changes;       // triangles inserted and removed, wrapping round
} dm_bvh;

struct dynmesh_picker {
    dm_bvh index;
    uint64_t mesh_id;
    uint64_t version;
    bool indexed;
    dm_submesh_map submeshes;
    int64_t repair_credit;
    dynmesh_allocator allocator;
    dynmesh_picker_counters counters;
    uint64_t repairs; // small parts of the index that were built again
};

static inline dm_node *dm_node_at(const dm_bvh *index, uint32_t node) {
    return (dm_node *)index->nodes.items + node;
}

// Takes a child, or a leaf's number.
static inline dm_leaf *dm_leaf_at(const dm_bvh *index, uint32_t child) {
    return (dm_leaf *)index->leaves.items + (child & ~DM_LEAF);
}

static inline const float *dm_position_at(const dm_bvh *index, uint32_t vertex) {
    return index->positions + (size_t)vertex * 3;
}

// ---- picker.c: for every query ----

// Makes `hit` a miss, then refuses a NULL `picker` or `hit`.
dynmesh_status dynmesh__begin_hit(const dynmesh_picker *picker, dynmesh_hit *hit,
                                  dynmesh_error *error);

// Fills in a hit on a leaf's lane. `towards` is the normal, of length 1, if the triangle has no
// area.
void dynmesh__finish_hit(const dynmesh_picker *picker, const dm_leaf *leaf, uint32_t lane,
                         const double weights[3], double distance, const double towards[3],
                         dynmesh_hit *hit);

// Refuses `count` floats unless all are finite, naming them.
dynmesh_status dynmesh__check_finite(const float *values, uint32_t count, const char *name,
                                     dynmesh_error *error);

// Turns a max_distance of infinity into FLT_MAX and -0 into 0, and refuses NaN and negative ones.
dynmesh_status dynmesh__settle_reach(const float *max_distance, float *reach, dynmesh_error *error);

#endif
