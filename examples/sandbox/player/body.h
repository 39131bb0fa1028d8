// Where the walker's capsule fits among the terrain and the props. It knows nothing of time.
#ifndef EXAMPLES_SANDBOX_BODY_H
#define EXAMPLES_SANDBOX_BODY_H

#include "walker.h"

typedef struct obstacles {
    terrain *ground;
    const props *things;
} obstacles;

typedef enum fit_answer { FIT_FREE, FIT_STUCK, FIT_NOT_READY } fit_answer;

typedef struct fit {
    fit_answer answer;
    vec3s feet; // where it is free
    // What pushed it there:
    bool floor;
    bool slope; // too steep to stand on
    bool ceiling;
} fit;

// Pushes a capsule out of what it overlaps, after a move of less than its radius. Floors push
// straight up, so nothing slides on them, and walls push on the level, so nothing climbs them.
// `level` is the height of the feet before the move, from which a step is measured.
fit body_fit(const obstacles *around, vec3s feet, float level, bool on_foot);

// The nearest place for a capsule that may be buried to any depth. With `roofed`, a place that has
// rock overhead is preferred to a nearer one that has none.
fit body_free(const obstacles *around, vec3s feet, bool roofed);

bool body_has_roof(const obstacles *around, vec3s feet);

#endif
