// The surface under the brush, gathered from every part. Vertices that coincide, along a seam or
// between parts, are one point of it, so whatever moves the points tears nothing.
#ifndef SCULPT_PATCH_H
#define SCULPT_PATCH_H

#include "scene.h"

// One of the vertices at a point, as it was before the dab.
typedef struct member {
    uint32_t part;
    uint32_t vertex;
    vec3s normal;
} member;

typedef struct point {
    vec3s position;
    vec3s movement; // for the brush to fill in
    // Sums over all the parts that meet here:
    vec3s normal;  // of the triangles, weighted by area
    vec3s pull;    // the directions to the neighbours, each of length 1
    float tension; // one over the distance to each neighbour
    // Its members, in the order of their parts:
    uint32_t first_member;
    uint32_t member_count;
} point;

// It starts as {target}, and its lists grow as they need.
typedef struct patch {
    const scene *target;
    buffer points; // each a point in the sphere
    // Each a point where parts meet, and whose triangles the dab may move. Some are listed twice.
    buffer joints;
    buffer members;
    // The rest is for patch.c.
    const dynmesh_snapshot **now;
    buffer in_sphere;
    buffer copies;
    buffer around;
    buffer rim;
} patch;

void patch_destroy(patch *self);

// The scene must be in sync.
dynmesh_status patch_gather(patch *self, const dynmesh_sphere *sphere, dynmesh_error *error);

// dynmesh lights each mesh by itself, which would crease a smooth surface where two parts meet. So
// this gives one normal again to the members of a joint that had one before. `edits` has an entry
// for each part. Those with a member are open, with their normals up to date.
dynmesh_status patch_smooth_joints(patch *self, dynmesh_edit *const *edits, dynmesh_error *error);

static inline size_t patch_point_count(const patch *self) {
    return self->points.size / sizeof(point);
}

static inline point *patch_points(const patch *self) {
    return (point *)self->points.bytes;
}

static inline const member *patch_members(const patch *self, const point *here) {
    return (const member *)self->members.bytes + here->first_member;
}

#endif
