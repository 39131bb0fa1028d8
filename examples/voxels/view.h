// Drawing the world, with the eye at the origin so that floats stay exact however far it flies.
#ifndef VOXELS_VIEW_H
#define VOXELS_VIEW_H

#include "overlay.h"
#include "player.h"
#include "renderer.h"

enum { VIEW_RADIUS = 8 }; // in chunks

typedef struct view {
    renderer graphics;
    overlay text;
    GLuint block_program;
    GLuint sky_program;
    dynmesh_chunk *chunks; // those in sight at the last draw
    uint32_t chunk_count;
    uint32_t chunk_capacity;
} view;

// Destroy it whether or not this succeeds, and after the world.
bool view_create(view *self, const display *screen);
void view_destroy(view *self);

void view_draw(view *self, const dynmesh_world *world, const player *who,
               const display_input *input);
void view_draw_controls(const view *self, const dynmesh_world *world, const display_input *input,
                        const char *held);

#endif
