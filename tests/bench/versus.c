// The picker against Embree: building, following strokes, single rays and memory.
#include "subject.h"

enum { BUILD, BYTES, SYNC, RAYS, FIGURES };

#ifdef BENCH_HAS_EMBREE

#include "brush.h"
#include "peer.h"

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

static void edit_theirs(void *context) {
    duel *d = context;
    if (d->subject->side) {
        stroke_geometry(&d->their_path, peer_geometry(d->embree));
        const float *corner = d->their_path.place;
        peer_touch_square(d->embree, (uint32_t)corner[0], (uint32_t)corner[1], STROKE_SIDE);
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
    bench_report(f->name, t[1].us / t[0].us,
                 "%.1f us, at worst %.0f us, Embree %.0f us (%s" PEER_SETUP ")", t[0].us,
                 t[0].worst_us, t[1].us, d->tiled ? "only the touched tiles of 64x64 cells, " : "");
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
    d.embree = peer_create(&s->model, (peer_desc){.tiled_side = tiled ? s->side : 0});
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

#endif

void bench_versus_embree(const subject *s, bool tiled) {
    const figure figures[FIGURES] = {
        [BUILD] = figure_of(s, "build_time_vs_embree"),
        [BYTES] = figure_of(s, "embree_bytes_per_triangle"),
        [SYNC] = figure_of(s, "sync_speedup_vs_embree_refit"),
        [RAYS] = figure_of(s, "ray_time_vs_embree"),
    };
#ifdef BENCH_HAS_EMBREE
    bool due = false;
    for (size_t i = 0; i < FIGURES; i++) {
        due |= figure_due(&figures[i], s->missing);
    }
    if (due) {
        run_duel(s, tiled, figures);
    }
#else
    (void)tiled;
    for (size_t i = 0; i < FIGURES; i++) {
        bench_skip(figures[i].name, "built without Embree 3");
    }
#endif
}
