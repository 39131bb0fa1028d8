// The sun's shadow map, which covers the ground in front of the eye.
#ifndef EXAMPLES_SANDBOX_SHADOWS_H
#define EXAMPLES_SANDBOX_SHADOWS_H

#include "lighting.h"
#include "target.h"

typedef struct shadows {
    GLuint map;
    GLuint framebuffer;
} shadows;

// Destroy it whether or not this succeeds.
bool shadows_create(shadows *self);
void shadows_destroy(shadows *self);

// Sets to_shadow and shadow_texel from the eye and the sun. `ahead` has length 1.
void shadows_aim(frame_uniforms *frame, vec3s ahead);

// Draw the casters between these two, with to_shadow as to_clip.
draw_target shadows_begin(const shadows *self);
void shadows_end(const shadows *self, const draw_target *before);

// For the programs that read the map.
void shadows_bind(const shadows *self);

#endif
