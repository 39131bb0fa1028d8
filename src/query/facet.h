// One triangle against a point, a segment or a box.
//
// All in double, where a product of six floats neither overflows nor underflows.
#ifndef DYNMESH_QUERY_FACET_H
#define DYNMESH_QUERY_FACET_H

#include "../base/vector.h"
#include "picker.h"

typedef struct dm_facet {
    dm_d3 corners[3];
    dm_d3 edges[3]; // from each corner to the next
    // Of any length. Zero for a triangle so thin that its edges describe it better than its plane.
    dm_d3 normal;
    uint32_t longest; // edge
} dm_facet;

// The point of a triangle that is nearest to something.
typedef struct dm_approach {
    double weights[3];
    dm_d3 away;     // from that point to the thing
    double squared; // the length of `away`
    bool inside;    // on no edge
} dm_approach;

static inline dm_d3 dm_facet_point(const dm_facet *facet, const double weights[3]) {
    dm_d3 point = dm_d3_along(facet->corners[0], facet->edges[0], weights[1]);
    return dm_d3_along(point, facet->edges[2], -weights[2]);
}

dm_facet dynmesh__facet_of(const dm_d3 corners[3]);
dm_facet dynmesh__facet_at(const dm_bvh *index, const dm_leaf *leaf, uint32_t lane);

dm_approach dynmesh__approach_point(const dm_facet *facet, dm_d3 point);
dm_approach dynmesh__approach_segment(const dm_facet *facet, dm_d3 a, dm_d3 b);

// Of length 1: the front, or with no area a direction square to both the triangle and `line`.
dm_d3 dynmesh__facet_front(const dm_facet *facet, dm_d3 line);

bool dynmesh__facet_meets_box(const dm_facet *facet, const dynmesh_bounds *box);

#endif
