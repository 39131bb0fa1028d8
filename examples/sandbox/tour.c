#include "tour.h"

#define TICK_SECONDS 0.125F

// A guest works this far from the host, so that their hills and ponds partly overlap.
static const vec3s guest_offset = {{7, 0, 5}};

typedef enum deed {
    DEED_FLY,   // to `eye`, turning towards `target`
    DEED_HOLD,  // the left button, dragging from `target` by `drag`
    DEED_PRESS, // `key` on each tick, with the pointer on `target`
    DEED_UNDO,
    DEED_WALK, // from under `eye`, towards `target`
} deed;

// Places are relative to the meadow. A pointer's target is on the ground, whatever its y is.
typedef struct scene {
    deed what;
    uint32_t ticks;
    vec3s eye; // zero to stay
    vec3s target;
    vec3s drag;
    tool tool;
    float size; // the tool's radius, or the prop's scale
    const char *model;
    int key;
    bool aims_freely; // at `target` itself, rather than at the ground there
} scene;

#define CLICK DISPLAY_LEFT_BUTTON
#define PLACE(name, x, z, scale)                                                                   \
    { DEED_PRESS, 1, .target = {{x, 0, z}}, .tool = TOOL_PROPS, scale, name, CLICK }

// clang-format off
static const scene opening = {.eye = {{170, 52, -170}}, .target = {{52, 0, -84}}};

static const scene script[] = {
    // Over the lake and the arch, to the meadow.
    {DEED_FLY, 24, {{60, 26, -90}}, .target = {{0, 0, -20}}},
    {DEED_FLY, 16, {{4, 30, -12}}, .target = {{-8, 0, 4}}},
    {DEED_FLY, 6, {{0, 38, 28}}, .target = {{0, 0, 6}}},
    // A tree, and then a hill under it.
    PLACE("oak", -22, -4, 1.1F),
    {DEED_HOLD, 7, .target = {{-22, 0, -4}}, .tool = TOOL_RAISE, 12},
    {DEED_HOLD, 3, .target = {{-19, 0, -2}}, {{-6, 0, 1}}, TOOL_SMOOTH, 7},
    // A pond, and a terrace.
    {DEED_HOLD, 16, .target = {{13, 0, -8}}, {{7, 0, -4}}, TOOL_LOWER, 11},
    {DEED_HOLD, 4, .target = {{10, 0, -4}}, {{10, 0, -2}}, TOOL_SMOOTH, 9},
    {DEED_HOLD, 8, .target = {{-14, 0, 8}}, {{6, 0, 2}}, TOOL_FLATTEN, 4},
    // A wall, thought better of.
    {DEED_HOLD, 16, .target = {{-6, 0, 12}}, {{24, 0, 0}}, TOOL_RAISE, 5},
    {DEED_UNDO, .ticks = 1},
    PLACE("boulder", 4, -6, 1.1F),
    PLACE("rock", 6, -2, 1),
    PLACE("blossom", -8, -3, 1.2F),
    PLACE("bush", -13, 1, 1),
    PLACE("birch", 27, -5, 1),
    PLACE("rock", 0, 8, 1),
    {DEED_PRESS, 1, .target = {{0, 0, 8}}, .tool = TOOL_SELECT, .key = CLICK},
    {DEED_PRESS, 1, .tool = TOOL_SELECT, .key = 'X'},
    PLACE("log", 8, 3, 1),
    {DEED_PRESS, 1, .target = {{8, 0, 3}}, .tool = TOOL_SELECT, .key = CLICK},
    {DEED_PRESS, 2, .tool = TOOL_SELECT, .key = 'Q'},
    {DEED_PRESS, 3, .tool = TOOL_SELECT, .key = DISPLAY_RIGHT},
    // A ledge that grows out of the knoll towards the eye, and a tunnel beneath it.
    {DEED_FLY, 8, {{4, 13, -30}}, .target = {{-24, 11, -44}}},
    {DEED_HOLD, 12, .target = {{-24, 11, -44}}, .tool = TOOL_BUILD, 2.6F, .aims_freely = true},
    {DEED_FLY, 3, {{-2, 4, -26}}, .target = {{-22, 3, -46}}},
    {DEED_HOLD, 8, .target = {{-22, 3, -46}}, .tool = TOOL_DIG, 2.4F, .aims_freely = true},
    // On foot to the cave.
    {DEED_FLY, 4, {{-16, 3, -25}}, .target = {{-29, 2, -43}}},
    {DEED_WALK, 20, .target = {{-29, 2, -43}}},
    {DEED_FLY, 4, {{-14, 4, -23}}, .target = {{-20, 3, -40}}},
    {DEED_FLY, 10, {{0, 16, 20}}, .target = {{0, 3, -40}}},
};

// The last tick, which is the same for every player.
static const scene finale = {
    DEED_PRESS, 1, {{0, 15, 32}}, .target = {{-1, 0, -5}}, .tool = TOOL_PROPS, 0.8F, "pine",
};
static const vec3s finale_focus = {{5, -1.5F, -40}};
// clang-format on

enum { SCENE_COUNT = sizeof script / sizeof script[0] };

static pilot looking(vec3s meadow, vec3s eye, vec3s target) {
    pilot who = {.eye = glms_vec3_add(meadow, eye)};
    pilot_look_at(&who, glms_vec3_add(meadow, target));
    return who;
}

pilot tour_viewpoint(void) {
    return looking(land_marks().meadow, finale.eye, finale_focus);
}

bool tour_has_finished(const net_player *player) {
    vec3s eye = player->feet;
    eye.y += WALKER_EYE_HEIGHT;
    return glms_vec3_distance(eye, tour_viewpoint().eye) < 0.01F;
}

uint64_t tour_tick_count(void) {
    uint64_t count = finale.ticks;
    for (size_t i = 0; i < SCENE_COUNT; i++) {
        count += script[i].ticks;
    }
    return count;
}

tour tour_begin(game *played, bool waits) {
    vec3s meadow = land_marks().meadow;
    played->who = looking(meadow, opening.eye, opening.target);
    return (tour){
        .site = played->desc.join != NULL ? glms_vec3_add(meadow, guest_offset) : meadow,
        .waits = waits,
        .input = {.width = DISPLAY_WIDTH, .height = DISPLAY_HEIGHT},
    };
}

static void take_pose(pilot *who, const pilot *pose) {
    who->eye = pose->eye;
    who->yaw = pose->yaw;
    who->pitch = pose->pitch;
}

static void fly(const tour *self, pilot *who, const scene *now, float share) {
    const pilot *from = &self->setting_out;
    pilot to = looking(self->site, now->eye, now->target);
    who->eye = glms_vec3_lerp(from->eye, to.eye, share);
    who->yaw = from->yaw + share * remainderf(to.yaw - from->yaw, 2 * GLM_PIf);
    who->pitch = glm_lerp(from->pitch, to.pitch, share);
}

static void point_at(tour *self, game *played, vec3s target, bool on_ground) {
    terrain_hit floor;
    if (on_ground && terrain_floor(played->ground, target, true, &floor) == TERRAIN_HIT) {
        target = floor.position;
    }
    camera lens = pilot_camera(&played->who, (float)DISPLAY_WIDTH / DISPLAY_HEIGHT);
    vec4s clip = glms_mat4_mulv(lens.view_projection, glms_vec4(target, 1));
    self->input.mouse[0] = (1 + clip.x / clip.w) / 2;
    self->input.mouse[1] = (1 - clip.y / clip.w) / 2;
}

static void take_tool(tour *self, editor *tools, const scene *now) {
    self->input.pressed['1' + now->tool] = true;
    if (now->model != NULL) {
        tools->chosen.model = catalog_find(tools->models, prop_kind(now->model));
        tools->next.scale = now->size;
    } else if (now->size > 0) {
        *(now->tool <= TOOL_FLATTEN ? &tools->brush_radius : &tools->shape_radius) = now->size;
    }
}

// `tick` counts from the start of the scene.
static void make_input(tour *self, game *played, const scene *now, vec3s site, uint32_t tick) {
    display_input *input = &self->input;
    bool is_last = tick + 1 == now->ticks;
    if (now->what == DEED_HOLD || now->what == DEED_PRESS) {
        float share = (float)tick / (float)now->ticks;
        vec3s target = glms_vec3_muladds(now->drag, share, glms_vec3_add(site, now->target));
        take_tool(self, &played->tools, now);
        point_at(self, played, target, !now->aims_freely);
    }
    if (now->what == DEED_HOLD) {
        input->pressed[CLICK] = tick == 0;
        input->down[CLICK] = true;
    } else if (now->what == DEED_PRESS) {
        input->pressed[now->key] = now->key != 0;
    } else if (now->what == DEED_UNDO) {
        input->control = input->pressed['Z'] = true;
    } else if (now->what == DEED_WALK) {
        input->pressed['F'] = played->who.walking == is_last;
        input->down['W'] = !is_last;
    }
}

static bool play_tick(tour *self, game *played) {
    size_t index = 0;
    uint64_t tick = self->tick++;
    for (; index < SCENE_COUNT && tick >= script[index].ticks; index++) {
        tick -= script[index].ticks;
    }
    const scene *now = index < SCENE_COUNT ? &script[index] : &finale;
    if (tick == 0) {
        self->setting_out = played->who;
    }
    if (now == &finale) {
        pilot viewpoint = tour_viewpoint();
        take_pose(&played->who, &viewpoint);
    } else if (now->what == DEED_FLY) {
        fly(self, &played->who, now, (float)(tick + 1) / (float)now->ticks);
    }
    if (self->waits && !game_settle(played)) {
        return false;
    }
    self->input = (display_input){.width = DISPLAY_WIDTH, .height = DISPLAY_HEIGHT};
    make_input(self, played, now, now == &finale ? land_marks().meadow : self->site,
               (uint32_t)tick);
    return game_update(played, &self->input, TICK_SECONDS);
}

bool tour_play(tour *self, game *played, uint64_t frame, uint64_t frame_count) {
    uint64_t end = (frame + 1) * tour_tick_count() / frame_count;
    if (self->tick == end) {
        return game_idle(played, 0);
    }
    while (self->tick < end) {
        if (!play_tick(self, played)) {
            return false;
        }
    }
    return true;
}
