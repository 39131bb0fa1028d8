// sandbox: a streamed land to sculpt, tunnel, plant, walk on, keep and share.
// This file is the command line and the two loops. game.c has the start-up order and one frame.
#include "options.h"
#include "picture.h"
#include "support.h"
#include "tour.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORKERS = 3, UPLOAD_BUDGET = 2 << 20, DEFAULT_RADIUS = 11, NO_PORT = UINT16_MAX + 1 };

#define IDLE_SECONDS 0.004F

static const char help[] =
    "Usage: sandbox [--world DIR] [--host PORT | --join ADDRESS] [OPTION]...\n"
    "\n"
    "A land to sculpt, tunnel, plant and walk on. The controls are shown on screen.\n"
    "\n"
    "  --world DIR       keep the world in this folder, saving as it changes\n"
    "  --props DIR       add this folder's glTF models to the palette\n"
    "  --host PORT       let others join; 0 picks a port, and prints it\n"
    "  --listen ADDRESS  host on this address (default: loopback)\n"
    "  --join ADDRESS    join a host at HOST:PORT, or at a PORT on loopback\n"
    "  --radius N        see N tiles of 32 m, from 3 to 32 (default: 11)\n"
    "  --frames N        stop after N frames (default: 48 headless, no limit in a window)\n"
    "  --png FILE        run headless, and save the last frame\n"
    "  --wait-for N      run headless, start when N other players are there, and end together:\n"
    "                    a guest stays until their tours end, and a host until they have left\n"
    "  --profile         draw every frame, and print where the time went\n"
    "  -h, --help        print this\n"
    "\n"
    "Headless, it plays a tour that edits the world. With no display it runs headless, though\n"
    "with --world or --join only if --frames is given.\n"
    "Exits with 1 on failure, and 2 for a bad option.\n";

typedef struct app {
    options chosen;
    game_desc desc;
    uint32_t wait_for;
    bool profiles;
    game played;
    uint64_t frames;
} app;

static volatile sig_atomic_t interrupted;

static void on_signal(int number) {
    (void)number;
    interrupted = 1;
}

// The first asks for a save and an orderly end. A second of the same kind ends it at once.
static void catch_signals(void) {
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND | SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGPIPE, SIG_IGN); // a reader that has gone must not cost the last save
    signal(SIGXFSZ, SIG_IGN); // a limit on file sizes is a failed save, to report and try again
}

static const char *find_mistake(const app *self) {
    const game_desc *desc = &self->desc;
    if (self->chosen.input != NULL) {
        return "it takes only options";
    }
    if (desc->join != NULL && desc->hosts) {
        return "--join cannot go with --host";
    }
    if (desc->join != NULL && desc->world != NULL) {
        return "--join cannot go with --world: the host keeps the world";
    }
    if (desc->listen != NULL && !desc->hosts) {
        return "--listen needs --host";
    }
    if (self->wait_for > 0 && !desc->hosts && desc->join == NULL) {
        return "--wait-for needs --host or --join";
    }
    return NULL;
}

static void read_options(app *self, int argc, char **argv) {
    game_desc *desc = &self->desc;
    *desc = (game_desc){
        .radius = DEFAULT_RADIUS,
        .thread_count = WORKERS,
        .upload_budget = UPLOAD_BUDGET,
    };
    uint32_t port = NO_PORT;
    const option_rule rules[] = {
        {"world", .text = &desc->world},
        {"props", .text = &desc->props},
        {"host", .number = &port, .most = UINT16_MAX},
        {"listen", .text = &desc->listen},
        {"join", .text = &desc->join},
        {"radius", .number = &desc->radius, .least = 3, .most = 32},
        {"wait-for", .number = &self->wait_for, .least = 1, .most = MAX_GUESTS},
        {"profile", .flag = &self->profiles},
        {0},
    };
    self->chosen = options_parse_with(argc, argv, help, rules);
    desc->hosts = port != NO_PORT;
    desc->port = (uint16_t)port;
    desc->wants_window = self->chosen.png == NULL && self->wait_for == 0;
    // A missing display is no reason to play the tour in somebody's world.
    desc->needs_window = desc->wants_window && self->chosen.frames == 0 &&
                         (desc->world != NULL || desc->join != NULL);
    const char *mistake = find_mistake(self);
    if (mistake != NULL) {
        options_refuse(argv[0], mistake);
    }
}

static void show(app *self, const display_input *input) {
    game *played = &self->played;
    game_draw(played, input);
    if (self->profiles) {
        glFinish();
        profile_end_frame(&played->times);
    }
    played->screen->present(played->screen);
}

// ---- In a window -------------------------------------------------------------------------------

static bool follow_user(app *self) {
    game *played = &self->played;
    uint64_t limit = self->chosen.frames > 0 ? self->chosen.frames : UINT64_MAX;
    played->who = tour_viewpoint();
    double before = profile_clock();
    for (; self->frames < limit && !interrupted; self->frames++) {
        profile_begin_frame(&played->times);
        display_input input = played->screen->poll(played->screen);
        double now = profile_clock();
        // Even with `quit`, since a click or a key may have come just before it.
        if (!game_update(played, &input, (float)(now - before))) {
            return false;
        }
        before = now;
        if (input.quit) {
            break;
        }
        show(self, &input);
    }
    return true;
}

// ---- Headless ----------------------------------------------------------------------------------

static bool all_have_come(const app *self) {
    net_player others[MAX_GUESTS];
    return game_others(&self->played, others) >= self->wait_for;
}

static bool all_have_finished(const app *self) {
    net_player others[MAX_GUESTS];
    uint32_t count = game_others(&self->played, others);
    bool finished = !self->desc.hosts || count == 0;
    for (uint32_t i = 0; i < count; i++) {
        finished = finished && tour_has_finished(&others[i]);
    }
    return finished;
}

static bool wait_until(app *self, bool (*condition)(const app *)) {
    while (self->wait_for > 0 && !interrupted && !condition(self)) {
        if (!game_idle(&self->played, IDLE_SECONDS)) {
            return false;
        }
    }
    return true;
}

static bool end_tour(app *self) {
    game *played = &self->played;
    if (!game_settle(played)) {
        return false;
    }
    played->may_lose_host = true;
    if (!wait_until(self, all_have_finished)) {
        return false;
    }
    // Positions can overtake changes, but the answer to a command cannot.
    if (played->link != NULL && !self->desc.hosts) {
        net_run(played->link, &(command){.kind = COMMAND_END_STEP});
    }
    return game_settle(played);
}

// A profile is of frames like a window's: one tick each, drawn, with no waiting for chunks.
static bool follow_tour(app *self) {
    game *played = &self->played;
    uint64_t count = self->profiles ? tour_tick_count() : TOUR_FRAMES;
    count = self->chosen.frames > 0 ? self->chosen.frames : count;
    tour script = tour_begin(played, !self->profiles);
    if (!game_settle(played) || !wait_until(self, all_have_come)) {
        return false;
    }
    for (; self->frames < count && !interrupted; self->frames++) {
        profile_begin_frame(&played->times);
        if (!tour_play(&script, played, self->frames, count)) {
            return false;
        }
        if (self->profiles) {
            show(self, &script.input);
        }
    }
    if (!interrupted && !end_tour(self)) {
        return false;
    }
    if (self->chosen.png == NULL) {
        return true;
    }
    game_draw(played, &script.input);
    return picture_save(self->chosen.png, DISPLAY_WIDTH, DISPLAY_HEIGHT);
}

// ---- Both --------------------------------------------------------------------------------------

static void print_summary(const app *self) {
    const game *played = &self->played;
    const uint64_t *done = played->accepted;
    dynmesh_world_counters world = dynmesh_world_get_counters(terrain_world(played->ground));
    props_counters things = props_get_counters(played->things);
    printf("frames: %" PRIu64 " %s\n", self->frames,
           played->screen->headless ? "headless" : "in a window");
    printf("chunks: %" PRIu64 " in range, %" PRIu64 " pending, %" PRIu64 " amended, %" PRIu64
           " rebuilt\n",
           world.chunks, world.pending, world.amended, world.published - world.amended);
    printf("props:  %" PRIu64 " standing, %" PRIu64 " placed, %" PRIu64 " moved, %" PRIu64
           " removed\n",
           things.standing, done[COMMAND_PLACE], done[COMMAND_MOVE], done[COMMAND_REMOVE]);
    printf("edits:  %" PRIu64 " dabs, %" PRIu64 " shapes, %" PRIu64 " undone, %" PRIu64
           " refused\n",
           done[COMMAND_RAISE] + done[COMMAND_LOWER] + done[COMMAND_SMOOTH] + done[COMMAND_FLATTEN],
           done[COMMAND_DIG] + done[COMMAND_BUILD], done[COMMAND_UNDO], played->refused);
    printf("walked: %.1f m\n", played->who.walked);
    printf("digest: %016" PRIx64 "\n", document_digest(played->contents));
    profile_print(&played->times);
}

// It saves after a failure too.
static bool play(app *self) {
    autosave *keeper = &self->played.keeper;
    bool done = self->played.screen->headless ? follow_tour(self) : follow_user(self);
    bool kept = keeper->file == NULL || autosave_now(keeper);
    if (done) {
        print_summary(self);
    }
    return done && kept;
}

int main(int argc, char **argv) {
    app self = {0};
    read_options(&self, argc, argv);
    if (self.chosen.png != NULL && !picture_can_save(self.chosen.png)) {
        return EXIT_FAILURE;
    }
    catch_signals();
    bool done = game_start(&self.played, &self.desc) && play(&self);
    game_stop(&self.played);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
