#include "editor.h"

#include <assert.h>

#define REACH 240.0F
#define WHEEL_FACTOR 1.12F

#define DAB_INTERVAL 0.015F // no more often, so that a fast display does not flood a host
#define LIFT_SPEED 5.0F     // metres a second, at the centre
#define EASE_RATE 5.0F      // e-foldings a second

#define SHAPE_INTERVAL 0.25F
#define SHAPE_SETBACK 0.4F // this and the next are shares of the radius
#define SHAPE_SPACING 0.3F
#define HEADROOM 2.0F // that building leaves around the eye

#define NUDGE 0.25F
#define TURN (GLM_PIf / 12)
#define REPEAT_DELAY 0.3F
#define REPEAT_INTERVAL 0.05F

// What the pointer or the crosshair is on.
typedef struct aim {
    vec3s eye;
    vec3s direction;
    bool in_world; // rather than on the HUD
    bool on_ground;
    terrain_hit hit;
} aim;

editor editor_start(terrain *ground, props *things, const catalog *models, uint32_t first_id) {
    return (editor){
        .ground = ground,
        .things = things,
        .models = models,
        .chosen = {.model_count = models->count, .shows_controls = true},
        .brush_radius = 7,
        .shape_radius = 2.5F,
        .next = {.scale = 1, .id = first_id},
    };
}

static bool is_brush(tool which) {
    return which <= TOOL_FLATTEN;
}

static bool is_shaper(tool which) {
    return which == TOOL_DIG || which == TOOL_BUILD;
}

float editor_radius(const editor *self) {
    tool which = self->chosen.tool;
    return is_brush(which) ? self->brush_radius : is_shaper(which) ? self->shape_radius : 0;
}

static void ask(editor *self, command order) {
    assert(self->order_count < MAX_ORDERS);
    self->orders[self->order_count++] = order;
    self->step_open = order.kind < COMMAND_END_STEP;
}

static void end_step(editor *self) {
    self->stroke = (editor_stroke){0};
    if (self->step_open) {
        ask(self, (command){.kind = COMMAND_END_STEP});
    }
}

// ---- Choosing ----------------------------------------------------------------------------------

static void choose_tool(editor *self, tool which) {
    if (which != self->chosen.tool) {
        end_step(self);
        self->chosen.tool = which;
        self->has_selection = false;
    }
}

static void choose_model(editor *self, int change) {
    int count = (int)self->models->count;
    self->chosen.model = (uint32_t)((((int)self->chosen.model + change) % count + count) % count);
}

static void follow_keys(editor *self, const display_input *input) {
    const bool *pressed = input->pressed;
    for (int i = 0; i < TOOL_COUNT; i++) {
        if (pressed['1' + i]) {
            choose_tool(self, (tool)i);
        }
    }
    choose_model(self, pressed[']'] - pressed['[']);
    self->chosen.shows_controls ^= pressed['H'];
    if (input->control && (pressed['Z'] || pressed['Y'])) {
        end_step(self);
        ask(self, (command){.kind = pressed['Y'] || input->shift ? COMMAND_REDO : COMMAND_UNDO});
    }
}

// Returns whether the pointer is on the HUD.
static bool follow_hud(editor *self, const display_input *input) {
    hud_layout layout = hud_lay_out(&self->chosen, input->width, input->height);
    hud_spot spot = hud_spot_at(&layout, input->mouse);
    if (input->pressed[DISPLAY_LEFT_BUTTON]) {
        if (spot.kind == SPOT_TOOL) {
            choose_tool(self, (tool)spot.index);
        } else if (spot.kind == SPOT_MODEL) {
            self->chosen.model = spot.index;
        }
    }
    return spot.kind != SPOT_WORLD;
}

static void follow_wheel(editor *self, float notches) {
    float factor = powf(WHEEL_FACTOR, notches);
    if (is_brush(self->chosen.tool)) {
        self->brush_radius = glm_clamp(self->brush_radius * factor, 1, MAX_BRUSH_RADIUS);
    } else if (is_shaper(self->chosen.tool)) {
        self->shape_radius = glm_clamp(self->shape_radius * factor, 1, MAX_SHAPE_RADIUS);
    } else if (self->chosen.tool == TOOL_PROPS) {
        self->next.scale = glm_clamp(self->next.scale * factor, 0.25F, 4);
    }
}

// ---- The ground --------------------------------------------------------------------------------

static void brush(editor *self, float seconds) {
    static const command_kind kinds[] = {
        [TOOL_RAISE] = COMMAND_RAISE,
        [TOOL_LOWER] = COMMAND_LOWER,
        [TOOL_SMOOTH] = COMMAND_SMOOTH,
        [TOOL_FLATTEN] = COMMAND_FLATTEN,
    };
    editor_stroke *stroke = &self->stroke;
    if (!stroke->touched) {
        stroke->touched = true;
        stroke->height = self->cursor.y;
    }
    stroke->owed += seconds;
    if (stroke->owed < DAB_INTERVAL) {
        return;
    }
    command dab = {kinds[self->chosen.tool], self->cursor, self->brush_radius, .amount = 0};
    if (dab.kind == COMMAND_FLATTEN) {
        dab.position.y = stroke->height;
    }
    bool lifts = dab.kind == COMMAND_RAISE || dab.kind == COMMAND_LOWER;
    float amount = lifts ? LIFT_SPEED * stroke->owed : 1 - expf(-EASE_RATE * stroke->owed);
    int count = (int)ceilf(amount); // a dab's amount is at most 1
    dab.amount = amount / (float)count;
    for (int i = 0; i < count; i++) {
        ask(self, dab);
    }
    stroke->owed = 0;
}

static void add_shape(editor *self, const aim *at) {
    editor_stroke *stroke = &self->stroke;
    float radius = self->shape_radius;
    bool digs = self->chosen.tool == TOOL_DIG;
    // Until the mesh shows the last shape, the ray still lands where that was made.
    bool crowded = stroke->shaped &&
                   glms_vec3_distance(self->cursor, stroke->last_shape) < SHAPE_SPACING * radius;
    bool buries = !digs && glms_vec3_distance(self->cursor, at->eye) < radius + HEADROOM;
    if (stroke->rest > 0 || crowded || buries) {
        return;
    }
    ask(self, (command){digs ? COMMAND_DIG : COMMAND_BUILD, self->cursor, radius, .amount = 0});
    stroke->rest = SHAPE_INTERVAL;
    stroke->shaped = true;
    stroke->last_shape = self->cursor;
}

static void work_ground(editor *self, const display_input *input, const aim *at, float seconds) {
    tool which = self->chosen.tool;
    if (input->pressed[DISPLAY_LEFT_BUTTON]) {
        end_step(self);
        self->stroke.held = at->in_world;
    } else if (!input->down[DISPLAY_LEFT_BUTTON]) {
        end_step(self);
    }
    self->stroke.rest -= seconds;
    self->has_cursor = at->on_ground;
    if (!at->on_ground) {
        return;
    }
    // A ball is set back from the surface, so that the next overlaps it and the two look as one.
    float along = which == TOOL_DIG ? -SHAPE_SETBACK : which == TOOL_BUILD ? SHAPE_SETBACK : 0;
    self->cursor = glms_vec3_muladds(at->direction, along * self->shape_radius, at->hit.position);
    if (self->stroke.held && is_brush(which)) {
        brush(self, seconds);
    } else if (self->stroke.held) {
        add_shape(self, at);
    }
}

// ---- Props -------------------------------------------------------------------------------------

typedef struct adjustment {
    float ahead, right, turn; // each -1, 0 or 1
    bool held;                // one of its keys is down
} adjustment;

// A key acts when pressed, and then again and again if it is held.
static adjustment read_adjustment(editor *self, const display_input *input, float seconds) {
    static const int keys[] = {DISPLAY_UP, DISPLAY_DOWN, DISPLAY_RIGHT, DISPLAY_LEFT, 'Q', 'E'};
    bool pressed = false;
    bool held = false;
    for (size_t i = 0; i < sizeof keys / sizeof keys[0]; i++) {
        pressed |= input->pressed[keys[i]];
        held |= input->down[keys[i]];
    }
    self->key_rest = pressed || !held ? REPEAT_DELAY : self->key_rest - seconds;
    const bool *acting = input->pressed;
    if (self->key_rest <= 0) {
        self->key_rest = REPEAT_INTERVAL;
        acting = input->down;
    }
    return (adjustment){
        .ahead = (float)(acting[DISPLAY_UP] - acting[DISPLAY_DOWN]),
        .right = (float)(acting[DISPLAY_RIGHT] - acting[DISPLAY_LEFT]),
        .turn = (float)(acting['Q'] - acting['E']),
        .held = held,
    };
}

static float turned(float yaw, float steps) {
    return remainderf(yaw + steps * TURN, 2 * GLM_PIf);
}

static void place_props(editor *self, const display_input *input, const aim *at, float seconds) {
    prop *next = &self->next;
    next->yaw = turned(next->yaw, read_adjustment(self, input, seconds).turn);
    if (!at->on_ground) {
        return;
    }
    next->kind = self->models->models[self->chosen.model].kind;
    next->position = at->hit.position;
    next->on_surface = at->hit.on_surface;
    while (props_find(self->things, next->position, next->id) != NULL) {
        next->id++;
    }
    self->has_preview = props_stand(self->things, next, &self->preview);
    if (self->has_preview && input->pressed[DISPLAY_LEFT_BUTTON]) {
        ask(self, (command){.kind = COMMAND_PLACE, .subject = self->preview.record});
        end_step(self);
        next->id++;
    }
}

static void pick(editor *self, const aim *at) {
    // A little into the ground, for a prop that is half sunk in it.
    float reach = at->on_ground ? at->hit.distance + 0.5F : REACH;
    const standing_prop *found = props_pick(self->things, at->eye, at->direction, reach);
    end_step(self);
    self->has_selection = found != NULL;
    if (found != NULL) {
        self->selection = *found;
    }
}

static void adjust(editor *self, const pilot *who, adjustment change) {
    prop *record = &self->selection.record;
    command move = {.kind = COMMAND_MOVE, .position = record->position};
    // From where it stands, so that one in a cave follows the floor.
    record->position.y = record->on_surface ? record->position.y : self->selection.transform.m31;
    vec3s heading = pilot_heading(who, change.ahead, change.right);
    record->position = glms_vec3_muladds(heading, NUDGE, record->position);
    record->yaw = turned(record->yaw, change.turn);
    move.subject = *record;
    ask(self, move);
}

static void select_props(editor *self, const display_input *input, const pilot *who, const aim *at,
                         float seconds) {
    if (at->in_world && input->pressed[DISPLAY_LEFT_BUTTON]) {
        pick(self, at);
    }
    adjustment change = read_adjustment(self, input, seconds);
    if (self->has_selection && (input->pressed['X'] || input->pressed[DISPLAY_DELETE])) {
        const prop *record = &self->selection.record;
        end_step(self);
        ask(self, (command){COMMAND_REMOVE, record->position, .subject.id = record->id});
        self->has_selection = false;
    }
    if (self->has_selection && (change.ahead != 0 || change.right != 0 || change.turn != 0)) {
        adjust(self, who, change);
    }
    if (!change.held) {
        end_step(self);
    }
}

// An undo, a refusal or another player may have left it in the next tile.
static const standing_prop *find_again(const editor *self, const prop *record) {
    static const float offsets[] = {0, -TILE_SIDE, TILE_SIDE};
    for (int i = 0; i < 9; i++) {
        vec3s near = glms_vec3_add(record->position, (vec3s){{offsets[i % 3], 0, offsets[i / 3]}});
        const standing_prop *found = props_find(self->things, near, record->id);
        // An id is unique only within its tile.
        if (found != NULL && found->record.kind == record->kind &&
            found->record.scale == record->scale) {
            return found;
        }
    }
    return NULL;
}

void editor_refresh(editor *self, bool answered) {
    if (!self->has_selection) {
        return;
    }
    const standing_prop *found = find_again(self, &self->selection.record);
    if (found == NULL) {
        self->has_selection = !answered;
        return;
    }
    prop wished = self->selection.record;
    self->selection = *found;
    if (!answered) {
        self->selection.record = wished;
    }
}

// ---- One frame ---------------------------------------------------------------------------------

static aim take_aim(const editor *self, const display_input *input, const pilot *who, bool on_hud) {
    static const float middle[2] = {0.5F, 0.5F};
    float aspect = (float)input->width / (float)input->height;
    aim at = {
        .eye = who->eye,
        .direction = pilot_direction(who, who->walking ? middle : input->mouse, aspect),
        .in_world = !on_hud,
    };
    at.on_ground = at.in_world &&
                   terrain_cast(self->ground, at.eye, at.direction, REACH, &at.hit) == TERRAIN_HIT;
    return at;
}

void editor_update(editor *self, const display_input *input, const pilot *who, float seconds) {
    self->order_count = 0;
    self->has_cursor = false;
    self->has_preview = false;
    self->chosen.walking = who->walking;
    follow_keys(self, input);
    bool on_hud = !who->walking && follow_hud(self, input);
    follow_wheel(self, input->scroll);
    aim at = take_aim(self, input, who, on_hud);
    if (self->chosen.tool == TOOL_PROPS) {
        place_props(self, input, &at, seconds);
    } else if (self->chosen.tool == TOOL_SELECT) {
        select_props(self, input, who, &at, seconds);
    } else {
        work_ground(self, input, &at, seconds);
    }
}
