// Materials, and drawing the scene with them. A submesh's tag is its material.
#ifndef SHATTER_VIEW_H
#define SHATTER_VIEW_H

#include "overlay.h"
#include "renderer.h"
#include "scene.h"

// A model's own materials follow these.
enum { TILES, BRICKS, RIND, STRIPES, RUBBLE, FLESH, OWN_MATERIALS, MAX_MATERIALS = 256 };

typedef struct view {
    renderer graphics;
    overlay text;
    GLuint program;
    GLuint textures[MAX_MATERIALS];
} view;

// Destroy it whether or not this succeeds.
bool view_create(view *self, const display *screen);
void view_destroy(view *self);

void view_draw(view *self, scene *things, const camera *eye, const display_input *input);

#endif
