// Drawing the world: sky, terrain, water, props, players and the cursor.
#ifndef EXAMPLES_SANDBOX_VIEW_H
#define EXAMPLES_SANDBOX_VIEW_H

#include "net.h"
#include "props.h"
#include "renderer.h"

enum { THUMBNAIL_SIDE = 128 };

typedef struct view view;

// Both must outlive it. It mirrors the models and renders their thumbnails. NULL on failure.
view *view_create(renderer *graphics, const catalog *models);
void view_destroy(view *self);

// A model's picture, as a texture with premultiplied alpha, ready to display.
// Its first row is the bottom one.
GLuint view_thumbnail(const view *self, uint32_t model);

// At yaw 0 it looks along -z, and a rising yaw turns left. A rising pitch looks up. In the world.
camera view_camera(vec3s eye, float yaw, float pitch, float aspect);

typedef struct view_frame {
    camera lens;
    int width; // of the bound framebuffer
    int height;
    float range;   // in metres: haze hides all that is further, where the terrain ends
    float seconds; // for ripples
    terrain *ground;
    const props *things;
    // A ring on the ground. It has none if the radius is 0.
    vec3s cursor;
    float cursor_radius;
    vec3s cursor_color;
    bool cursor_is_ball;           // as for digging
    const standing_prop *preview;  // tinted and see-through, or NULL
    const standing_prop *selected; // highlighted, or NULL
    const net_player *players;
    uint32_t player_count;
} view_frame;

// Covers the bound framebuffer. The caller has flushed the dynmesh_gpu.
void view_draw(view *self, const view_frame *frame);

// Draws the terrain alone over what is there, just as view_draw does but for shadows.
// It clears nothing, not even depth.
void view_draw_terrain(view *self, const view_frame *frame);

#endif
