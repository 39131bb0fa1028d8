// The view's programs. Each reads the uniforms of lighting.h.
#ifndef EXAMPLES_SANDBOX_LOOKS_H
#define EXAMPLES_SANDBOX_LOOKS_H

#include "lighting.h"

// One element of the prop programs' `Instances` block, in std140.
typedef struct instance {
    vec4s rows[3]; // from the model to an offset from the eye
    vec3s tint;    // multiplies the colour
    float cover;   // 0 under the open sky, 1 deep in a cave
} instance;

enum { INSTANCES_PER_DRAW = 256 }; // fills the smallest block that OpenGL allows

typedef struct looks {
    GLuint ground; // for ground_vertex, with `vec3 origin`
    GLuint ground_depth;
    GLuint turf;
    // For prop_vertex. `vec4 glow` is a display colour and its share, and `float opacity` is alpha.
    GLuint prop;
    GLuint prop_depth;
    GLuint sky;   // makes its own triangle
    GLuint water; // makes its own strip of 4 vertices
} looks;

// Destroy it whether or not this succeeds.
bool looks_create(looks *self);
void looks_destroy(looks *self);

#endif
