// Moving vertices, through partial edits.
#ifndef SCULPT_BRUSH_H
#define SCULPT_BRUSH_H

#include "scene.h"

// One touch of the brush. How far a vertex moves depends on nothing but where it is, so vertices
// that coincide, along a seam or between meshes, stay together.
typedef struct dab {
    vec3s center;
    float radius;
    vec3s push; // the movement at the centre, which fades to nothing at the radius
} dab;

typedef struct brush brush;

brush *brush_create(const scene *target);
void brush_destroy(brush *self);

// Commits the new positions and normals of every part in reach, all or none.
dynmesh_status brush_apply(brush *self, const dab *touch, dynmesh_error *error);

#endif
