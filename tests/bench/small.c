// Many small meshes that are all rewritten in every frame, on a host that only copies bytes.
#include "groups.h"
#include "harness.h"
#include "ribbons.h"

#include <stdlib.h>
#include <string.h>

#define VERTICES 32U
#define INDICES 90U

// One mesh's place in the memory that stands for a GPU.
typedef struct buffers {
    ribbon_vertex vertices[VERTICES];
    uint16_t indices[INDICES];
} buffers;

// ---- By hand -----------------------------------------------------------------------------------

typedef struct by_hand {
    buffers meshes[RIBBON_COUNT];
    buffers on_gpu[RIBBON_COUNT];
    dynmesh_bounds bounds[RIBBON_COUNT];
    uint32_t frame;
} by_hand;

static void frame_by_hand(void *context) {
    by_hand *w = context;
    w->frame++;
    for (uint32_t i = 0; i < RIBBON_COUNT; i++) {
        ribbon_vertex *vertices = w->meshes[i].vertices;
        // Hiding the size gets libc's memcpy, as the other side does, and not a slower inline one.
        size_t size = VERTICES * sizeof *vertices;
        bench_keep(&size);
        memcpy(vertices, ribbon_vertices(i, w->frame), size);
        bench_require(ribbon_measure(vertices, VERTICES, &w->bounds[i]));
        memcpy(w->on_gpu[i].vertices, vertices, size);
    }
    bench_keep(w);
}

// ---- A mesh each -------------------------------------------------------------------------------

typedef struct mesh_each {
    buffers on_gpu[RIBBON_COUNT];
    size_t copy_count;
    dynmesh_gpu *gpu;
    dynmesh_mesh *meshes[RIBBON_COUNT];
    dynmesh_mirror *mirrors[RIBBON_COUNT];
    uint32_t frame;
} mesh_each;

static dynmesh_status create_buffers(void *user, const dynmesh_gpu_create_args *args, void **handle,
                                     dynmesh_error *error) {
    (void)error;
    mesh_each *w = user;
    bench_require(w->copy_count < RIBBON_COUNT && args->vertex_capacity == VERTICES &&
                  args->index_capacity == INDICES);
    *handle = &w->on_gpu[w->copy_count++];
    return DYNMESH_OK;
}

static dynmesh_status write_buffers(void *user, const dynmesh_gpu_write_args *args,
                                    dynmesh_error *error) {
    (void)user, (void)error;
    buffers *copy = args->handle;
    for (uint32_t i = 0; i < args->range_count; i++) {
        const dynmesh_gpu_range *range = &args->ranges[i];
        char *array = range->array ? (char *)copy->indices : (char *)copy->vertices;
        memcpy(array + range->offset, range->data, range->size);
    }
    return DYNMESH_OK;
}

static void destroy_buffers(void *user, const dynmesh_gpu_destroy_args *args) {
    (void)user, (void)args;
}

static void edit_meshes(void *context) {
    mesh_each *w = context;
    w->frame++;
    for (uint32_t i = 0; i < RIBBON_COUNT; i++) {
        bench_ok(
            dynmesh_update_vertices(w->meshes[i], 0, ribbon_vertices(i, w->frame), VERTICES, NULL));
    }
}

static void flush_meshes(void *context) {
    bench_ok(dynmesh_gpu_flush(((mesh_each *)context)->gpu, 0, NULL));
}

// A budget that is never reached, so that the flush pays for keeping to one.
static void flush_meshes_within_budget(void *context) {
    bench_ok(dynmesh_gpu_flush(((mesh_each *)context)->gpu, 4 << 20, NULL));
}

static void frame_of_meshes(void *context) {
    edit_meshes(context);
    flush_meshes(context);
}

static mesh_each *open_meshes(bench_heap *meshes, bench_heap *mirrors) {
    mesh_each *w = bench_allocate(sizeof *w);
    const dynmesh_gpu_desc desc = {
        .host = {.create = create_buffers,
                 .write = write_buffers,
                 .destroy = destroy_buffers,
                 .user = w},
        .allocator = bench_allocator(mirrors),
    };
    bench_ok(dynmesh_gpu_create(&desc, &w->gpu, NULL));
    for (uint32_t i = 0; i < RIBBON_COUNT; i++) {
        w->meshes[i] = ribbon_create(i, VERTICES, bench_allocator(meshes), w->gpu, &w->mirrors[i]);
    }
    return w;
}

static void verify_and_close_meshes(mesh_each *w) {
    for (uint32_t i = 0; i < RIBBON_COUNT; i++) {
        const ribbon_vertex *expected = ribbon_vertices(i, w->frame);
        ribbon_verify(w->mirrors[i], expected, VERTICES);
        const char *copy = dynmesh_mirror_drawable(w->mirrors[i])->handle;
        bench_require(!memcmp(copy, (const char *)expected, VERTICES * sizeof *expected));
        bench_require(!memcmp(copy + offsetof(buffers, indices), ribbon_indices(),
                              INDICES * sizeof(uint16_t)));
        dynmesh_destroy(w->meshes[i]);
    }
    dynmesh_gpu_destroy(w->gpu);
    free(w);
}

void bench_small_meshes(void) {
    const char *time_name = "small_meshes_vs_hand";
    const char *memory_name = "small_mesh_memory_vs_data";
    if (!bench_wanted(time_name) && !bench_wanted(memory_name)) {
        return;
    }
    ribbons_prepare();
    bench_heap meshes = {0};
    bench_heap mirrors = {0};
    mesh_each *ours = open_meshes(&meshes, &mirrors);
    by_hand *hand = bench_allocate(sizeof *hand);
    bench_task t[] = {{frame_of_meshes, ours, 0}, {frame_by_hand, hand, 0}};
    bench_race(t, COUNT_OF(t));
    bench_step flushes[] = {
        {.prepare = edit_meshes, .run = flush_meshes, .context = ours, .runs = 8},
        {.prepare = edit_meshes, .run = flush_meshes_within_budget, .context = ours, .runs = 8},
    };
    bench_race_steps(flushes, COUNT_OF(flushes), 15);

    bench_report(time_name, t[0].us / t[1].us,
                 "%.0f us, by hand %.0f us; the flush is %.0f us, or %.0f us with a budget",
                 t[0].us, t[1].us, flushes[0].us, flushes[1].us);
    size_t mesh_size = meshes.live_bytes / RIBBON_COUNT;
    size_t mirror_size = mirrors.live_bytes / RIBBON_COUNT;
    bench_report(memory_name, (double)(mesh_size + mirror_size) / sizeof(buffers),
                 "%zu bytes a mesh and %zu a mirror, for %zu of data", mesh_size, mirror_size,
                 sizeof(buffers));
    verify_and_close_meshes(ours);
    free(hand);
}
