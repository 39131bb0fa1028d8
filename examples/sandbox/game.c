#include "game.h"

#include "support.h"

#include <ctype.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define LONGEST_FRAME 0.25F
#define NOTICE_SECONDS 3.0

// ---- Starting and stopping ---------------------------------------------------------------------

// All that can refuse a file, so that no window opens only to close.
static bool open_files(game *self) {
    if (!catalog_create(&self->models, self->desc.props)) {
        return false;
    }
    self->contents = document_create();
    if (self->contents == NULL || self->desc.world == NULL) {
        return self->contents != NULL;
    }
    save *file = save_open(self->desc.world, self->contents);
    self->keeper = (autosave){.file = file, .contents = self->contents};
    return file != NULL;
}

static bool open_display(game *self) {
    const char *title = "dynmesh sandbox";
    const game_desc *desc = &self->desc;
    self->screen =
        desc->needs_window ? display_open_window(title) : display_open(title, desc->wants_window);
    if (self->screen == NULL && desc->needs_window) {
        complain("headless, the tour would edit this world: give --frames or --png to allow that");
    }
    if (self->screen == NULL || !renderer_create(&self->graphics, self->screen)) {
        return false;
    }
    self->scene = view_create(&self->graphics, &self->models);
    self->paint = painter_create();
    return self->scene != NULL && self->paint != NULL;
}

static bool open_world(game *self) {
    self->ground = terrain_create(&(terrain_desc){
        .source = self->contents,
        .gpu = self->graphics.gpu,
        .radius = self->desc.radius,
        .thread_count = self->desc.thread_count,
    });
    if (self->ground == NULL) {
        return false;
    }
    self->things = props_create(self->contents, self->ground, &self->models);
    return self->things != NULL;
}

// Last, since from then on the peers expect to be answered.
static bool open_link(game *self) {
    if (self->desc.join != NULL) {
        self->link = net_join(self->contents, self->desc.join);
        return self->link != NULL;
    }
    if (self->desc.hosts) {
        self->link = net_host(self->contents, self->desc.listen, self->desc.port);
        if (self->link == NULL) {
            return false;
        }
        printf("hosting on port %u\n", net_port(self->link));
        fflush(stdout);
    }
    return true;
}

// The host has a range of its own, and each guest starts at a random place in the upper half. If
// two ever do meet in one tile, the host refuses the second prop.
static uint32_t first_prop_id(const game *self) {
    if (self->desc.join == NULL) {
        return 1U << 30;
    }
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t seed = (uint64_t)now.tv_nsec << 32 ^ (uint64_t)now.tv_sec << 16 ^ (uint64_t)getpid();
    return 1U << 31 | (uint32_t)(seed * 0x9E3779B97F4A7C15U >> 33);
}

bool game_start(game *self, const game_desc *desc) {
    *self = (game){.desc = *desc};
    if (!open_files(self) || !open_display(self) || !open_world(self) || !open_link(self)) {
        return false;
    }
    self->tools = editor_start(self->ground, self->things, &self->models, first_prop_id(self));
    return true;
}

void game_stop(game *self) {
    if (self->link != NULL) {
        net_close(self->link);
    }
    if (self->things != NULL) {
        props_destroy(self->things);
    }
    if (self->ground != NULL) {
        terrain_destroy(self->ground);
    }
    painter_destroy(self->paint);
    if (self->scene != NULL) {
        view_destroy(self->scene);
    }
    if (self->screen != NULL) {
        renderer_destroy(&self->graphics);
        self->screen->close(self->screen);
    }
    if (self->keeper.file != NULL) {
        save_close(self->keeper.file);
    }
    if (self->contents != NULL) {
        document_destroy(self->contents);
    }
    catalog_destroy(&self->models);
    profile_free(&self->times);
}

// ---- One frame ---------------------------------------------------------------------------------

static void notify(game *self, const char *words) {
    snprintf(self->notice, sizeof self->notice, "%s", words);
    self->notice[0] = (char)toupper((unsigned char)self->notice[0]);
    self->notice_ends = self->seconds + NOTICE_SECONDS;
}

static void note_refusal(game *self, const char *refusal) {
    if (refusal != NULL) {
        self->refused++;
        notify(self, refusal);
    }
}

static bool is_answered(const game *self) {
    return self->link == NULL || self->desc.join == NULL || net_is_settled(self->link);
}

static bool poll_link(game *self) {
    if (self->link == NULL) {
        return true;
    }
    net_player me = {.feet = self->who.eye, .yaw = self->who.yaw};
    me.feet.y -= WALKER_EYE_HEIGHT;
    if (net_poll(self->link, &me)) {
        note_refusal(self, net_take_refusal(self->link));
        return true;
    }
    net_close(self->link);
    self->link = NULL;
    if (!self->may_lose_host) {
        complain("lost the host");
    }
    return self->may_lose_host;
}

static void run_orders(game *self) {
    for (uint32_t i = 0; i < self->tools.order_count; i++) {
        const command *order = &self->tools.orders[i];
        const char *refusal =
            self->link != NULL ? net_run(self->link, order) : document_run(self->contents, order);
        self->accepted[order->kind] += refusal == NULL;
        note_refusal(self, refusal);
    }
}

// The meshes follow the document, the props the meshes, and the selection the props.
static bool stream(game *self) {
    double start = profile_clock();
    dynmesh_error error;
    if (!terrain_update(self->ground, self->who.eye)) {
        return false;
    }
    if (dynmesh_gpu_flush(self->graphics.gpu, self->desc.upload_budget, &error) != DYNMESH_OK) {
        complain("cannot upload the meshes: %s", error.message);
        return false;
    }
    profile_charge(&self->times, PART_STREAMING, &start);
    props_update(self->things);
    editor_refresh(&self->tools, is_answered(self));
    profile_charge(&self->times, PART_PROPS, &start);
    return true;
}

static void save_on_request(game *self) {
    if (self->desc.join != NULL) {
        notify(self, "only the host can save");
    } else if (self->keeper.file == NULL) {
        notify(self, "start with --world DIR to save");
    } else if (!autosave_now(&self->keeper)) {
        notify(self, "saving failed: the terminal says why");
    }
}

bool game_update(game *self, const display_input *input, float seconds) {
    seconds = fminf(seconds, LONGEST_FRAME);
    self->seconds += seconds;
    double start = profile_clock();
    if (!poll_link(self)) {
        return false;
    }
    profile_charge(&self->times, PART_COMMANDS, &start);
    bool was_walking = self->who.walking;
    pilot_update(&self->who, input, self->ground, self->things, seconds);
    editor_update(&self->tools, input, &self->who, seconds);
    profile_charge(&self->times, PART_QUERIES, &start);
    run_orders(self);
    profile_charge(&self->times, PART_COMMANDS, &start);
    if (self->who.walking != was_walking) {
        self->screen->capture_mouse(self->screen, self->who.walking);
    }
    if (input->control && input->pressed['S']) {
        save_on_request(self);
    }
    autosave_update(&self->keeper, self->tools.step_open, seconds);
    return stream(self);
}

static void pause_for(float seconds) {
    nanosleep(&(struct timespec){.tv_nsec = (long)(fminf(seconds, LONGEST_FRAME) * 1e9F)}, NULL);
}

bool game_idle(game *self, float seconds) {
    pause_for(seconds);
    if (!poll_link(self)) {
        return false;
    }
    autosave_update(&self->keeper, false, seconds);
    return stream(self);
}

bool game_settle(game *self) {
    while (poll_link(self) && stream(self)) {
        if (is_answered(self) &&
            dynmesh_world_get_counters(terrain_world(self->ground)).pending == 0) {
            return true;
        }
        pause_for(0.0003F);
    }
    return false;
}

// ---- Drawing -----------------------------------------------------------------------------------

uint32_t game_others(const game *self, net_player others[MAX_GUESTS]) {
    return self->link != NULL ? net_players(self->link, others) : 0;
}

view_frame game_view(const game *self, int width, int height) {
    return (view_frame){
        .lens = pilot_camera(&self->who, (float)width / (float)height),
        .width = width,
        .height = height,
        // The eye may be anywhere in its tile.
        .range = (float)((self->desc.radius - 1) * TILE_SIDE),
        .seconds = (float)self->seconds,
        .ground = self->ground,
        .things = self->things,
    };
}

static void draw_world(game *self, const display_input *input) {
    const editor *tools = &self->tools;
    view_frame frame = game_view(self, input->width, input->height);
    frame.cursor = tools->cursor;
    frame.cursor_radius = tools->has_cursor ? editor_radius(tools) : 0;
    frame.cursor_color = hud_tool_color(tools->chosen.tool);
    frame.cursor_is_ball = tools->chosen.tool == TOOL_DIG || tools->chosen.tool == TOOL_BUILD;
    frame.preview = tools->has_preview ? &tools->preview : NULL;
    frame.selected = tools->has_selection ? &tools->selection : NULL;
    if (tools->has_preview) {
        const dynmesh_bounds *box = &tools->preview.bounds;
        frame.cursor = tools->preview.record.position;
        frame.cursor_radius = hypotf(box->max[0] - box->min[0], box->max[2] - box->min[2]) / 2;
    }
    net_player others[MAX_GUESTS];
    frame.players = others;
    for (uint32_t i = 0, count = game_others(self, others); i < count; i++) {
        // Everyone starts in one place, where they would fill each other's view.
        if (glms_vec3_distance(others[i].feet, self->who.eye) > WALKER_HEIGHT) {
            others[frame.player_count++] = others[i];
        }
    }
    view_draw(self->scene, &frame);
}

static void describe_company(const game *self, char *text, size_t size) {
    net_player others[MAX_GUESTS];
    unsigned count = game_others(self, others);
    if (self->link == NULL) {
        snprintf(text, size, "Playing alone");
    } else if (self->desc.hosts) {
        snprintf(text, size, "Port %u, %u joined", net_port(self->link), count);
    } else {
        snprintf(text, size, "Guest, %u playing", count + 1);
    }
}

void game_draw(game *self, const display_input *input) {
    draw_world(self, input);
    char company[48];
    describe_company(self, company, sizeof company);
    hud_frame frame = {
        .input = input,
        .tools = &self->tools,
        .thumbnails = self->scene,
        .saving = self->desc.join != NULL ? AUTOSAVE_REMOTE : autosave_get_state(&self->keeper),
        .company = company,
        .world = dynmesh_world_get_counters(terrain_world(self->ground)),
        .notice = self->seconds < self->notice_ends ? self->notice : NULL,
    };
    hud_draw(self->paint, &frame);
}
