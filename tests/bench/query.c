// Picking and normals: the subjects, and the picker's figures that need no peer.
#include "brush.h"
#include "churn.h"
#include "groups.h"
#include "subject.h"

#define AGING_STROKES 10000
#define HILL_HEIGHT 3.0F // cells a stroke, and about 8 strokes pass over a point of the path

static void raise_hills(dynmesh_mesh *mesh, dynmesh_picker *picker) {
    stroke_path path = stroke_path_start(TERRAIN_SIDE, STROKE_DRAG);
    while (path.strokes < AGING_STROKES) {
        dynmesh_edit *edit;
        bench_ok(dynmesh_edit_begin(mesh, &edit, NULL));
        stroke_hill(&path, edit, HILL_HEIGHT);
        bench_ok(dynmesh_edit_commit(edit, NULL));
        picker_follow(picker, mesh);
    }
}

static void aging(const subject *terrain) {
    const char *name = "ray_time_after_strokes_vs_fresh";
    if (!bench_wanted(name)) {
        return;
    }
    dynmesh_mesh *mesh = geometry_mesh(&terrain->model);
    dynmesh_picker *aged = picker_build(mesh);
    raise_hills(mesh, aged);
    dynmesh_picker *fresh = picker_build(mesh);
    ray_race race = race_rays(terrain->rays, aged, picker_cast, fresh);
    dynmesh_picker_counters counters = dynmesh_picker_get_counters(aged);
    bench_require(counters.builds == 1);
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    bench_report(name, race.ns[0] / race.ns[1],
                 "%.0f ns, fresh %.0f ns; %d strokes, hills up to %.0f cells", race.ns[0],
                 race.ns[1], AGING_STROKES, (double)now->bounds.max[1]);
    dynmesh_release(now);
    dynmesh_picker_destroy(fresh);
    dynmesh_picker_destroy(aged);
    dynmesh_destroy(mesh);
}

static void memory(const subject *s) {
    figure f = figure_of(s, "picker_bytes_per_triangle");
    if (!figure_due(&f, s->missing)) {
        return;
    }
    bench_heap heap = {0};
    dynmesh_picker_desc desc = {.allocator = bench_allocator(&heap)};
    dynmesh_picker *picker;
    bench_ok(dynmesh_picker_create(&desc, &picker, NULL));
    dynmesh_mesh *mesh = geometry_mesh(&s->model);
    picker_follow(picker, mesh);
    bench_report(f.name, 3.0 * (double)heap.live_bytes / s->model.index_count,
                 "%u triangles, with its own copy of the positions", s->model.index_count / 3);
    dynmesh_picker_destroy(picker);
    dynmesh_destroy(mesh);
}

static void measure(const subject *s) {
    bench_versus_embree(s);
    memory(s);
    bench_normals(s);
    if (s->side) {
        bench_tangents(s);
        bench_changing_normals();
        aging(s);
    } else {
        bench_churn(s->missing ? NULL : &s->model, s->rays);
    }
}

void bench_query(void) {
    subject_each(measure);
}
