// Keeping the tree quick as edits pile up, in two ways. Triangles that have flown far from their
// neighbours are inserted again. And a repair takes the top of a worn subtree apart, largest
// boxes first, into a bounded number of pieces, and arranges them afresh. So its cost does not
// depend on the subtree's size.
#include "tree.h"

typedef struct dm_wreck {
    dm_piece pieces[DM_REPAIR_PIECES];
    uint32_t count;
    uint32_t limit;
} dm_wreck;

static void take_apart(dm_index *index, uint32_t number, dm_wreck *wreck) {
    const dm_node *node = dm_node_at(index, number);
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t child = node->children[i];
        if (!(child & DM_LEAF)) {
            wreck->pieces[wreck->count++] =
                dm_piece_of(dm_slot_box(node, i), child | DM_PIECE_NODE);
        } else if (child != DYNMESH_NONE) {
            const dm_leaf *leaf = dm_leaf_at(index, child);
            for (uint32_t lane = 0; lane < 4 && leaf->triangles[lane] != DYNMESH_NONE; lane++) {
                wreck->pieces[wreck->count++] =
                    dm_piece_of(dm_lane_box(index, leaf, lane), leaf->triangles[lane]);
            }
            dynmesh__free_child(index, child);
        }
        dynmesh__hang(index, number * 4 + i, DYNMESH_NONE, dm_box_empty());
    }
}

static float piece_area(const dm_piece *piece) {
    return dm_box_area(dm_piece_box(piece));
}

// Each sweep opens the nodes that are nearly as large as the largest. Returns whether it opened
// any.
static bool open_largest(dm_index *index, dm_wreck *wreck) {
    float most = 0;
    for (uint32_t i = 0; i < wreck->count; i++) {
        float area = wreck->pieces[i].what & DM_PIECE_NODE ? piece_area(&wreck->pieces[i]) : 0;
        most = area > most ? area : most;
    }
    bool opened = false;
    for (uint32_t i = wreck->count; i-- > 0 && wreck->count + 15 <= wreck->limit;) {
        const dm_piece piece = wreck->pieces[i];
        if (piece.what & DM_PIECE_NODE && piece_area(&piece) >= most / 2) {
            wreck->pieces[i] = wreck->pieces[--wreck->count];
            take_apart(index, piece.what & ~DM_PIECE_NODE, wreck);
            dynmesh__free_child(index, piece.what & ~DM_PIECE_NODE);
            opened = true;
        }
    }
    return opened;
}

static bool repair_node(dynmesh_picker *picker, const dynmesh_snapshot *mesh, uint32_t number) {
    dm_index *index = &picker->index;
    dm_wreck wreck;
    wreck.count = 0;
    wreck.limit = dm_min(DM_REPAIR_PIECES, index->triangle_count + 16);
    if (!dynmesh__reserve_tree(&picker->allocator, index, wreck.limit, wreck.limit)) {
        return false;
    }
    const dm_wear before = index->wear[number];
    take_apart(index, number, &wreck);
    while (open_largest(index, &wreck)) {
    }
    dynmesh__arrange(index, mesh, number, wreck.pieces, wreck.count);
    // One repair may not reach all the damage. So while they help, the old standard stays.
    dm_wear *wear = &index->wear[number];
    if (wear->cost < 0.95F * before.cost) {
        *wear = (dm_wear){wear->cost, before.built_cost, before.built_ratio};
    }
    picker->repair_credit -= wreck.count + 16;
    picker->repairs++;
    return true;
}

// The highest worn node goes first, since what is below it may be cured too.
static void repair_below(dynmesh_picker *picker, const dynmesh_snapshot *mesh, uint32_t number,
                         uint32_t depth) {
    dm_index *index = &picker->index;
    // Nodes move when their pool grows, so this one is looked up each time.
    while (picker->repair_credit > 0 && index->wear[number].cost > 0 &&
           dm_is_worn(index->wear[number], dm_box_area(dm_node_box(dm_node_at(index, number))),
                      DM_WEAR)) {
        if (depth + DM_REPAIR_DEPTH + dm_node_at(index, number)->height >= DM_TREE_DEPTH) {
            (void)dynmesh__sum_up(index, number, true); // too deep to risk, so it is accepted
            break;
        }
        if (!repair_node(picker, mesh, number)) {
            picker->repair_credit = 0;
        }
    }
    for (uint32_t i = 0; i < 4 && picker->repair_credit > 0; i++) {
        if (dm_node_at(index, number)->worn >> i & 1) {
            repair_below(picker, mesh, dm_node_at(index, number)->children[i], depth + 1);
        }
    }
    (void)dynmesh__sum_up(index, number, false);
}

void dynmesh__repair(dynmesh_picker *picker, const dynmesh_snapshot *mesh) {
    if (picker->repair_credit > 0) {
        repair_below(picker, mesh, picker->index.root, 0);
    }
    // Credit is not saved up, or a quiet spell would pay for a long pause.
    picker->repair_credit = picker->repair_credit < 0 ? picker->repair_credit : 0;
}

void dynmesh__rehome(dynmesh_picker *picker, const dynmesh_snapshot *mesh,
                     const dm_strays *strays) {
    dm_index *index = &picker->index;
    if (strays->count == 0 ||
        !dynmesh__reserve_tree(&picker->allocator, index, 4 * strays->count, 4 * strays->count)) {
        return;
    }
    // While triangles are out of the tree, their places link them into a list.
    uint32_t homeless = DYNMESH_NONE;
    for (uint32_t i = 0; i < strays->count; i++) {
        const dm_leaf leaf = *dm_leaf_at(index, strays->leaves[i]);
        for (uint32_t lane = 4; lane-- > 0;) {
            if (leaf.triangles[lane] != DYNMESH_NONE) {
                dynmesh__remove_triangle(index, strays->leaves[i] * 4 + lane);
                index->places[leaf.triangles[lane]] = homeless;
                homeless = leaf.triangles[lane];
            }
        }
    }
    dynmesh__refit(index, NULL);
    while (homeless != DYNMESH_NONE) {
        uint32_t triangle = homeless;
        homeless = index->places[triangle];
        dynmesh__insert_triangle(index, mesh, triangle);
    }
    dynmesh__refit(index, NULL);
    picker->repair_credit += (int64_t)strays->count * 32;
    picker->repairs++;
}
