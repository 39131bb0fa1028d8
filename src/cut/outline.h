// What slicing and carving share: positions by number, outlines between them, and filling those.
//
// Closedness never rests on arithmetic. An outline is a sum of directed arcs between numbered
// positions, and a fill's triangles add up to exactly its arcs, whatever the geometry. Arithmetic
// only decides how good the triangles are.
#ifndef DYNMESH_CUT_OUTLINE_H
#define DYNMESH_CUT_OUTLINE_H

#include "../surface/attributes.h"
#include "../surface/view.h"
#include "../surface/welds.h"
#include "cutter.h"

// The cutter's scratch lists. A map takes two: its entries, and their hash table.
typedef enum dm_scratch {
    DM_SITE_MAP,
    DM_ARC_MAP = DM_SITE_MAP + 2,
    DM_VERTEX_MAP = DM_ARC_MAP + 2,
    DM_EDGE_MAP = DM_VERTEX_MAP + 2,
    DM_RIM_MAP = DM_EDGE_MAP + 2,
    DM_SITES = DM_RIM_MAP + 2,
    DM_ARCS,
    DM_FILL_NODES,
    DM_FILL_LOOPS,
    DM_FILL_ORDER,
    DM_FILL_ACROSS,
    DM_FILLED,
    DM_OWN_SCRATCH, // from here on, slicing and carving each name their own
} dm_scratch;

// One call. Once memory has run out, its steps go on harmlessly or stop, and the call then fails.
typedef struct dm_cutting {
    dynmesh_cutter *cutter;
    const dynmesh_layout *layout;
    dynmesh_caps caps;
    bool failed;
    bool skips_stray_holes; // fills leave out a hole that is in no loop
} dm_cutting;

#define DM_ITEMS(cut, type, list) ((type *)(cut)->cutter->scratch[list].items)
#define DM_ADD(cut, type, list, more) ((type *)dm_cut_extend(cut, list, sizeof(type), more))

static inline uint32_t dm_cut_count(const dm_cutting *cut, uint32_t list) {
    return (uint32_t)cut->cutter->scratch[list].count;
}

static inline void dm_cut_truncate(dm_cutting *cut, uint32_t list, uint32_t count) {
    cut->cutter->scratch[list].count = count;
}

static inline void *dm_cut_extend(dm_cutting *cut, uint32_t list, size_t item_size, size_t more) {
    dm_list *items = &cut->cutter->scratch[list];
    void *added = cut->failed || more > INT32_MAX - items->count
                      ? NULL
                      : dm_list_extend(&cut->cutter->allocator, items, item_size, more);
    cut->failed = !added;
    return added;
}

static inline void dm_cut_note(dm_cutting *cut, uint32_t list, uint32_t number) {
    uint32_t *item = DM_ADD(cut, uint32_t, list, 1);
    if (item) {
        *item = number;
    }
}

// ---- outline.c ----

// Checks the caps, and empties the scratch lists.
dynmesh_status dynmesh__begin_cutting(dynmesh_cutter *cutter, const dynmesh_layout *layout,
                                      const dynmesh_caps *caps, dm_cutting *cut,
                                      dynmesh_error *error);

// A map's entries stay in the order that they were added.
typedef struct dm_entry {
    uint32_t key[3];
    uint32_t value;
} dm_entry;

// NULL if there is none.
dm_entry *dynmesh__find_entry(const dm_cutting *cut, dm_scratch map, uint32_t a, uint32_t b,
                              uint32_t c);

// Adds it with `value` if there is none. NULL on failure. The pointer lasts until the next.
dm_entry *dynmesh__enter(dm_cutting *cut, dm_scratch map, uint32_t a, uint32_t b, uint32_t c,
                         uint32_t value);

// A position, as the layout holds it.
typedef struct dm_site {
    dm_point point;
    float raw[3];    // what was rounded to it
    uint32_t source; // a vertex or, for carving, a recipe that is there. DYNMESH_NONE at first.
    bool clamped;    // the layout could not reach `raw`
    // Scratch, zero between steps.
    uint32_t first;
    int32_t balance;
} dm_site;

// Both give the site's number, which is junk on failure.
uint32_t dynmesh__site_at(dm_cutting *cut, dm_point point);
uint32_t dynmesh__site_near(dm_cutting *cut, dm_d3 point);

static inline dm_d3 dm_site_point(const dm_cutting *cut, uint32_t site) {
    return dm_d3_load(DM_ITEMS(cut, dm_site, DM_SITES)[site].point.at);
}

// Adds an arc `times` over to a region's sum, in which opposite arcs cancel. An entry's key is the
// region and the two sites, lowest first, and its value the signed count.
void dynmesh__sum_arc(dm_cutting *cut, dm_scratch map, uint32_t region, uint32_t from, uint32_t to,
                      int32_t times);

typedef struct dm_arc {
    uint32_t region;
    uint32_t from, to; // equal, once it has been struck out
    uint32_t next;     // scratch
} dm_arc;

// Adds an entry's arcs to DM_ARCS.
void dynmesh__list_arcs(dm_cutting *cut, const dm_entry *entry, int32_t times);

// Strikes out the arcs of DM_ARCS that are in chains which do not close. False if there were any.
bool dynmesh__keep_closed(dm_cutting *cut);

// ---- fill.c ----

// Adds to DM_FILLED triangles, three sites each, whose sides add up to these closed arcs. Seen from
// the tip of `normal`, the inside is on an arc's left.
void dynmesh__fill_outline(dm_cutting *cut, dm_arc *arcs, uint32_t count, dm_d3 normal);

// ---- caps.c ----

typedef struct dm_plane {
    dm_d3 point;
    dm_d3 normal; // of length 1
} dm_plane;

static inline double dm_height_over(const dm_plane *plane, dm_d3 point) {
    return dm_d3_dot(dm_d3_sub(point, plane->point), plane->normal);
}

static inline double dm_largest_part(dm_d3 a) {
    return dm_greater(dm_greater(fabs(a.at[0]), fabs(a.at[1])), fabs(a.at[2]));
}

// `number` goes in the message, unless it is DYNMESH_NONE.
dynmesh_status dynmesh__read_plane(const dynmesh_plane *given, uint32_t number, dm_plane *plane,
                                   dynmesh_error *error);

// How far from a plane the layout's rounding can put a point that is on it: `fixed`, plus
// `relative` times the point's largest coordinate.
typedef struct dm_rounding {
    double fixed, relative;
} dm_rounding;

dm_rounding dynmesh__rounding_across(const dynmesh_layout *layout, dm_d3 normal);

// Points at each stream's part of one vertex whose streams are end to end. Returns its size.
size_t dynmesh__split_streams(const dynmesh_layout *layout, void *vertex, void **streams);

// Gives such a vertex the normal, tangent and texture coordinates of a cap.
void dynmesh__dress_cap(const dm_cutting *cut, void *vertex, dm_d3 point, dm_d3 normal);

// The submesh that caps join. It is `count` if they need a new one.
uint32_t dynmesh__cap_submesh(const dm_cutting *cut, const dynmesh_submesh *submeshes,
                              uint32_t count);

#endif
