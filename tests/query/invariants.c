// The rules of a picker's insides.
#include "../../src/query/picker.h"
#include "fixture.h"

#include <float.h>

typedef struct census {
    const dm_bvh *index;
    const surface *surface;
    uint32_t nodes, leaves, triangles;
} census;

dynmesh_bounds no_bounds(void) {
    return (dynmesh_bounds){{FLT_MAX, FLT_MAX, FLT_MAX}, {-FLT_MAX, -FLT_MAX, -FLT_MAX}};
}

static void include_point(dynmesh_bounds *box, const float *point) {
    for (int i = 0; i < 3; i++) {
        box->min[i] = point[i] < box->min[i] ? point[i] : box->min[i];
        box->max[i] = point[i] > box->max[i] ? point[i] : box->max[i];
    }
}

void include_triangle(dynmesh_bounds *box, const surface *s, uint32_t number) {
    for (int c = 0; c < 3 && number < s->count && !is_spare(&s->triangles[number]); c++) {
        include_point(box, s->positions[s->triangles[number].vertices[c]]);
    }
}

static dynmesh_bounds check_leaf(census *seen, uint32_t number, uint32_t slot) {
    require(number < seen->index->leaves.used && seen->index->leaf_slots[number] == slot);
    const dm_leaf *leaf = dm_leaf_at(seen->index, number);
    dynmesh_bounds box = no_bounds();
    uint32_t lane = 0;
    for (; lane < 4 && leaf->triangles[lane] != DYNMESH_NONE; lane++) {
        uint32_t t = leaf->triangles[lane];
        require(t < seen->surface->count && seen->index->places[t] == number * 4 + lane);
        for (int c = 0; c < 3; c++) {
            require(leaf->corners[c][lane] == seen->surface->triangles[t].vertices[c]);
        }
        include_triangle(&box, seen->surface, t);
    }
    require(lane > 0);
    seen->triangles += lane;
    seen->leaves++;
    for (; lane < 4; lane++) {
        uint32_t filler = leaf->corners[0][lane];
        require(leaf->triangles[lane] == DYNMESH_NONE);
        require(leaf->corners[1][lane] == filler && leaf->corners[2][lane] == filler);
        require(filler == leaf->corners[0][0] || filler == leaf->corners[1][0] ||
                filler == leaf->corners[2][0]);
    }
    return box;
}

static dynmesh_bounds check_node(census *seen, uint32_t number, uint32_t slot, uint32_t depth) {
    require(number < seen->index->nodes.used && depth <= DM_TREE_DEPTH);
    const dm_node *node = dm_node_at(seen->index, number);
    require(node->slot == slot && node->dirty == 0);
    seen->nodes++;
    dynmesh_bounds whole = no_bounds();
    uint32_t height = 0;
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t child = node->children[i];
        dynmesh_bounds box = no_bounds();
        if (child != DYNMESH_NONE) {
            box = child & DM_LEAF ? check_leaf(seen, child & ~DM_LEAF, number * 4 + i)
                                  : check_node(seen, child, number * 4 + i, depth + 1);
            include_point(&whole, box.min);
            include_point(&whole, box.max);
            height = dm_max(height, child & DM_LEAF ? 0 : dm_node_at(seen->index, child)->height);
        }
        for (int axis = 0; axis < 3; axis++) {
            require(node->planes[axis][i] == box.min[axis]);
            require(node->planes[3 + axis][i] == box.max[axis]);
        }
    }
    require(node->height == height + 1);
    return whole;
}

static void check_corner_lists(const dm_bvh *index, const surface *s, uint32_t present) {
    uint32_t corners = 0;
    for (uint32_t v = 0; v < index->vertex_count; v++) {
        require(length(minus(vec_of(dm_position_at(index, v)), vec_of(s->positions[v]))) == 0);
        for (uint32_t c = index->lists.first[v]; c < DM_LIST_END; c = index->lists.next[c]) {
            require(c < 3 * s->count && s->triangles[c / 3].vertices[c % 3] == v);
            corners++;
            require(corners <= 3 * s->count);
        }
    }
    require(corners == 3 * present);
}

uint32_t check_invariants(const dynmesh_picker *picker, const surface *s) {
    const dm_bvh *index = &picker->index;
    require(index->triangle_count == s->count && index->vertex_count == s->snapshot->vertex_count);
    census seen = {.index = index, .surface = s};
    check_node(&seen, index->root, DYNMESH_NONE, 1);
    uint32_t present = 0;
    for (uint32_t t = 0; t < s->count; t++) {
        require(is_spare(&s->triangles[t]) == (index->places[t] == DYNMESH_NONE));
        present += !is_spare(&s->triangles[t]);
    }
    require(seen.triangles == present);
    require(seen.nodes == index->nodes.live && seen.leaves == index->leaves.live);
    check_corner_lists(index, s, present);
    require(!index->movers.words ||
            index->movers.words[index->movers.start[index->movers.levels - 1]] == 0);
    return dm_node_at(index, index->root)->height;
}
