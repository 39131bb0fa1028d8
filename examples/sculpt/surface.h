// The shader that lights the meshes.
#ifndef SCULPT_SURFACE_H
#define SCULPT_SURFACE_H

#include "shader.h"

// Its uniforms are view_projection, eye, is_terrain (colour by height and slope), brush (a centre
// and a radius, drawn as a ring), is_edge (for the wireframe), and those that look_use sets.
// Returns 0 on failure.
GLuint surface_create_program(void);

#endif
