// shatter: shoot, slice and smash things, and watch the pieces fall. The cutting, physics and undo
// are in scene.cpp.
#include "options.h"
#include "picture.h"
#include "props.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SHOOT, SLICE, SMASH, TOOL_COUNT, TOUR_FRAMES = 150 };

static const char help[] =
    "Usage: shatter [MODEL] [--frames N] [--png FILE]\n"
    "\n"
    "Breaks a wall, a ring, and a melon or your MODEL.\n"
    "\n"
    "  --frames N  stop after N frames (default: 150 headless, no limit in a window)\n"
    "  --png FILE  run headless, and save the last frame\n"
    "  -h, --help  print this\n"
    "\n"
    "With no display it runs headless, on a scripted tour.\n"
    "Exits with 1 on failure, and 2 for a bad option.\n";

typedef struct app {
    display *screen;
    view looks;
    scene *things;
    int tool;
    bool dragging;
    vec3s drag_start; // a direction from the eye
} app;

static void follow_tour(scene *things, uint32_t frame) {
    const float ahead[3] = {0, 0, 1}, down[3] = {0, -1, 0};
    float n = (float)frame;
    if (frame >= 1 && frame <= 9) { // a row of holes, which cuts a corner off the wall
        scene_shoot(things, (float[]){0.72F + 0.095F * n, 1.66F - 0.095F * n, -2}, ahead);
    } else if (frame >= 10 && frame <= 14) {
        scene_shoot(things, (float[]){-0.6F + 0.4F * cosf(2 * n), 0.2F * n - 1.5F, -2}, ahead);
    } else if (frame == 60) {
        scene_slice(things, (float[]){-1.1F, 2, 0.84F}, down, (float[]){1, 0, 0.3F});
    } else if (frame == 80 || frame == 120) {
        scene_smash(things, (float[]){0.7F, 2, 0.5F}, down);
    } else if (frame == 110) {
        scene_undo(things, false);
    }
}

static void follow_user(app *self, const display_input *input, const camera *eye) {
    for (int i = 0; i < TOOL_COUNT; i++) {
        self->tool = input->pressed['1' + i] ? i : self->tool;
    }
    if (input->control && (input->pressed['Z'] || input->pressed['Y'])) {
        scene_undo(self->things, input->pressed['Y'] || input->shift);
        return;
    }
    vec3s towards = camera_direction(eye, input->mouse);
    if (input->pressed[DISPLAY_LEFT_BUTTON] && self->tool == SLICE) {
        self->dragging = true;
        self->drag_start = towards;
    } else if (input->pressed[DISPLAY_LEFT_BUTTON]) {
        (self->tool == SHOOT ? scene_shoot : scene_smash)(self->things, eye->eye.raw, towards.raw);
    } else if (self->dragging && !input->down[DISPLAY_LEFT_BUTTON]) {
        self->dragging = false;
        vec3s normal = glms_vec3_cross(self->drag_start, towards);
        if (glms_vec3_norm(normal) < 0.005F) { // a click cuts upright
            normal = glms_vec3_cross(towards, (vec3s){{0, 1, 0}});
        }
        vec3s middle = glms_vec3_add(self->drag_start, towards);
        scene_slice(self->things, eye->eye.raw, middle.raw, normal.raw);
    }
}

static double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void run_frames(app *self, uint32_t limit) {
    static const char *const tools[TOOL_COUNT] = {"shoot", "slice", "smash"};
    bool headless = self->screen->headless;
    limit = limit > 0 ? limit : headless ? TOUR_FRAMES : UINT32_MAX;
    orbit around = {.target = {{0, 0.55F, 0}}, .yaw = 0.25F, .pitch = 0.3F, .distance = 5.4F};
    double before = clock_seconds();
    for (uint32_t frame = 0; frame < limit; frame++) {
        display_input input = self->screen->poll(self->screen);
        if (input.quit) {
            break;
        }
        orbit_steer(&around, &input);
        camera eye = orbit_camera(&around, (float)input.width / (float)input.height);
        if (headless) {
            follow_tour(self->things, frame);
        } else {
            follow_user(self, &input, &eye);
        }
        double now = clock_seconds();
        scene_step(self->things, headless ? 1.0F / 60 : (float)(now - before));
        before = now;
        if (!headless || frame + 1 == limit) { // headless, nobody sees any but the last
            view_draw(&self->looks, self->things, &eye, &input);
            overlay_print(&self->looks.text, OVERLAY_BOTTOM_LEFT,
                          "Left button: %s   1 shoot, 2 slice (drag), 3 smash\n"
                          "Right button orbits, Ctrl+Z undoes, Ctrl+Y redoes, Esc quits",
                          tools[self->tool]);
        }
        self->screen->present(self->screen);
    }
    scene_totals totals = scene_measure(self->things);
    printf("objects: %u, %u loose, %u open\nvolume:  %.5f\nheight:  %.3f\n", totals.objects,
           totals.loose, totals.open, totals.volume, totals.height);
}

int main(int argc, char **argv) {
    options chosen = options_parse(argc, argv, help);
    if (chosen.png != NULL && !picture_can_save(chosen.png)) {
        return EXIT_FAILURE;
    }
    app self = {.screen = display_open("dynmesh shatter", chosen.png == NULL)};
    if (self.screen == NULL) {
        return EXIT_FAILURE;
    }
    bool done = view_create(&self.looks, self.screen);
    if (done) {
        self.things = scene_create(self.looks.graphics.gpu);
        done = props_add(self.things, &self.looks, chosen.input);
        if (done) {
            run_frames(&self, chosen.frames);
        }
        scene_destroy(self.things);
    }
    done = done && (chosen.png == NULL || picture_save(chosen.png, DISPLAY_WIDTH, DISPLAY_HEIGHT));
    view_destroy(&self.looks);
    self.screen->close(self.screen);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
