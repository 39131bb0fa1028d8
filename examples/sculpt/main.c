// sculpt: a worker thread edits a model while the main thread uploads, culls and draws it.
// The edits are in brush.c and detail.c, the uploads in view.c, undo in worker.c and saving in
// save.c.
#include "asset.h"
#include "export.h"
#include "file.h"
#include "options.h"
#include "picture.h"
#include "save.h"
#include "strokes.h"
#include "terrain.h"
#include "view.h"
#include "worker.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { HEADLESS_FRAMES = 30, DABS_PER_HEADLESS_FRAME = 8 };

static const char help[] =
    "Usage: sculpt [MODEL] [--frames N] [--png FILE] [--load FILE] [--save FILE] [--export FILE]\n"
    "              [--dynamic] [--wireframe]\n"
    "\n"
    "Sculpts a model on a worker thread while drawing it, then says what was uploaded.\n"
    "\n"
    "  MODEL          any file that assimp reads, such as glTF or OBJ (default: a terrain)\n"
    "  --frames N     stop after N frames (default: 30 headless, no limit in a window)\n"
    "  --png FILE     run headless, and save the last frame\n"
    "  --load FILE    start from what --save wrote, instead of a MODEL\n"
    "  --save FILE    save the work at the end, and on Ctrl+S\n"
    "  --export FILE  write the model as .gltf or .glb at the end\n"
    "  --dynamic      start with dynamic topology, which remeshes under the brush\n"
    "  --wireframe    start with the triangles' edges shown\n"
    "  -h, --help     print this\n"
    "\n"
    "In the window, the left button sculpts, the right orbits, the wheel zooms and Esc quits.\n"
    "Keys 1 to 5 choose raise, lower, smooth, flatten or grab, and [ and ] change the size.\n"
    "D switches dynamic topology on and off, and W the wireframe.\n"
    "Ctrl+Z undoes a stroke, and Ctrl+Y or Ctrl+Shift+Z redoes it.\n"
    "With no display it runs headless. Exits with 1 on failure, and 2 for a bad option.\n";

typedef struct app {
    options chosen;
    const char *load_path; // these three may be NULL
    const char *save_path;
    const char *export_path;
    scene meshes;
    orbit viewpoint;
    strokes script;
    gesture scripted; // the script's latest
    gesture hand;     // the user's
    uint64_t strokes_by_hand;
    bool automatic;     // the script has the brush
    const char *notice; // on screen until the next stroke or command
    bool wireframe;
    display *screen;
    view drawing;
    worker *sculptor;
    uint64_t frames;
} app;

static void parse_options(app *self, int argc, char **argv) {
    const option_rule own[] = {
        {"load", .text = &self->load_path},      {"save", .text = &self->save_path},
        {"export", .text = &self->export_path},  {"dynamic", .flag = &self->hand.dynamic},
        {"wireframe", .flag = &self->wireframe}, {0},
    };
    self->chosen = options_parse_with(argc, argv, help, own);
    if (self->load_path != NULL && self->chosen.input != NULL) {
        options_refuse(argv[0], "give either a MODEL or --load, not both");
    }
    if (self->export_path != NULL && !export_knows_ending(self->export_path)) {
        options_refuse(argv[0], "--export takes a name that ends in .gltf or .glb");
    }
}

// Asked first, so that nobody sculpts for an hour and then hears that it cannot be kept.
static bool can_write_results(const app *self) {
    return (self->chosen.png == NULL || picture_can_save(self->chosen.png)) &&
           (self->save_path == NULL || file_can_replace(self->save_path)) &&
           (self->export_path == NULL || file_can_replace(self->export_path));
}

static bool load(app *self) {
    bool loaded = self->load_path != NULL      ? save_read(&self->meshes, self->load_path)
                  : self->chosen.input != NULL ? asset_load(&self->meshes, self->chosen.input)
                                               : terrain_create(&self->meshes);
    if (!loaded) {
        return false;
    }
    if (self->meshes.is_terrain) {
        self->viewpoint =
            (orbit){{{0.02F, -0.17F, 0}}, .yaw = 0.62F, .pitch = 0.42F, .distance = 3.5F};
        self->hand.radius = 0.2F;
    } else {
        self->viewpoint = (orbit){.yaw = 0.5F, .pitch = 0.35F, .distance = 3.6F};
        self->hand.radius = 0.13F;
    }
    self->script = strokes_plan(&self->meshes, orbit_eye(&self->viewpoint), self->hand.radius);
    self->scripted = self->hand;
    return true;
}

static void follow_hand(app *self, const display_input *input, const camera *lens) {
    gesture *hand = &self->hand;
    for (brush_kind kind = 0; kind < BRUSH_KIND_COUNT; kind++) {
        hand->kind = input->pressed['1' + kind] ? kind : hand->kind;
    }
    float steps = (float)(input->pressed[']'] - input->pressed['[']);
    hand->radius = glm_clamp(hand->radius * powf(1.25F, steps), 0.02F, 0.6F);
    hand->dynamic ^= input->pressed['D'];
    hand->eye = lens->eye;
    hand->direction = camera_direction(lens, input->mouse);
    if (input->pressed[DISPLAY_LEFT_BUTTON]) {
        // Counting on from the script, which stops here, gives every stroke its own number.
        hand->stroke = self->scripted.stroke + ++self->strokes_by_hand;
        self->automatic = false;
        self->notice = "";
    } else if (!input->down[DISPLAY_LEFT_BUTTON]) {
        hand->stroke = NO_STROKE;
    }
}

// Returns what to tell the user.
static const char *save_now(app *self) {
    if (self->save_path == NULL) {
        return "Not saved: start sculpt with --save FILE";
    }
    worker_wait(self->sculptor);
    return save_write(&self->meshes, self->save_path) ? "Saved" : "Not saved: see the terminal";
}

static void follow_commands(app *self, const display_input *input) {
    self->wireframe ^= input->pressed['W'];
    if (input->control && (input->pressed['Z'] || input->pressed['Y'])) {
        (input->pressed['Y'] || input->shift ? worker_redo : worker_undo)(self->sculptor);
        // One more dab would leave nothing to redo.
        self->automatic = false;
        self->hand.stroke = NO_STROKE;
        self->notice = "";
    }
    if (input->control && input->pressed['S']) {
        self->notice = save_now(self);
    }
}

static void send_gestures(app *self) {
    if (!self->automatic) {
        worker_send_latest(self->sculptor, &self->hand);
    } else if (!self->screen->headless) {
        self->scripted = strokes_next(&self->script, self->hand.dynamic);
        worker_send_latest(self->sculptor, &self->scripted);
    } else {
        for (int i = 0; i < DABS_PER_HEADLESS_FRAME; i++) {
            self->scripted = strokes_next(&self->script, self->hand.dynamic);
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
    follow_commands(self, input);
    if (!is_last) {
        send_gestures(self);
    }
    view_draw(&self->drawing, &lens, input, &cursor, self->wireframe);
    view_draw_controls(&self->drawing, &self->hand, self->automatic ? &self->scripted : NULL,
                       self->notice);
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

// `before` holds the commits that loading made, and `triangles` counts those that it loaded.
static void print_summary(const app *self, const dynmesh_counters *before, uint64_t triangles) {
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
    printf("topology: %s, %" PRIu64 " triangles, from %" PRIu64 "\n",
           self->hand.dynamic ? "dynamic" : "fixed", scene_count_triangles(&self->meshes),
           triangles);
}

// The script keeps off work that a user means to keep.
static bool starts_automatic(const app *self) {
    bool keeps_result = self->save_path != NULL || self->export_path != NULL;
    return self->load_path == NULL && (self->screen->headless || !keeps_result);
}

static bool sculpt(app *self) {
    dynmesh_counters before = scene_count_commits(&self->meshes);
    uint64_t triangles = scene_count_triangles(&self->meshes);
    self->automatic = starts_automatic(self);
    self->sculptor = worker_start(&self->meshes, self->meshes.is_terrain);
    if (self->sculptor == NULL) {
        return false;
    }
    bool drawn = draw_frames(self);
    worker_stop(self->sculptor);
    print_summary(self, &before, triangles);
    // The meshes are sound even if drawing failed, so they are kept regardless.
    bool saved = self->save_path == NULL || save_write(&self->meshes, self->save_path);
    bool exported = self->export_path == NULL || export_write(&self->meshes, self->export_path);
    const char *png = self->chosen.png;
    return drawn && (png == NULL || picture_save(png, DISPLAY_WIDTH, DISPLAY_HEIGHT)) && saved &&
           exported;
}

static bool show(app *self) {
    self->screen = display_open("dynmesh sculpt", self->chosen.png == NULL);
    if (self->screen == NULL) {
        return false;
    }
    bool done = view_create(&self->drawing, self->screen, &self->meshes) && sculpt(self);
    view_destroy(&self->drawing);
    self->screen->close(self->screen);
    return done;
}

int main(int argc, char **argv) {
    app self = {.notice = ""};
    parse_options(&self, argc, argv);
    // Nothing is written unless loading succeeds, so a file that fails to load stays as it is.
    bool done = can_write_results(&self) && load(&self) && show(&self);
    scene_destroy(&self.meshes);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
