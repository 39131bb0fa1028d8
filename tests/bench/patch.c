// The size and cost of patches: sending a stroke to a replica, loading a save, and undo.
#include "brush.h"
#include "groups.h"
#include "harness.h"

#include <dynmesh/patch.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 15

static dynmesh_patcher *new_patcher(void) {
    dynmesh_patcher *patcher;
    bench_ok(dynmesh_patcher_create(NULL, &patcher, NULL));
    return patcher;
}

static dynmesh_patch save(dynmesh_patcher *patcher, const dynmesh_snapshot *snapshot) {
    dynmesh_patch patch;
    bench_ok(dynmesh_patch_write(patcher, NULL, snapshot, &patch, NULL));
    return patch;
}

// ---- Replicas ----------------------------------------------------------------------------------

typedef struct send_work {
    geometry model;
    stroke_path path; // a side of 0 means the brush
    round_brush brush;
    dynmesh_mesh *source;
    dynmesh_mesh *replica;
    dynmesh_patcher *writer;
    dynmesh_patcher *reader;
    const dynmesh_snapshot *sent;
    double patches;
    double patch_bytes;
    double moved_bytes; // of whole vertices
} send_work;

static void start_sending(send_work *w) {
    w->source = geometry_mesh(&w->model);
    w->writer = new_patcher();
    w->reader = new_patcher();
    w->sent = dynmesh_acquire(w->source);
    dynmesh_patch full = save(w->writer, w->sent);
    bench_ok(dynmesh_patch_load(w->reader, full.bytes, full.size, NULL, &w->replica, NULL, NULL));
}

static send_work start_sending_strokes(uint32_t side) {
    send_work w = {.model = geometry_terrain(side, 12),
                   .path = stroke_path_start(side, STROKE_DRAG)};
    start_sending(&w);
    return w;
}

static void edit_source(void *context) {
    send_work *w = context;
    uint32_t moved = STROKE_SIDE * STROKE_SIDE;
    if (w->path.side) {
        stroke_mesh(&w->path, w->source);
    } else {
        moved = brush_mesh(&w->brush, w->source);
    }
    w->moved_bytes += (double)moved * w->model.stride;
}

static void send_patch(void *context) {
    send_work *w = context;
    const dynmesh_snapshot *now = dynmesh_acquire(w->source);
    dynmesh_patch patch;
    bench_ok(dynmesh_patch_write(w->writer, w->sent, now, &patch, NULL));
    bench_ok(dynmesh_patch_apply(w->reader, w->replica, patch.bytes, patch.size, NULL, NULL));
    dynmesh_release(w->sent);
    w->sent = now;
    w->patches++;
    w->patch_bytes += (double)patch.size;
}

static bench_step sending(send_work *w) {
    return (bench_step){
        .prepare = edit_source, .run = send_patch, .context = w, .runs = BRUSH_DABS};
}

static void finish_sending(send_work *w) {
    if (w->path.side) {
        stroke_replay(&w->path, &w->model);
    } else {
        brush_replay(&w->brush, &w->model);
    }
    geometry_verify(&w->model, w->replica);
    bench_require((double)dynmesh_current_version(w->replica) >= w->patches);
    dynmesh_release(w->sent);
    dynmesh_patcher_destroy(w->writer);
    dynmesh_patcher_destroy(w->reader);
    dynmesh_destroy(w->source);
    dynmesh_destroy(w->replica);
    brush_free(&w->brush);
    geometry_free(&w->model);
}

static void report_size(const char *name, send_work *w) {
    bench_step step = sending(w);
    bench_race_steps(&step, 1, ROUNDS);
    finish_sending(w);
    bench_report(name, w->patch_bytes / w->moved_bytes,
                 "%.0f bytes for %.0f in the vertices that moved, %.1f us to write and apply",
                 w->patch_bytes / w->patches, w->moved_bytes / w->patches, step.us);
}

static void stroke_size(const char *name) {
    if (bench_wanted(name)) {
        send_work w = start_sending_strokes(1024);
        report_size(name, &w);
    }
}

static void bunny_size(const char *name) {
    if (!bench_wanted(name)) {
        return;
    }
    send_work w = {0};
    const char *missing = geometry_bunny(&w.model);
    if (missing) {
        bench_skip(name, missing);
        return;
    }
    brush_start(&w.model, &w.brush);
    start_sending(&w);
    report_size(name, &w);
}

static void send_scaling(const char *name) {
    if (!bench_wanted(name)) {
        return;
    }
    send_work large = start_sending_strokes(4096);
    send_work small = start_sending_strokes(256);
    bench_step t[] = {sending(&large), sending(&small)};
    bench_race_steps(t, COUNT_OF(t), ROUNDS);
    finish_sending(&large);
    finish_sending(&small);
    bench_report(name, t[0].us / t[1].us, "%.1f us, %.1f us to write and apply", t[0].us, t[1].us);
}

// ---- Loading -----------------------------------------------------------------------------------

// Both sides free what they made last before the clock starts.
typedef struct load_work {
    dynmesh_patch file;
    dynmesh_patcher *reader;
    dynmesh_mesh *mesh;
    void *copy;
} load_work;

static void unload(void *context) {
    load_work *w = context;
    dynmesh_destroy(w->mesh);
    dynmesh_patcher_destroy(w->reader);
}

static void load(void *context) {
    load_work *w = context;
    w->reader = new_patcher();
    bench_ok(
        dynmesh_patch_load(w->reader, w->file.bytes, w->file.size, NULL, &w->mesh, NULL, NULL));
}

static void free_copy(void *context) {
    load_work *w = context;
    free(w->copy);
}

static void copy_file(void *context) {
    load_work *w = context;
    w->copy = malloc(w->file.size);
    bench_require(w->copy);
    memcpy(w->copy, w->file.bytes, w->file.size);
}

static void load_time(const char *name, uint32_t stride) {
    if (!bench_wanted(name)) {
        return;
    }
    geometry terrain = geometry_terrain(1024, stride);
    dynmesh_mesh *source = geometry_mesh(&terrain);
    const dynmesh_snapshot *now = dynmesh_acquire(source);
    dynmesh_patcher *writer = new_patcher();
    load_work w = {.file = save(writer, now)};
    dynmesh_release(now);
    dynmesh_destroy(source);

    bench_step t[] = {{.prepare = unload, .run = load, .context = &w, .runs = 2},
                      {.prepare = free_copy, .run = copy_file, .context = &w, .runs = 2}};
    bench_race_steps(t, COUNT_OF(t), ROUNDS);
    geometry_verify(&terrain, w.mesh);
    bench_require(memcmp(w.copy, w.file.bytes, w.file.size) == 0);
    bench_report(name, t[0].us / t[1].us,
                 "%.0f us, malloc and memcpy %.0f us; %u vertices of %u bytes", t[0].us, t[1].us,
                 terrain.vertex_count, stride);
    unload(&w);
    free_copy(&w);
    dynmesh_patcher_destroy(writer);
    geometry_free(&terrain);
}

// ---- Undo --------------------------------------------------------------------------------------

typedef struct undo_work {
    stroke_path path;
    dynmesh_mesh *mesh;
    dynmesh_history *history;
} undo_work;

static void stroke_to_undo(void *context) {
    undo_work *w = context;
    stroke_mesh(&w->path, w->mesh);
}

static void record_and_undo(void *context) {
    undo_work *w = context;
    bench_ok(dynmesh_history_record(w->history, NULL));
    bench_ok(dynmesh_history_undo(w->history, NULL));
}

static void undo_time(const char *name) {
    if (!bench_wanted(name)) {
        return;
    }
    geometry terrain = geometry_terrain(1024, 12);
    undo_work w = {stroke_path_start(1024, STROKE_DRAG), geometry_mesh(&terrain), NULL};
    bench_ok(dynmesh_history_create(NULL, &w.history, NULL));
    bench_ok(dynmesh_history_add_mesh(w.history, w.mesh, NULL));
    bench_step step = {
        .prepare = stroke_to_undo, .run = record_and_undo, .context = &w, .runs = BRUSH_DABS};
    bench_race_steps(&step, 1, ROUNDS);
    geometry_verify(&terrain, w.mesh);
    bench_require(dynmesh_current_version(w.mesh) == 2 * w.path.strokes);
    bench_report(name, step.us, "on %u vertices; the step holds %.0f bytes", terrain.vertex_count,
                 (double)dynmesh_history_get_counters(w.history).bytes_held);
    dynmesh_history_destroy(w.history);
    dynmesh_destroy(w.mesh);
    geometry_free(&terrain);
}

typedef struct scene_work {
    uint32_t count;
    uint32_t edits;
    dynmesh_mesh **meshes;
    dynmesh_history *history;
} scene_work;

#define EDITED_MESHES 100U // spread through the scene, and edited in turn

static void edit_one_mesh(void *context) {
    scene_work *w = context;
    const float triangle[9] = {(float)++w->edits, 0, 0, 0, 1, 0, 0, 0, 1};
    uint32_t mesh = w->edits % EDITED_MESHES * (w->count / EDITED_MESHES);
    bench_ok(dynmesh_update_vertices(w->meshes[mesh], 0, triangle, 3, NULL));
}

static void record_scene(void *context) {
    scene_work *w = context;
    bench_ok(dynmesh_history_record(w->history, NULL));
}

static scene_work open_scene(uint32_t count) {
    scene_work w = {.count = count, .meshes = bench_allocate(count * sizeof(dynmesh_mesh *))};
    bench_ok(dynmesh_history_create(NULL, &w.history, NULL));
    const float triangle[9] = {0, 0, 0, 0, 1, 0, 0, 0, 1};
    const dynmesh_desc desc = {
        .layout = {.strides = {12}}, .vertices = {triangle}, .vertex_count = 3};
    for (uint32_t i = 0; i < count; i++) {
        bench_ok(dynmesh_create(&desc, &w.meshes[i], NULL));
        bench_ok(dynmesh_history_add_mesh(w.history, w.meshes[i], NULL));
    }
    return w;
}

static void close_scene(scene_work *w) {
    bench_require(dynmesh_history_get_counters(w->history).undo_steps == w->edits);
    dynmesh_history_destroy(w->history);
    for (uint32_t i = 0; i < w->count; i++) {
        dynmesh_destroy(w->meshes[i]);
    }
    free(w->meshes);
}

static void record_scaling(const char *name) {
    if (!bench_wanted(name)) {
        return;
    }
    scene_work large = open_scene(100000);
    scene_work small = open_scene(100);
    bench_step t[] = {
        {.prepare = edit_one_mesh, .run = record_scene, .context = &large, .runs = EDITED_MESHES},
        {.prepare = edit_one_mesh, .run = record_scene, .context = &small, .runs = EDITED_MESHES}};
    bench_race_steps(t, COUNT_OF(t), ROUNDS);
    close_scene(&large);
    close_scene(&small);
    bench_report(name, t[0].us / t[1].us, "%.2f us, %.2f us to record one edit of a triangle",
                 t[0].us, t[1].us);
}

void bench_patch(void) {
    stroke_size("stroke_patch_bytes_per_changed_byte");
    bunny_size("bunny_patch_bytes_per_changed_byte");
    send_scaling("stroke_patch_time_16m_vs_64k");
    load_time("load_time_vs_memcpy", 12);
    load_time("load_time_vs_memcpy_stride32", 32);
    undo_time("stroke_record_and_undo_us");
    record_scaling("record_among_100000_vs_100");
}
