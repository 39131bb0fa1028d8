// What the files that find stale normals and tangents share.
#ifndef DYNMESH_NORMALS_WATCH_H
#define DYNMESH_NORMALS_WATCH_H

#include "normals.h"

// One of the two watches, during a call.
typedef struct dm_watching {
    dm_shading *pass;
    dm_watch *watch;
    const dynmesh_attribute *input; // NULL for the position
    const dynmesh_attribute *output;
    uint32_t stream; // of the input
    dm_view base;
} dm_watching;

// A power of two, at which a hash table with these entries is under two thirds full.
static inline size_t dm_table_size_for(size_t entries) {
    size_t size = 2;
    while (size < entries + entries / 2 + 1) {
        size *= 2;
    }
    return size;
}

// ---- spread.c ----

// Adds the vertices of every triangle that has a vertex in `chosen`.
void dynmesh__spread_chosen(const dm_shading *pass, dm_bitset *stale);

// Adds the vertices that are welded to a point. Without a distance one stands for its copies.
void dynmesh__add_welded_to(const dm_shading *pass, const float *point, dm_bitset *set);

// With a weld distance, a vertex's triangles count towards all the vertices near it.
void dynmesh__spread_to_welded(const dm_shading *pass, dm_bitset *stale);

// ---- rewired.c ----

// Fills `rewired`, `places` and `renamed`.
bool dynmesh__compare_numbers(const dm_watching *watching);

// Makes stale the vertices that have gained or lost a triangle.
bool dynmesh__find_rewired(const dm_watching *watching);

// ---- renames.c ----

// Fills `places` and `renamed`, which are empty, given `rewired`.
bool dynmesh__find_renames(const dm_shading *pass, const dm_view *base);

#endif
