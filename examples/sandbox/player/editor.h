// From input to commands. It changes nothing in the world itself, and needs no GPU.
#ifndef EXAMPLES_SANDBOX_EDITOR_H
#define EXAMPLES_SANDBOX_EDITOR_H

#include "hud_layout.h"
#include "pilot.h"

enum { MAX_ORDERS = 16 };

// From a press of the left button to its release.
typedef struct editor_stroke {
    bool held;
    bool touched; // it has met the ground
    float height; // where it first did
    float owed;   // seconds that a brush has not yet been given
    float rest;   // seconds until the next shape
    bool shaped;
    vec3s last_shape;
} editor_stroke;

typedef struct editor {
    terrain *ground;
    props *things;
    const catalog *models;

    hud_choices chosen;
    float brush_radius;
    float shape_radius;
    prop next; // what a click would place

    bool has_cursor;
    vec3s cursor; // the centre of the next dab or shape
    bool has_preview;
    standing_prop preview;
    bool has_selection;
    standing_prop selection; // a guest's may be ahead of the document

    editor_stroke stroke;
    float key_rest; // seconds until a held key nudges again
    bool step_open;

    // What the last update asks for.
    command orders[MAX_ORDERS];
    uint32_t order_count;
} editor;

// Its props' ids count up from `first_id`, which should be far from any other player's.
editor editor_start(terrain *ground, props *things, const catalog *models, uint32_t first_id);

// Once a frame, for up to a quarter of a second. The caller then runs the orders.
void editor_update(editor *self, const display_input *input, const pilot *who, float seconds);

// After props_update. `answered` is whether the document shows the outcome of every order so far.
void editor_refresh(editor *self, bool answered);

// The radius of the present tool, or 0 if it has none.
float editor_radius(const editor *self);

#endif
