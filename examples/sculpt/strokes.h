// A stand-in for an artist's hand: an endless row of dabs, the same on every run.
#ifndef SCULPT_STROKES_H
#define SCULPT_STROKES_H

#include "brush.h"

typedef struct stroke_style {
    float radius;
    float strength; // how far one dab pushes
    vec3s focus;    // strokes tend to start near here
    bool upwards;   // push straight up, rather than out of the surface
} stroke_style;

// Set the style, and leave the rest zero.
typedef struct strokes {
    stroke_style style;
    uint64_t dab_count;
    vec3s hand;
    vec3s heading;
    vec3s direction;
} strokes;

dab strokes_next(strokes *self, const scene *target);

#endif
