// Building and changing a picker's tree.
#ifndef DYNMESH_QUERY_TREE_H
#define DYNMESH_QUERY_TREE_H

#include "../base/simd.h"
#include "picker.h"

#include <float.h>

// The most pieces that one repair arranges, and the most levels that it can make of them.
#define DM_REPAIR_PIECES 512U
#define DM_REPAIR_DEPTH 20U

// Set in a triangle's place while it is being removed, or is out of the tree.
#define DM_DOOMED 0x80000000U

// Lane 3 means nothing.
typedef struct dm_box {
    dm_f4 min, max;
} dm_box;

// What a build arranges: a triangle, or in a repair also a node that stays as it is.
typedef struct dm_piece {
    float min[3];
    float max[3];
    float spare;   // 0, so that both corners load as four ordinary floats
    uint32_t what; // a triangle's number, or a node's with DM_PIECE_NODE
} dm_piece;

#define DM_PIECE_NODE 0x80000000U

DM_SPECIALISED dm_box dm_box_empty(void) {
    return (dm_box){dm_f4_all(FLT_MAX), dm_f4_all(-FLT_MAX)};
}

DM_SPECIALISED dm_box dm_box_join(dm_box a, dm_box b) {
    return (dm_box){dm_f4_min(a.min, b.min), dm_f4_max(a.max, b.max)};
}

DM_SPECIALISED dm_box dm_box_add(dm_box box, const float *point) {
    dm_f4 at = dm_f4_load(point);
    return dm_box_join(box, (dm_box){at, at});
}

// Half of the surface. The box is not empty.
DM_SPECIALISED float dm_box_area(dm_box box) {
    float size[4];
    dm_f4_store(size, dm_f4_sub(box.max, box.min));
    return size[0] * (size[1] + size[2]) + size[1] * size[2];
}

DM_SPECIALISED dm_box dm_slot_box(const dm_node *node, uint32_t i) {
    return (dm_box){dm_f4_of(node->planes[0][i], node->planes[1][i], node->planes[2][i], 0),
                    dm_f4_of(node->planes[3][i], node->planes[4][i], node->planes[5][i], 0)};
}

DM_SPECIALISED void dm_set_slot_box(dm_node *node, uint32_t i, dm_box box) {
    float corners[2][4];
    dm_f4_store(corners[0], box.min);
    dm_f4_store(corners[1], box.max);
    for (uint32_t axis = 0; axis < 3; axis++) {
        node->planes[axis][i] = corners[0][axis];
        node->planes[3 + axis][i] = corners[1][axis];
    }
}

// Four boxes, one in each lane, as a node holds them.
typedef struct dm_boxes {
    dm_f4 min[3], max[3];
} dm_boxes;

DM_SPECIALISED dm_boxes dm_slot_boxes(const dm_node *node) {
    return (dm_boxes){
        {dm_f4_load(node->planes[0]), dm_f4_load(node->planes[1]), dm_f4_load(node->planes[2])},
        {dm_f4_load(node->planes[3]), dm_f4_load(node->planes[4]), dm_f4_load(node->planes[5])}};
}

DM_SPECIALISED void dm_split_boxes(const dm_boxes *boxes, dm_f4 mins[4], dm_f4 maxes[4]) {
    DM_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        mins[axis] = boxes->min[axis];
        maxes[axis] = boxes->max[axis];
    }
    mins[3] = maxes[3] = dm_f4_all(0);
    dm_f4_transpose(mins);
    dm_f4_transpose(maxes);
}

// As dm_box_area, but an empty box has the area 0.
DM_SPECIALISED dm_f4 dm_box_areas(const dm_boxes *boxes) {
    dm_f4 size[3];
    DM_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        size[axis] = dm_f4_sub(dm_f4_max(boxes->max[axis], boxes->min[axis]), boxes->min[axis]);
    }
    return dm_f4_add(dm_f4_mul(size[0], dm_f4_add(size[1], size[2])), dm_f4_mul(size[1], size[2]));
}

DM_SPECIALISED dm_box dm_node_box(const dm_node *node) {
    const dm_boxes boxes = dm_slot_boxes(node);
    dm_f4 mins[4];
    dm_f4 maxes[4];
    dm_split_boxes(&boxes, mins, maxes);
    return (dm_box){dm_f4_min(dm_f4_min(mins[0], mins[1]), dm_f4_min(mins[2], mins[3])),
                    dm_f4_max(dm_f4_max(maxes[0], maxes[1]), dm_f4_max(maxes[2], maxes[3]))};
}

DM_SPECIALISED dm_box dm_corners_box(const dm_bvh *index, uint32_t a, uint32_t b, uint32_t c) {
    dm_f4 first = dm_f4_load(dm_position_at(index, a));
    dm_box box = dm_box_add((dm_box){first, first}, dm_position_at(index, b));
    return dm_box_add(box, dm_position_at(index, c));
}

DM_SPECIALISED dm_box dm_lane_box(const dm_bvh *index, const dm_leaf *leaf, uint32_t lane) {
    return dm_corners_box(index, leaf->corners[0][lane], leaf->corners[1][lane],
                          leaf->corners[2][lane]);
}

DM_SPECIALISED dm_piece dm_piece_of(dm_box box, uint32_t what) {
    float min[4];
    float max[4];
    dm_f4_store(min, box.min);
    dm_f4_store(max, box.max);
    return (dm_piece){{min[0], min[1], min[2]}, {max[0], max[1], max[2]}, 0, what};
}

DM_SPECIALISED dm_box dm_piece_box(const dm_piece *piece) {
    const float *floats = (const float *)piece;
    return (dm_box){dm_f4_load(floats), dm_f4_load(floats + 3)};
}

static inline uint32_t dm_lanes_used(const dm_leaf *leaf) {
    uint32_t count = 1;
    while (count < 4 && leaf->triangles[count] != DYNMESH_NONE) {
        count++;
    }
    return count;
}

// The vertex at a corner (3t + c).
static inline uint32_t dm_corner_vertex(const dynmesh_snapshot *mesh, uint32_t corner) {
    return dm_index_at(mesh->indices, mesh->layout.index_format, corner);
}

static inline bool dm_is_spare_triangle(const dynmesh_snapshot *mesh, uint32_t triangle) {
    uint32_t vertex = dm_corner_vertex(mesh, 3 * triangle);
    return vertex == dm_corner_vertex(mesh, 3 * triangle + 1) &&
           vertex == dm_corner_vertex(mesh, 3 * triangle + 2);
}

static inline dm_box dm_triangle_box(const dm_bvh *index, const dynmesh_snapshot *mesh,
                                     uint32_t triangle) {
    return dm_corners_box(index, dm_corner_vertex(mesh, 3 * triangle),
                          dm_corner_vertex(mesh, 3 * triangle + 1),
                          dm_corner_vertex(mesh, 3 * triangle + 2));
}

static inline void dm_link_corners(dm_bvh *index, const dynmesh_snapshot *mesh, uint32_t triangle) {
    for (uint32_t corner = 3 * triangle; corner < 3 * triangle + 3; corner++) {
        dm_link_corner(&index->lists, dm_corner_vertex(mesh, corner), corner);
    }
}

// ---- storage.c ----

// Each makes room and keeps the contents, or returns false and changes nothing that matters.
bool dynmesh__reserve_vertices(const dynmesh_allocator *allocator, dm_bvh *index, uint32_t count);
bool dynmesh__reserve_triangles(const dynmesh_allocator *allocator, dm_bvh *index, uint32_t count);
// For the vertices that the index has now.
bool dynmesh__reserve_movers(const dynmesh_allocator *allocator, dm_bvh *index);
// Room for this many more.
bool dynmesh__reserve_tree(const dynmesh_allocator *allocator, dm_bvh *index, uint32_t nodes,
                           uint32_t leaves);
// Makes room for the mesh's reserve. Without memory, the index grows later, as it needs to.
void dynmesh__follow_reserve(const dynmesh_allocator *allocator, dm_bvh *index,
                             const dynmesh_snapshot *mesh);
void dynmesh__free_index(const dynmesh_allocator *allocator, dm_bvh *index);
uint64_t dynmesh__index_size(const dm_bvh *index);

// From the room that has been reserved. A new node has no children and hangs nowhere.
uint32_t dynmesh__new_node(dm_bvh *index);
uint32_t dynmesh__new_leaf(dm_bvh *index); // as a child
void dynmesh__free_child(dm_bvh *index, uint32_t child);

// ---- tree.c ----

// Puts a child, or DYNMESH_NONE, in a slot.
void dynmesh__hang(dm_bvh *index, uint32_t slot, uint32_t child, dm_box box);

// Puts a triangle in a leaf's first unused lane, and makes the later lanes unused.
void dynmesh__fill_lane(dm_bvh *index, uint32_t leaf, uint32_t lane, const dynmesh_snapshot *mesh,
                        uint32_t triangle);

// Puts a triangle in a lane that is in use. The boxes stay as they are.
void dynmesh__replace_lane(dm_bvh *index, uint32_t place, const dynmesh_snapshot *mesh,
                           uint32_t triangle);

// Works out a node's cost, height and wear from its children. Returns its box.
dm_box dynmesh__sum_up(dm_bvh *index, uint32_t number, bool just_built);

// These mark boxes as dirty, and dynmesh__refit makes them exact. Inserting takes a node and a leaf
// at most, and returns whether it passed a node that has run out of patience.
bool dynmesh__insert_triangle(dm_bvh *index, const dynmesh_snapshot *mesh, uint32_t triangle);
void dynmesh__remove_triangle(dm_bvh *index, uint32_t place);

static inline void dm_mark_dirty(dm_bvh *index, uint32_t slot) {
    while (slot != DYNMESH_NONE) {
        dm_node *node = dm_node_at(index, slot / 4);
        bool known = node->dirty;
        node->dirty |= (uint8_t)(1U << slot % 4);
        slot = known ? DYNMESH_NONE : node->slot;
    }
}

// Whether a node has become much dearer to search than it was when built: for its size, or, since
// something that has flown off makes all its ancestors grow too, outright.
static inline bool dm_is_worn(dm_wear wear, float area, float factor) {
    return wear.cost > wear.built_ratio * area * factor || wear.cost > wear.built_cost * factor * 8;
}

// Lower would repair what a refit serves well, and a repair scatters nodes that a build kept
// together.
#define DM_WEAR 1.6F

// A node whose cost has fallen steeply was arranged around large triangles that have gone, so it
// wants repair too.
static inline bool dm_wants_repair(const dm_node *node, dm_wear wear, float area) {
    return !node->patience ||
           (wear.cost > 0 && (dm_is_worn(wear, area, DM_WEAR) || wear.cost * 3 < wear.built_cost));
}

// ---- refit.c ----

// Leaves that a refit has found far from their siblings. Without memory, some are left out.
typedef struct dm_strays {
    const dynmesh_allocator *allocator;
    uint32_t *leaves;
    size_t capacity;
    uint32_t count;
    uint32_t flung; // those that this one sync has thrown far, rather than a slow drift
} dm_strays;

// What a sync knows of the index's `movers`.
typedef struct dm_motion {
    dm_box from; // around their old positions
    uint32_t count;
    uint32_t corners; // about how many they have, once they have been refitted
} dm_motion;

// Makes the dirty boxes exact.
void dynmesh__refit(dm_bvh *index);

// Does that for the boxes of the movers' triangles too, and empties `movers`. Returns a box around
// those triangles, as they were and as they are.
dm_box dynmesh__refit_movers(dm_bvh *index, dm_motion *motion, dm_strays *strays);

// ---- build.c ----

// Makes a fresh index. On failure nothing is left allocated.
bool dynmesh__build_index(const dynmesh_allocator *allocator, const dynmesh_snapshot *mesh,
                          dm_bvh *index);

// Arranges up to DM_REPAIR_PIECES below a node, in room reserved for as many nodes and leaves.
void dynmesh__arrange(dm_bvh *index, const dynmesh_snapshot *mesh, uint32_t node, dm_piece *pieces,
                      uint32_t count);

// ---- renumber.c, in the order in which a sync calls them ----

typedef struct dm_heir {
    uint32_t leaver;   // a doomed triangle, by its old number; DYNMESH_NONE in an empty entry
    uint32_t triangle; // the one that takes its lane, or DYNMESH_NONE
    uint32_t place;
} dm_heir;

// A hash table of the doomed triangles, by their positions. Without memory it has no entries, and
// then nothing may be offered or claimed.
typedef struct dm_heirs {
    dm_heir *entries;
    uint32_t count;
} dm_heirs;

dm_heirs dynmesh__begin_heirs(const dynmesh_allocator *allocator, uint32_t leaving);
void dynmesh__offer_lane(dm_heirs *heirs, const dm_bvh *index, uint32_t leaver);
// Returns whether a leaver has this triangle's positions. That leaver is then no longer doomed.
bool dynmesh__claim_lane(dm_heirs *heirs, dm_bvh *index, const dynmesh_snapshot *mesh,
                         uint32_t triangle);
// Once the other leavers have been removed.
void dynmesh__hand_over_lanes(dm_heirs *heirs, dm_bvh *index, const dynmesh_snapshot *mesh);
// Once the vertices have moved, so that a vertex that was only renumbered is no mover.
void dynmesh__link_heirs(const dm_heirs *heirs, dm_bvh *index, const dynmesh_snapshot *mesh);

// ---- repair.c ----

// A run of insertions into a tree that has room for a node and a leaf for each.
typedef struct dm_insertions {
    dynmesh_picker *picker;
    const dynmesh_snapshot *mesh;
    uint32_t pending; // triangles still to come
    uint32_t overdue; // insertions below nodes that want repair, since the last repairs
} dm_insertions;

// Inserts the next triangle, and repairs the tree from time to time. Refit after the last.
void dynmesh__insert_next(dm_insertions *run, uint32_t triangle);

// The next two are not needed for right answers, so without memory they do nothing.

// Inserts the triangles of stray leaves again, where they now are. Leaves room for `pending` more.
void dynmesh__rehome(dynmesh_picker *picker, const dynmesh_snapshot *mesh, const dm_strays *strays,
                     uint32_t pending);

// Spends the picker's credit on its most worn parts.
void dynmesh__repair(dynmesh_picker *picker, const dynmesh_snapshot *mesh);

#endif
