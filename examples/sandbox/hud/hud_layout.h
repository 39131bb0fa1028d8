// Where the parts of the HUD are. The editor tests clicks against the same boxes that are drawn.
#ifndef EXAMPLES_SANDBOX_HUD_LAYOUT_H
#define EXAMPLES_SANDBOX_HUD_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_CELLS = 12, MAX_CONTROLS = 12 };

// In the HUD's units, each of which is `scale` pixels.
enum { HUD_PADDING = 12, HUD_LINE = 20 };

typedef enum tool {
    TOOL_RAISE,
    TOOL_LOWER,
    TOOL_SMOOTH,
    TOOL_FLATTEN,
    TOOL_DIG,
    TOOL_BUILD,
    TOOL_PROPS,
    TOOL_SELECT,
    TOOL_COUNT,
} tool;

// All that the layout depends on, but for the window's size.
typedef struct hud_choices {
    tool tool;
    uint32_t model;
    uint32_t model_count;
    bool walking;
    bool shows_controls;
} hud_choices;

// From the top left, in units. One with no width is not shown.
typedef struct hud_box {
    float x, y, width, height;
} hud_box;

typedef struct hud_control {
    const char *keys;
    const char *effect;
} hud_control;

typedef struct hud_layout {
    float scale;
    hud_box window;
    hud_box status;
    hud_box help;
    hud_control controls[MAX_CONTROLS];
    uint32_t control_count;
    hud_box bar;
    hud_box tools[TOOL_COUNT];
    // The palette shows the page that has the chosen model.
    hud_box palette;
    hud_box cells[MAX_CELLS];
    uint32_t first_model;
    uint32_t cell_count;
    hud_box arrows[2];        // back and on, if there are other pages
    uint32_t arrow_models[2]; // the first on each of those
} hud_layout;

hud_layout hud_lay_out(const hud_choices *chosen, int width, int height);

typedef struct hud_spot {
    enum { SPOT_WORLD, SPOT_PANEL, SPOT_TOOL, SPOT_MODEL } kind;
    uint32_t index; // of the tool or the model that a click chooses
} hud_spot;

// `point` is given as display_input's `mouse` is.
hud_spot hud_spot_at(const hud_layout *self, const float point[2]);

#endif
