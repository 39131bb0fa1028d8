// sculpt: a worker thread edits a model while the main thread uploads, culls and draws it.
// The edits are in brush.c, and the uploads in view.c.
#include "options.h"
#include "picture.h"
#include "strokes.h"
#include "terrain.h"
#include "view.h"
#include "worker.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { HEADLESS_FRAMES = 30, DABS_PER_HEADLESS_FRAME = 8 };

static const char help[] =
    "Usage: sculpt [MODEL] [--frames N] [--png FILE]\n"
    "\n"
    "Sculpts a model on a worker thread while drawing it, then says what was uploaded.\n"
    "\n"
    "  MODEL       any file that assimp reads, such as glTF or OBJ (default: a terrain)\n"
    "  --frames N  stop after N frames (default: 30 headless, no limit in a window)\n"
    "  --png FILE  run headless, and save the last frame\n"
    "  -h, --help  print this\n"
    "\n"
    "In the window, the left button sculpts, the right orbits, the wheel zooms and Esc quits.\n"
    "Keys 1 to 4 choose raise, lower, smooth or flatten, and [ and ] change the size.\n"
    "With no display it runs headless. Exits with 1 on failure, and 2 for a bad option.\n";

typedef struct app {
    options chosen;
    scene meshes;
    orbit viewpoint;
    strokes script;
    gesture scripted; // the script's latest
    gesture hand;     // the user's
    uint64_t strokes_by_hand;
    display *screen;
    view drawing;
    worker *sculptor;
    uint64_t frames;
} app;

static bool is_terrain(const app *self) {
    return self->chosen.input == NULL;
}

static bool load(app *self) {
    model source;
    if (is_terrain(self)) {
        source = terrain_create();
        self->viewpoint =
            (orbit){{{0.02F, -0.17F, 0}}, .yaw = 0.62F, .pitch = 0.42F, .distance = 3.5F};
        self->hand.radius = 0.2F;
    } else if (model_load(&source, self->chosen.input)) {
        self->viewpoint = (orbit){.yaw = 0.5F, .pitch = 0.35F, .distance = 3.6F};
        self->hand.radius = 0.13F;
    } else {
        return false;
    }
    bool created = scene_create(&self->meshes, &source);
    model_free(&source);
    if (created) {
        self->script = strokes_plan(&self->meshes, orbit_eye(&self->viewpoint), self->hand.radius);
        self->scripted = self->hand;
    }
    return created;
}

static void follow_hand(app *self, const display_input *input, const camera *lens) {
    gesture *hand = &self->hand;
    for (brush_kind kind = 0; kind < BRUSH_KIND_COUNT; kind++) {
        hand->kind = input->pressed['1' + kind] ? kind : hand->kind;
    }
    float steps = (float)(input->pressed[']'] - input->pressed['[']);
    hand->radius = glm_clamp(hand->radius * powf(1.25F, steps), 0.02F, 0.6F);
    hand->eye = lens->eye;
    hand->direction = camera_direction(lens, input->mouse);
    if (input->pressed[DISPLAY_LEFT_BUTTON]) {
        // Counting on from the script, which stops here, gives every stroke its own number.
        hand->stroke = self->scripted.stroke + ++self->strokes_by_hand;
    } else if (!input->down[DISPLAY_LEFT_BUTTON]) {
        hand->stroke = NO_STROKE;
    }
}

static void send_gestures(app *self) {
    if (self->strokes_by_hand > 0) {
        worker_send_latest(self->sculptor, &self->hand);
    } else if (!self->screen->headless) {
        self->scripted = strokes_next(&self->script);
        worker_send_latest(self->sculptor, &self->scripted);
    } else {
        for (int i = 0; i < DABS_PER_HEADLESS_FRAME; i++) {
            self->scripted = strokes_next(&self->script);
            worker_send(self->sculptor, &self->scripted);
        }
    }
}

// A window shows whatever the worker has committed by now. A headless run keeps the two threads in
// step, so that its pictures and figures are the same every time.
static bool draw_frame(app *self, const display_input *input, bool is_last) {
    if (self->screen->headless) {
        worker_wait(self->sculptor);
    }
    // Read before the upload, so that the ring is never ahead of the surface.
    dynmesh_sphere cursor = worker_cursor(self->sculptor);
    if (!view_upload(&self->drawing)) {
        return false;
    }
    orbit_steer(&self->viewpoint, input);
    camera lens = orbit_camera(&self->viewpoint, (float)input->width / (float)input->height);
    follow_hand(self, input, &lens);
    if (!is_last) {
        send_gestures(self);
    }
    bool automatic = self->strokes_by_hand == 0;
    view_draw(&self->drawing, &lens, input, &cursor);
    view_draw_controls(&self->drawing, &self->hand, automatic ? &self->scripted : NULL);
    self->screen->present(self->screen);
    return true;
}

static bool draw_frames(app *self) {
    uint64_t limit = self->screen->headless ? HEADLESS_FRAMES : UINT64_MAX;
    limit = self->chosen.frames > 0 ? self->chosen.frames : limit;
    for (; self->frames < limit; self->frames++) {
        display_input input = self->screen->poll(self->screen);
        if (input.quit) {
            break;
        }
        if (!draw_frame(self, &input, self->frames + 1 == limit)) {
            return false;
        }
    }
    return true;
}

// `before` holds the commits that loading made.
static void print_summary(const app *self, const dynmesh_counters *before) {
    dynmesh_counters after = scene_count_commits(&self->meshes);
    dynmesh_gpu_counters gpu = dynmesh_gpu_get_counters(self->drawing.graphics.gpu);
    double share =
        gpu.bytes_if_whole > 0 ? (double)gpu.bytes_written / (double)gpu.bytes_if_whole : 0;
    printf("frames:   %" PRIu64 " %s\n", self->frames,
           self->screen->headless ? "headless" : "in a window");
    printf("meshes:   %" PRIu32 " (%" PRIu64 " draws, %" PRIu64 " culled)\n",
           self->meshes.part_count, self->drawing.drawn, self->drawing.culled);
    printf("commits:  %" PRIu64 "\n", after.commits - before->commits);
    printf("refusals: %" PRIu64 "\n", after.refusals - before->refusals);
    printf("uploaded: %" PRIu64 " bytes, against %" PRIu64 " for whole uploads (%.1f%%)\n",
           gpu.bytes_written, gpu.bytes_if_whole, 100 * share);
}

static bool sculpt(app *self) {
    dynmesh_counters before = scene_count_commits(&self->meshes);
    self->sculptor = worker_start(&self->meshes, is_terrain(self));
    if (self->sculptor == NULL) {
        return false;
    }
    bool drawn = draw_frames(self);
    worker_stop(self->sculptor);
    print_summary(self, &before);
    const char *png = self->chosen.png;
    return drawn && (png == NULL || picture_save(png, DISPLAY_WIDTH, DISPLAY_HEIGHT));
}

static bool show(app *self) {
    self->screen = display_open("dynmesh sculpt", self->chosen.png == NULL);
    if (self->screen == NULL) {
        return false;
    }
    bool done =
        view_create(&self->drawing, self->screen, &self->meshes, is_terrain(self)) && sculpt(self);
    view_destroy(&self->drawing);
    self->screen->close(self->screen);
    return done;
}

int main(int argc, char **argv) {
    app self = {.chosen = options_parse(argc, argv, help)};
    const char *png = self.chosen.png;
    bool done = (png == NULL || picture_can_save(png)) && load(&self) && show(&self);
    scene_destroy(&self.meshes);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
