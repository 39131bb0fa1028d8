// A stand-in for an artist's hand: an endless row of gestures, the same on every run.
#ifndef SCULPT_STROKES_H
#define SCULPT_STROKES_H

#include "brush.h"

enum { DABS_PER_STROKE = 24, STROKES_PER_ROUND = 10 };

typedef struct strokes {
    vec3s eye;
    float radius;
    vec3s aims[STROKES_PER_ROUND]; // a point of the model for each stroke to cross
    vec3s crown;                   // where the first stroke grabs, with dynamic topology
    uint64_t dab_count;
} strokes;

strokes strokes_plan(const scene *target, vec3s eye, float radius);
gesture strokes_next(strokes *self, bool dynamic);

#endif
