// The picker against Embree: building, following strokes, single rays and memory.
#include "peer.h"
#include "subject.h"

enum { BUILD, BYTES, SYNC, RAYS, FIGURES };

#define TILE_CELLS 64.0F
#define CLOTH_SIDE 256U

#ifdef BENCH_HAS_EMBREE

#include "brush.h"

#include <stdlib.h>

// Each side makes the same edits on its own copy, at its own pace.
typedef struct duel {
    const subject *subject;
    bool tiled;
    dynmesh_mesh *mesh;
    dynmesh_picker *picker;
    stroke_path our_path;
    round_brush our_brush;
    peer *embree;
    stroke_path their_path;
    round_brush their_brush; // borrows our_brush's lists
    size_t lead;             // our edits, less theirs
} duel;

static void drop_ours(void *context) {
    duel *d = context;
    dynmesh_picker_destroy(d->picker);
}

static void build_ours(void *context) {
    duel *d = context;
    d->picker = picker_build(d->mesh);
}

static void drop_theirs(void *context) {
    peer_unbuild(((duel *)context)->embree);
}

static void build_theirs(void *context) {
    peer_build(((duel *)context)->embree);
}

static void edit_ours(void *context) {
    duel *d = context;
    if (d->subject->side) {
        stroke_mesh(&d->our_path, d->mesh);
    } else {
        brush_mesh(&d->our_brush, d->mesh);
    }
    d->lead++;
}

static void sync_ours(void *context) {
    duel *d = context;
    picker_follow(d->picker, d->mesh);
}

// Touches the cells on all sides of a stroke's vertices, of a terrain `cells` wide.
static void touch_square(peer *embree, uint32_t cells, uint32_t column, uint32_t row) {
    for (uint32_t z = row ? row - 1 : 0; z < row + STROKE_SIDE && z < cells; z++) {
        for (uint32_t x = column ? column - 1 : 0; x < column + STROKE_SIDE && x < cells; x++) {
            peer_touch_triangles(embree, &(uint32_t){2 * (z * cells + x)}, 1);
        }
    }
}

static void edit_theirs(void *context) {
    duel *d = context;
    if (d->subject->side) {
        stroke_geometry(&d->their_path, peer_geometry(d->embree));
        const float *corner = d->their_path.place;
        touch_square(d->embree, d->subject->side - 1, (uint32_t)corner[0], (uint32_t)corner[1]);
    } else {
        brush_geometry(&d->their_brush, peer_geometry(d->embree));
        peer_touch_all(d->embree);
    }
    d->lead--;
}

static void refit_theirs(void *context) {
    peer_refit(((duel *)context)->embree);
}

static void duel_builds(duel *d, const figure *f) {
    bench_step t[] = {{.prepare = drop_ours, .run = build_ours, .context = d, .runs = 1},
                      {.prepare = drop_theirs, .run = build_theirs, .context = d, .runs = 1}};
    bench_race_steps(t, COUNT_OF(t), d->subject->side ? 3 : 11);
    bench_report(f->name, t[0].us / t[1].us, "%.1f ms, Embree %.1f ms", t[0].us / 1e3,
                 t[1].us / 1e3);
}

static void duel_syncs(duel *d, const figure *f) {
    size_t refits = d->tiled ? 64 : d->subject->side ? 2 : 16;
    bench_step t[] = {{.prepare = edit_ours, .run = sync_ours, .context = d, .runs = BRUSH_DABS},
                      {.prepare = edit_theirs, .run = refit_theirs, .context = d, .runs = refits}};
    bench_race_steps(t, COUNT_OF(t), 11);
    while (d->lead > 0) {
        edit_theirs(d);
    }
    refit_theirs(d);
    geometry_verify(peer_geometry(d->embree), d->mesh);
    race_rays(d->subject->rays, d->picker, peer_cast, d->embree); // for its check of the answers
    bench_report(f->name, t[1].us / t[0].us, "%.1f us, Embree %.0f us; ours at worst %.0f us",
                 t[0].us, t[1].us, t[0].worst_us);
}

static void duel_rays(const duel *d, const figure *f) {
    ray_race race = race_rays(d->subject->rays, d->picker, peer_cast, d->embree);
    bench_report(
        f->name, race.ns[0] / race.ns[1],
        "%.0f ns, Embree %.0f ns (rtcIntersect1, not robust); %zu rays, each once, %.1f%% hit",
        race.ns[0], race.ns[1], RACE_RAYS, race.hit_share);
}

static void report_bytes(const duel *d, const figure *f) {
    const geometry *model = &d->subject->model;
    double triangles = model->index_count / 3.0;
    bench_report(f->name, (double)peer_bytes(d->embree) / triangles,
                 "by its memory monitor, and it reads %.1f more in shared buffers",
                 (double)geometry_vertex_bytes(model) / triangles + 3 * sizeof(uint32_t));
}

static void run_duel(const subject *s, bool tiled, const figure *figures) {
    duel d = {.subject = s, .tiled = tiled, .mesh = geometry_mesh(&s->model)};
    d.embree = peer_create(&s->model, (peer_desc){.tile_size = tiled ? TILE_CELLS : 0});
    if (s->side) {
        d.our_path = d.their_path = stroke_path_start(s->side, STROKE_DRAG);
    } else {
        brush_start(&s->model, &d.our_brush);
        d.their_brush = d.our_brush;
    }
    build_ours(&d);
    build_theirs(&d);
    report_bytes(&d, &figures[BYTES]);
    if (bench_wanted(figures[BUILD].name)) {
        duel_builds(&d, &figures[BUILD]);
    }
    if (bench_wanted(figures[RAYS].name)) {
        duel_rays(&d, &figures[RAYS]);
    }
    if (bench_wanted(figures[SYNC].name)) {
        duel_syncs(&d, &figures[SYNC]);
    }
    brush_free(&d.our_brush);
    peer_destroy(d.embree);
    dynmesh_picker_destroy(d.picker);
    dynmesh_destroy(d.mesh);
}

// ---- Cloth -------------------------------------------------------------------------------------

typedef struct cloth_duel {
    geometry pose;
    size_t our_frames, their_frames;
    dynmesh_mesh *mesh;
    dynmesh_picker *picker;
    peer *embree;
} cloth_duel;

// A wave that travels across the cloth, and moves every vertex in every frame.
static void wave(geometry *pose, size_t frame) {
    for (size_t i = 0; i < pose->vertex_count; i++) {
        float *p = geometry_vertex(pose, i);
        p[1] = 8 * sinf(0.05F * p[0] + 0.03F * p[2] + 0.1F * (float)frame);
    }
}

static void wave_ours(void *context) {
    cloth_duel *d = context;
    wave(&d->pose, ++d->our_frames);
    bench_ok(dynmesh_update_vertices(d->mesh, 0, d->pose.vertices, d->pose.vertex_count, NULL));
}

static void wave_theirs(void *context) {
    cloth_duel *d = context;
    wave(peer_geometry(d->embree), ++d->their_frames);
    peer_touch_all(d->embree);
}

static void sync_cloth(void *context) {
    cloth_duel *d = context;
    picker_follow(d->picker, d->mesh);
}

static void refit_cloth(void *context) {
    peer_refit(((cloth_duel *)context)->embree);
}

static void duel_cloth(const char *name) {
    cloth_duel d = {.pose = geometry_terrain(CLOTH_SIDE, 12)};
    geometry_add_triangles(&d.pose, CLOTH_SIDE);
    d.mesh = geometry_mesh(&d.pose);
    d.picker = picker_build(d.mesh);
    d.embree = peer_create(&d.pose, (peer_desc){0});
    peer_build(d.embree);
    bench_step t[] = {{.prepare = wave_ours, .run = sync_cloth, .context = &d, .runs = 4},
                      {.prepare = wave_theirs, .run = refit_cloth, .context = &d, .runs = 4}};
    bench_race_steps(t, COUNT_OF(t), 15);
    geometry_verify(peer_geometry(d.embree), d.mesh);
    dynmesh_ray *rays = rays_over_terrain(CLOTH_SIDE, RACE_RAYS);
    race_rays(rays, d.picker, peer_cast, d.embree); // for its check of the answers
    bench_report(name, t[0].us / t[1].us, "%.0f us, Embree %.0f us; %u vertices, all moved",
                 t[0].us, t[1].us, d.pose.vertex_count);
    free(rays);
    peer_destroy(d.embree);
    dynmesh_picker_destroy(d.picker);
    dynmesh_destroy(d.mesh);
    geometry_free(&d.pose);
}

// ---- Figures -----------------------------------------------------------------------------------

static void versus(const subject *s, bool tiled) {
    const figure figures[FIGURES] = {
        [BUILD] = figure_of(s, "build_time_vs_" PEER_NAME),
        [BYTES] = figure_of(s, PEER_NAME "_bytes_per_triangle"),
        [SYNC] = figure_of(s, "sync_speedup_vs_" PEER_NAME "_refit"),
        [RAYS] = figure_of(s, "ray_time_vs_" PEER_NAME),
    };
    bool due = false;
    for (size_t i = 0; i < FIGURES; i++) {
        due |= figure_due(&figures[i], s->missing);
    }
    if (due) {
        run_duel(s, tiled, figures);
    }
}

void bench_versus_embree(const subject *s) {
    versus(s, false);
    if (!s->side) {
        return;
    }
    subject tiled = *s;
    tiled.suffix = "_tiled";
    versus(&tiled, true);
    const char *cloth = "cloth_sync_vs_" PEER_NAME "_refit";
    if (bench_wanted(cloth)) {
        duel_cloth(cloth);
    }
}

#else

void bench_versus_embree(const subject *s) {
    bench_skip(figure_of(s, "ray_time_vs_embree").name, "built without Embree 3");
}

#endif
