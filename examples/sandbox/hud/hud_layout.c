#include "hud_layout.h"

#include <math.h>

enum { MARGIN = 14, GAP = 6, TOOL_WIDTH = 62, TOOL_HEIGHT = 54, CELL_WIDTH = 74, CELL_HEIGHT = 82 };
enum { ARROW_WIDTH = 24, HELP_WIDTH = 204, STATUS_WIDTH = 190, STATUS_LINES = 4 };
enum { BAR_WIDTH = TOOL_COUNT * TOOL_WIDTH + 2 * GAP };

static void add_control(hud_layout *self, const char *keys, const char *effect) {
    self->controls[self->control_count++] = (hud_control){keys, effect};
}

static void list_tool_controls(hud_layout *self, tool which) {
    if (which == TOOL_PROPS) {
        add_control(self, "Click", "place");
        add_control(self, "[  ]", "choose");
        add_control(self, "Q E, wheel", "turn, scale");
    } else if (which == TOOL_SELECT) {
        add_control(self, "Click", "select");
        add_control(self, "Arrows, Q E", "nudge, turn");
        add_control(self, "X, Delete", "remove");
    } else {
        add_control(self, "Left button", "use the tool");
        add_control(self, "Wheel", "size");
    }
}

static void list_controls(hud_layout *self, const hud_choices *chosen) {
    list_tool_controls(self, chosen->tool);
    add_control(self, chosen->walking ? "Mouse" : "Right drag", "look");
    add_control(self, "W A S D", chosen->walking ? "walk" : "fly");
    add_control(self, "Space, Shift", chosen->walking ? "jump, run" : "rise, sink");
    add_control(self, "F", chosen->walking ? "take off" : "walk");
    add_control(self, "Ctrl Z, Y, S", "undo, redo, save");
    add_control(self, "H, Esc", "hide this, quit");
}

static float panel_height(uint32_t lines) {
    return (float)(lines * HUD_LINE + HUD_PADDING + GAP);
}

// Centred, and ending at `bottom`.
static hud_box strip(const hud_layout *self, float width, float height, float bottom) {
    return (hud_box){(self->window.width - width) / 2, bottom - height, width, height};
}

static void lay_out_bar(hud_layout *self) {
    self->bar = strip(self, BAR_WIDTH, TOOL_HEIGHT + 2 * GAP, self->window.height - MARGIN);
    for (int i = 0; i < TOOL_COUNT; i++) {
        float x = self->bar.x + (float)(GAP + i * TOOL_WIDTH);
        self->tools[i] = (hud_box){x, self->bar.y + GAP, TOOL_WIDTH, TOOL_HEIGHT};
    }
}

static void lay_out_palette(hud_layout *self, const hud_choices *chosen) {
    float room = self->window.width - 2 * (MARGIN + GAP + ARROW_WIDTH);
    uint32_t count = chosen->model_count;
    uint32_t page = (uint32_t)fminf(room / CELL_WIDTH, MAX_CELLS);
    page = page < count ? page : count;
    uint32_t first = chosen->model / page * page;
    self->first_model = first;
    self->cell_count = count - first < page ? count - first : page;

    float arrow = count > page ? ARROW_WIDTH : 0;
    float cells = (float)(page * CELL_WIDTH);
    self->palette =
        strip(self, cells + 2 * (GAP + arrow), CELL_HEIGHT + 2 * GAP, self->bar.y - GAP);
    float x = self->palette.x + GAP + arrow;
    float y = self->palette.y + GAP;
    for (uint32_t i = 0; i < self->cell_count; i++) {
        self->cells[i] = (hud_box){x + (float)(i * CELL_WIDTH), y, CELL_WIDTH, CELL_HEIGHT};
    }
    self->arrows[0] = (hud_box){x - arrow, y, arrow, CELL_HEIGHT};
    self->arrows[1] = (hud_box){x + cells, y, arrow, CELL_HEIGHT};
    self->arrow_models[0] = first > 0 ? first - page : (count - 1) / page * page;
    self->arrow_models[1] = first + page < count ? first + page : 0;
}

hud_layout hud_lay_out(const hud_choices *chosen, int width, int height) {
    // It shrinks with the window until the text is small, and further only if it would not fit.
    float wished = fmaxf(fminf((float)width / 1100, (float)height / 720), 0.8F);
    float most = fminf((float)width / (BAR_WIDTH + 2 * MARGIN), (float)height / 400);
    hud_layout self = {.scale = fminf(wished, most)};
    self.window = (hud_box){0, 0, (float)width / self.scale, (float)height / self.scale};
    self.status = (hud_box){self.window.width - MARGIN - STATUS_WIDTH, MARGIN, STATUS_WIDTH,
                            panel_height(STATUS_LINES)};
    if (chosen->shows_controls) {
        list_controls(&self, chosen);
    } else {
        add_control(&self, "H", "show controls");
    }
    self.help = (hud_box){MARGIN, MARGIN, HELP_WIDTH, panel_height(self.control_count)};
    lay_out_bar(&self);
    if (chosen->tool == TOOL_PROPS) {
        lay_out_palette(&self, chosen);
    }
    return self;
}

static bool holds(hud_box box, float x, float y) {
    return x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
}

hud_spot hud_spot_at(const hud_layout *self, const float point[2]) {
    float x = point[0] * self->window.width;
    float y = point[1] * self->window.height;
    for (uint32_t i = 0; i < TOOL_COUNT; i++) {
        if (holds(self->tools[i], x, y)) {
            return (hud_spot){SPOT_TOOL, i};
        }
    }
    for (uint32_t i = 0; i < self->cell_count; i++) {
        if (holds(self->cells[i], x, y)) {
            return (hud_spot){SPOT_MODEL, self->first_model + i};
        }
    }
    for (int i = 0; i < 2; i++) {
        if (holds(self->arrows[i], x, y)) {
            return (hud_spot){SPOT_MODEL, self->arrow_models[i]};
        }
    }
    bool covered = holds(self->bar, x, y) || holds(self->palette, x, y) ||
                   holds(self->help, x, y) || holds(self->status, x, y);
    return (hud_spot){covered ? SPOT_PANEL : SPOT_WORLD, 0};
}
