// Keeping the tree quick as edits pile up, in two ways. Triangles that have flown far from their
// neighbours are inserted again. And a repair takes the top of a worn subtree apart, largest
// boxes first, into a bounded number of pieces, and arranges them afresh. So its cost does not
// depend on the subtree's size.
//
// A node wants repair when its boxes have grown dearer to search, and also when about a third of
// the triangles below it have come or gone. Boxes alone cannot show that other triangles would be
// better arranged in another way.
#include "tree.h"

// The pieces that may be rearranged for each triangle that is inserted.
#define DM_INSERT_CREDIT 8
// A run of insertions stops for repairs once this many are overdue. Otherwise triangles that arrive
// in order would each be hung below the last.
#define DM_MOST_OVERDUE 48U

typedef struct dm_wreck {
    dm_piece pieces[DM_REPAIR_PIECES];
    uint32_t count;
    uint32_t limit;
    bool all_fit; // there is room for every triangle below the node
} dm_wreck;

static void take_apart(dm_bvh *index, uint32_t number, dm_wreck *wreck) {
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

static bool is_twig(const dm_bvh *index, const dm_piece *piece) {
    return dm_node_at(index, piece->what & ~DM_PIECE_NODE)->height == 1;
}

// Stops counting once there are more than `limit`.
static uint32_t count_triangles(const dm_bvh *index, uint32_t number, uint32_t limit) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < 4 && count <= limit; i++) {
        uint32_t child = dm_node_at(index, number)->children[i];
        if (!(child & DM_LEAF)) {
            count += count_triangles(index, child, limit - count);
        } else if (child != DYNMESH_NONE) {
            count += dm_lanes_used(dm_leaf_at(index, child));
        }
    }
    return count;
}

// The least area for which a twig, a node of leaves, is opened. Loose triangles between nodes end
// up in leaves that are nearly empty. So unless all the triangles fit, only outsize twigs are
// opened.
static float least_twig_area(const dm_wreck *wreck) {
    uint32_t nodes = 0;
    float sum = 0;
    for (uint32_t i = 0; i < wreck->count; i++) {
        if (wreck->pieces[i].what & DM_PIECE_NODE) {
            nodes++;
            sum += piece_area(&wreck->pieces[i]);
        }
    }
    return 3 * sum / (float)dm_max(nodes, 1);
}

static bool may_open(const dm_bvh *index, const dm_piece *piece, float twig_area) {
    return piece->what & DM_PIECE_NODE &&
           (!is_twig(index, piece) || piece_area(piece) >= twig_area);
}

// Each sweep opens the nodes that are nearly as large as the largest. Returns whether it opened
// any.
static bool open_largest(dm_bvh *index, dm_wreck *wreck) {
    float twig_area = wreck->all_fit ? 0 : least_twig_area(wreck);
    float most = 0;
    for (uint32_t i = 0; i < wreck->count; i++) {
        float area =
            may_open(index, &wreck->pieces[i], twig_area) ? piece_area(&wreck->pieces[i]) : 0;
        most = area > most ? area : most;
    }
    bool opened = false;
    for (uint32_t i = wreck->count; i-- > 0 && wreck->count + 15 <= wreck->limit;) {
        const dm_piece piece = wreck->pieces[i];
        if (may_open(index, &piece, twig_area) && piece_area(&piece) >= most / 2) {
            wreck->pieces[i] = wreck->pieces[--wreck->count];
            take_apart(index, piece.what & ~DM_PIECE_NODE, wreck);
            dynmesh__free_child(index, piece.what & ~DM_PIECE_NODE);
            opened = true;
        }
    }
    return opened;
}

static float cost_inside_pieces(const dm_bvh *index, const dm_wreck *wreck) {
    float cost = 0;
    for (uint32_t i = 0; i < wreck->count; i++) {
        uint32_t what = wreck->pieces[i].what;
        cost += what & DM_PIECE_NODE ? index->wear[what & ~DM_PIECE_NODE].cost : 0;
    }
    return cost;
}

// One repair may not reach all the damage. The more it saved in the part that it did reach, the
// more is likely to be left, so it asks for another of the same node, or of the node's children.
static void follow_up(dm_bvh *index, uint32_t number, float before, float after) {
    dm_node *node = dm_node_at(index, number);
    if (after < 0.8F * before) {
        node->patience = 0;
    } else if (after < 0.95F * before) {
        for (uint32_t i = 0; i < 4; i++) {
            if (!(node->children[i] & DM_LEAF)) {
                dm_node_at(index, node->children[i])->patience = 0;
            }
        }
        (void)dynmesh__sum_up(index, number, false);
    }
}

static bool repair_node(const dm_insertions *run, uint32_t number) {
    dynmesh_picker *picker = run->picker;
    dm_bvh *index = &picker->index;
    dm_wreck wreck;
    wreck.count = 0;
    wreck.limit = dm_min(DM_REPAIR_PIECES, index->triangle_count + 16);
    uint32_t room = wreck.limit + run->pending;
    if (!dynmesh__reserve_tree(&picker->allocator, index, room, room)) {
        return false;
    }
    float before = index->wear[number].cost;
    wreck.all_fit = count_triangles(index, number, wreck.limit) + 15 <= wreck.limit;
    take_apart(index, number, &wreck);
    while (open_largest(index, &wreck)) {
    }
    float untouched = cost_inside_pieces(index, &wreck);
    dynmesh__arrange(index, run->mesh, number, wreck.pieces, wreck.count);
    if (untouched > 0) {
        follow_up(index, number, before - untouched, index->wear[number].cost - untouched);
    }
    picker->repair_credit -= wreck.count + 16;
    picker->repairs++;
    return true;
}

static bool wants_repair(const dm_bvh *index, uint32_t number) {
    const dm_node *node = dm_node_at(index, number);
    return dm_wants_repair(node, index->wear[number], dm_box_area(dm_node_box(node)));
}

// The highest worn node goes first, since what is below it may be cured too.
static void repair_below(const dm_insertions *run, uint32_t number, uint32_t depth) {
    dynmesh_picker *picker = run->picker;
    dm_bvh *index = &picker->index;
    // Nodes move when their pool grows, so this one is looked up each time.
    while (picker->repair_credit > 0 && wants_repair(index, number)) {
        if (depth + DM_REPAIR_DEPTH + dm_node_at(index, number)->height >= DM_TREE_DEPTH) {
            (void)dynmesh__sum_up(index, number, true); // too deep to risk, so it is accepted
            break;
        }
        if (!repair_node(run, number)) {
            picker->repair_credit = 0;
        }
    }
    for (uint32_t i = 0; i < 4 && picker->repair_credit > 0; i++) {
        if (dm_node_at(index, number)->worn >> i & 1) {
            repair_below(run, dm_node_at(index, number)->children[i], depth + 1);
        }
    }
    (void)dynmesh__sum_up(index, number, false);
}

void dynmesh__repair(dynmesh_picker *picker, const dynmesh_snapshot *mesh) {
    if (picker->repair_credit > 0) {
        repair_below(&(dm_insertions){.picker = picker, .mesh = mesh}, picker->index.root, 0);
    }
    // Credit is not saved up, or a quiet spell would pay for a long pause.
    picker->repair_credit = picker->repair_credit < 0 ? picker->repair_credit : 0;
}

void dynmesh__insert_next(dm_insertions *run, uint32_t triangle) {
    dm_bvh *index = &run->picker->index;
    run->overdue += dynmesh__insert_triangle(index, run->mesh, triangle);
    run->picker->repair_credit += DM_INSERT_CREDIT;
    run->pending--;
    if (run->overdue >= DM_MOST_OVERDUE && run->picker->repair_credit > 0) {
        dynmesh__refit(index);
        repair_below(run, index->root, 0);
        run->overdue = 0;
    }
}

void dynmesh__rehome(dynmesh_picker *picker, const dynmesh_snapshot *mesh, const dm_strays *strays,
                     uint32_t pending) {
    dm_bvh *index = &picker->index;
    uint32_t room = pending + 4 * strays->count;
    if (strays->count == 0 || !dynmesh__reserve_tree(&picker->allocator, index, room, room)) {
        return;
    }
    // While triangles are out of the tree, their places link them into a list.
    uint32_t homeless = DYNMESH_NONE;
    dm_insertions run = {.picker = picker, .mesh = mesh, .pending = pending};
    for (uint32_t i = 0; i < strays->count; i++) {
        const dm_leaf leaf = *dm_leaf_at(index, strays->leaves[i]);
        for (uint32_t lane = 4; lane-- > 0;) {
            if (leaf.triangles[lane] != DYNMESH_NONE) {
                dynmesh__remove_triangle(index, strays->leaves[i] * 4 + lane);
                index->places[leaf.triangles[lane]] = homeless | DM_DOOMED;
                homeless = leaf.triangles[lane];
                run.pending++;
            }
        }
    }
    dynmesh__refit(index);
    while (run.pending > pending) {
        uint32_t triangle = homeless;
        homeless = index->places[triangle] & ~DM_DOOMED;
        dynmesh__insert_next(&run, triangle);
    }
    dynmesh__refit(index);
    picker->repairs++;
}
