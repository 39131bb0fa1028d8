// A dab that changes topology: remesh, move, normals, commit, picker sync and upload.
#include "groups.h"
#include "harness.h"
#include "mapped_gpu.h"
#include "picking.h"

#include <dynmesh/normals.h>
#include <dynmesh/topology.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>

#define SMALL_SIDE 182U  // 65,522 triangles
#define LARGE_SIDE 1416U // 4,004,450
// Bands of this many rows go to the submeshes in turn, so the brush crosses the same borders on
// both terrains.
#define BAND 46U
#define SUBMESHES 4U

// The brush goes to and fro over fresh ground, so each dab has about as much to refine.
#define RADIUS 3.5F
#define EDGE_LENGTH 0.4F
#define DABS_IN_A_LANE 46U
#define WARM_DABS 8U
#define DABS 1000U
// The sizes are compared on the first dabs, before the small terrain has grown much.
#define EARLY_DABS 100U
#define ROOM_FOR_TRIANGLES 600000U
// Each dab's time is its best in this many identical runs. That drops the machine's pauses, and
// keeps the library's, which come at the same dab in every run.
#define RUNS 3

enum { REMESH, MOVE_AND_NORMALS, COMMIT, SYNC, UPLOAD, WHOLE, PARTS };

typedef struct studio {
    dynmesh_mesh *mesh;
    dynmesh_normals *normals;
    dynmesh_topology *topology;
    dynmesh_picker *picker;
    dynmesh_gpu *gpu;
    dynmesh_mirror *mirror;
} studio;

typedef struct timings {
    double us[PARTS][DABS];
} timings;

static void sort_into_bands(geometry *terrain, uint32_t side, dynmesh_submesh *submeshes) {
    uint32_t *sorted = bench_allocate(terrain->index_count * sizeof *sorted);
    uint32_t row_count = 6 * (side - 1);
    uint32_t count = 0;
    for (uint32_t s = 0; s < SUBMESHES; s++) {
        submeshes[s] = (dynmesh_submesh){.first = count};
        for (size_t row = 0; row + 1 < side; row++) {
            if (row / BAND % SUBMESHES == s) {
                memcpy(sorted + count, terrain->indices + row * row_count,
                       row_count * sizeof *sorted);
                count += row_count;
            }
        }
        submeshes[s].count = count - submeshes[s].first;
    }
    free(terrain->indices);
    terrain->indices = sorted;
}

static dynmesh_mesh *reserved_terrain(uint32_t side) {
    geometry terrain = geometry_terrain(side, 12);
    geometry_add_triangles(&terrain, side);
    dynmesh_submesh submeshes[SUBMESHES];
    sort_into_bands(&terrain, side, submeshes);
    float *normals = bench_allocate(geometry_vertex_bytes(&terrain));
    geometry_normals(&terrain, normals);
    dynmesh_desc desc = geometry_lit_desc(&terrain, normals);
    desc.submeshes = submeshes;
    desc.submesh_count = SUBMESHES;
    dynmesh_mesh *mesh;
    dynmesh_edit *edit;
    bench_ok(dynmesh_create(&desc, &mesh, NULL));
    bench_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    bench_ok(dynmesh_edit_reserve(edit, terrain.vertex_count + ROOM_FOR_TRIANGLES / 2,
                                  terrain.index_count + ROOM_FOR_TRIANGLES * 3));
    bench_ok(dynmesh_edit_commit(edit, NULL));
    free(normals);
    geometry_free(&terrain);
    return mesh;
}

static studio studio_create(uint32_t side) {
    studio s = {.mesh = reserved_terrain(side), .gpu = mapped_gpu()};
    bench_ok(dynmesh_normals_create(NULL, &s.normals, NULL));
    const dynmesh_topology_desc desc = {.surface = dynmesh_normals_surface(s.normals)};
    bench_ok(dynmesh_topology_create(&desc, &s.topology, NULL));
    bench_ok(dynmesh_mirror_create(s.gpu, &(dynmesh_mirror_desc){.mesh = s.mesh}, &s.mirror, NULL));
    s.picker = picker_build(s.mesh);
    return s;
}

static void studio_destroy(studio *s) {
    dynmesh_gpu_destroy(s->gpu);
    dynmesh_picker_destroy(s->picker);
    dynmesh_topology_destroy(s->topology);
    dynmesh_normals_destroy(s->normals);
    dynmesh_destroy(s->mesh);
}

static dynmesh_hit aim(const studio *s, uint32_t dab) {
    uint32_t lane = dab / DABS_IN_A_LANE;
    uint32_t step = lane % 2 ? DABS_IN_A_LANE - 1 - dab % DABS_IN_A_LANE : dab % DABS_IN_A_LANE;
    const dynmesh_ray ray = {
        .origin = {10.1F + RADIUS * (float)step, 100, 10.2F + 2 * RADIUS * (float)lane},
        .direction = {0, -1, 0},
        .max_distance = FLT_MAX};
    dynmesh_hit hit;
    bench_ok(dynmesh_picker_cast_ray(s->picker, &ray, &hit, NULL));
    bench_require(hit.found);
    return hit;
}

static void raise_hill(dynmesh_edit *edit, const float *center,
                       const dynmesh_remesh_result *reached) {
    for (uint32_t i = 0; i < reached->vertex_count; i++) {
        float *p = dynmesh_edit_write_vertices(edit, 0, reached->vertices[i], 1);
        bench_require(p);
        float x = p[0] - center[0];
        float z = p[2] - center[2];
        float weight = 1 - (x * x + z * z) / (RADIUS * RADIUS);
        p[1] += 0.5F * weight * weight;
    }
}

static void make_dab(const studio *s, const dynmesh_hit *hit, double us[PARTS]) {
    const dynmesh_remesh_desc remesh = {
        .center = {hit->position[0], hit->position[1], hit->position[2]},
        .radius = RADIUS,
        .edge_length = EDGE_LENGTH,
        .max_operations = UINT32_MAX,
        .seed_triangles = &hit->triangle,
        .seed_count = 1};
    dynmesh_edit *edit;
    dynmesh_remesh_result reached;
    double clock[WHOLE + 1] = {bench_now_us()};
    bench_ok(dynmesh_edit_begin(s->mesh, &edit, NULL));
    bench_ok(dynmesh_topology_remesh(s->topology, edit, &remesh, &reached, NULL));
    clock[REMESH + 1] = bench_now_us();
    raise_hill(edit, remesh.center, &reached);
    bench_ok(dynmesh_normals_update(s->normals, edit, NULL, NULL));
    clock[MOVE_AND_NORMALS + 1] = bench_now_us();
    bench_ok(dynmesh_edit_commit(edit, NULL));
    clock[COMMIT + 1] = bench_now_us();
    picker_follow(s->picker, s->mesh);
    clock[SYNC + 1] = bench_now_us();
    bench_ok(dynmesh_gpu_flush(s->gpu, 0, NULL));
    clock[UPLOAD + 1] = bench_now_us();
    for (size_t part = 0; part < WHOLE; part++) {
        us[part] = clock[part + 1] - clock[part];
    }
    us[WHOLE] = clock[WHOLE] - clock[0];
    bench_require(reached.splits > 0);
}

static void verify_upload(const studio *s) {
    const dynmesh_snapshot *now = dynmesh_acquire(s->mesh);
    const mapped_buffers *copy = dynmesh_mirror_drawable(s->mirror)->handle;
    for (size_t stream = 0; stream < 2; stream++) {
        bench_require(
            !memcmp(copy->arrays[stream], now->vertices[stream], (size_t)now->vertex_count * 12));
    }
    bench_require(
        !memcmp(copy->arrays[DYNMESH_INDICES], now->indices, (size_t)now->index_count * 4));
    dynmesh_release(now);
}

static void compare_rays(const studio *s) {
    const char *name = "ray_time_after_remeshing_vs_fresh";
    if (bench_wanted(name)) {
        dynmesh_ray *rays = rays_over_terrain(SMALL_SIDE, RACE_RAYS);
        dynmesh_picker *fresh = picker_build(s->mesh);
        const ray_race t = race_rays(rays, s->picker, picker_cast, fresh);
        bench_report(name, t.ns[0] / t.ns[1], "%.0f ns, %.0f ns", t.ns[0], t.ns[1]);
        dynmesh_picker_destroy(fresh);
        free(rays);
    }
}

static void sculpt(uint32_t side, int run, timings *best) {
    studio s = studio_create(side);
    for (uint32_t dab = 0; dab < WARM_DABS + DABS; dab++) {
        const dynmesh_hit hit = aim(&s, dab);
        double us[PARTS];
        make_dab(&s, &hit, us);
        for (size_t part = 0; part < PARTS && dab >= WARM_DABS; part++) {
            double *kept = &best->us[part][dab - WARM_DABS];
            *kept = run ? fmin(*kept, us[part]) : us[part];
        }
    }
    verify_upload(&s);
    if (side == SMALL_SIDE && run == 0) {
        compare_rays(&s);
    }
    studio_destroy(&s);
}

static double median_of(const double *us, size_t count) {
    double sorted[DABS];
    return bench_percentile(memcpy(sorted, us, count * sizeof *us), count, 50);
}

static void report_worst(const char *name, const timings *t) {
    size_t worst = 0;
    for (size_t dab = 0; dab < DABS; dab++) {
        worst = t->us[WHOLE][dab] > t->us[WHOLE][worst] ? dab : worst;
    }
    double w[PARTS];
    double m[PARTS];
    for (size_t part = 0; part < PARTS; part++) {
        w[part] = t->us[part][worst];
        m[part] = median_of(t->us[part], DABS);
    }
    bench_report(name, w[WHOLE] / m[WHOLE],
                 "%.0f us, median %.0f us; worst/median of dab %zu: remesh %.0f/%.0f, move and "
                 "normals %.0f/%.0f, commit %.0f/%.0f, sync %.0f/%.0f, upload %.0f/%.0f",
                 w[WHOLE], m[WHOLE], worst, w[REMESH], m[REMESH], w[MOVE_AND_NORMALS],
                 m[MOVE_AND_NORMALS], w[COMMIT], m[COMMIT], w[SYNC], m[SYNC], w[UPLOAD], m[UPLOAD]);
}

void bench_topology(void) {
    bench_edges();
    bool large = bench_wanted("dab_time_4m_vs_64k") || bench_wanted("dab_worst_vs_median_4m");
    if (!large && !bench_wanted("dab_worst_vs_median_64k") &&
        !bench_wanted("ray_time_after_remeshing_vs_fresh")) {
        return;
    }
    timings *t = bench_allocate(2 * sizeof *t);
    for (int run = 0; run < RUNS; run++) {
        sculpt(SMALL_SIDE, run, &t[0]);
        if (large) {
            sculpt(LARGE_SIDE, run, &t[1]);
        }
    }
    double us[] = {median_of(t[0].us[WHOLE], EARLY_DABS), median_of(t[1].us[WHOLE], EARLY_DABS)};
    bench_report("dab_time_4m_vs_64k", us[1] / us[0], "%.0f us, %.0f us", us[1], us[0]);
    report_worst("dab_worst_vs_median_4m", &t[1]);
    report_worst("dab_worst_vs_median_64k", &t[0]);
    free(t);
}
