// What is drawn over the world: the tool bar, the palette, the controls and the state of things.
#ifndef EXAMPLES_SANDBOX_HUD_H
#define EXAMPLES_SANDBOX_HUD_H

#include "autosave.h"
#include "editor.h"
#include "hud_paint.h"
#include "view.h"

typedef struct hud_frame {
    const display_input *input;
    const editor *tools;
    const view *thumbnails;
    autosave_state saving;
    const char *company; // a few words on who else is here
    dynmesh_world_counters world;
    const char *notice; // or NULL
} hud_frame;

void hud_draw(painter *paint, const hud_frame *frame);

// The colour of a tool's button, and of its ring on the ground.
vec3s hud_tool_color(tool which);

#endif
