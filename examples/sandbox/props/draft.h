// A prop's triangles while they are being gathered.
#ifndef EXAMPLES_SANDBOX_DRAFT_H
#define EXAMPLES_SANDBOX_DRAFT_H

#include "catalog.h"
#include "file.h"

typedef struct draft_point {
    vec3s position;
    vec3s color; // linear
} draft_point;

// It starts as {0}.
typedef struct draft {
    buffer points;
    buffer indices;
} draft;

static inline draft_point *draft_points(const draft *self) {
    return (draft_point *)self->points.bytes;
}

static inline uint32_t draft_point_count(const draft *self) {
    return (uint32_t)(self->points.size / sizeof(draft_point));
}

// Returns the point's number.
uint32_t draft_add_point(draft *self, draft_point point);
void draft_add_triangle(draft *self, uint32_t a, uint32_t b, uint32_t c);

// Gives each triangle corners of its own, so that it is lit as a flat face, and a tone that differs
// from its neighbours' by up to `mottle`.
void draft_facet(draft *self, float mottle);

// Darkens each point by how much the triangles and the ground hide the sky from it. It costs the
// points times the triangles.
void draft_occlude(draft *self);

// Of the points no higher than `ceiling`, of which there is at least one.
dynmesh_bounds draft_bounds(const draft *self, float ceiling);

// A tree's lowest part, extended to its full height.
dynmesh_bounds draft_trunk(const draft *self);

// A mesh of prop_vertex, or NULL after saying what is wrong with `name`.
dynmesh_mesh *draft_mesh(const draft *self, const char *name);

void draft_free(draft *self);

#endif
