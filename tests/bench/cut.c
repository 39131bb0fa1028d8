// Slicing and carving. tests/bench/peers gives the sphere's jobs to other libraries too.
#include "collider.h"
#include "geometry.h"
#include "groups.h"
#include "harness.h"
#include "job.h"

#include <dynmesh/cut.h>
#include <dynmesh/query.h>
#include <stdlib.h>

#define SMALL_SPHERE 64  // 32,768 triangles
#define LARGE_SPHERE 362 // 1,048,352 triangles
#define BITE_WIDTH 4.0F
#define WALL_COLUMNS 40
#define WALL_ROWS 25
#define WALL_CARVES (WALL_COLUMNS * WALL_ROWS)
#define WALL_SAMPLE 100
#define WALL_RUNS 3

// A closed mesh, with what a program keeps in order to cut it.
typedef struct target {
    dynmesh_mesh *mesh;
    dynmesh_picker *picker;
    dynmesh_cutter *cutter;
    uint32_t carves;
    uint32_t triangles_touched;
} target;

static target target_create(const geometry *g) {
    target t = {.mesh = geometry_mesh(g)};
    bench_ok(dynmesh_picker_create(NULL, &t.picker, NULL));
    bench_ok(dynmesh_cutter_create(&(dynmesh_cutter_desc){.picker = t.picker}, &t.cutter, NULL));
    return t;
}

static void target_destroy(target *t) {
    dynmesh_cutter_destroy(t->cutter);
    dynmesh_picker_destroy(t->picker);
    dynmesh_destroy(t->mesh);
}

static double closed_volume(dynmesh_cutter *cutter, dynmesh_mesh *mesh) {
    const dynmesh_snapshot *snapshot = dynmesh_acquire(mesh);
    dynmesh_solid solid = {0};
    bench_ok(dynmesh_measure_solid(cutter, snapshot, &solid, NULL));
    dynmesh_release(snapshot);
    bench_require(solid.closed);
    return solid.volume;
}

// The next carve would sync the picker. Doing it here charges each carve for its own change.
static void carve_box(target *t, const dynmesh_bounds *box) {
    dynmesh_convex shape;
    dynmesh_convex_box(box, &shape);
    dynmesh_edit *edit;
    dynmesh_carve_result carved = {0};
    bench_ok(dynmesh_edit_begin(t->mesh, &edit, NULL));
    bench_ok(dynmesh_carve(t->cutter, edit, &shape, NULL, &carved, NULL));
    bench_ok(dynmesh_edit_commit(edit, NULL));
    const dynmesh_snapshot *snapshot = dynmesh_acquire(t->mesh);
    bench_ok(dynmesh_picker_sync(t->picker, snapshot, NULL, NULL));
    dynmesh_release(snapshot);
    bench_require(carved.changed);
    t->carves++;
    t->triangles_touched += carved.triangles_removed + carved.triangles_added;
}

// ---- Slicing a sphere --------------------------------------------------------------------------

static const dynmesh_plane blade = {{1.5F, 2.25F, -0.75F}, {0.36F, 0.8F, 0.48F}};

typedef struct slicing {
    target whole;
    dynmesh_mesh *halves[2];
} slicing;

static void slice(void *context) {
    slicing *s = context;
    const dynmesh_snapshot *source = dynmesh_acquire(s->whole.mesh);
    dynmesh_edit *edits[2];
    bench_ok(dynmesh_rebuild_begin(s->halves[0], &edits[0], NULL));
    bench_ok(dynmesh_rebuild_begin(s->halves[1], &edits[1], NULL));
    bench_ok(dynmesh_slice(s->whole.cutter, source, &blade, NULL, edits[0], edits[1], NULL));
    bench_ok(dynmesh_edit_commit_all(edits, 2, NULL));
    dynmesh_release(source);
}

static void time_slice(const char *name) {
    geometry sphere = geometry_sphere(SMALL_SPHERE);
    slicing s = {target_create(&sphere), {geometry_mesh(&sphere), geometry_mesh(&sphere)}};
    bench_step step = {.run = slice, .context = &s, .runs = JOB_RUNS};
    bench_race_steps(&step, 1, JOB_ROUNDS);
    double front = closed_volume(s.whole.cutter, s.halves[0]);
    double back = closed_volume(s.whole.cutter, s.halves[1]);
    bench_require(fabs((front + back) / closed_volume(s.whole.cutter, s.whole.mesh) - 1) < 1e-6);
    bench_report(name, step.us, "volumes %.3f %.3f", front, back);

    FILE *job = job_begin(name);
    job_add_mesh(job, &sphere);
    job_add_floats(job, "point", blade.point, 3);
    job_add_floats(job, "normal", blade.normal, 3);
    job_end(job);
    dynmesh_destroy(s.halves[0]);
    dynmesh_destroy(s.halves[1]);
    target_destroy(&s.whole);
    geometry_free(&sphere);
}

// ---- Biting a sphere ---------------------------------------------------------------------------

typedef struct biting {
    geometry sphere;
    target target;
    dynmesh_bounds *boxes;
} biting;

// The bites are cubes with their centres on the surface, spread evenly along a spiral.
static biting biting_create(uint32_t divisions, uint32_t count) {
    biting b = {.sphere = geometry_sphere(divisions)};
    b.target = target_create(&b.sphere);
    b.boxes = bench_allocate(count * sizeof *b.boxes);
    for (uint32_t i = 0; i < count; i++) {
        double y = 1 - (2.0 * i + 1) / count;
        double angle = 2.399963229728653 * i;
        double way[] = {sqrt(1 - y * y) * cos(angle), y, sqrt(1 - y * y) * sin(angle)};
        for (int axis = 0; axis < 3; axis++) {
            b.boxes[i].min[axis] = (float)(way[axis] * divisions) - BITE_WIDTH / 2;
            b.boxes[i].max[axis] = (float)(way[axis] * divisions) + BITE_WIDTH / 2;
        }
    }
    return b;
}

static void biting_destroy(biting *b) {
    free(b->boxes);
    target_destroy(&b->target);
    geometry_free(&b->sphere);
}

static void bite(void *context) {
    biting *b = context;
    carve_box(&b->target, &b->boxes[b->target.carves]);
}

static void time_bites(const char *name) {
    const uint32_t count = (JOB_ROUNDS + 1) * JOB_RUNS;
    biting b = biting_create(SMALL_SPHERE, count);
    double before = closed_volume(b.target.cutter, b.target.mesh);
    bench_step step = {.run = bite, .context = &b, .runs = JOB_RUNS};
    bench_race_steps(&step, 1, JOB_ROUNDS);
    double removed = before - closed_volume(b.target.cutter, b.target.mesh);
    bench_report(name, step.us, "volumes %.3f", removed);

    FILE *job = job_begin(name);
    job_add_mesh(job, &b.sphere);
    float boxes[(JOB_ROUNDS + 1) * JOB_RUNS * 6];
    for (size_t i = 0; i < COUNT_OF(boxes); i++) {
        boxes[i] = i % 6 < 3 ? b.boxes[i / 6].min[i % 3] : b.boxes[i / 6].max[i % 3];
    }
    job_add_floats(job, "boxes", boxes, COUNT_OF(boxes));
    job_end(job);
    biting_destroy(&b);
}

static void compare_sizes(const char *name) {
    const uint32_t runs = 10;
    const uint32_t rounds = 25;
    const uint32_t count = (rounds + 1) * runs;
    biting b[] = {biting_create(LARGE_SPHERE, count), biting_create(SMALL_SPHERE, count)};
    bench_step steps[] = {{.run = bite, .context = &b[0], .runs = runs},
                          {.run = bite, .context = &b[1], .runs = runs}};
    bench_race_steps(steps, 2, rounds);
    double touched[2];
    for (size_t i = 0; i < 2; i++) {
        closed_volume(b[i].target.cutter, b[i].target.mesh);
        touched[i] = (double)b[i].target.triangles_touched / count;
        biting_destroy(&b[i]);
    }
    bench_require(fabs(touched[0] / touched[1] - 1) < 0.05);
    bench_report(name, steps[0].us / steps[1].us,
                 "%.1f us against %.1f us; %.0f and %.0f triangles added or removed", steps[0].us,
                 steps[1].us, touched[0], touched[1]);
}

// ---- Carving across a wall ---------------------------------------------------------------------

// Takes unit cubes, `pitch` apart and row by row, out of a wall of 12 triangles that is one unit
// thick. Lowers each of `best_us` to the time of its carve. Returns the triangles that are left.
static uint32_t carve_wall(uint32_t pitch, double *best_us) {
    const float width = (float)(pitch * WALL_COLUMNS + 2);
    const float height = (float)(pitch * WALL_ROWS + 2);
    geometry wall = geometry_box(&(dynmesh_bounds){{-1, -1, 0}, {width - 1, height - 1, 1}});
    target t = target_create(&wall);
    for (uint32_t i = 0; i < WALL_CARVES; i++) {
        const uint32_t row = i / WALL_COLUMNS;
        const float x = (float)(i % WALL_COLUMNS * pitch);
        const float y = (float)(row * pitch);
        double start = bench_now_us();
        carve_box(&t, &(dynmesh_bounds){{x, y, 0}, {x + 1, y + 1, 1}});
        best_us[i] = fmin(best_us[i], bench_now_us() - start);
    }
    bench_require(fabs(closed_volume(t.cutter, t.mesh) - (width * height - WALL_CARVES)) < 0.01);
    const dynmesh_snapshot *snapshot = dynmesh_acquire(t.mesh);
    uint32_t triangles = snapshot->index_count / 3;
    dynmesh_release(snapshot);
    target_destroy(&t);
    geometry_free(&wall);
    return triangles;
}

static void compare_ends(const char *name, uint32_t pitch) {
    if (!bench_wanted(name)) {
        return;
    }
    double best_us[WALL_CARVES];
    for (size_t i = 0; i < COUNT_OF(best_us); i++) {
        best_us[i] = INFINITY;
    }
    uint32_t triangles = 0;
    for (int run = 0; run < WALL_RUNS; run++) {
        triangles = carve_wall(pitch, best_us);
    }
    double first = 0;
    double last = 0;
    for (size_t i = 0; i < WALL_SAMPLE; i++) {
        first += best_us[i] / WALL_SAMPLE;
        last += best_us[WALL_CARVES - 1 - i] / WALL_SAMPLE;
    }
    bench_report(name, last / first, "%.1f us against %.1f us; %u triangles at the end", last,
                 first, triangles);
}

static void if_wanted(const char *name, void (*measure)(const char *name)) {
    if (bench_wanted(name)) {
        measure(name);
    }
}

void bench_cut(void) {
    if_wanted("slice_sphere_us", time_slice);
    if_wanted("carve_sphere_us", time_bites);
    if_wanted("carve_time_1m_vs_32k", compare_sizes);
    compare_ends("carve_time_last_vs_first", 1);
    compare_ends("carve_time_last_vs_first_apart", 2);
#ifdef BENCH_HAS_BULLET
    bench_collider();
#else
    bench_skip("collider_speedup_vs_rebuild", "built without Bullet");
#endif
}
