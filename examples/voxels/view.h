// Drawing the world, with the eye at the origin so that floats stay exact however far it flies.
#ifndef VOXELS_VIEW_H
#define VOXELS_VIEW_H

#include "overlay.h"
#include "player.h"
#include "renderer.h"

// In chunks. Beyond FINE_RADIUS blocks are drawn twice as large, and beyond COARSE_RADIUS four
// times.
enum { FINE_RADIUS = 5, COARSE_RADIUS = 9, VIEW_RADIUS = 14 };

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
