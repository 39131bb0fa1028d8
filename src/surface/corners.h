// For each vertex, a list of the corners (3t + c) that use it.
//
// A list ends in its vertex's number, so a corner's vertex can be found after the indices have
// changed, without a copy of them.
#ifndef DYNMESH_SURFACE_CORNERS_H
#define DYNMESH_SURFACE_CORNERS_H

#include "../base/bitset.h"

#define DM_LIST_END 0x80000000U
// The `next` of a corner that is in no list. No corner has so high a number.
#define DM_UNLINKED 0x7FFFFFFFU

typedef struct dm_corner_lists {
    uint32_t *first; // per vertex
    uint32_t *next;  // per corner
} dm_corner_lists;

// NOLINTBEGIN(bugprone-macro-parentheses): `corner` is a name to declare
#define DM_EACH_CORNER(corner, lists, vertex)                                                      \
    for (uint32_t corner = (lists)->first[vertex]; (corner) < DM_LIST_END;                         \
         (corner) = (lists)->next[corner])
// NOLINTEND(bugprone-macro-parentheses)

static inline bool dm_has_corners(const dm_corner_lists *lists, uint32_t vertex) {
    return lists->first[vertex] < DM_LIST_END;
}

// A bit for each of 1 to 64 vertices that has corners.
static inline uint64_t dm_with_corners(const dm_corner_lists *lists, uint32_t first,
                                       uint32_t count) {
    uint32_t all = count == 64 ? 0 : DM_LIST_END;
    for (size_t i = 0; i < 64 && count == 64; i++) {
        all |= lists->first[first + i];
    }
    uint64_t bits = UINT64_MAX >> (64 - count);
    for (uint32_t i = 0; i < count && all >= DM_LIST_END; i++) {
        bits ^= (uint64_t)!dm_has_corners(lists, first + i) << i;
    }
    return bits;
}

static inline void dm_empty_lists(dm_corner_lists *lists, uint32_t first, uint32_t end) {
    for (uint32_t vertex = first; vertex < end; vertex++) {
        lists->first[vertex] = DM_LIST_END | vertex;
    }
}

// At the head of the list.
static inline void dm_link_corner(dm_corner_lists *lists, uint32_t vertex, uint32_t corner) {
    lists->next[corner] = lists->first[vertex];
    lists->first[vertex] = corner;
}

// Takes out every corner that `goes`. Doing them all at once keeps a fan from being quadratic.
DM_SPECIALISED bool dm_unlink_corners(dm_corner_lists *lists, uint32_t vertex,
                                      bool (*goes)(const void *context, uint32_t vertex,
                                                   uint32_t corner),
                                      const void *context) {
    bool any = false;
    for (uint32_t *link = &lists->first[vertex]; *link < DM_LIST_END;) {
        uint32_t corner = *link;
        if (goes(context, vertex, corner)) {
            *link = lists->next[corner];
            lists->next[corner] = DM_UNLINKED;
            any = true;
        } else {
            link = &lists->next[corner];
        }
    }
    return any;
}

// Adds to `vertices` those whose lists hold a corner of `triangles`, below `limit`. It clears the
// set first, and costs those lists once each.
void dynmesh__find_listing_vertices(dm_corner_lists *lists, const dm_bitset *triangles,
                                    uint32_t limit, dm_bitset *vertices, uint32_t vertex_count);

// Puts a list in falling order.
void dynmesh__sort_corners(dm_corner_lists *lists, uint32_t vertex);

#endif
