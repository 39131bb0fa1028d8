// Making the tree's boxes exact again, and finding the leaves that have strayed.
#include "tree.h"

// A leaf has been flung if its node grows this many times in area in one sync. Strays that have
// only drifted can wait, so a refit lists a limited number of them.
#define DM_FLUNG_GROWTH 16.0F
#define DM_MOST_DRIFTERS 1024U
// A leaf is a stray if its node has grown this many times in area since it was built, or if its own
// box is this many times those of its triangles.
#define DM_STRAY_GROWTH 24.0F
#define DM_STRAY_LOOSENESS 8.0F
// Refitting a box takes about as long as finding the leaves of this many corners.
#define DM_CORNERS_PER_BOX 4U

typedef struct dm_refit {
    dm_bvh *index;
    dm_strays *strays; // NULL if no vertex has moved
    dm_box region;
} dm_refit;

// ---- Finding the leaves of moved vertices ------------------------------------------------------

// A bit for each of a node's boxes that touches another box. That one is in all four lanes.
DM_SPECIALISED uint32_t slots_touching(const dm_node *node, const dm_boxes *box) {
    const dm_boxes slots = dm_slot_boxes(node);
    uint32_t touching = 15;
    DM_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        touching &= dm_f4_at_most(dm_f4_max(slots.min[axis], box->min[axis]),
                                  dm_f4_min(slots.max[axis], box->max[axis]));
    }
    return touching;
}

// Takes the boxes that touch `box` from the budget, and stops once it is overspent.
static int32_t count_touching(const dm_bvh *index, uint32_t number, const dm_boxes *box,
                              int32_t budget) {
    const dm_node *node = dm_node_at(index, number);
    for (uint32_t slots = slots_touching(node, box); slots && budget >= 0; slots &= slots - 1) {
        uint32_t child = node->children[dm_lowest_bit(slots)];
        if (child & DM_LEAF) {
            dm_prefetch(dm_leaf_at(index, child), sizeof(dm_leaf));
            budget--;
        } else {
            budget = count_touching(index, child, box, budget - 1);
        }
    }
    return budget;
}

static void mark_touching(dm_bvh *index, uint32_t number, const dm_boxes *box) {
    dm_node *node = dm_node_at(index, number);
    uint32_t slots = slots_touching(node, box);
    node->dirty |= (uint8_t)slots;
    for (; slots; slots &= slots - 1) {
        uint32_t child = node->children[dm_lowest_bit(slots)];
        if (!(child & DM_LEAF)) {
            mark_touching(index, child, box);
        }
    }
}

// Judges by the average vertex, but never expects more than a grid's six corners.
static uint32_t guess_corners(const dm_bvh *index, uint64_t vertices) {
    uint64_t corners = vertices * 3 * index->triangle_count / index->vertex_count;
    return (uint32_t)(corners < 6 * vertices ? corners : 6 * vertices);
}

// A mover's leaves all touch the box around the old positions. Under a brush few others do, and
// then it is much quicker to refit them all than to follow each corner to its leaf.
static void mark_movers(dm_bvh *index, dm_motion *motion) {
    const dm_piece from = dm_piece_of(motion->from, 0);
    dm_boxes box;
    for (uint32_t axis = 0; axis < 3; axis++) {
        box.min[axis] = dm_f4_all(from.min[axis]);
        box.max[axis] = dm_f4_all(from.max[axis]);
    }
    motion->corners = guess_corners(index, motion->count);
    int32_t budget = (int32_t)(motion->corners / DM_CORNERS_PER_BOX);
    if (count_touching(index, index->root, &box, budget) >= 0) {
        mark_touching(index, index->root, &box);
        return;
    }
    motion->corners = 0;
    DM_EACH_MEMBER(mover, &index->movers, index->vertex_count) {
        DM_EACH_CORNER(corner, &index->lists, mover.at) {
            dm_mark_dirty(index, index->leaf_slots[index->places[corner / 3] / 4]);
            motion->corners++;
        }
    }
}

static bool lane_has_moved(const dm_bvh *index, const dm_leaf *leaf, uint32_t lane) {
    return dm_bitset_has(&index->movers, leaf->corners[0][lane]) ||
           dm_bitset_has(&index->movers, leaf->corners[1][lane]) ||
           dm_bitset_has(&index->movers, leaf->corners[2][lane]);
}

// ---- Refitting ---------------------------------------------------------------------------------

static void add_moved_lanes(dm_refit *refit, const dm_leaf *leaf) {
    for (uint32_t lane = 0; lane < 4; lane++) {
        if (lane_has_moved(refit->index, leaf, lane)) {
            refit->region = dm_box_join(refit->region, dm_lane_box(refit->index, leaf, lane));
        }
    }
}

// Its first three lanes add up to the box's area.
DM_SPECIALISED dm_f4 face_areas(dm_box box) {
    dm_f4 size = dm_f4_sub(box.max, box.min);
    return dm_f4_mul(size, dm_f4_yzx(size));
}

// Returns the leaf's box, and in `faces` the summed face_areas of its triangles.
DM_SPECIALISED dm_box refit_leaf(dm_refit *refit, uint32_t child, dm_f4 *faces) {
    const dm_bvh *index = refit->index;
    const dm_leaf *leaf = dm_leaf_at(index, child);
    const dm_box lanes[4] = {dm_lane_box(index, leaf, 0), dm_lane_box(index, leaf, 1),
                             dm_lane_box(index, leaf, 2), dm_lane_box(index, leaf, 3)};
    *faces = dm_f4_add(dm_f4_add(face_areas(lanes[0]), face_areas(lanes[1])),
                       dm_f4_add(face_areas(lanes[2]), face_areas(lanes[3])));
    const dm_box box =
        dm_box_join(dm_box_join(lanes[0], lanes[1]), dm_box_join(lanes[2], lanes[3]));
    uint32_t inside =
        dm_f4_at_most(refit->region.min, box.min) & dm_f4_at_most(box.max, refit->region.max);
    if ((inside & 7) != 7 && refit->strays) {
        add_moved_lanes(refit, leaf);
    }
    return box;
}

// A bit for each slot whose leaf has jumped away, or has triangles that are drifting apart.
DM_SPECIALISED uint32_t loose_slots(const dm_boxes *before, const dm_boxes *after, dm_f4 faces[4]) {
    dm_boxes both;
    DM_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        both.min[axis] = dm_f4_min(before->min[axis], after->min[axis]);
        both.max[axis] = dm_f4_max(before->max[axis], after->max[axis]);
    }
    dm_f4_transpose(faces);
    const dm_f4 looseness = dm_f4_all(DM_STRAY_LOOSENESS);
    dm_f4 triangles = dm_f4_add(dm_f4_add(faces[0], faces[1]), faces[2]);
    dm_f4 was = dm_box_areas(before);
    dm_f4 is = dm_box_areas(after);
    uint32_t stayed = dm_f4_at_most(dm_box_areas(&both), dm_f4_mul(looseness, dm_f4_add(was, is)));
    uint32_t tight = dm_f4_at_most(is, dm_f4_max(was, dm_f4_mul(looseness, triangles)));
    return 15 & ~(stayed & tight);
}

// Replaces a node that removals have left with one child or none.
static void collapse_if_thin(dm_bvh *index, uint32_t slot, uint32_t number, dm_box box) {
    const dm_node *node = dm_node_at(index, number);
    uint32_t only = DYNMESH_NONE;
    for (uint32_t i = 0; i < 4; i++) {
        if (node->children[i] != DYNMESH_NONE && only != DYNMESH_NONE) {
            return;
        }
        only = only == DYNMESH_NONE ? node->children[i] : only;
    }
    dynmesh__hang(index, slot, only, box);
    dynmesh__free_child(index, number);
}

static void note_strays(const dm_node *node, uint32_t slots, bool flung, dm_strays *strays) {
    for (; slots && (flung || strays->count - strays->flung < DM_MOST_DRIFTERS);
         slots &= slots - 1) {
        uint32_t *leaves = dynmesh__grow(strays->allocator, strays->leaves, sizeof *leaves,
                                         strays->count + 1, &strays->capacity);
        if (!leaves) {
            return;
        }
        strays->leaves = leaves;
        leaves[strays->count++] = node->children[dm_lowest_bit(slots)] & ~DM_LEAF;
        strays->flung += flung;
    }
}

static void find_strays(const dm_refit *refit, uint32_t number, dm_box box, uint32_t leaves,
                        uint32_t loose) {
    const dm_node *node = dm_node_at(refit->index, number);
    const dm_wear wear = refit->index->wear[number];
    float area = dm_box_area(box);
    bool torn = area * wear.built_ratio > wear.built_cost * DM_STRAY_GROWTH;
    uint32_t slots = leaves & loose;
    for (uint32_t rest = torn ? leaves : 0; rest; rest &= rest - 1) {
        uint32_t i = dm_lowest_bit(rest);
        for (uint32_t lane = 0; lane < 4; lane++) {
            slots |= (uint32_t)lane_has_moved(refit->index,
                                              dm_leaf_at(refit->index, node->children[i]), lane)
                     << i;
        }
    }
    if (slots) {
        // The parent still holds the box that this node had before.
        bool flung = node->slot != DYNMESH_NONE &&
                     area > DM_FLUNG_GROWTH *
                                dm_box_area(dm_slot_box(dm_node_at(refit->index, node->slot / 4),
                                                        node->slot % 4));
        note_strays(node, slots, flung, refit->strays);
    }
}

static dm_box refit_node(dm_refit *refit, uint32_t number) {
    dm_bvh *index = refit->index;
    dm_node *node = dm_node_at(index, number);
    const dm_boxes before = dm_slot_boxes(node);
    dm_f4 mins[4];
    dm_f4 maxes[4];
    dm_f4 faces[4] = {dm_f4_all(0), dm_f4_all(0), dm_f4_all(0), dm_f4_all(0)};
    dm_split_boxes(&before, mins, maxes);
    uint32_t leaves = 0;
    for (uint32_t dirty = node->dirty; dirty; dirty &= dirty - 1) {
        uint32_t i = dm_lowest_bit(dirty);
        uint32_t child = node->children[i];
        dm_box box = dm_box_empty();
        if (!(child & DM_LEAF)) {
            box = refit_node(refit, child);
            collapse_if_thin(index, number * 4 + i, child, box);
        } else if (child != DYNMESH_NONE) {
            box = refit_leaf(refit, child, &faces[i]);
            leaves |= 1U << i;
        }
        mins[i] = box.min;
        maxes[i] = box.max;
    }
    node->dirty = 0;
    // Whole planes are stored, since a vector load of separately stored floats has to wait.
    dm_f4_transpose(mins);
    dm_f4_transpose(maxes);
    DM_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        dm_f4_store(node->planes[axis], mins[axis]);
        dm_f4_store(node->planes[3 + axis], maxes[axis]);
    }
    const dm_boxes after = dm_slot_boxes(node);
    uint32_t loose = leaves ? loose_slots(&before, &after, faces) : 0;
    dm_box box = dynmesh__sum_up(index, number, false);
    if (refit->strays && leaves) {
        find_strays(refit, number, box, leaves, loose);
    }
    return box;
}

void dynmesh__refit(dm_bvh *index) {
    if (dm_node_at(index, index->root)->dirty) {
        (void)refit_node(&(dm_refit){index, NULL, dm_box_empty()}, index->root);
    }
}

dm_box dynmesh__refit_movers(dm_bvh *index, dm_motion *motion, dm_strays *strays) {
    mark_movers(index, motion);
    dm_refit refit = {index, strays, motion->from};
    (void)refit_node(&refit, index->root);
    dynmesh__bitset_clear(&index->movers);
    return refit.region;
}
