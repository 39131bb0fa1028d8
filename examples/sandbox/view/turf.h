// Where grass grows and its colour, and the blades and flowers that stand in it near the eye.
#ifndef EXAMPLES_SANDBOX_TURF_H
#define EXAMPLES_SANDBOX_TURF_H

#include "lighting.h"

enum { TURF_REACH = 40 }; // in metres from the eye

// For the ground's shader and the blades' alike, so that they agree.
extern const char turf_glsl[];

// Draw the terrain's tiles with it, giving `vec3 origin`. It sprouts blades from their triangles,
// so they follow every edit at no cost to the meshers. Returns 0 on failure.
GLuint turf_create_program(void);

#endif
