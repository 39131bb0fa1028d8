#include "hud.h"

#include <inttypes.h>
#include <stdio.h>

enum { ROUNDING = 11, BUTTON_ROUNDING = 7, LABEL_HEIGHT = 20, MAX_ICON_LINES = 8 };

static const vec4s panel = {{0.05F, 0.07F, 0.10F, 0.72F}};
static const vec4s alarm_panel = {{0.50F, 0.11F, 0.10F, 0.88F}};
static const vec4s hover = {{1, 1, 1, 0.12F}};
static const vec4s bright = {{0.96F, 0.97F, 0.98F, 1}};
static const vec4s dim = {{0.70F, 0.76F, 0.82F, 1}};
static const vec4s dark = {{0.05F, 0.06F, 0.08F, 1}};

// An icon is lines from (x, y) to (x, y), around its middle, with y downwards.
// clang-format off
static const struct {
    const char *name;
    vec3s color;
    int8_t icon[MAX_ICON_LINES][4];
} looks[TOOL_COUNT] = {
    {"Raise", {{1.00F, 0.76F, 0.25F}},
     {{-10, 8, 10, 8}, {0, 3, 0, -8}, {-5, -3, 0, -8}, {5, -3, 0, -8}}},
    {"Lower", {{1.00F, 0.55F, 0.35F}},
     {{-10, 8, 10, 8}, {0, 3, 0, -8}, {-5, -2, 0, 3}, {5, -2, 0, 3}}},
    {"Smooth", {{0.45F, 0.85F, 1.00F}},
     {{-11, 3, -8, -2}, {-8, -2, -5, -4}, {-5, -4, -2, -2}, {-2, -2, 2, 3}, {2, 3, 5, 5},
      {5, 5, 8, 3}, {8, 3, 11, -2}}},
    {"Flatten", {{0.70F, 0.72F, 1.00F}},
     {{-11, 7, -6, -3}, {-6, -3, 6, -3}, {6, -3, 11, 7}}},
    {"Dig", {{1.00F, 0.48F, 0.52F}},
     {{-11, -5, -7, -5}, {-7, -5, -6, 3}, {-6, 3, -2, 7}, {-2, 7, 2, 7}, {2, 7, 6, 3},
      {6, 3, 7, -5}, {7, -5, 11, -5}}},
    {"Build", {{0.45F, 0.92F, 0.80F}},
     {{-10, 8, -7, -4}, {-7, -4, -2, -7}, {-2, -7, 10, -6}, {10, -6, 8, -1}, {8, -1, 0, 1},
      {0, 1, 1, 8}, {-10, 8, 10, 8}}},
    {"Props", {{0.66F, 0.92F, 0.42F}},
     {{0, -9, -7, 4}, {0, -9, 7, 4}, {-7, 4, 7, 4}, {0, 4, 0, 9}}},
    {"Select", {{0.95F, 0.95F, 0.95F}},
     {{-5, -8, -5, 7}, {-5, -8, 7, 2}, {-5, 7, -1, 3}, {-1, 3, 7, 2}}},
};
// clang-format on

static const struct {
    const char *words;
    vec4s color;
} save_looks[] = {
    [AUTOSAVE_OFF] = {"Not kept (no --world)", {{0.55F, 0.60F, 0.66F, 1}}},
    [AUTOSAVE_REMOTE] = {"Saving is up to the host", {{0.55F, 0.60F, 0.66F, 1}}},
    [AUTOSAVE_SAVED] = {"Saved", {{0.35F, 0.88F, 0.50F, 1}}},
    [AUTOSAVE_UNSAVED] = {"Unsaved changes", {{1.00F, 0.76F, 0.25F, 1}}},
    [AUTOSAVE_FAILED] = {"Saving failed", {{1.00F, 0.30F, 0.30F, 1}}},
};

vec3s hud_tool_color(tool which) {
    return looks[which].color;
}

static hud_box line_of(hud_box box, uint32_t line) {
    float y = box.y + HUD_PADDING - 3 + (float)(line * HUD_LINE);
    return (hud_box){box.x + HUD_PADDING, y, box.width - 2 * HUD_PADDING, HUD_LINE};
}

static hud_box label_of(hud_box box) {
    return (hud_box){box.x + 2, box.y + box.height - LABEL_HEIGHT - 1, box.width - 4, LABEL_HEIGHT};
}

static void draw_icon(painter *paint, const int8_t lines[MAX_ICON_LINES][4], vec2s middle,
                      vec4s color) {
    for (int i = 0; i < MAX_ICON_LINES; i++) {
        const int8_t *ends = lines[i];
        if (ends[0] != ends[2] || ends[1] != ends[3]) {
            paint_line(paint, glms_vec2_add(middle, (vec2s){{ends[0], ends[1]}}),
                       glms_vec2_add(middle, (vec2s){{ends[2], ends[3]}}), 2, color);
        }
    }
}

static void draw_bar(painter *paint, const hud_layout *layout, tool chosen, hud_spot pointed) {
    paint_box(paint, layout->bar, ROUNDING, panel);
    for (uint32_t i = 0; i < TOOL_COUNT; i++) {
        hud_box box = layout->tools[i];
        vec4s color = glms_vec4(looks[i].color, 1);
        bool active = i == chosen;
        if (active || (pointed.kind == SPOT_TOOL && pointed.index == i)) {
            paint_box(paint, box, BUTTON_ROUNDING, active ? color : hover);
        }
        vec2s middle = {{box.x + box.width / 2, box.y + 19}};
        draw_icon(paint, looks[i].icon, middle, active ? dark : color);
        paint_text(paint, label_of(box), 0.5F, active ? dark : bright, looks[i].name);
        vec4s faint = glms_vec4(glms_vec3(active ? dark : dim), 0.7F);
        paint_text(paint, (hud_box){box.x + 5, box.y + 3, 14, 14}, 0, faint,
                   (char[]){(char)('1' + i), '\0'});
    }
}

static void draw_palette(painter *paint, const hud_layout *layout, const hud_frame *frame,
                         hud_spot pointed) {
    static const int8_t arrows[2][MAX_ICON_LINES][4] = {
        {{3, -7, -3, 0}, {-3, 0, 3, 7}},
        {{-3, -7, 3, 0}, {3, 0, -3, 7}},
    };
    paint_box(paint, layout->palette, ROUNDING, panel);
    for (uint32_t i = 0; i < layout->cell_count; i++) {
        hud_box box = layout->cells[i];
        uint32_t model = layout->first_model + i;
        bool active = model == frame->tools->chosen.model;
        if (active || (pointed.kind == SPOT_MODEL && pointed.index == model)) {
            vec4s tint = glms_vec4(looks[TOOL_PROPS].color, 0.3F);
            paint_box(paint, box, BUTTON_ROUNDING, active ? tint : hover);
        }
        float side = box.height - LABEL_HEIGHT - 2;
        paint_picture(paint, (hud_box){box.x + (box.width - side) / 2, box.y + 3, side, side},
                      view_thumbnail(frame->thumbnails, model));
        paint_text(paint, label_of(box), 0.5F, active ? bright : dim,
                   frame->tools->models->models[model].name);
    }
    for (int i = 0; i < 2 && layout->arrows[i].width > 0; i++) {
        hud_box box = layout->arrows[i];
        draw_icon(paint, arrows[i], (vec2s){{box.x + box.width / 2, box.y + box.height / 2}}, dim);
    }
}

static void draw_controls(painter *paint, const hud_layout *layout) {
    paint_box(paint, layout->help, ROUNDING, panel);
    for (uint32_t i = 0; i < layout->control_count; i++) {
        paint_text(paint, line_of(layout->help, i), 0, bright, layout->controls[i].keys);
        paint_text(paint, line_of(layout->help, i), 1, dim, layout->controls[i].effect);
    }
}

static void describe_tool(const editor *tools, char *text, size_t size) {
    const char *name = looks[tools->chosen.tool].name;
    if (tools->chosen.tool == TOOL_PROPS) {
        snprintf(text, size, "%s, scale %.2f", name, tools->next.scale);
    } else if (tools->chosen.tool == TOOL_SELECT) {
        const prop_model *model = &tools->models->models[tools->selection.model];
        snprintf(text, size, "Selected: %s", tools->has_selection ? model->name : "nothing");
    } else {
        snprintf(text, size, "%s, radius %.1f m", name, editor_radius(tools));
    }
}

static void draw_status(painter *paint, hud_box box, const hud_frame *frame) {
    char text[64];
    paint_box(paint, box, ROUNDING, panel);
    describe_tool(frame->tools, text, sizeof text);
    paint_text(paint, line_of(box, 0), 0, bright, text);
    snprintf(text, sizeof text, "%" PRIu64 " chunks, %" PRIu64 " pending", frame->world.chunks,
             frame->world.pending);
    paint_text(paint, line_of(box, 1), 0, dim, text);
    paint_text(paint, line_of(box, 2), 0, dim, frame->company);
    hud_box line = line_of(box, 3);
    paint_text(paint, line, 0, dim, save_looks[frame->saving].words);
    vec2s lamp = {{line.x + line.width - 4, line.y + line.height / 2}};
    paint_line(paint, lamp, lamp, 9, save_looks[frame->saving].color);
}

static void draw_notice(painter *paint, const hud_layout *layout, const char *notice, vec4s color) {
    float width = fminf(paint_text_width(paint, notice) + 2 * HUD_PADDING, layout->window.width);
    float below = layout->cell_count > 0 ? layout->palette.y : layout->bar.y;
    hud_box box = {(layout->window.width - width) / 2, below - 38, width, 30};
    paint_box(paint, box, ROUNDING, color);
    paint_text(paint, box, 0.5F, bright, notice);
}

// A cell cuts a long name, and the models of a pack often differ only at the end of theirs.
static void draw_whole_name(painter *paint, const hud_layout *layout, const editor *tools,
                            hud_spot pointed) {
    uint32_t model = tools->chosen.model;
    if (pointed.kind == SPOT_MODEL && pointed.index - layout->first_model < layout->cell_count) {
        model = pointed.index;
    }
    const char *name = tools->models->models[model].name;
    if (paint_text_width(paint, name) > label_of(layout->cells[0]).width) {
        draw_notice(paint, layout, name, panel);
    }
}

static void draw_crosshair(painter *paint, hud_box window) {
    static const int8_t cross[MAX_ICON_LINES][4] = {
        {-9, 0, -4, 0}, {4, 0, 9, 0}, {0, -9, 0, -4}, {0, 4, 0, 9}};
    vec2s middle = {{window.width / 2, window.height / 2}};
    draw_icon(paint, cross, glms_vec2_adds(middle, 1), panel);
    draw_icon(paint, cross, middle, bright);
}

void hud_draw(painter *paint, const hud_frame *frame) {
    const hud_choices *chosen = &frame->tools->chosen;
    hud_layout layout = hud_lay_out(chosen, frame->input->width, frame->input->height);
    hud_spot pointed = chosen->walking ? (hud_spot){0} : hud_spot_at(&layout, frame->input->mouse);
    paint_begin(paint, &layout);
    draw_controls(paint, &layout);
    draw_status(paint, layout.status, frame);
    draw_bar(paint, &layout, chosen->tool, pointed);
    if (layout.cell_count > 0) {
        draw_palette(paint, &layout, frame, pointed);
    }
    if (chosen->walking) {
        draw_crosshair(paint, layout.window);
    }
    if (frame->notice != NULL) {
        draw_notice(paint, &layout, frame->notice, alarm_panel);
    } else if (layout.cell_count > 0) {
        draw_whole_name(paint, &layout, frame->tools, pointed);
    }
    paint_end(paint);
}
