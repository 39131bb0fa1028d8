// voxels: an endless land of blocks, streamed by a dynmesh_world and meshed on its workers.
// The callbacks are in land.c, the drawing in view.c and the rays in player.c.
#include "land.h"
#include "options.h"
#include "picture.h"
#include "tour.h"
#include "view.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { WORKERS = 3, FLUSH_BUDGET = 2 << 20, CHOICE_COUNT = 4 };

static const char help[] =
    "Usage: voxels [--frames N] [--png FILE]\n"
    "\n"
    "Flies over an endless land of blocks that you can dig and build on.\n"
    "\n"
    "  --frames N  stop after N frames (default: 24 headless, no limit in a window)\n"
    "  --png FILE  run headless, and save the last frame\n"
    "  -h, --help  print this\n"
    "\n"
    "In the window, the mouse looks, W A S D fly, Space rises, Shift sinks and Esc quits.\n"
    "The left button digs, the right places, and keys 1 to 4 choose the block.\n"
    "With no display it runs headless, on a scripted flight.\n"
    "Exits with 1 on failure, and 2 for a bad option.\n";

static const struct {
    uint8_t block;
    char name[8];
} choices[CHOICE_COUNT] = {
    {BLOCK_BRICK, "brick"},
    {BLOCK_STONE, "stone"},
    {BLOCK_WOOD, "wood"},
    {BLOCK_SAND, "sand"},
};

typedef struct app {
    options chosen;
    display *screen;
    view drawing;
    dynmesh_world *world;
    player who;
    int choice;
    uint64_t frames;
    struct timespec last_frame;
} app;

static bool create_world(app *self, land *ground) {
    dynmesh_world_desc desc = land_world_desc(ground);
    desc.gpu = self->drawing.graphics.gpu;
    desc.load_radius = VIEW_RADIUS;
    desc.level_radii[0] = FINE_RADIUS;
    desc.level_radii[1] = COARSE_RADIUS;
    desc.thread_count = WORKERS;
    desc.max_jobs = 32;
    desc.publish_budget = FLUSH_BUDGET;
    dynmesh_error error;
    if (dynmesh_world_create(&desc, &self->world, &error) != DYNMESH_OK) {
        complain("cannot create the world: %s", error.message);
        return false;
    }
    return true;
}

// All that a frame has to do to keep the chunks coming.
static bool stream(app *self) {
    dynmesh_error error;
    if (dynmesh_world_update(self->world, self->who.eye, 1, &error) != DYNMESH_OK ||
        dynmesh_gpu_flush(self->drawing.graphics.gpu, FLUSH_BUDGET, &error) != DYNMESH_OK) {
        complain("cannot stream the world: %s", error.message);
        return false;
    }
    return true;
}

// A window shows whatever is ready. A headless run waits, to give the same picture every time.
static bool settle(app *self) {
    while (stream(self)) {
        if (dynmesh_world_get_counters(self->world).pending == 0) {
            return true;
        }
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    }
    return false;
}

static bool follow_tour(app *self) {
    tour_fly(&self->who, self->frames);
    return settle(self) && tour_work(&self->who, self->world, self->frames) && settle(self);
}

// Capped, so that a stall does not throw the player across the land.
static float seconds_since_last_frame(app *self) {
    struct timespec before = self->last_frame;
    clock_gettime(CLOCK_MONOTONIC, &self->last_frame);
    double seconds = (double)(self->last_frame.tv_sec - before.tv_sec) +
                     (double)(self->last_frame.tv_nsec - before.tv_nsec) / 1e9;
    return (float)fmin(seconds, 0.1);
}

static bool follow_user(app *self, const display_input *input) {
    player_steer(&self->who, input, seconds_since_last_frame(self));
    for (int i = 0; i < CHOICE_COUNT; i++) {
        self->choice = input->pressed['1' + i] ? i : self->choice;
    }
    bool digs = input->pressed[DISPLAY_LEFT_BUTTON];
    if (digs || input->pressed[DISPLAY_RIGHT_BUTTON]) {
        uint8_t block = digs ? BLOCK_AIR : choices[self->choice].block;
        if (!player_use(&self->who, self->world, player_forward(&self->who), block)) {
            return false;
        }
    }
    return stream(self);
}

static bool run_frames(app *self) {
    bool headless = self->screen->headless;
    uint64_t limit = headless ? TOUR_FRAMES : UINT64_MAX;
    limit = self->chosen.frames > 0 ? self->chosen.frames : limit;
    tour_fly(&self->who, TOUR_FRAMES - 1); // a user starts at the meadow
    self->screen->capture_mouse(self->screen, true);
    for (; self->frames < limit; self->frames++) {
        display_input input = self->screen->poll(self->screen);
        if (input.quit) {
            break;
        }
        if (headless ? !follow_tour(self) : !follow_user(self, &input)) {
            return false;
        }
        // Headless, nobody sees any but the last.
        if (!headless || self->frames + 1 == limit) {
            view_draw(&self->drawing, self->world, &self->who, &input);
            view_draw_controls(&self->drawing, self->world, &input, choices[self->choice].name);
        }
        self->screen->present(self->screen);
    }
    return true;
}

static void print_summary(const app *self) {
    dynmesh_world_counters counters = dynmesh_world_get_counters(self->world);
    printf("frames: %" PRIu64 " %s\n", self->frames,
           self->screen->headless ? "headless" : "in a window");
    printf("eye:    %.0f %.0f %.0f\n", self->who.eye[0], self->who.eye[1], self->who.eye[2]);
    printf("chunks: %" PRIu64 " in range, %" PRIu64 " pending, %" PRIu32 " in sight\n",
           counters.chunks, counters.pending, self->drawing.chunk_count);
    uint32_t levels[3] = {0};
    for (uint32_t i = 0; i < self->drawing.chunk_count; i++) {
        levels[self->drawing.chunks[i].level]++;
    }
    printf("blocks: %" PRIu64 " dug, %" PRIu64 " placed\n", self->who.dug, self->who.placed);
    printf("detail: %" PRIu32 " full, %" PRIu32 " half, %" PRIu32 " quarter\n", levels[0],
           levels[1], levels[2]);
}

static bool play(app *self) {
    land *ground = land_create();
    if (ground == NULL) {
        complain("out of memory");
        return false;
    }
    bool done = create_world(self, ground) && run_frames(self);
    if (done) {
        print_summary(self);
    }
    dynmesh_world_destroy(self->world);
    land_destroy(ground);
    const char *png = self->chosen.png;
    return done && (png == NULL || picture_save(png, DISPLAY_WIDTH, DISPLAY_HEIGHT));
}

int main(int argc, char **argv) {
    app self = {.chosen = options_parse(argc, argv, help)};
    if (self.chosen.input != NULL) {
        options_refuse(argv[0], "it takes only options");
    }
    if (self.chosen.png != NULL && !picture_can_save(self.chosen.png)) {
        return EXIT_FAILURE;
    }
    self.screen = display_open("dynmesh voxels", self.chosen.png == NULL);
    if (self.screen == NULL) {
        return EXIT_FAILURE;
    }
    bool done = view_create(&self.drawing, self.screen) && play(&self);
    view_destroy(&self.drawing);
    self.screen->close(self.screen);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
