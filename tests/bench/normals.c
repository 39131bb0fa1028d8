// Updating normals inside a stroke's edit, against recomputing them all in plain C.
#include "brush.h"
#include "subject.h"

#include <dynmesh/normals.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define HILL_HEIGHT 0.05F
#define DAB_ROUGHNESS 0.0001F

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

static void add_to(float *sum, float x, float y, float z) {
    sum[0] += x;
    sum[1] += y;
    sum[2] += z;
}

static void recompute_plainly(void *context) {
    const plain_work *w = context;
    size_t bytes = geometry_vertex_bytes(w->model);
    memset(w->normals, 0, bytes);
    for (size_t i = 0; i < w->model->index_count; i += 3) {
        const uint32_t *corners = w->model->indices + i;
        const float *a = w->positions + 3 * (size_t)corners[0];
        const float *b = w->positions + 3 * (size_t)corners[1];
        const float *c = w->positions + 3 * (size_t)corners[2];
        float u[] = {b[0] - a[0], b[1] - a[1], b[2] - a[2]};
        float v[] = {c[0] - a[0], c[1] - a[1], c[2] - a[2]};
        float x = u[1] * v[2] - u[2] * v[1];
        float y = u[2] * v[0] - u[0] * v[2];
        float z = u[0] * v[1] - u[1] * v[0];
        add_to(w->normals + 3 * (size_t)corners[0], x, y, z);
        add_to(w->normals + 3 * (size_t)corners[1], x, y, z);
        add_to(w->normals + 3 * (size_t)corners[2], x, y, z);
    }
    for (float *n = w->normals; n < w->normals + bytes / sizeof *n; n += 3) {
        float square = n[0] * n[0] + n[1] * n[1] + n[2] * n[2];
        float scale = square > 0 ? 1 / sqrtf(square) : 0;
        n[0] *= scale;
        n[1] *= scale;
        n[2] = square > 0 ? n[2] * scale : 1;
    }
}

// Uneven, because a dab that only lifts would leave most normals as they were.
static void roughen_dab(round_brush *brush, dynmesh_edit *edit) {
    size_t dab = brush->dabs++ % BRUSH_DABS;
    const uint32_t *ids = brush->ids[dab];
    float *xyz = dynmesh_edit_write_vertex_list(edit, 0, ids, brush->id_counts[dab]);
    bench_require(xyz);
    rng random = {brush->dabs};
    for (size_t i = 0; i < brush->id_counts[dab]; i++) {
        xyz[3 * (size_t)ids[i] + 1] += random_between(&random, -DAB_ROUGHNESS, DAB_ROUGHNESS);
    }
}

static void next_stroke(void *context) {
    relight_work *w = context;
    bench_ok(dynmesh_edit_commit(w->edit, NULL));
    bench_ok(dynmesh_edit_begin(w->mesh, &w->edit, NULL));
    if (w->subject->side) {
        stroke_hill(&w->path, w->edit, HILL_HEIGHT);
    } else {
        roughen_dab(&w->brush, w->edit);
    }
}

static void relight(void *context) {
    relight_work *w = context;
    bench_ok(dynmesh_normals_update(w->normals, w->edit, NULL, NULL));
}

static void start_relighting(relight_work *w, const plain_work *plain, bool weld) {
    dynmesh_desc desc = geometry_desc(plain->model);
    desc.layout.strides[1] = 12;
    desc.layout.attributes[0] = (dynmesh_attribute){.semantic = DYNMESH_NORMAL, .stream = 1};
    desc.vertices[1] = plain->normals;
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

// Neither subject has two vertices in one place, so welding must give the same normals.
static void finish_relighting(relight_work *w, plain_work plain) {
    bench_ok(dynmesh_edit_commit(w->edit, NULL));
    const dynmesh_snapshot *now = dynmesh_acquire(w->mesh);
    plain.positions = now->vertices[0];
    recompute_plainly(&plain);
    const float *ours = now->vertices[1];
    for (size_t i = 0; i < 3 * (size_t)now->vertex_count; i++) {
        bench_require(fabsf(ours[i] - plain.normals[i]) < 1e-3F);
    }
    dynmesh_release(now);
    brush_free(&w->brush);
    dynmesh_normals_destroy(w->normals);
    dynmesh_destroy(w->mesh);
}

void bench_normals(const subject *s) {
    figure f = figure_of(s, "normals_speedup_vs_whole", "; target >= 100");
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
    finish_relighting(&apart, plain);
    finish_relighting(&welded, plain);
    free(plain.normals);
    bench_report(f.name, t[2].us / t[0].us,
                 "%.1f us, welded %.1f us, plain C %.0f us; float normals in their own stream, "
                 "%.1f bytes a triangle%s",
                 t[0].us, t[1].us, t[2].us, 3.0 * (double)bytes / s->model.index_count, f.target);
}
