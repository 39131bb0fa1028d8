// A user's program, which CI builds in each way that the library can be taken. It calls into every
// module and checks the answers, so a build that links but is wrong fails too.
// With ONLY_PICKING it needs just the module query. EXPECT_NO_THREADS is for a build that has none.
#include <dynmesh/dynmesh.h>

// The amalgamated dynmesh.h already holds these.
#ifndef DYNMESH_WORLD_H
#include <dynmesh/cut.h>
#include <dynmesh/meshers.h>
#include <dynmesh/normals.h>
#include <dynmesh/patch.h>
#include <dynmesh/testing.h>
#include <dynmesh/world.h>
#endif

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define CHECK_OK(call) CHECK((call) == DYNMESH_OK)

enum { TRIANGLES = 100, VERTICES = 3 * TRIANGLES }; // enough for the vector kernels

typedef struct vertex {
    float x, y, z;
} vertex;

static dynmesh_error error;

static void check(bool holds, const char *condition, int line) {
    if (!holds) {
        fprintf(stderr, "consumer.c:%d: %s is false. %s\n", line, condition, error.message);
        exit(1);
    }
}

static bool is_about(double value, double expected) {
    return value > expected - 1e-4 && value < expected + 1e-4;
}

// A level triangle that faces up, with its right angle at (x, height, 0).
static void lay_triangle(vertex *corners, float x, float height) {
    corners[0] = (vertex){x, height, 0};
    corners[1] = (vertex){x, height, 1};
    corners[2] = (vertex){x + 1, height, 0};
}

static void lay_row(vertex *vertices, float height) {
    for (size_t i = 0; i < TRIANGLES; i++) {
        lay_triangle(vertices + 3 * i, (float)i, height);
    }
}

static void use_picker(const dynmesh_snapshot *snapshot) {
    const dynmesh_ray ray = {.origin = {42.25F, 8, 0.25F}, .direction = {0, -1, 0}};
    dynmesh_picker *picker;
    dynmesh_hit hit;
    CHECK_OK(dynmesh_picker_create(NULL, &picker, &error));
    CHECK_OK(dynmesh_picker_sync(picker, snapshot, NULL, &error));
    CHECK_OK(dynmesh_picker_cast_ray(picker, &ray, &hit, &error));
    CHECK(hit.found && hit.triangle == 42 && is_about(hit.distance, 3));
    dynmesh_picker_destroy(picker);
}

#ifndef ONLY_PICKING
static void use_gpu(dynmesh_mesh *mesh) {
    dynmesh_recorder *recorder;
    dynmesh_gpu *gpu;
    dynmesh_mirror *mirror;
    CHECK_OK(dynmesh_recorder_create(NULL, &recorder, &error));
    const dynmesh_gpu_desc desc = {.host = dynmesh_recorder_host(recorder)};
    CHECK_OK(dynmesh_gpu_create(&desc, &gpu, &error));
    CHECK_OK(dynmesh_mirror_create(gpu, &(dynmesh_mirror_desc){.mesh = mesh}, &mirror, &error));
    CHECK_OK(dynmesh_upload_if_dirty(mirror, NULL, &error));

    const dynmesh_drawable *drawable = dynmesh_mirror_drawable(mirror);
    CHECK(drawable && drawable->vertex_count == VERTICES);
    vertex last;
    CHECK_OK(dynmesh_recorder_read(recorder, drawable->handle, 0, (VERTICES - 1) * sizeof last,
                                   sizeof last, &last, &error));
    CHECK(last.x == TRIANGLES && last.y == 5);
    CHECK_OK(dynmesh_recorder_violation(recorder, &error));
    dynmesh_gpu_destroy(gpu);
    dynmesh_recorder_destroy(recorder);
}

// Saves the older version, loads it as a new mesh, and patches that to the newer one.
static void use_patches(const dynmesh_snapshot *before, const dynmesh_snapshot *after) {
    dynmesh_patcher *writer;
    dynmesh_patcher *reader;
    dynmesh_patch patch;
    dynmesh_mesh *copy;
    CHECK_OK(dynmesh_patcher_create(NULL, &writer, &error));
    CHECK_OK(dynmesh_patcher_create(NULL, &reader, &error));
    CHECK_OK(dynmesh_patch_write(writer, NULL, before, &patch, &error));
    CHECK_OK(dynmesh_patch_load(reader, patch.bytes, patch.size, NULL, &copy, NULL, &error));
    CHECK_OK(dynmesh_patch_write(writer, before, after, &patch, &error));
    CHECK_OK(dynmesh_patch_apply(reader, copy, patch.bytes, patch.size, NULL, &error));

    const dynmesh_snapshot *patched = dynmesh_acquire(copy);
    CHECK(patched->vertex_count == VERTICES && patched->bounds.min[1] == 5);
    dynmesh_release(patched);
    dynmesh_destroy(copy);
    dynmesh_patcher_destroy(reader);
    dynmesh_patcher_destroy(writer);
}

static void use_normals(void) {
    vertex corners[3];
    const vertex unset[3] = {{0}};
    lay_triangle(corners, 0, 0);
    const dynmesh_desc desc = {
        .layout = {.strides = {sizeof(vertex), sizeof(vertex)},
                   .attributes = {{.semantic = DYNMESH_NORMAL, .stream = 1}}},
        .vertices = {corners, unset},
        .vertex_count = 3,
    };
    dynmesh_mesh *mesh;
    dynmesh_normals *normals;
    dynmesh_edit *edit;
    CHECK_OK(dynmesh_create(&desc, &mesh, &error));
    CHECK_OK(dynmesh_normals_create(NULL, &normals, &error));
    CHECK_OK(dynmesh_edit_begin(mesh, &edit, &error));
    CHECK_OK(dynmesh_normals_recompute(normals, edit, NULL, &error));
    const vertex *normal = dynmesh_edit_read_vertices(edit, 1, 0, 1);
    CHECK(normal && is_about(normal->y, 1));
    CHECK_OK(dynmesh_edit_commit(edit, &error));
    dynmesh_normals_destroy(normals);
    dynmesh_destroy(mesh);
}

// One solid sample among air makes an octahedron, with its corners halfway to the next samples.
static void use_mesher_and_cutter(void) {
    const float field[3][3][3] = {
        {{1, 1, 1}, {1, 1, 1}, {1, 1, 1}},
        {{1, 1, 1}, {1, -1, 1}, {1, 1, 1}},
        {{1, 1, 1}, {1, 1, 1}, {1, 1, 1}},
    };
    const dynmesh_volume_desc volume = {.cells.counts = {2, 2, 2},
                                        .field = {.data = field, .type = DYNMESH_FLOAT32}};
    const dynmesh_desc empty = {.layout.index_format = DYNMESH_INDEX_32};
    dynmesh_mesh *mesh;
    dynmesh_edit *edit;
    CHECK_OK(dynmesh_create(&empty, &mesh, &error));
    CHECK_OK(dynmesh_rebuild_begin(mesh, &edit, &error));
    CHECK_OK(dynmesh_mesh_volume(edit, &volume, &error));
    CHECK_OK(dynmesh_edit_commit(edit, &error));

    const dynmesh_snapshot *snapshot = dynmesh_acquire(mesh);
    dynmesh_cutter *cutter;
    dynmesh_solid solid;
    CHECK_OK(dynmesh_cutter_create(NULL, &cutter, &error));
    CHECK_OK(dynmesh_measure_solid(cutter, snapshot, &solid, &error));
    CHECK(solid.closed && is_about(solid.volume, 1.0 / 6));
    dynmesh_cutter_destroy(cutter);
    dynmesh_release(snapshot);
    dynmesh_destroy(mesh);
}

static _Thread_local bool on_main_thread;

static dynmesh_status load_nothing(void *user, dynmesh_coord coord, void **data, size_t *size,
                                   dynmesh_error *failure) {
    (void)user, (void)coord, (void)failure;
    *data = NULL;
    *size = 0;
    return DYNMESH_OK;
}

static dynmesh_status capture_nothing(void *user, const dynmesh_capture_args *args, void **input,
                                      dynmesh_error *failure) {
    (void)user, (void)args, (void)failure;
    *input = NULL;
    return DYNMESH_OK;
}

// One triangle a chunk, at a height that tells the chunks apart.
static dynmesh_status build_step(void *user, const dynmesh_build_args *args,
                                 dynmesh_error *failure) {
    (void)user, (void)failure;
#ifdef EXPECT_NO_THREADS
    CHECK(on_main_thread);
#else
    CHECK(!on_main_thread);
#endif
    vertex *corners = dynmesh_edit_append_vertices(args->edit, 3, NULL);
    CHECK(corners != NULL);
    lay_triangle(corners, 0, (float)args->coord.x);
    return DYNMESH_OK;
}

static void use_world(void) {
    enum { PATIENCE = 60 }; // seconds, so that a pool that never runs is not a hang
    const dynmesh_world_desc desc = {
        .host = {.load = load_nothing, .capture = capture_nothing, .build = build_step},
        .chunk_size = {32, 32, 32},
        .grid = DYNMESH_GRID_2D,
        .load_radius = 2,
        .thread_count = 2,
    };
    const double viewer[3] = {0, 0, 0};
    const time_t start = time(NULL);
    dynmesh_world *world;
    on_main_thread = true;
    CHECK_OK(dynmesh_world_create(&desc, &world, &error));
    do {
        CHECK_OK(dynmesh_world_update(world, viewer, 1, &error));
        CHECK(difftime(time(NULL), start) < PATIENCE);
    } while (dynmesh_world_get_counters(world).pending > 0);

    const dynmesh_ray ray = {.origin = {32.25F, 8, 0.25F}, .direction = {0, -1, 0}};
    dynmesh_world_hit hit;
    CHECK_OK(dynmesh_world_cast_ray(world, viewer, &ray, &hit, &error));
    CHECK(hit.local.found && hit.coord.x == 1 && is_about(hit.distance, 7));
    dynmesh_world_destroy(world);
}
#endif

static void use_mesh(void) {
    vertex vertices[VERTICES];
    dynmesh_mesh *mesh;
    lay_row(vertices, 0);
    const dynmesh_desc desc = {.vertices = {vertices}, .vertex_count = VERTICES};
    CHECK_OK(dynmesh_create(&desc, &mesh, &error));
    const dynmesh_snapshot *before = dynmesh_acquire(mesh);
    lay_row(vertices, 5);
    CHECK_OK(dynmesh_update_vertices(mesh, 0, vertices, VERTICES, &error));
    const dynmesh_snapshot *after = dynmesh_acquire(mesh);
    CHECK(before->version == 0 && before->bounds.max[1] == 0);
    CHECK(after->version == 1 && after->bounds.max[1] == 5 && after->bounds.max[0] == TRIANGLES);

    use_picker(after);
#ifndef ONLY_PICKING
    use_gpu(mesh);
    use_patches(before, after);
#endif
    dynmesh_release(after);
    dynmesh_release(before);
    dynmesh_destroy(mesh);
}

int main(void) {
    CHECK(dynmesh_library_version() == DYNMESH_LIBRARY_VERSION);
    use_mesh();
#ifndef ONLY_PICKING
    use_normals();
    use_mesher_and_cutter();
    use_world();
#endif
    return 0;
}
