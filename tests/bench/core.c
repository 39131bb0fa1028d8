// The cost of a transaction, against what a program would do with plain arrays.
#include "box.h"
#include "brush.h"
#include "commits.h"
#include "groups.h"
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// ---- Whole updates -----------------------------------------------------------------------------

typedef struct update_work {
    geometry source;
    dynmesh_mesh *mesh;
    void *targets[2];
    size_t turn;
} update_work;

static void update_mesh(void *context) {
    update_work *w = context;
    bench_ok(dynmesh_update_vertices(w->mesh, 0, w->source.vertices, w->source.vertex_count, NULL));
}

static void copy_to_one(void *context) {
    update_work *w = context;
    memcpy(w->targets[0], w->source.vertices, geometry_vertex_bytes(&w->source));
}

// Keeping the last version whole takes a second destination, and so more of the cache.
static void copy_to_two(void *context) {
    update_work *w = context;
    memcpy(w->targets[w->turn++ % 2], w->source.vertices, geometry_vertex_bytes(&w->source));
}

static void whole_update(uint32_t side, uint32_t stride) {
    char name[64];
    snprintf(name, sizeof name, "update_vs_memcpy_stride%u_%u", stride, side * side);
    if (!bench_wanted(name)) {
        return;
    }
    update_work w = {.source = geometry_terrain(side, stride)};
    w.mesh = geometry_mesh(&w.source);
    w.source.vertices[1] = 100; // so that a lost update shows, in the bytes and in the bounds
    w.targets[0] = bench_allocate(geometry_vertex_bytes(&w.source));
    w.targets[1] = bench_allocate(geometry_vertex_bytes(&w.source));
    bench_task t[] = {{update_mesh, &w, 0}, {copy_to_one, &w, 0}, {copy_to_two, &w, 0}};
    bench_race(t, COUNT_OF(t));
    geometry_verify(&w.source, w.mesh);
    bench_report(name, t[0].us / t[1].us,
                 "%.2f us, memcpy %.2f us, to two destinations in turn %.2f us", t[0].us, t[1].us,
                 t[2].us);
    free(w.targets[0]);
    free(w.targets[1]);
    dynmesh_destroy(w.mesh);
    geometry_free(&w.source);
}

// ---- Strokes -----------------------------------------------------------------------------------

typedef struct stroke_work {
    geometry terrain;
    dynmesh_mesh *mesh;
    stroke_path path;
    dynmesh_bounds scanned;
} stroke_work;

static stroke_work start_strokes(uint32_t side, stroke_gait gait) {
    stroke_work w = {.terrain = geometry_terrain(side, 12), .path = stroke_path_start(side, gait)};
    w.mesh = geometry_mesh(&w.terrain);
    return w;
}

static void finish_strokes(stroke_work *w) {
    stroke_replay(&w->path, &w->terrain);
    geometry_verify(&w->terrain, w->mesh);
    dynmesh_destroy(w->mesh);
    geometry_free(&w->terrain);
}

static void stroke(void *context) {
    stroke_work *w = context;
    stroke_mesh(&w->path, w->mesh);
}

static void rescan(void *context) {
    stroke_work *w = context;
    bench_require(geometry_scan(&w->terrain, &w->scanned));
}

static void stroke_in_place(void *context) {
    stroke_work *w = context;
    stroke_geometry(&w->path, &w->terrain);
}

static void stroke_speedup(const char *name, stroke_gait gait) {
    if (!bench_wanted(name)) {
        return;
    }
    stroke_work w = start_strokes(1024, gait);
    stroke_work bare = {.terrain = geometry_terrain(1024, 12), .path = w.path};
    bench_task t[] = {{stroke, &w, 0}, {rescan, &w, 0}, {stroke_in_place, &bare, 0}};
    bench_race(t, COUNT_OF(t));
    finish_strokes(&w);
    geometry_free(&bare.terrain);
    bench_report(name, t[1].us / t[0].us, "%.2f us, rescan %.0f us, the writes alone %.2f us",
                 t[0].us, t[1].us, t[2].us);
}

static void stroke_scaling(const char *name, stroke_gait gait) {
    if (!bench_wanted(name)) {
        return;
    }
    stroke_work large = start_strokes(4096, gait);
    stroke_work small = start_strokes(256, gait);
    bench_task t[] = {{stroke, &large, 0}, {stroke, &small, 0}};
    bench_race(t, COUNT_OF(t));
    finish_strokes(&large);
    finish_strokes(&small);
    bench_report(name, t[0].us / t[1].us, "%.2f us, %.2f us", t[0].us, t[1].us);
}

// ---- Rebuilds ----------------------------------------------------------------------------------

typedef struct rebuild_work {
    geometry chunk;
    void *indices; // the chunk's, in the mesh's format
    size_t index_bytes;
    dynmesh_mesh *mesh;
    void *copies[2];
    void *standing[2];
} rebuild_work;

static void rebuild_mesh(void *context) {
    rebuild_work *w = context;
    dynmesh_edit *edit;
    bench_ok(dynmesh_rebuild_begin(w->mesh, &edit, NULL));
    dynmesh_edit_resize(edit, w->chunk.vertex_count, w->chunk.index_count);
    dynmesh_edit_copy_vertices(edit, 0, 0, w->chunk.vertex_count, w->chunk.vertices, 0);
    dynmesh_edit_copy_indices(edit, 0, w->chunk.index_count, w->indices);
    bench_ok(dynmesh_edit_commit(edit, NULL));
}

static void replace_copy(void **copy, const void *source, size_t size) {
    void *next = malloc(size);
    bench_require(next);
    memcpy(next, source, size);
    free(*copy);
    *copy = next;
}

static void rebuild_arrays(void *context) {
    rebuild_work *w = context;
    replace_copy(&w->copies[0], w->chunk.vertices, geometry_vertex_bytes(&w->chunk));
    replace_copy(&w->copies[1], w->indices, w->index_bytes);
}

// A second opinion, since memcpy's speed depends on the addresses that malloc happens to give.
static void refill_arrays(void *context) {
    rebuild_work *w = context;
    memcpy(w->standing[0], w->chunk.vertices, geometry_vertex_bytes(&w->chunk));
    memcpy(w->standing[1], w->indices, w->index_bytes);
}

static void *convert_indices(const geometry *g, dynmesh_index_format format) {
    void *indices = bench_allocate((size_t)g->index_count * format);
    for (size_t i = 0; i < g->index_count; i++) {
        if (format == DYNMESH_INDEX_16) {
            ((uint16_t *)indices)[i] = (uint16_t)g->indices[i];
        } else {
            ((uint32_t *)indices)[i] = g->indices[i];
        }
    }
    return indices;
}

static void chunk_rebuild(uint32_t stride, dynmesh_index_format format) {
    char name[64];
    snprintf(name, sizeof name, "rebuild_vs_malloc_memcpy_stride%u_index%u", stride, 8U * format);
    if (!bench_wanted(name)) {
        return;
    }
    rebuild_work w = {.chunk = geometry_quads(1000, stride)};
    w.indices = convert_indices(&w.chunk, format);
    w.index_bytes = (size_t)w.chunk.index_count * format;
    dynmesh_desc empty = {.layout = {.strides = {stride}, .index_format = format}};
    bench_ok(dynmesh_create(&empty, &w.mesh, NULL));
    w.standing[0] = bench_allocate(geometry_vertex_bytes(&w.chunk));
    w.standing[1] = bench_allocate(w.index_bytes);
    bench_task t[] = {{rebuild_mesh, &w, 0}, {rebuild_arrays, &w, 0}, {refill_arrays, &w, 0}};
    bench_race(t, COUNT_OF(t));

    geometry_verify(&w.chunk, w.mesh);
    const dynmesh_snapshot *now = dynmesh_acquire(w.mesh);
    bench_require(now->index_count == w.chunk.index_count);
    bench_require(memcmp(now->indices, w.copies[1], w.index_bytes) == 0);
    dynmesh_release(now);
    bench_report(name, t[0].us / t[1].us,
                 "%.2f us, malloc and memcpy %.2f us, aligned memcpy alone %.2f us", t[0].us,
                 t[1].us, t[2].us);
    for (int i = 0; i < 2; i++) {
        free(w.copies[i]);
        free(w.standing[i]);
    }
    free(w.indices);
    dynmesh_destroy(w.mesh);
    geometry_free(&w.chunk);
}

// ---- Memory ------------------------------------------------------------------------------------

static dynmesh_mesh *counted_mesh(const geometry *g, bench_heap *heap) {
    dynmesh_desc desc = geometry_desc(g);
    desc.allocator = bench_allocator(heap);
    dynmesh_mesh *mesh;
    bench_ok(dynmesh_create(&desc, &mesh, NULL));
    return mesh;
}

static void count_allocations(const char *name, void (*edit)(void *), void *context,
                              const bench_heap *heap) {
    enum { SETTLING = 4, COUNTED = 1000 };
    size_t before = 0;
    for (int i = 0; i < SETTLING + COUNTED; i++) {
        before = i == SETTLING ? heap->allocations : before;
        edit(context);
    }
    bench_report(name, (double)(heap->allocations - before), "in %d edits after %d", COUNTED,
                 SETTLING);
}

static void stroke_allocations(const char *name) {
    if (!bench_wanted(name)) {
        return;
    }
    bench_heap heap = {0};
    stroke_work w = {.terrain = geometry_terrain(1024, 12),
                     .path = stroke_path_start(1024, STROKE_DRAG)};
    w.mesh = counted_mesh(&w.terrain, &heap);
    count_allocations(name, stroke, &w, &heap);
    finish_strokes(&w);
}

static void update_allocations(const char *name) {
    if (!bench_wanted(name)) {
        return;
    }
    bench_heap heap = {0};
    update_work w = {.source = geometry_terrain(256, 12)};
    w.mesh = counted_mesh(&w.source, &heap);
    count_allocations(name, update_mesh, &w, &heap);
    dynmesh_destroy(w.mesh);
    geometry_free(&w.source);
}

static void created_memory(uint32_t side, bool indexed) {
    char name[64];
    snprintf(name, sizeof name, "created_memory_vs_data_%s_%u", indexed ? "indexed" : "points",
             side * side);
    if (!bench_wanted(name)) {
        return;
    }
    geometry terrain = geometry_terrain(side, 12);
    if (indexed) {
        geometry_add_triangles(&terrain, side);
    }
    bench_heap heap = {0};
    dynmesh_mesh *mesh = counted_mesh(&terrain, &heap);
    double data =
        (double)(geometry_vertex_bytes(&terrain) + terrain.index_count * sizeof(uint32_t));
    bench_report(name, (double)heap.live_bytes / data, "%zu bytes, data %.0f bytes",
                 heap.live_bytes, data);
    dynmesh_destroy(mesh);
    geometry_free(&terrain);
}

// ---- A round brush on a scanned model ----------------------------------------------------------

typedef struct dab_work {
    geometry model;
    dynmesh_mesh *mesh;
    round_brush brush;
} dab_work;

static void dab_mesh(void *context) {
    dab_work *w = context;
    brush_mesh(&w->brush, w->mesh);
}

static void reorder(dab_work *w) {
    bench_ok(dynmesh_reorder(w->mesh, 0, NULL, NULL));
    const dynmesh_snapshot *now = dynmesh_acquire(w->mesh);
    memcpy(w->model.vertices, now->vertices[0], geometry_vertex_bytes(&w->model));
    memcpy(w->model.indices, now->indices, w->model.index_count * sizeof(uint32_t));
    dynmesh_release(now);
}

static uint32_t changed_since(dynmesh_mesh *mesh, uint64_t version) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    uint32_t changed = 0;
    for (dynmesh_range r = {0, 0}; dynmesh_next_change(now, 0, version, &r);) {
        changed += r.count;
    }
    dynmesh_release(now);
    return changed;
}

static void report_dabs(dab_work *w, const char *time_name, const char *changed_name) {
    double moved = 0;
    double changed = 0;
    double changed_in_pairs = 0; // as a follower sees it that looks after every second dab
    for (size_t i = 0; i < BRUSH_DABS; i++) {
        uint64_t before = dynmesh_current_version(w->mesh);
        moved += brush_mesh(&w->brush, w->mesh);
        changed += changed_since(w->mesh, before);
        changed_in_pairs += i % 2 ? changed_since(w->mesh, before - 1) : 0;
    }
    bench_task task = {dab_mesh, w, 0};
    bench_race(&task, 1);
    brush_replay(&w->brush, &w->model);
    geometry_verify(&w->model, w->mesh);
    bench_report(time_name, task.us, "to move %.0f of %u vertices", moved / BRUSH_DABS,
                 w->model.vertex_count);
    bench_report(changed_name, changed / moved, "one commit behind; %.2f two commits behind",
                 changed_in_pairs / moved);
}

static void bunny_brush(bool reordered, const char *label) {
    char time_name[64];
    char changed_name[64];
    snprintf(time_name, sizeof time_name, "bunny_brush_us_%s", label);
    snprintf(changed_name, sizeof changed_name, "bunny_changed_per_moved_%s", label);
    if (!bench_wanted(time_name) && !bench_wanted(changed_name)) {
        return;
    }
    dab_work w;
    const char *missing = geometry_bunny(&w.model);
    if (missing) {
        bench_skip(time_name, missing);
        bench_skip(changed_name, missing);
        return;
    }
    w.mesh = geometry_mesh(&w.model);
    if (reordered) {
        reorder(&w);
    }
    brush_start(&w.model, &w.brush);
    report_dabs(&w, time_name, changed_name);
    brush_free(&w.brush);
    dynmesh_destroy(w.mesh);
    geometry_free(&w.model);
}

// ---- Cloth -------------------------------------------------------------------------------------

// A solver's particle: position, previous position, velocity, mass and padding.
#define PARTICLE_FLOATS 12U

typedef struct cloth_work {
    geometry particles;
    geometry gathered;
    dynmesh_bounds measured;
    dynmesh_mesh *mesh;
} cloth_work;

static void cloth_to_mesh(void *context) {
    cloth_work *w = context;
    dynmesh_edit *edit;
    bench_ok(dynmesh_edit_begin(w->mesh, &edit, NULL));
    dynmesh_edit_copy_vertices(edit, 0, 0, w->particles.vertex_count, w->particles.vertices,
                               w->particles.stride);
    bench_ok(dynmesh_edit_commit(edit, NULL));
}

static void gather(void *context) {
    cloth_work *w = context;
    const float *from = w->particles.vertices;
    float *to = w->gathered.vertices;
    for (size_t i = 0, count = w->particles.vertex_count; i < count; i++) {
        memcpy(to + 3 * i, from + PARTICLE_FLOATS * i, 3 * sizeof(float));
    }
}

static void gather_and_measure(void *context) {
    cloth_work *w = context;
    const float *from = w->particles.vertices;
    float *to = w->gathered.vertices;
    dynmesh_bounds box = BOX_EMPTY;
    for (size_t i = 0, count = w->particles.vertex_count; i < count; i++) {
        bench_require(box_add(&box, from + PARTICLE_FLOATS * i));
        memcpy(to + 3 * i, from + PARTICLE_FLOATS * i, 3 * sizeof(float));
    }
    w->measured = box;
}

static void cloth_update(const char *plain_name, const char *measuring_name) {
    if (!bench_wanted(plain_name) && !bench_wanted(measuring_name)) {
        return;
    }
    cloth_work w = {.particles = geometry_terrain(256, PARTICLE_FLOATS * sizeof(float)),
                    .gathered = geometry_terrain(256, 12)};
    memset(w.gathered.vertices, 0, geometry_vertex_bytes(&w.gathered));
    w.mesh = geometry_mesh(&w.gathered);
    bench_task t[] = {{cloth_to_mesh, &w, 0}, {gather, &w, 0}, {gather_and_measure, &w, 0}};
    bench_race(t, COUNT_OF(t));
    geometry_verify(&w.gathered, w.mesh);
    bench_report(plain_name, t[0].us / t[1].us, "%.1f us, gather %.1f us; %u particles of %u bytes",
                 t[0].us, t[1].us, w.particles.vertex_count, w.particles.stride);
    bench_report(measuring_name, t[0].us / t[2].us, "%.1f us, gather, check and measure %.1f us",
                 t[0].us, t[2].us);
    dynmesh_destroy(w.mesh);
    geometry_free(&w.particles);
    geometry_free(&w.gathered);
}

void bench_core(void) {
    whole_update(64, 12);
    whole_update(64, 32);
    whole_update(256, 12);
    whole_update(256, 32);
    whole_update(1024, 12);
    whole_update(1024, 32);
    stroke_speedup("stroke_speedup_vs_rescan", STROKE_DRAG);
    stroke_speedup("jump_speedup_vs_rescan", STROKE_JUMP);
    stroke_scaling("stroke_time_4096_vs_256", STROKE_DRAG);
    stroke_scaling("jump_time_4096_vs_256", STROKE_JUMP);
    bench_commits();
    chunk_rebuild(12, DYNMESH_INDEX_32);
    chunk_rebuild(32, DYNMESH_INDEX_32);
    chunk_rebuild(32, DYNMESH_INDEX_16);
    stroke_allocations("steady_stroke_allocations");
    update_allocations("steady_update_allocations");
    created_memory(2, true);
    created_memory(64, true);
    created_memory(1024, true);
    created_memory(1024, false);
    bunny_brush(false, "file_order");
    bunny_brush(true, "reordered");
    cloth_update("cloth_vs_gather", "cloth_vs_measuring_gather");
}
