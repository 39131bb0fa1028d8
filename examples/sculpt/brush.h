// Picking the surface with a ray and moving it there, through partial edits.
#ifndef SCULPT_BRUSH_H
#define SCULPT_BRUSH_H

#include "scene.h"

typedef enum brush_kind {
    BRUSH_RAISE,
    BRUSH_LOWER,
    BRUSH_SMOOTH,
    BRUSH_FLATTEN, // towards the plane on which its stroke began
    BRUSH_GRAB,    // drags the place where its stroke began, and always remeshes
    BRUSH_KIND_COUNT,
} brush_kind;

enum { NO_STROKE = 0 };

// Where the hand points at one moment, and what it holds.
typedef struct gesture {
    vec3s eye;
    vec3s direction;
    brush_kind kind;
    float radius;
    // The same from press to release, and new for each press. With NO_STROKE the hand only hovers.
    uint64_t stroke;
    bool dynamic; // each dab remeshes first
} gesture;

typedef struct brush brush;

// With `vertical`, for a terrain, vertices move only up and down, rather than along normals.
brush *brush_create(const scene *target, bool vertical);
void brush_destroy(brush *self);

// Casts the gesture's ray at the committed meshes. `cursor` gets the brush's place on them, with a
// radius of 0 after a miss. In a stroke it then makes one dab there: new positions and normals for
// every part in reach, committed all or none. A grab makes as many dabs as it needs to follow the
// ray.
dynmesh_status brush_apply(brush *self, const gesture *hand, dynmesh_sphere *cursor,
                           dynmesh_error *error);

#endif
