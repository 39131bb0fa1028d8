// What the view's shaders share: one frame's uniforms, noise, and the GLSL for light, air and sky.
#ifndef EXAMPLES_SANDBOX_LIGHTING_H
#define EXAMPLES_SANDBOX_LIGHTING_H

#include "shader.h"

#include <cglm/struct.h>

// GLSL with no #version line, for lighting_create_program.
#define GLSL_PART(...) #__VA_ARGS__

enum { FRAME_BINDING, INSTANCE_BINDING }; // of uniform blocks
enum { NOISE_UNIT, SHADOW_UNIT };         // of textures

// The shaders' `Frame` block, in std140. Both matrices take offsets from the eye, which stay small
// and precise however far that is from the origin.
typedef struct frame_uniforms {
    mat4s to_clip;
    mat4s to_shadow;
    vec3s eye;
    float range;
    vec3s sun;
    float seconds;
    vec3s cursor;
    float ring_radius;
    vec3s cursor_color;
    float shadow_texel; // in metres, or 0 for no shadows
} frame_uniforms;

typedef struct lighting {
    GLuint block;
    GLuint noise;
} lighting;

void lighting_create(lighting *self);
void lighting_destroy(lighting *self);

// Towards the sun.
vec3s lighting_sun(void);

// For the draws that follow.
void lighting_use(const lighting *self, const frame_uniforms *frame);

// The vertex stage is given the `Frame` block. The others get all of the shared GLSL too.
typedef struct program_source {
    const char *vertex;
    const char *geometry; // or NULL
    const char *fragment; // or NULL, to draw depth alone
    const char *library;  // more for those two to share, or NULL
} program_source;

// Returns 0 on failure.
GLuint lighting_create_program(const char *name, const program_source *source);

#endif
