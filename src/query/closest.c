// The closest point: nearer boxes first, and none that is further than the best so far.
#include "facet.h"

#include <float.h>
#include <math.h>

typedef struct dm_homing {
    const dm_bvh *index;
    dm_d3 point;
    dm_approach best; // until there is one, `squared` is the limit
    const dm_leaf *leaf;
    uint32_t lane;
    double facing; // the best's, as squareness_of gives it
} dm_homing;

typedef struct dm_prospect {
    double squared;
    uint32_t child;
} dm_prospect;

// Squared distances that differ by less than this share are a tie.
#define DM_CLOSEST_TIE 1e-12

// A tie is worth a visit unless the best so far could not face the point more squarely.
static bool could_be_better(const dm_homing *homing, double squared) {
    bool settled = homing->leaf && (homing->facing > 1 + 1e-10 || homing->best.squared == 0);
    return settled ? squared < homing->best.squared
                   : squared * (1 - DM_CLOSEST_TIE) <= homing->best.squared;
}

// Of the triangles that share the nearest edge, the one that is most square to the point tells
// which side the point is on. Where a front and a back are equally square, the front wins.
static double squareness_of(const dm_facet *facet, const dm_approach *approach) {
    double scale = dm_d3_square(facet->normal) * approach->squared;
    double cosine = scale > 0 ? dm_d3_dot(facet->normal, approach->away) / sqrt(scale) : 0;
    return fabs(cosine) + (cosine > 0 ? 1e-9 : 0);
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
        if (!could_be_better(homing, approach.squared)) {
            continue;
        }
        double facing = squareness_of(&facet, &approach);
        if (!homing->leaf || facing > homing->facing ||
            approach.squared < homing->best.squared * (1 - DM_CLOSEST_TIE)) {
            homing->facing = facing;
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
    for (uint32_t top = homing->index->leaves.live ? 1 : 0; top;) {
        const dm_prospect next = stack[--top];
        if (!could_be_better(homing, next.squared)) {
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
    // The limit applies to the distance as it is reported, which is rounded to a float.
    double limit = reach * (1 + 0x1p-22) + FLT_MIN;
    homing.best.squared = reach < FLT_MAX ? limit * limit : DBL_MAX;
    home_in(&homing);
    double distance = sqrt(homing.best.squared);
    if (homing.leaf && dm_float_bits(dm_saturated(distance)) <= dm_float_bits(reach)) {
        const dm_facet facet = dynmesh__facet_at(homing.index, homing.leaf, homing.lane);
        const dm_d3 towards = distance > 0 ? dm_d3_scale(homing.best.away, 1 / distance)
                                           : dynmesh__facet_front(&facet, homing.best.away);
        dynmesh__finish_hit(picker, homing.leaf, homing.lane, homing.best.weights, distance,
                            towards.at, hit);
    }
    return dm_succeed(error);
}
