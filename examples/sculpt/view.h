// The main thread's side of the scene: it uploads, culls and draws.
#ifndef SCULPT_VIEW_H
#define SCULPT_VIEW_H

#include "brush.h"
#include "looks.h"
#include "overlay.h"
#include "renderer.h"

typedef struct view_part {
    dynmesh_mirror *mirror;
    uint64_t version_before; // this frame's upload
} view_part;

typedef struct view {
    renderer graphics;
    overlay text;
    GLuint program;
    looks materials;
    view_part *parts;
    uint32_t part_count;
    uint64_t drawn; // meshes, over all frames
    uint64_t culled;
} view;

// Destroy it whether or not this succeeds.
bool view_create(view *self, const display *screen, const scene *shown);
void view_destroy(view *self);

bool view_upload(view *self);
void view_draw(view *self, const camera *lens, const display_input *input,
               const dynmesh_sphere *cursor, bool wireframe);

// `scripted` is NULL once the user has taken over. `notice` is a line for the user, or empty.
void view_draw_controls(const view *self, const gesture *hand, const gesture *scripted,
                        const char *notice);

#endif
