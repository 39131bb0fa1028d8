// The player's body: a capsule that walks on the terrain and on props.
#ifndef EXAMPLES_SANDBOX_WALKER_H
#define EXAMPLES_SANDBOX_WALKER_H

#include "props.h"

#define WALKER_RADIUS 0.35F
#define WALKER_HEIGHT 1.8F
#define WALKER_EYE_HEIGHT 1.65F
#define WALKER_STEP_HEIGHT 0.45F
#define WALKER_JUMP_HEIGHT 1.1F

typedef struct walker {
    vec3s feet;
    vec3s velocity;
    bool grounded;
    bool waiting; // for ground that is not ready
    bool roofed;  // it had rock overhead when it was last free
} walker;

// Moves it on by up to a quarter of a second. `wish` is a level velocity, in metres a second. It
// never enters a tile that is not ready, and if the ground rises over it, it is lifted out.
void walker_step(walker *self, terrain *ground, const props *things, vec3s wish, bool jump,
                 float seconds);

#endif
