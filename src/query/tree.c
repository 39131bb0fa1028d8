// Changing the tree one triangle at a time.
#include "tree.h"

// An insertion that could make a path longer than this goes by height rather than by place, which
// bounds the depth. Repairs keep any ordinary tree far shallower.
#define DM_BALANCED_DEPTH 64U
#define DM_MOST_PATIENCE 0xFFFU // all of the field's bits
// Above this height that is too little, so each further level counts only half as many changes. A
// repair cuts a large node raggedly, between coarse pieces, so frequent ones would do harm.
#define DM_TALL 7U
// An insertion looks at this many triangles around each vertex, for a leaf that is within this
// factor of the new triangle in size.
#define DM_NEIGHBOURS 5U
#define DM_NEIGHBOUR_SIZE 8.0F
// A leaf costs a ray about this many times what a node does.
#define DM_LEAF_COST 1.5F

void dynmesh__hang(dm_bvh *index, uint32_t slot, uint32_t child, dm_box box) {
    dm_node *node = dm_node_at(index, slot / 4);
    node->children[slot % 4] = child;
    dm_set_slot_box(node, slot % 4, box);
    if (!(child & DM_LEAF)) {
        dm_node_at(index, child)->slot = slot;
    } else if (child != DYNMESH_NONE) {
        index->leaf_slots[child & ~DM_LEAF] = slot;
    }
}

static void clear_lanes(dm_leaf *leaf, uint32_t first) {
    for (uint32_t lane = first; lane < 4; lane++) {
        leaf->corners[0][lane] = leaf->corners[1][lane] = leaf->corners[2][lane] =
            leaf->corners[0][0];
        leaf->triangles[lane] = DYNMESH_NONE;
    }
}

static void write_lane(dm_bvh *index, uint32_t place, const dynmesh_snapshot *mesh,
                       uint32_t triangle) {
    dm_leaf *leaf = dm_leaf_at(index, place / 4);
    for (uint32_t c = 0; c < 3; c++) {
        leaf->corners[c][place % 4] = dm_corner_vertex(mesh, 3 * triangle + c);
    }
    leaf->triangles[place % 4] = triangle;
    index->places[triangle] = place;
}

void dynmesh__fill_lane(dm_bvh *index, uint32_t leaf, uint32_t lane, const dynmesh_snapshot *mesh,
                        uint32_t triangle) {
    write_lane(index, (leaf & ~DM_LEAF) * 4 + lane, mesh, triangle);
    clear_lanes(dm_leaf_at(index, leaf), lane + 1);
}

void dynmesh__replace_lane(dm_bvh *index, uint32_t place, const dynmesh_snapshot *mesh,
                           uint32_t triangle) {
    dm_leaf *leaf = dm_leaf_at(index, place / 4);
    write_lane(index, place, mesh, triangle);
    clear_lanes(leaf, dm_lanes_used(leaf));
}

// Only the lowest levels are large enough to miss the cache.
static void note_grandchildren(const dm_bvh *index, dm_node *node) {
    node->grandchildren = DYNMESH_NONE;
    for (uint32_t i = 0; i < 4 && node->height > 1 && node->height <= 5; i++) {
        uint32_t child = node->children[i];
        uint32_t first = child & DM_LEAF ? DYNMESH_NONE : dm_node_at(index, child)->children[0];
        node->grandchildren = node->grandchildren == DYNMESH_NONE ? first : node->grandchildren;
        uint32_t skip = first - node->grandchildren;
        node->skips[i] = (uint8_t)(first != DYNMESH_NONE && skip <= UINT8_MAX ? skip : 0);
    }
}

// This comes to about a third of the triangles below the node.
static uint32_t fresh_patience(const dm_bvh *index, const dm_node *node) {
    uint32_t patience = 1;
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t child = node->children[i];
        patience += child & DM_LEAF ? child != DYNMESH_NONE : dm_node_at(index, child)->patience;
    }
    return dm_min(patience, DM_MOST_PATIENCE);
}

dm_box dynmesh__sum_up(dm_bvh *index, uint32_t number, bool just_built) {
    dm_node *node = dm_node_at(index, number);
    const dm_boxes boxes = dm_slot_boxes(node);
    float areas[4];
    dm_f4_store(areas, dm_box_areas(&boxes));
    float cost = 0;
    uint32_t height = 0;
    uint32_t worn = 0;
    DM_UNROLL
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t child = node->children[i];
        if (child & DM_LEAF) {
            cost += DM_LEAF_COST * areas[i]; // nothing, for an empty slot
        } else {
            const dm_node *below = dm_node_at(index, child);
            cost += areas[i] + index->wear[child].cost;
            height = dm_max(height, below->height);
            worn |= (uint32_t)(below->worn || dm_wants_repair(below, index->wear[child], areas[i]))
                    << i;
        }
    }
    dm_box box = dm_node_box(node);
    index->wear[number].cost = cost;
    node->height = (uint8_t)(height + 1);
    node->worn = worn & 15;
    note_grandchildren(index, node);
    if (just_built) {
        node->patience = fresh_patience(index, node) & DM_MOST_PATIENCE;
        float area = cost > 0 ? dm_box_area(box) : 0;
        index->wear[number] = (dm_wear){cost, cost, area > 0 ? cost / area : DM_LEAF_COST};
    }
    return box;
}

// ---- Removing and inserting --------------------------------------------------------------------

// Counts a triangle that comes or goes against each node above its slot. Returns whether any of
// them has no patience left.
static bool use_patience(dm_bvh *index, uint32_t slot) {
    bool spent = false;
    uint32_t change = index->changes++;
    while (slot != DYNMESH_NONE) {
        dm_node *node = dm_node_at(index, slot / 4);
        uint32_t halvings = dm_min(dm_max(node->height, DM_TALL) - DM_TALL, 16);
        if (node->patience && !(change & ((1U << halvings) - 1))) {
            node->patience = (node->patience - 1U) & DM_MOST_PATIENCE;
        }
        spent |= !node->patience;
        slot = node->slot;
    }
    return spent;
}

void dynmesh__remove_triangle(dm_bvh *index, uint32_t place) {
    dm_leaf *leaf = dm_leaf_at(index, place / 4);
    uint32_t slot = index->leaf_slots[place / 4];
    uint32_t lane = place % 4;
    uint32_t last = dm_lanes_used(leaf) - 1;
    dm_mark_dirty(index, slot);
    (void)use_patience(index, slot);
    if (last == 0) {
        dynmesh__hang(index, slot, DYNMESH_NONE, dm_box_empty());
        dynmesh__free_child(index, place / 4 | DM_LEAF);
        return;
    }
    if (lane != last) {
        for (uint32_t c = 0; c < 3; c++) {
            leaf->corners[c][lane] = leaf->corners[c][last];
        }
        leaf->triangles[lane] = leaf->triangles[last];
        index->places[leaf->triangles[lane]] -= last - lane; // keeps any flag that a sync has set
    }
    clear_lanes(leaf, last);
}

// The slot in which the box adds least area, counting an empty one as a leaf of its own.
static uint32_t nearest_slot(const dm_node *node, dm_box box) {
    uint32_t best = 0;
    float least = FLT_MAX;
    for (uint32_t i = 0; i < 4; i++) {
        float added = 2 * dm_box_area(box);
        if (node->children[i] != DYNMESH_NONE) {
            dm_box there = dm_slot_box(node, i);
            // Among boxes that need not grow, the smallest.
            added = 1.001F * dm_box_area(dm_box_join(there, box)) - dm_box_area(there);
        }
        if (added < least) {
            least = added;
            best = i;
        }
    }
    return best;
}

static uint32_t height_of(const dm_bvh *index, uint32_t child) {
    return child == DYNMESH_NONE ? 0 : child & DM_LEAF ? 1 : 1U + dm_node_at(index, child)->height;
}

static uint32_t lowest_slot(const dm_bvh *index, const dm_node *node) {
    uint32_t best = 0;
    uint32_t least = UINT32_MAX;
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t height = height_of(index, node->children[i]);
        if (height < least) {
            least = height;
            best = i;
        }
    }
    return best;
}

// Finds an empty slot beside a leaf, putting a node in the leaf's place if need be.
static uint32_t make_slot_beside(dm_bvh *index, uint32_t slot) {
    const dm_node *parent = dm_node_at(index, slot / 4);
    for (uint32_t i = 0; i < 4; i++) {
        if (parent->children[i] == DYNMESH_NONE) {
            return slot / 4 * 4 + i;
        }
    }
    uint32_t number = dynmesh__new_node(index);
    dm_box box = dm_slot_box(parent, slot % 4);
    dynmesh__hang(index, number * 4, parent->children[slot % 4], box);
    dynmesh__hang(index, slot, number, box);
    dm_node *node = dm_node_at(index, number);
    index->wear[number] = (dm_wear){0, dm_box_area(box), DM_LEAF_COST};
    node->patience = 3;               // as if built with its two leaves
    dm_mark_dirty(index, number * 4); // the leaf may have been dirty where it was
    for (uint32_t height = 1; node && node->height < height; height++) {
        node->height = (uint8_t)height;
        node = node->slot == DYNMESH_NONE ? NULL : dm_node_at(index, node->slot / 4);
    }
    return number * 4 + 1;
}

static uint32_t slot_by_descent(const dm_bvh *index, dm_box box) {
    uint32_t slot = DYNMESH_NONE;
    uint32_t child = index->root;
    for (uint32_t depth = 0; !(child & DM_LEAF); depth++) {
        const dm_node *node = dm_node_at(index, child);
        uint32_t i = nearest_slot(node, box);
        if (depth + height_of(index, node->children[i]) >= DM_BALANCED_DEPTH) {
            i = lowest_slot(index, node);
        }
        slot = child * 4 + i;
        child = node->children[i];
    }
    return slot;
}

// The slot of the best leaf among those that share a vertex with the triangle, or DYNMESH_NONE if
// they are all far larger or smaller than it. Large boxes that overlap can mislead a descent, but
// not this.
static uint32_t slot_of_neighbour(const dm_bvh *index, const dynmesh_snapshot *mesh,
                                  uint32_t triangle, dm_box box) {
    uint32_t best = DYNMESH_NONE;
    float least = DM_NEIGHBOUR_SIZE * dm_box_area(box);
    for (uint32_t c = 0; c < 3; c++) {
        uint32_t corner = index->lists.first[dm_corner_vertex(mesh, 3 * triangle + c)];
        for (uint32_t i = 0; i < DM_NEIGHBOURS && corner < DM_LIST_END; i++) {
            uint32_t place = corner / 3 == triangle ? DM_DOOMED : index->places[corner / 3];
            corner = index->lists.next[corner];
            if (place & DM_DOOMED) {
                continue;
            }
            uint32_t slot = index->leaf_slots[place / 4];
            dm_box there = dm_slot_box(dm_node_at(index, slot / 4), slot % 4);
            // Mostly how much the leaf would grow, and a little how large it is.
            float cost = dm_box_area(dm_box_join(there, box)) - 0.875F * dm_box_area(there);
            if (cost < least && DM_NEIGHBOUR_SIZE * dm_box_area(there) > dm_box_area(box)) {
                best = slot;
                least = cost;
            }
        }
    }
    return best;
}

bool dynmesh__insert_triangle(dm_bvh *index, const dynmesh_snapshot *mesh, uint32_t triangle) {
    dm_box box = dm_triangle_box(index, mesh, triangle);
    uint32_t slot = dm_node_at(index, index->root)->height < DM_BALANCED_DEPTH
                        ? slot_of_neighbour(index, mesh, triangle, box)
                        : DYNMESH_NONE;
    slot = slot == DYNMESH_NONE ? slot_by_descent(index, box) : slot;
    uint32_t child = dm_node_at(index, slot / 4)->children[slot % 4];
    uint32_t lane = 0;
    if (child != DYNMESH_NONE) {
        dm_box there = dm_slot_box(dm_node_at(index, slot / 4), slot % 4);
        bool distant =
            dm_box_area(dm_box_join(there, box)) > 3 * (dm_box_area(there) + dm_box_area(box));
        lane = distant ? 0 : dm_lanes_used(dm_leaf_at(index, child)) % 4;
        slot = lane ? slot : make_slot_beside(index, slot);
    }
    if (lane == 0) {
        child = dynmesh__new_leaf(index);
        dynmesh__hang(index, slot, child, box);
    }
    dynmesh__fill_lane(index, child, lane, mesh, triangle);
    bool overdue = use_patience(index, slot);
    // The boxes grow at once, for the insertions that follow.
    for (; slot != DYNMESH_NONE; slot = dm_node_at(index, slot / 4)->slot) {
        dm_node *node = dm_node_at(index, slot / 4);
        dm_set_slot_box(node, slot % 4, dm_box_join(dm_slot_box(node, slot % 4), box));
        node->dirty |= (uint8_t)(1U << slot % 4);
    }
    return overdue;
}
