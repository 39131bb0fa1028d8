// The shaders. Each function returns a program, or 0 on failure.
#ifndef VOXELS_LOOKS_H
#define VOXELS_LOOKS_H

#include "shader.h"

// Uniforms: view_projection, fog_end, and a chunk's offset from the eye and its corner, wrapped.
GLuint looks_create_blocks(void);

// Three vertices cover the screen. Uniform: unproject, the inverse of view_projection.
GLuint looks_create_sky(void);

#endif
