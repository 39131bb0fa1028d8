// Things around a mesh that should not make a small commit dearer: submeshes, and slow readers.
#include "commits.h"

#include "geometry.h"
#include "harness.h"
#include "support/random.h"

#include <stdlib.h>

#define SIDE 1024U
#define MAX_BATCH 8U

typedef struct commit_work {
    geometry points; // gets the same writes as the mesh
    dynmesh_mesh *mesh;
    rng random;
    const dynmesh_snapshot *held[MAX_BATCH];
    uint32_t batch;
} commit_work;

static commit_work start_commits(void) {
    commit_work w = {.points = geometry_terrain(SIDE, 12), .random = {1}};
    w.mesh = geometry_mesh(&w.points);
    return w;
}

static void finish_commits(commit_work *w) {
    geometry_verify(&w->points, w->mesh);
    dynmesh_destroy(w->mesh);
    geometry_free(&w->points);
}

static void move_one_vertex(void *context) {
    commit_work *w = context;
    uint32_t vertex = random_below(&w->random, w->points.vertex_count);
    float height = random_between(&w->random, -16, 16);
    geometry_vertex(&w->points, vertex)[1] = height;
    dynmesh_edit *edit;
    bench_ok(dynmesh_edit_begin(w->mesh, &edit, NULL));
    float *xyz = dynmesh_edit_write_vertices(edit, 0, vertex, 1);
    bench_require(xyz);
    xyz[1] = height;
    bench_ok(dynmesh_edit_commit(edit, NULL));
}

static void divide_evenly(commit_work *w, uint32_t count) {
    dynmesh_submesh *parts = bench_allocate(count * sizeof *parts);
    uint32_t each = w->points.vertex_count / count;
    for (uint32_t i = 0; i < count; i++) {
        parts[i] = (dynmesh_submesh){.first = i * each, .count = each};
    }
    dynmesh_edit *edit;
    bench_ok(dynmesh_edit_begin(w->mesh, &edit, NULL));
    bench_ok(dynmesh_edit_set_submeshes(edit, parts, count));
    bench_ok(dynmesh_edit_commit(edit, NULL));
    free(parts);
}

static void many_submeshes(const char *name) {
    if (!bench_wanted(name)) {
        return;
    }
    commit_work many = start_commits();
    commit_work few = start_commits();
    divide_evenly(&many, 65536);
    divide_evenly(&few, 64);
    bench_task t[] = {{move_one_vertex, &many, 0}, {move_one_vertex, &few, 0}};
    bench_race(t, COUNT_OF(t));
    finish_commits(&many);
    finish_commits(&few);
    bench_report(name, t[0].us / t[1].us, "%.2f us, %.2f us", t[0].us, t[1].us);
}

static void append_one_submesh(void *context) {
    commit_work *w = context;
    const dynmesh_submesh part = {.first = random_below(&w->random, SIDE * SIDE - 16), .count = 16};
    dynmesh_edit *edit;
    bench_ok(dynmesh_edit_begin(w->mesh, &edit, NULL));
    uint32_t count;
    (void)dynmesh_edit_read_submeshes(edit, &count);
    bench_ok(dynmesh_edit_set_submesh(edit, count, &part));
    bench_ok(dynmesh_edit_commit(edit, NULL));
}

// Each side appends 128, which brings the larger one to the limit.
static void appended_submeshes(const char *name) {
    if (!bench_wanted(name)) {
        return;
    }
    commit_work many = start_commits();
    commit_work few = start_commits();
    divide_evenly(&many, 65536 - 128);
    divide_evenly(&few, 64);
    bench_step t[] = {{.run = append_one_submesh, .context = &many, .runs = 8},
                      {.run = append_one_submesh, .context = &few, .runs = 8}};
    bench_race_steps(t, COUNT_OF(t), 15);
    finish_commits(&many);
    finish_commits(&few);
    bench_report(name, t[0].us / t[1].us, "%.2f us, %.2f us", t[0].us, t[1].us);
}

// The reader takes a snapshot after each commit, and gives them all back when it has a batch.
static void commit_a_batch(void *context) {
    commit_work *w = context;
    for (uint32_t i = 0; i < w->batch; i++) {
        move_one_vertex(w);
        w->held[i] = dynmesh_acquire(w->mesh);
    }
    for (uint32_t i = 0; i < w->batch; i++) {
        dynmesh_release(w->held[i]);
    }
}

static void batched_releases(const char *name) {
    if (!bench_wanted(name)) {
        return;
    }
    commit_work eight = start_commits();
    commit_work four = start_commits();
    eight.batch = 8;
    four.batch = 4;
    bench_task t[] = {{commit_a_batch, &eight, 0}, {commit_a_batch, &four, 0}};
    bench_race(t, COUNT_OF(t));
    finish_commits(&eight);
    finish_commits(&four);
    double us[] = {t[0].us / eight.batch, t[1].us / four.batch};
    bench_report(name, us[0] / us[1], "%.2f us, %.2f us", us[0], us[1]);
}

void bench_commits(void) {
    many_submeshes("commit_65536_submeshes_vs_64");
    appended_submeshes("append_among_65536_submeshes_vs_64");
    batched_releases("commit_with_batches_of_8_vs_4");
}
