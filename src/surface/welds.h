// Finding the vertices at a position, or near one.
//
// Vertices with one key form a ring, and one of them stands for it in a hash table. The key is the
// position itself or, with a distance, the cell of a grid that holds it.
#ifndef DYNMESH_SURFACE_WELDS_H
#define DYNMESH_SURFACE_WELDS_H

#include "../base/bitset.h"
#include "../base/table.h"
#include "../base/vector.h"

// A finite position that is never -0, so that equal ones have equal bits.
typedef struct dm_point {
    float at[3];
} dm_point;

static inline dm_point dm_point_at(const float *xyz) {
    uint32_t bits[3];
    memcpy(bits, xyz, sizeof bits);
    for (uint32_t axis = 0; axis < 3; axis++) {
        bits[axis] = bits[axis] == 0x80000000U ? 0 : bits[axis];
    }
    dm_point point;
    memcpy(&point, bits, sizeof point);
    return point;
}

static inline bool dm_same_bits(const float *a, const float *b) {
    uint32_t x[3];
    uint32_t y[3];
    memcpy(x, a, sizeof x);
    memcpy(y, b, sizeof y);
    return !((x[0] ^ y[0]) | (x[1] ^ y[1]) | (x[2] ^ y[2]));
}

static inline uint64_t dm_hash_of_three(const void *words) {
    uint32_t bits[3];
    memcpy(bits, words, sizeof bits);
    uint64_t hash = (bits[0] | (uint64_t)bits[1] << 32) * 0x9E3779B97F4A7C15U;
    return (hash ^ hash >> 32 ^ (uint64_t)bits[2] << 8) * 0xD6E8FEB86659FD93U;
}

typedef struct dm_weld_ring {
    uint32_t next;
    uint32_t previous;
} dm_weld_ring;

typedef struct dm_weld_bucket {
    // A byte of hash for each vertex, or 0 for none. The top 16 bits count the entries that found
    // this bucket full and went on to the next.
    uint64_t tags;
    uint32_t vertices[6];
} dm_weld_bucket;

typedef struct dm_welds {
    dm_point *points; // per vertex
    dm_weld_ring *rings;
    dm_weld_bucket *buckets;
    uint32_t bucket_capacity;
    uint32_t bucket_mask; // a small mesh uses only the start of a large table
    float distance;       // within which dynmesh__next_near finds vertices
} dm_welds;

static inline bool dm_welds_hold(const dm_welds *welds, uint32_t vertex_count) {
    return welds->buckets && vertex_count <= (welds->bucket_mask + 1) * 3;
}

// Makes a table for `room` vertices, and enters the first `count` points. On failure nothing
// changes.
bool dynmesh__welds_build(const dynmesh_allocator *allocator, dm_welds *welds, uint32_t count,
                          uint32_t room);

// A vertex that is to leave its point, join another, or both.
typedef struct dm_weld_move {
    uint64_t from; // the hashes of the two keys
    uint64_t to;
    dm_point point;
    uint32_t vertex;
    bool leaves;
    bool joins;
} dm_weld_move;

enum { DM_MOVES_AHEAD = 16 };

// Moves wait here while their buckets load, and are made in order. Set the first two fields.
typedef struct dm_weld_queue {
    dm_welds *welds;
    dm_bitset *parted; // receives the vertices that one has moved away from. It may be NULL.
    bool any_parted;   // whether `parted` has received any
    uint32_t count;    // of all the moves so far
    dm_weld_move moves[DM_MOVES_AHEAD];
} dm_weld_queue;

// Queues those of the vertices that are not yet at `xyz`, which has three floats for each.
// Those from `known` on are new. With NULL for `xyz`, they are all taken out.
void dynmesh__welds_move(dm_weld_queue *queue, dynmesh_range range, const float *xyz,
                         uint32_t known);

// Makes the moves that are still waiting, and ends the queue.
void dynmesh__welds_finish(dm_weld_queue *queue);

// Some vertex at exactly this point, or DYNMESH_NONE.
uint32_t dynmesh__welds_find(const dm_welds *welds, const dm_point *point);

// Steps round the vertices at `start`'s point. Gives DYNMESH_NONE on coming back to it.
static inline uint32_t dm_next_copy(const dm_welds *welds, uint32_t start, uint32_t vertex) {
    do {
        vertex = welds->rings[vertex].next;
    } while (!dm_same_bits(welds->points[vertex].at, welds->points[start].at));
    return vertex == start ? DYNMESH_NONE : vertex;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `copy` is a name to declare
#define DM_EACH_COPY(copy, welds, vertex)                                                          \
    for (uint32_t copy = (vertex); (copy) != DYNMESH_NONE;                                         \
         (copy) = dm_next_copy(welds, vertex, copy))
// NOLINTEND(bugprone-macro-parentheses)

// Steps through the vertices within the distance of a point, in no particular order. Start with
// {.point = ...}.
typedef struct dm_near_walk {
    dm_point point;
    uint32_t vertex; // the answer
    uint32_t ring;   // where the current ring began, plus 1; or 0
    uint32_t cell;   // the next of the eight that the distance may reach
} dm_near_walk;

bool dynmesh__next_near(const dm_welds *welds, dm_near_walk *walk);

#endif
