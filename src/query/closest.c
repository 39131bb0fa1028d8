// The closest point: nearer boxes first, and none that is further than the best so far.
#include "facet.h"

#include <float.h>
#include <math.h>

typedef struct dm_homing {
    const dm_index *index;
    dm_d3 point;
    dm_approach best; // until there is one, `squared` is the limit
    const dm_leaf *leaf;
    uint32_t lane;
} dm_homing;

typedef struct dm_prospect {
    double squared;
    uint32_t child;
} dm_prospect;

// The limit itself is within reach, but a tie with a find is not worth a visit.
static bool would_be_closer(const dm_homing *homing, double squared) {
    return homing->leaf ? squared < homing->best.squared : squared <= homing->best.squared;
}

static double squared_to_slot(const dm_node *node, uint32_t i, dm_d3 point) {
    dm_d3 gap;
    for (uint32_t axis = 0; axis < 3; axis++) {
        double below = node->planes[axis][i] - point.at[axis];
        double above = point.at[axis] - node->planes[3 + axis][i];
        double outside = below > above ? below : above;
        gap.at[axis] = outside > 0 ? outside : 0;
    }
    return dm_d3_square(gap);
}

static void home_in_on_leaf(dm_homing *homing, const dm_leaf *leaf) {
    for (uint32_t lane = 0; lane < 4 && leaf->triangles[lane] != DYNMESH_NONE; lane++) {
        const dm_facet facet = dynmesh__facet_at(homing->index, leaf, lane);
        const dm_approach approach = dynmesh__approach_point(&facet, homing->point);
        if (would_be_closer(homing, approach.squared)) {
            homing->best = approach;
            homing->leaf = leaf;
            homing->lane = lane;
        }
    }
}

// Leaves the nearest on top, and returns the stack's new height.
static uint32_t push_prospects(const dm_node *node, dm_d3 point, dm_prospect *stack, uint32_t top) {
    for (uint32_t i = 0, bottom = top; i < 4; i++) {
        if (node->children[i] != DYNMESH_NONE) {
            const dm_prospect prospect = {squared_to_slot(node, i, point), node->children[i]};
            uint32_t at = top++;
            for (; at > bottom && stack[at - 1].squared < prospect.squared; at--) {
                stack[at] = stack[at - 1];
            }
            stack[at] = prospect;
        }
    }
    return top;
}

static void home_in(dm_homing *homing) {
    dm_prospect stack[DM_TREE_STACK];
    stack[0] = (dm_prospect){0, homing->index->root};
    for (uint32_t top = homing->index->triangle_count ? 1 : 0; top;) {
        const dm_prospect next = stack[--top];
        if (!would_be_closer(homing, next.squared)) {
            continue;
        }
        if (next.child & DM_LEAF) {
            home_in_on_leaf(homing, dm_leaf_at(homing->index, next.child));
        } else {
            top = push_prospects(dm_node_at(homing->index, next.child), homing->point, stack, top);
        }
    }
}

dynmesh_status dynmesh_picker_closest_point(const dynmesh_picker *picker, const float *point,
                                            float max_distance, dynmesh_hit *hit,
                                            dynmesh_error *error) {
    if (dynmesh__begin_hit(picker, hit, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    if (!point) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "point is NULL");
    }
    float reach = 0;
    if (dynmesh__check_finite(point, 3, "the point", error) ||
        dynmesh__settle_reach(&max_distance, &reach, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    dm_homing homing = {.index = &picker->index, .point = dm_d3_load(point)};
    homing.best.squared = reach < FLT_MAX ? (double)reach * reach : DBL_MAX;
    home_in(&homing);
    if (homing.leaf) {
        const dm_facet facet = dynmesh__facet_at(homing.index, homing.leaf, homing.lane);
        double distance = sqrt(homing.best.squared);
        const dm_d3 towards = distance > 0 ? dm_d3_scale(homing.best.away, 1 / distance)
                                           : dynmesh__facet_front(&facet, homing.best.away);
        dynmesh__finish_hit(picker, homing.leaf, homing.lane, homing.best.weights, distance,
                            towards.at, hit);
    }
    return dm_succeed(error);
}
