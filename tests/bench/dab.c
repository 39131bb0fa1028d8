// A whole dab of a sculpting brush: the write, bounds, normals, picking and the upload.
#include "groups.h"
#include "subject.h"

#ifdef BENCH_HAS_EMBREE

#include "box.h"
#include "by_hand.h"
#include "mapped_gpu.h"

#include <dynmesh/normals.h>
#include <stdlib.h>
#include <string.h>

#define HILL_HEIGHT 0.05F
// Small tiles are quick to refit, but Embree rebuilds the tree above all the tiles at each commit.
// Both smaller and larger tiles than these are slower.
#define TERRAIN_TILE 32.0F // cells
#define BUNNY_TILE 0.09F   // of its width

typedef struct library_mesh {
    dynmesh_mesh *mesh;
    dynmesh_normals *normals;
    dynmesh_picker *picker;
    dynmesh_gpu *gpu;
    dynmesh_mirror *mirror;
} library_mesh;

// One of the three sides. Each makes the same dabs on its own copy, at its own pace.
typedef struct sculptor {
    stroke_path path;  // on the terrain
    round_brush brush; // on the bunny
    dab next;
    size_t dabs;
    bool picks;
    library_mesh library;
    hand_mesh hand;
} sculptor;

enum { OURS, CAREFUL, NAIVE, SIDES };

// ---- The three sides ---------------------------------------------------------------------------

static library_mesh library_create(const geometry *model, const float *normals) {
    library_mesh m;
    const dynmesh_desc desc = geometry_lit_desc(model, normals);
    bench_ok(dynmesh_create(&desc, &m.mesh, NULL));
    bench_ok(dynmesh_normals_create(NULL, &m.normals, NULL));
    m.gpu = mapped_gpu();
    bench_ok(dynmesh_mirror_create(m.gpu, &(dynmesh_mirror_desc){.mesh = m.mesh}, &m.mirror, NULL));
    m.picker = picker_build(m.mesh);
    return m;
}

static void library_destroy(library_mesh *m) {
    dynmesh_gpu_destroy(m->gpu);
    dynmesh_picker_destroy(m->picker);
    dynmesh_normals_destroy(m->normals);
    dynmesh_destroy(m->mesh);
}

static void choose_dab(void *context) {
    sculptor *s = context;
    if (s->path.side) {
        stroke_list(&s->path, HILL_HEIGHT, &s->next);
    } else {
        brush_list(&s->brush, &s->next);
    }
    s->dabs++;
}

static void dab_with_dynmesh(void *context) {
    sculptor *s = context;
    dynmesh_edit *edit;
    bench_ok(dynmesh_edit_begin(s->library.mesh, &edit, NULL));
    dab_edit(&s->next, edit);
    bench_ok(dynmesh_normals_update(s->library.normals, edit, NULL, NULL));
    bench_ok(dynmesh_edit_commit(edit, NULL));
    if (s->picks) {
        picker_follow(s->library.picker, s->library.mesh);
    }
    bench_ok(dynmesh_gpu_flush(s->library.gpu, 0, NULL));
}

static void dab_carefully(void *context) {
    sculptor *s = context;
    hand_dab_carefully(&s->hand, &s->next, s->picks);
}

static void dab_naively(void *context) {
    sculptor *s = context;
    hand_dab_naively(&s->hand, &s->next, s->picks);
}

// The naive side is too slow to make as many dabs, but its last one redoes everything.
static void catch_up(sculptor *naive, size_t dabs) {
    for (choose_dab(naive); naive->dabs < dabs; choose_dab(naive)) {
        dab_raise(&naive->next, naive->hand.model.vertices);
    }
    dab_naively(naive);
}

// ---- The race ----------------------------------------------------------------------------------

static void verify_uploads(const mapped_buffers *a, const uploaded *b, const geometry *model) {
    bench_require(memcmp(a->arrays[0], b->streams[0], geometry_vertex_bytes(model)) == 0);
    for (size_t i = 0; i < 3 * (size_t)model->vertex_count; i++) {
        bench_require(fabsf(((const float *)a->arrays[1])[i] - b->streams[1][i]) < 1e-4F);
    }
}

static void verify_sides(const sculptor *sides, const subject *s) {
    const library_mesh *ours = &sides[OURS].library;
    const dynmesh_drawable *drawn = dynmesh_mirror_drawable(ours->mirror);
    const dynmesh_bounds *exact = &sides[NAIVE].hand.bounds;
    const dynmesh_bounds *grown = &sides[CAREFUL].hand.bounds;
    bench_require(drawn && box_equal(&drawn->bounds, exact));
    for (int axis = 0; axis < 3; axis++) {
        bench_require(grown->min[axis] <= exact->min[axis] && grown->max[axis] >= exact->max[axis]);
    }
    for (size_t side = CAREFUL; side < SIDES; side++) {
        verify_uploads(drawn->handle, &sides[side].hand.gpu, &s->model);
        if (sides[side].picks) { // for its check of the answers
            race_rays(s->rays, ours->picker, peer_cast, sides[side].hand.embree);
        }
    }
}

// `figures` are against the careful side, and then the naive.
static void race_dabs(sculptor *sides, const subject *s, bool picks, const figure *figures) {
    if (!bench_wanted(figures[0].name) && !bench_wanted(figures[1].name)) {
        return;
    }
    for (size_t side = 0; side < SIDES; side++) {
        sides[side].picks = picks;
    }
    size_t runs = picks ? BRUSH_DABS / 2 : BRUSH_DABS;
    bench_step t[] = {
        {.prepare = choose_dab, .run = dab_with_dynmesh, .context = &sides[OURS], .runs = runs},
        {.prepare = choose_dab, .run = dab_carefully, .context = &sides[CAREFUL], .runs = runs},
        {.prepare = choose_dab,
         .run = dab_naively,
         .context = &sides[NAIVE],
         .runs = s->side ? 1 : 8},
    };
    bench_race_steps(t, COUNT_OF(t), 9);
    catch_up(&sides[NAIVE], sides[OURS].dabs);
    verify_sides(sides, s);
    bench_report(figures[0].name, t[CAREFUL].us / t[OURS].us, "%.1f us, careful %.1f us",
                 t[OURS].us, t[CAREFUL].us);
    bench_report(figures[1].name, t[NAIVE].us / t[OURS].us, "%.1f us, naive %.0f us", t[OURS].us,
                 t[NAIVE].us);
}

static float tile_size(const subject *s) {
    dynmesh_bounds box;
    bench_require(geometry_scan(&s->model, &box));
    return s->side ? TERRAIN_TILE : BUNNY_TILE * (box.max[0] - box.min[0]);
}

static void measure(const subject *s) {
    const figure figures[] = {
        figure_of(s, "dab_speedup_vs_careful" PEER_SUFFIX),
        figure_of(s, "dab_speedup_vs_naive" PEER_SUFFIX),
        figure_of(s, "dab_without_picking_speedup_vs_careful"),
        figure_of(s, "dab_without_picking_speedup_vs_naive"),
    };
    // Without picking, Embree's version makes no difference.
    size_t count = PEER_SUFFIX[0] ? 2 : COUNT_OF(figures);
    bool due = false;
    for (size_t i = 0; i < count; i++) {
        due |= figure_due(&figures[i], s->missing);
    }
    if (!due) {
        return;
    }
    sculptor *sides = bench_allocate(SIDES * sizeof *sides);
    if (s->side) {
        sides[OURS].path = stroke_path_start(s->side, STROKE_DRAG);
    } else {
        brush_start(&s->model, &sides[OURS].brush);
    }
    sides[CAREFUL] = sides[NAIVE] = sides[OURS];
    sides[CAREFUL].hand = hand_create(&s->model, tile_size(s));
    sides[NAIVE].hand = hand_create(&s->model, 0);
    sides[OURS].library = library_create(&s->model, sides[NAIVE].hand.normals);
    for (size_t i = 0; i < count; i += 2) {
        race_dabs(sides, s, i == 0, &figures[i]);
    }
    library_destroy(&sides[OURS].library);
    hand_destroy(&sides[CAREFUL].hand);
    hand_destroy(&sides[NAIVE].hand);
    brush_free(&sides[OURS].brush);
    free(sides);
}

void bench_dab(void) {
    subject_each(measure);
}

#else

void bench_dab(void) {
    bench_skip("dab_speedup_vs_careful", "built without Embree 3");
}

#endif
