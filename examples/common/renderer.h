// What every example draws with: a dynmesh_gpu on OpenGL, a sky, and boxes to show bounds.
#ifndef EXAMPLES_RENDERER_H
#define EXAMPLES_RENDERER_H

#include "camera.h"
#include "shader.h"

typedef struct renderer {
    dynmesh_gl *gl;
    dynmesh_gpu *gpu;
    GLuint sky_program;
    GLuint box_program;
    GLuint no_vertices; // those two make their own, but OpenGL still wants a vertex array bound
} renderer;

// Destroy it whether or not this succeeds. That also destroys the mirrors on its dynmesh_gpu.
bool renderer_create(renderer *self, const display *screen);
void renderer_destroy(renderer *self);

// Starts a frame by covering the framebuffer with the sky.
void renderer_begin(const renderer *self, int width, int height);

void renderer_draw_box(const renderer *self, const camera *view, const dynmesh_bounds *bounds,
                       vec4s color);

// Draws all of a mesh with the program in use.
void renderer_draw_mesh(const dynmesh_drawable *drawable);

#endif
