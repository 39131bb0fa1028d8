// The drawn triangles of a snapshot, joined by position. Separating and measuring start from these.
#ifndef DYNMESH_CUT_SOUP_H
#define DYNMESH_CUT_SOUP_H

#include "../base/vector.h"
#include "../surface/view.h"
#include "cutter.h"

// The cutter's lists. Those from DM_SOUP_LISTS on are for whatever reads the soup.
enum {
    DM_SOUP_POSITIONS,
    DM_SOUP_PLACES,
    DM_SOUP_FACES,
    DM_SOUP_WORK,
    DM_SOUP_EDGES,
    DM_SOUP_RIM,
    DM_SOUP_LISTS,
};

// A place is a position that a drawn triangle uses. Vertices with equal positions share one.
typedef struct dm_soup_face {
    uint32_t places[3];
    uint32_t triangle; // in the snapshot
} dm_soup_face;

// It lies in the cutter's lists, so it lasts until they are used for something else.
typedef struct dm_soup {
    dynmesh_cutter *cutter;
    const dynmesh_snapshot *source;
    const float *positions;    // x, y and z of each place
    const dm_soup_face *faces; // in the snapshot's order
    uint32_t place_count;
    uint32_t face_count;
} dm_soup;

static inline dm_d3 dm_soup_place(const dm_soup *soup, uint32_t place) {
    return dm_d3_load(soup->positions + (size_t)place * 3);
}

static inline void dm_soup_corners(const dm_soup *soup, uint32_t face, dm_d3 origin,
                                   dm_d3 corners[3]) {
    for (int c = 0; c < 3; c++) {
        corners[c] = dm_d3_sub(dm_soup_place(soup, soup->faces[face].places[c]), origin);
    }
}

// One of the cutter's lists, with `count` items whose bytes are all `byte`. NULL if out of memory.
static inline void *dm_soup_list(dynmesh_cutter *cutter, int list, size_t item_size, size_t count,
                                 int byte) {
    void *items = dm_list_renew(&cutter->allocator, &cutter->lists[list], item_size, count);
    return items ? memset(items, byte, item_size * count) : NULL;
}

// Refuses a NULL cutter or source, and a source that is not made of triangles.
dynmesh_status dynmesh__check_soup(const dynmesh_cutter *cutter, const dynmesh_snapshot *source,
                                   dynmesh_error *error);

// Returns false if out of memory.
bool dynmesh__read_soup(dynmesh_cutter *cutter, const dynmesh_snapshot *source, dm_soup *soup);

// For each place, whether it is the lower end of an edge that is run along more often one way than
// the other. NULL if out of memory.
const bool *dynmesh__find_soup_rim(const dm_soup *soup);

#endif
