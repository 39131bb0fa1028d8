// Normals and tangents: after a stroke, on cloth and on a mesh that grows.
#include "brush.h"
#include "subject.h"

#include <dynmesh/normals.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define HILL_HEIGHT 0.05F
#define CLOTH_SIDE 384U

typedef struct relight_work {
    const subject *subject;
    dynmesh_mesh *mesh; // positions in stream 0, and normals in stream 1
    dynmesh_normals *normals;
    dynmesh_edit *edit; // open from one stroke until the next
    stroke_path path;
    round_brush brush;
} relight_work;

typedef struct plain_work {
    const geometry *model;
    const float *positions;
    float *normals;
} plain_work;

static void recompute_plainly(void *context) {
    const plain_work *w = context;
    geometry posed = *w->model;
    posed.vertices = (float *)w->positions;
    geometry_normals(&posed, w->normals);
}

static void next_stroke(void *context) {
    relight_work *w = context;
    bench_ok(dynmesh_edit_commit(w->edit, NULL));
    bench_ok(dynmesh_edit_begin(w->mesh, &w->edit, NULL));
    if (w->subject->side) {
        stroke_hill(&w->path, w->edit, HILL_HEIGHT);
    } else {
        dab next;
        brush_list(&w->brush, &next);
        dab_edit(&next, w->edit);
    }
}

static void relight(void *context) {
    relight_work *w = context;
    bench_ok(dynmesh_normals_update(w->normals, w->edit, NULL, NULL));
}

static void start_relighting(relight_work *w, const plain_work *plain, bool weld) {
    const dynmesh_desc desc = geometry_lit_desc(plain->model, plain->normals);
    bench_ok(dynmesh_create(&desc, &w->mesh, NULL));
    bench_ok(dynmesh_normals_create(&(dynmesh_normals_desc){.weld = weld}, &w->normals, NULL));
    if (w->subject->side) {
        w->path = stroke_path_start(w->subject->side, STROKE_DRAG);
    } else {
        brush_start(plain->model, &w->brush);
    }
    bench_ok(dynmesh_edit_begin(w->mesh, &w->edit, NULL));
    relight(w);
}

static void verify_normals(dynmesh_mesh *mesh) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    const geometry model = {NULL, (uint32_t *)now->indices, 12, now->vertex_count,
                            now->index_count};
    plain_work plain = {&model, now->vertices[0], bench_allocate(geometry_vertex_bytes(&model))};
    recompute_plainly(&plain);
    const float *ours = now->vertices[1];
    for (size_t i = 0; i < 3 * (size_t)now->vertex_count; i++) {
        bench_require(fabsf(ours[i] - plain.normals[i]) < 1e-3F);
    }
    free(plain.normals);
    dynmesh_release(now);
}

// No subject has two vertices in one place, so welding must give the same normals.
static void finish_relighting(relight_work *w) {
    bench_ok(dynmesh_edit_commit(w->edit, NULL));
    verify_normals(w->mesh);
    brush_free(&w->brush);
    dynmesh_normals_destroy(w->normals);
    dynmesh_destroy(w->mesh);
}

void bench_normals(const subject *s) {
    figure f = figure_of(s, "normals_speedup_vs_whole");
    if (!figure_due(&f, s->missing)) {
        return;
    }
    plain_work plain = {&s->model, s->model.vertices,
                        bench_allocate(geometry_vertex_bytes(&s->model))};
    relight_work apart = {.subject = s};
    relight_work welded = {.subject = s};
    start_relighting(&apart, &plain, false);
    start_relighting(&welded, &plain, true);
    bench_step t[] = {
        {.prepare = next_stroke, .run = relight, .context = &apart, .runs = BRUSH_DABS},
        {.prepare = next_stroke, .run = relight, .context = &welded, .runs = BRUSH_DABS},
        {.run = recompute_plainly, .context = &plain, .runs = s->side ? 2 : 16},
    };
    bench_race_steps(t, COUNT_OF(t), 11);
    uint64_t bytes = dynmesh_normals_get_counters(apart.normals).bytes_held;
    finish_relighting(&apart);
    finish_relighting(&welded);
    free(plain.normals);
    bench_report(f.name, t[2].us / t[0].us,
                 "%.1f us, welded %.1f us, plain C %.0f us; float normals in their own stream, "
                 "%.1f bytes a triangle",
                 t[0].us, t[1].us, t[2].us, 3.0 * (double)bytes / s->model.index_count);
}

// ---- Tangents ----------------------------------------------------------------------------------

static void relight_all(void *context) {
    relight_work *w = context;
    bench_ok(dynmesh_normals_recompute(w->normals, w->edit, NULL, NULL));
}

void bench_tangents(const subject *terrain) {
    const char *name = "tangents_speedup_vs_whole";
    if (!bench_wanted(name)) {
        return;
    }
    const geometry *model = &terrain->model;
    float *zeros = bench_allocate((size_t)model->vertex_count * 16);
    float *uvs = bench_allocate((size_t)model->vertex_count * 8);
    for (size_t v = 0; v < model->vertex_count; v++) {
        uvs[2 * v] = geometry_vertex(model, v)[0] / (float)terrain->side;
        uvs[2 * v + 1] = geometry_vertex(model, v)[2] / (float)terrain->side;
    }
    dynmesh_desc desc = geometry_lit_desc(model, zeros);
    desc.layout.strides[2] = 16;
    desc.layout.strides[3] = 8;
    desc.layout.attributes[1] = (dynmesh_attribute){.semantic = DYNMESH_TANGENT, .stream = 2};
    desc.layout.attributes[2] = (dynmesh_attribute){.semantic = DYNMESH_TEXCOORD, .stream = 3};
    desc.vertices[2] = zeros;
    desc.vertices[3] = uvs;
    relight_work w = {.subject = terrain, .path = stroke_path_start(terrain->side, STROKE_DRAG)};
    bench_ok(dynmesh_create(&desc, &w.mesh, NULL));
    bench_ok(dynmesh_normals_create(&(dynmesh_normals_desc){.tangents = true}, &w.normals, NULL));
    bench_ok(dynmesh_edit_begin(w.mesh, &w.edit, NULL));
    relight(&w);
    bench_step t[] = {{.prepare = next_stroke, .run = relight, .context = &w, .runs = BRUSH_DABS},
                      {.prepare = next_stroke, .run = relight_all, .context = &w, .runs = 1}};
    bench_race_steps(t, COUNT_OF(t), 3);

    // A whole pass must find nothing left to do after a stroke's.
    next_stroke(&w);
    relight(&w);
    bench_ok(dynmesh_edit_commit(w.edit, NULL));
    bench_ok(dynmesh_edit_begin(w.mesh, &w.edit, NULL));
    relight_all(&w);
    bench_require(!dynmesh_edit_next_change(w.edit, 2, &(dynmesh_range){0, 0}));
    finish_relighting(&w);
    bench_report(name, t[1].us / t[0].us,
                 "%.0f us, whole %.0f ms or %.0f ns a triangle; with normals", t[0].us,
                 t[1].us / 1e3, 3e3 * t[1].us / model->index_count);
    free(zeros);
    free(uvs);
}

// ---- Cloth, and memory -------------------------------------------------------------------------

typedef struct cloth_work {
    geometry poses[2]; // in which every vertex differs
    size_t frames;
    dynmesh_mesh *mesh;
    dynmesh_normals *normals;
    plain_work plain;
    float *plain_positions;
} cloth_work;

static void wave_cloth(void *context) {
    cloth_work *w = context;
    const geometry *pose = &w->poses[++w->frames % 2];
    dynmesh_edit *edit;
    bench_ok(dynmesh_edit_begin(w->mesh, &edit, NULL));
    bench_ok(dynmesh_edit_copy_vertices(edit, 0, 0, pose->vertex_count, pose->vertices, 0));
    bench_ok(dynmesh_normals_update(w->normals, edit, NULL, NULL));
    bench_ok(dynmesh_edit_commit(edit, NULL));
}

static void wave_plainly(void *context) {
    cloth_work *w = context;
    const geometry *pose = &w->poses[++w->frames % 2];
    memcpy(w->plain_positions, pose->vertices, geometry_vertex_bytes(pose));
    recompute_plainly(&w->plain);
}

static void cloth_speed(const geometry *cloth) {
    const char *name = "cloth_commit_and_normals_vs_plain";
    if (!bench_wanted(name)) {
        return;
    }
    size_t bytes = geometry_vertex_bytes(cloth);
    cloth_work ours = {.poses = {*cloth, geometry_terrain(CLOTH_SIDE, 12)}};
    for (size_t v = 0; v < cloth->vertex_count; v++) {
        geometry_vertex(&ours.poses[1], v)[1] += 2 + sinf(0.37F * (float)v);
    }
    cloth_work plain = ours;
    plain.plain_positions = bench_allocate(bytes);
    plain.plain = (plain_work){cloth, plain.plain_positions, bench_allocate(bytes)};
    const dynmesh_desc desc = geometry_lit_desc(cloth, plain.plain.normals);
    bench_ok(dynmesh_create(&desc, &ours.mesh, NULL));
    bench_ok(dynmesh_normals_create(NULL, &ours.normals, NULL));
    bench_task t[] = {{.run = wave_cloth, .context = &ours},
                      {.run = wave_plainly, .context = &plain}};
    bench_race(t, COUNT_OF(t));
    verify_normals(ours.mesh);
    bench_report(name, t[0].us / t[1].us, "%.0f us, memcpy and plain C %.0f us; %u vertices",
                 t[0].us, t[1].us, cloth->vertex_count);
    dynmesh_normals_destroy(ours.normals);
    dynmesh_destroy(ours.mesh);
    geometry_free(&ours.poses[1]);
    free(plain.plain_positions);
    free(plain.plain.normals);
}

static void sculpting_memory(const geometry *cloth) {
    const char *name = "sculpting_memory_vs_data";
    if (!bench_wanted(name)) {
        return;
    }
    bench_heap heaps[3] = {{0}};
    float *zeros = bench_allocate(geometry_vertex_bytes(cloth));
    dynmesh_desc desc = geometry_lit_desc(cloth, zeros);
    desc.allocator = bench_allocator(&heaps[0]);
    const subject s = {.side = CLOTH_SIDE};
    relight_work w = {.subject = &s, .path = stroke_path_start(CLOTH_SIDE, STROKE_DRAG)};
    dynmesh_picker *picker;
    bench_ok(dynmesh_create(&desc, &w.mesh, NULL));
    bench_ok(dynmesh_normals_create(
        &(dynmesh_normals_desc){.allocator = bench_allocator(&heaps[1])}, &w.normals, NULL));
    bench_ok(dynmesh_picker_create(&(dynmesh_picker_desc){.allocator = bench_allocator(&heaps[2])},
                                   &picker, NULL));
    bench_ok(dynmesh_edit_begin(w.mesh, &w.edit, NULL));
    for (uint32_t i = 0; i < 1000; i++) {
        next_stroke(&w);
        relight(&w);
        picker_follow(picker, w.mesh);
    }
    double data = 2.0 * (double)geometry_vertex_bytes(cloth) + 4.0 * cloth->index_count;
    const double shares[] = {(double)heaps[0].live_bytes / data, (double)heaps[1].live_bytes / data,
                             (double)heaps[2].live_bytes / data};
    bench_report(name, shares[0] + shares[1] + shares[2],
                 "mesh %.2f, normals %.2f, picker %.2f; after 1,000 strokes", shares[0], shares[1],
                 shares[2]);
    finish_relighting(&w);
    dynmesh_picker_destroy(picker);
    free(zeros);
}

// ---- Growth ------------------------------------------------------------------------------------

enum { STRIP_CELLS = 500, FIRST_ROWS = 251, LAST_ROWS = 501 }; // 250,000 triangles, then twice that

// Adds a row of vertices, and the strip of triangles before it.
static void append_strip(dynmesh_edit *edit, uint32_t row) {
    enum { ACROSS = STRIP_CELLS + 1 };
    uint32_t first;
    float *xyz = dynmesh_edit_append_vertices(edit, ACROSS, &first);
    uint32_t *indices = dynmesh_edit_append_indices(edit, row ? 6 * STRIP_CELLS : 0, NULL);
    bench_require(xyz && indices);
    for (uint32_t x = 0; x < ACROSS; x++, xyz += 3) {
        memcpy(xyz, (float[]){(float)x, sinf(0.1F * (float)(x + 3 * row)), (float)row}, 12);
        uint32_t v = first + x;
        const uint32_t cell[] = {v - ACROSS, v, v - ACROSS + 1, v - ACROSS + 1, v, v + 1};
        if (row && x < STRIP_CELLS) {
            memcpy(indices + (size_t)6 * x, cell, sizeof cell);
        }
    }
}

static void time_growth(double times[LAST_ROWS - FIRST_ROWS]) {
    const dynmesh_desc desc = {.layout = {.strides = {12, 12},
                                          .index_format = DYNMESH_INDEX_32,
                                          .attributes = {{DYNMESH_NORMAL, .stream = 1}}}};
    dynmesh_mesh *mesh;
    dynmesh_normals *normals;
    dynmesh_edit *edit;
    bench_ok(dynmesh_create(&desc, &mesh, NULL));
    bench_ok(dynmesh_normals_create(NULL, &normals, NULL));
    bench_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    bench_ok(
        dynmesh_edit_reserve(edit, LAST_ROWS * (STRIP_CELLS + 1), LAST_ROWS * 6 * STRIP_CELLS));
    for (uint32_t row = 0; row < FIRST_ROWS; row++) {
        append_strip(edit, row);
    }
    bench_ok(dynmesh_normals_update(normals, edit, NULL, NULL));
    bench_ok(dynmesh_edit_commit(edit, NULL));
    // As the manual advises for loading: the first dab would otherwise check all of that edit.
    bench_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    bench_ok(dynmesh_normals_update(normals, edit, NULL, NULL));
    bench_ok(dynmesh_edit_commit(edit, NULL));
    bench_ok(dynmesh_warm(mesh, 1, NULL));
    for (uint32_t row = FIRST_ROWS; row < LAST_ROWS; row++) {
        bench_ok(dynmesh_edit_begin(mesh, &edit, NULL));
        append_strip(edit, row);
        double start = bench_now_us();
        bench_ok(dynmesh_normals_update(normals, edit, NULL, NULL));
        times[row - FIRST_ROWS] = bench_now_us() - start;
        bench_ok(dynmesh_edit_commit(edit, NULL));
    }
    verify_normals(mesh);
    dynmesh_normals_destroy(normals);
    dynmesh_destroy(mesh);
}

// Each dab's time is its median over several runs, so that the worst is not the machine's.
static void growth(void) {
    const char *name = "growing_normals_worst_vs_median";
    if (!bench_wanted(name)) {
        return;
    }
    enum { DABS = LAST_ROWS - FIRST_ROWS, RUNS = 5 };
    double runs[RUNS][DABS];
    double times[DABS];
    for (size_t run = 0; run < RUNS; run++) {
        time_growth(runs[run]);
    }
    for (size_t i = 0; i < DABS; i++) {
        double same[RUNS];
        for (size_t run = 0; run < RUNS; run++) {
            same[run] = runs[run][i];
        }
        times[i] = bench_percentile(same, RUNS, 50);
    }
    double median = bench_percentile(times, DABS, 50);
    bench_report(name, times[DABS - 1] / median, "%.0f us, median %.0f us; %d dabs of %d triangles",
                 times[DABS - 1], median, DABS, 2 * STRIP_CELLS);
}

void bench_changing_normals(void) {
    geometry cloth = geometry_terrain(CLOTH_SIDE, 12);
    geometry_add_triangles(&cloth, CLOTH_SIDE);
    cloth_speed(&cloth);
    sculpting_memory(&cloth);
    geometry_free(&cloth);
    growth();
}
