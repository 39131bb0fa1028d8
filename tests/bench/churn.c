// What histories of index changes do to a picker's rays, and what their dearest syncs cost.
#define _POSIX_C_SOURCE 200809L

#include "churn.h"
#include "histories.h"

#include <stdio.h>
#include <time.h>

#define GRID_SIDE 384U
// A sync happens only once, so its time is the median of this many pickers that follow together.
#define FOLLOWERS 3
// Below this, a build takes too few microseconds to compare with.
#define LEAST_TRIANGLES 1000U

static const char RAY_FIGURE[] = "ray_time_after_churn_vs_fresh";
static const char SYNC_FIGURE[] = "sync_time_after_churn_vs_build";

typedef struct churn {
    dynmesh_picker *pickers[FOLLOWERS];
    uint32_t syncs;
    double total_us;
    double build_us_a_triangle; // when a build was last timed
    double worst_ratio, worst_us;
} churn;

typedef struct worst_case {
    double ratio;
    char name[64];
} worst_case;

// Of this thread, so that one long sync is not charged for other programs' turns.
static double cpu_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double median_sync_us(dynmesh_picker **pickers, dynmesh_mesh *mesh) {
    double times[FOLLOWERS];
    for (size_t i = 0; i < FOLLOWERS; i++) {
        double start = cpu_us();
        picker_follow(pickers[i], mesh);
        times[i] = cpu_us() - start;
    }
    return bench_percentile(times, FOLLOWERS, 50);
}

static void create_pickers(dynmesh_picker **pickers) {
    for (size_t i = 0; i < FOLLOWERS; i++) {
        bench_ok(dynmesh_picker_create(NULL, &pickers[i], NULL));
    }
}

static void destroy_pickers(dynmesh_picker **pickers) {
    for (size_t i = 0; i < FOLLOWERS; i++) {
        dynmesh_picker_destroy(pickers[i]);
    }
}

// A sync that might be the worst so far is compared with a build of the same version.
static void time_sync(void *context, dynmesh_mesh *mesh) {
    churn *c = context;
    double us = median_sync_us(c->pickers, mesh);
    if (c->syncs++ == 0) {
        return; // the first build
    }
    c->total_us += us;
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    uint32_t triangles = now->index_count / 3;
    dynmesh_release(now);
    if (triangles < LEAST_TRIANGLES || us < c->worst_ratio * c->build_us_a_triangle * triangles) {
        return;
    }
    dynmesh_picker *fresh[FOLLOWERS];
    create_pickers(fresh);
    double build_us = median_sync_us(fresh, mesh);
    destroy_pickers(fresh);
    c->build_us_a_triangle = build_us / triangles;
    if (us / build_us > c->worst_ratio) {
        c->worst_ratio = us / build_us;
        c->worst_us = us;
    }
}

static void keep_worst(worst_case *worst, double ratio, const char *name) {
    if (ratio > worst->ratio) {
        worst->ratio = ratio;
        snprintf(worst->name, sizeof worst->name, "%s", name);
    }
}

static void play_histories(const geometry *model, const dynmesh_ray *rays, const char *suffix,
                           worst_case *worst_rays, worst_case *worst_sync) {
    for (size_t i = 0; i < COUNT_OF(HISTORIES); i++) {
        char name[sizeof worst_rays->name];
        snprintf(name, sizeof name, "churn_%s%s", HISTORIES[i].name, suffix);
        if (!bench_wanted(name) && !bench_wanted(RAY_FIGURE) && !bench_wanted(SYNC_FIGURE)) {
            continue;
        }
        churn c = {.syncs = 0};
        create_pickers(c.pickers);
        const history start = {.xyz = model->vertices,
                               .indices = model->indices,
                               .vertex_count = model->vertex_count,
                               .total = model->index_count / 3,
                               .follow = time_sync,
                               .context = &c};
        dynmesh_mesh *mesh = history_play(start, &HISTORIES[i]);
        bench_require(dynmesh_picker_get_counters(c.pickers[0]).builds == 1U + HISTORIES[i].builds);
        dynmesh_picker *fresh = picker_build(mesh);
        ray_race race = race_rays(rays, c.pickers[0], picker_cast, fresh);
        bench_report(
            name, race.ns[0] / race.ns[1],
            "a ray %.0f ns, fresh %.0f ns; %u syncs, mean %.0f us, worst %.2f builds (%.0f us)",
            race.ns[0], race.ns[1], c.syncs - 1, c.total_us / (c.syncs - 1), c.worst_ratio,
            c.worst_us);
        keep_worst(worst_rays, race.ns[0] / race.ns[1], name);
        keep_worst(worst_sync, c.worst_ratio, name);
        dynmesh_picker_destroy(fresh);
        destroy_pickers(c.pickers);
        dynmesh_destroy(mesh);
    }
}

void bench_churn(const geometry *bunny, const dynmesh_ray *bunny_rays) {
    worst_case rays = {0};
    worst_case sync = {0};
    geometry grid = geometry_terrain(GRID_SIDE, 12);
    geometry_add_triangles(&grid, GRID_SIDE);
    dynmesh_ray *grid_rays = rays_over_terrain(GRID_SIDE, RACE_RAYS);
    play_histories(&grid, grid_rays, "_grid", &rays, &sync);
    free(grid_rays);
    geometry_free(&grid);
    if (bunny) {
        play_histories(bunny, bunny_rays, "_bunny", &rays, &sync);
    }
    const char *models = bunny ? "a grid and the bunny" : "a grid, without the bunny";
    bench_report(RAY_FIGURE, rays.ratio, "%s, the worst of %zu histories on %s", rays.name,
                 COUNT_OF(HISTORIES), models);
    bench_report(SYNC_FIGURE, sync.ratio, "%s, the worst single sync of %zu histories on %s",
                 sync.name, COUNT_OF(HISTORIES), models);
}
