// The surface under the brush, gathered from every part. Vertices that coincide, along a seam or
// between meshes, are one point of it, so whatever moves the points tears nothing.
#ifndef SCULPT_PATCH_H
#define SCULPT_PATCH_H

#include "scene.h"

typedef struct point {
    vec3s position;
    vec3s movement; // for the brush to fill in
    // Sums over the triangles that meet here:
    vec3s normal;  // weighted by area
    vec3s pull;    // the directions of their edges, each of length 1
    float tension; // one over the length of each edge
} point;

typedef struct patch {
    const scene *target;
    point *points; // sorted by position
    uint32_t point_count;
    uint32_t *vertices; // part i's are at [starts[i], starts[i + 1])
    uint32_t *starts;
    uint32_t *triangles; // of one part at a time
    uint32_t vertex_room;
    uint32_t triangle_room;
} patch;

patch patch_create(const scene *target);
void patch_destroy(patch *self);

// The pickers must be in sync.
dynmesh_status patch_gather(patch *self, const dynmesh_sphere *sphere, dynmesh_error *error);

// NULL if the patch has no point there.
point *patch_find(const patch *self, vec3s position);

#endif
