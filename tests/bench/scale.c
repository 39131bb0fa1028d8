// Growth: each job at a usual size and at ten times that, in time and in peak memory.
#include "counting_gpu.h"
#include "geometry.h"
#include "groups.h"
#include "harness.h"
#include "support/random.h"

#include <dynmesh/normals.h>
#include <dynmesh/patch.h>
#include <dynmesh/world.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 5, STRIDE = 24 };

typedef struct job {
    uint32_t count; // of vertices, meshes or chunks
    geometry terrain;
    dynmesh_mesh *mesh; // of the terrain, and not counted in the job's memory
    dynmesh_mesh **meshes;
    dynmesh_allocator allocator;
    bench_heap heap;
} job;

// ---- One large mesh ----------------------------------------------------------------------------

static dynmesh_mesh *terrain_mesh(const job *j, dynmesh_allocator allocator) {
    dynmesh_desc desc = geometry_desc(&j->terrain);
    desc.layout.attributes[0] = (dynmesh_attribute){DYNMESH_NORMAL, .offset = 12};
    desc.allocator = allocator;
    dynmesh_mesh *mesh;
    bench_ok(dynmesh_create(&desc, &mesh, NULL));
    return mesh;
}

static void plain_copy(void *context) {
    job *j = context;
    const void *arrays[2] = {j->terrain.vertices, j->terrain.indices};
    const size_t sizes[2] = {geometry_vertex_bytes(&j->terrain),
                             j->terrain.index_count * sizeof(uint32_t)};
    void *copies[2];
    for (int i = 0; i < 2; i++) {
        copies[i] = j->allocator.allocate(&j->heap, sizes[i], 64);
        bench_require(copies[i]);
        bench_keep(memcpy(copies[i], arrays[i], sizes[i]));
    }
    for (int i = 0; i < 2; i++) {
        j->allocator.deallocate(&j->heap, copies[i], sizes[i]);
    }
}

static void create(void *context) {
    const job *j = context;
    dynmesh_destroy(terrain_mesh(j, j->allocator));
}

// A triangle at a time, with a submesh for every fourth.
static void append(void *context) {
    const job *j = context;
    dynmesh_mesh *mesh;
    dynmesh_edit *edit;
    uint32_t part_count = j->count / 12;
    dynmesh_submesh *parts = bench_allocate(part_count * sizeof *parts);
    bench_ok(dynmesh_create(&(dynmesh_desc){.allocator = j->allocator}, &mesh, NULL));
    bench_ok(dynmesh_rebuild_begin(mesh, &edit, NULL));
    for (uint32_t i = 0; i < part_count * 4; i++) {
        float *xyz = dynmesh_edit_append_vertices(edit, 3, &parts[i / 4].first);
        bench_require(xyz);
        xyz[0] = (float)i;
        parts[i / 4].count = 3;
    }
    dynmesh_edit_set_submeshes(edit, parts, part_count);
    bench_ok(dynmesh_edit_commit(edit, NULL));
    dynmesh_destroy(mesh);
    free(parts);
}

// One vertex in 16, at random, with a call each.
static void scatter(void *context) {
    const job *j = context;
    dynmesh_mesh *mesh = terrain_mesh(j, j->allocator);
    rng random = {1};
    for (int commit = 0; commit < 3; commit++) {
        dynmesh_edit *edit;
        bench_ok(dynmesh_edit_begin(mesh, &edit, NULL));
        for (uint32_t i = 0; i < j->count / 16; i++) {
            float *xyz = dynmesh_edit_write_vertices(edit, 0, random_below(&random, j->count), 1);
            bench_require(xyz);
            xyz[1]++;
        }
        bench_ok(dynmesh_edit_commit(edit, NULL));
    }
    dynmesh_destroy(mesh);
}

static void reorder(void *context) {
    const job *j = context;
    dynmesh_mesh *mesh = terrain_mesh(j, j->allocator);
    bench_ok(dynmesh_reorder(mesh, 0, NULL, NULL));
    dynmesh_destroy(mesh);
}

static void build_picker(void *context) {
    const job *j = context;
    dynmesh_picker *picker;
    bench_ok(
        dynmesh_picker_create(&(dynmesh_picker_desc){.allocator = j->allocator}, &picker, NULL));
    const dynmesh_snapshot *now = dynmesh_acquire(j->mesh);
    bench_ok(dynmesh_picker_sync(picker, now, NULL, NULL));
    dynmesh_release(now);
    dynmesh_picker_destroy(picker);
}

static void weld_normals(void *context) {
    const job *j = context;
    dynmesh_normals *normals;
    dynmesh_edit *edit;
    const dynmesh_normals_desc desc = {.weld = true, .allocator = j->allocator};
    bench_ok(dynmesh_normals_create(&desc, &normals, NULL));
    bench_ok(dynmesh_edit_begin(j->mesh, &edit, NULL));
    bench_ok(dynmesh_normals_update(normals, edit, NULL, NULL));
    dynmesh_edit_abort(edit);
    dynmesh_normals_destroy(normals);
}

static void save_and_load(void *context) {
    const job *j = context;
    dynmesh_patcher *patcher;
    dynmesh_patch patch;
    dynmesh_mesh *loaded;
    const dynmesh_patcher_desc desc = {.allocator = j->allocator};
    const dynmesh_load_desc load = {.allocator = j->allocator};
    const dynmesh_snapshot *now = dynmesh_acquire(j->mesh);
    bench_ok(dynmesh_patcher_create(&desc, &patcher, NULL));
    bench_ok(dynmesh_patch_write(patcher, NULL, now, &patch, NULL));
    bench_ok(dynmesh_patch_load(patcher, patch.bytes, patch.size, &load, &loaded, NULL, NULL));
    dynmesh_release(now);
    dynmesh_destroy(loaded);
    dynmesh_patcher_destroy(patcher);
}

// ---- Many small meshes -------------------------------------------------------------------------

static void create_meshes(const job *j) {
    static const float triangle[9] = {0, 0, 0, 1, 0, 0, 0, 0, 1};
    const dynmesh_desc desc = {
        .vertices = {triangle}, .vertex_count = 3, .allocator = j->allocator};
    for (uint32_t i = 0; i < j->count; i++) {
        bench_ok(dynmesh_create(&desc, &j->meshes[i], NULL));
    }
}

static void destroy_meshes(const job *j) {
    for (uint32_t i = 0; i < j->count; i++) {
        dynmesh_destroy(j->meshes[i]);
    }
}

static void commit_meshes(const job *j) {
    dynmesh_edit **edits = bench_allocate(j->count * sizeof(void *));
    for (uint32_t i = 0; i < j->count; i++) {
        bench_ok(dynmesh_edit_begin(j->meshes[i], &edits[i], NULL));
        float *xyz = dynmesh_edit_write_vertices(edits[i], 0, 0, 1);
        bench_require(xyz);
        xyz[1]++;
    }
    bench_ok(dynmesh_edit_commit_all(edits, j->count, NULL));
    free(edits);
}

static void upload_group(void *context) {
    const job *j = context;
    size_t callbacks = 0;
    dynmesh_gpu *gpu = counting_gpu(&callbacks, j->allocator);
    dynmesh_group *group;
    bench_ok(dynmesh_group_create(gpu, &group, NULL));
    create_meshes(j);
    for (uint32_t i = 0; i < j->count; i++) {
        dynmesh_mirror *mirror;
        const dynmesh_mirror_desc desc = {.mesh = j->meshes[i], .group = group};
        bench_ok(dynmesh_mirror_create(gpu, &desc, &mirror, NULL));
    }
    bench_ok(dynmesh_gpu_flush(gpu, 0, NULL));
    commit_meshes(j);
    bench_ok(dynmesh_gpu_flush(gpu, 0, NULL));
    bench_require(dynmesh_gpu_get_counters(gpu).uploads == 2 * (uint64_t)j->count);
    dynmesh_gpu_destroy(gpu);
    destroy_meshes(j);
}

static void undo_meshes(void *context) {
    const job *j = context;
    dynmesh_history *history;
    const dynmesh_history_desc desc = {.allocator = j->allocator};
    bench_ok(dynmesh_history_create(&desc, &history, NULL));
    create_meshes(j);
    for (uint32_t i = 0; i < j->count; i++) {
        bench_ok(dynmesh_history_add_mesh(history, j->meshes[i], NULL));
    }
    commit_meshes(j);
    bench_ok(dynmesh_history_undo(history, NULL));
    bench_require(dynmesh_current_version(j->meshes[0]) == 2);
    dynmesh_history_destroy(history);
    destroy_meshes(j);
}

// ---- Many chunks -------------------------------------------------------------------------------

static dynmesh_status load_nothing(void *user, dynmesh_coord coord, void **data, size_t *size,
                                   dynmesh_error *error) {
    (void)user, (void)coord, (void)data, (void)size, (void)error;
    return DYNMESH_OK;
}

static dynmesh_status capture_nothing(void *user, const dynmesh_capture_args *args, void **input,
                                      dynmesh_error *error) {
    (void)user, (void)args, (void)input, (void)error;
    return DYNMESH_OK;
}

static dynmesh_status build_triangle(void *user, const dynmesh_build_args *args,
                                     dynmesh_error *error) {
    (void)user, (void)error;
    return dynmesh_edit_resize(args->edit, 3, 0);
}

static void fill_world(void *context) {
    const job *j = context;
    size_t callbacks = 0;
    const dynmesh_world_desc desc = {
        .host = {.load = load_nothing, .capture = capture_nothing, .build = build_triangle},
        .gpu = counting_gpu(&callbacks, j->allocator),
        .grid = DYNMESH_GRID_2D,
        .load_radius = (uint32_t)lround(sqrt(j->count / 3.1416)),
        // So that both sizes take as many frames.
        .max_jobs = j->count / 64,
        .max_loads_per_update = j->count / 16,
        .allocator = j->allocator,
    };
    dynmesh_world *world;
    bench_ok(dynmesh_world_create(&desc, &world, NULL));
    do {
        bench_ok(dynmesh_world_update(world, (const double[3]){0}, 1, NULL));
        bench_ok(dynmesh_gpu_flush(desc.gpu, 0, NULL));
    } while (dynmesh_world_get_counters(world).pending > 0);
    bench_require(dynmesh_world_get_counters(world).published > (uint64_t)j->count * 19 / 20);
    dynmesh_world_destroy(world);
    dynmesh_gpu_destroy(desc.gpu);
}

// ---- Comparing ---------------------------------------------------------------------------------

static const struct {
    const char *name;
    void (*run)(void *context);
    uint32_t count; // 0 for the terrain's vertices
} subjects[] = {
    {"plain_copy", plain_copy, 0}, {"create", create, 0},
    {"append", append, 0},         {"scatter", scatter, 0},
    {"reorder", reorder, 0},       {"picker", build_picker, 0},
    {"normals", weld_normals, 0},  {"save_and_load", save_and_load, 0},
    {"group", upload_group, 2000}, {"history", undo_meshes, 2000},
    {"world", fill_world, 804},
};

static void start_job(job *j, uint32_t count, bool large) {
    *j = (job){.count = large ? 10 * count : count};
    j->allocator = bench_allocator(&j->heap);
    if (count) {
        j->meshes = bench_allocate(j->count * sizeof(void *));
        return;
    }
    uint32_t side = large ? 810 : 256;
    j->terrain = geometry_terrain(side, STRIDE);
    geometry_add_triangles(&j->terrain, side);
    j->count = j->terrain.vertex_count;
    j->mesh = terrain_mesh(j, (dynmesh_allocator){0});
}

static void end_job(job *j) {
    bench_require(j->heap.live_bytes == 0);
    dynmesh_destroy(j->mesh);
    geometry_free(&j->terrain);
    free(j->meshes);
}

void bench_scale(void) {
    for (size_t s = 0; s < COUNT_OF(subjects); s++) {
        char name[64];
        snprintf(name, sizeof name, "%s_time_at_10x", subjects[s].name);
        if (!bench_wanted(name)) {
            continue;
        }
        job jobs[2];
        bench_step steps[2];
        for (size_t i = 0; i < 2; i++) {
            start_job(&jobs[i], subjects[s].count, i == 1);
            steps[i] = (bench_step){.run = subjects[s].run, .context = &jobs[i], .runs = 1};
        }
        bench_race_steps(steps, 2, ROUNDS);
        bench_report(name, steps[1].us / steps[0].us,
                     "%.2f ms for %u, %.2f ms for %u; memory x %.1f", steps[1].us / 1e3,
                     jobs[1].count, steps[0].us / 1e3, jobs[0].count,
                     (double)jobs[1].heap.peak_bytes / (double)jobs[0].heap.peak_bytes);
        end_job(&jobs[0]);
        end_job(&jobs[1]);
    }
}
