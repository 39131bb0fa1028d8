// Worlds on Emscripten's first thread, with more threads than there are idle workers. The others
// start only once main has returned to the event loop, so a wait for one of them would never end.
#include "support/heap.h"
#include "support/test.h"

#include <dynmesh/world.h>
#include <emscripten.h>
#include <emscripten/threading.h>

enum { THREADS = 3 }; // meson.build gives this program one worker

static const double viewer[3] = {0, 0, 0};
static test_heap heap;
static atomic_uint built;

static dynmesh_status load(void *user, dynmesh_coord coord, void **data, size_t *size,
                           dynmesh_error *error) {
    (void)user, (void)coord, (void)error;
    *data = NULL;
    *size = 0;
    return DYNMESH_OK;
}

static dynmesh_status capture(void *user, const dynmesh_capture_args *args, void **input,
                              dynmesh_error *error) {
    (void)user, (void)args, (void)error;
    *input = NULL;
    return DYNMESH_OK;
}

static dynmesh_status build(void *user, const dynmesh_build_args *args, dynmesh_error *error) {
    (void)user, (void)args, (void)error;
    built++;
    return DYNMESH_OK;
}

static dynmesh_world *start_world(void) {
    const dynmesh_world_desc desc = {.host = {.load = load, .capture = capture, .build = build},
                                     .grid = DYNMESH_GRID_2D,
                                     .load_radius = 2,
                                     .thread_count = THREADS,
                                     .allocator = heap_allocator(&heap)};
    dynmesh_world *world;
    assert_ok(dynmesh_world_create(&desc, &world, NULL));
    while (!dynmesh_world_get_counters(world).jobs) {
        assert_ok(dynmesh_world_update(world, viewer, 1, NULL));
    }
    return world;
}

static void end_world(dynmesh_world *world) {
    dynmesh_world_destroy(world);
    assert_heap_empty(&heap);
}

// The threads that were given up on must end by themselves, or each would keep a worker for ever.
static void wait_for_threads_to_end(void *unused) {
    if (emscripten_run_script_int("PThread.runningWorkers.length")) {
        emscripten_async_call(wait_for_threads_to_end, unused, 1);
        return;
    }
    assert_heap_empty(&heap);
    puts("Every thread has ended.");
    emscripten_force_exit(0);
}

static void play_frame(void *world) {
    assert_ok(dynmesh_world_update(world, viewer, 1, NULL));
    if (dynmesh_world_get_counters(world).pending) {
        emscripten_async_call(play_frame, world, 1);
        return;
    }
    require(built > 0);
    end_world(world);
    wait_for_threads_to_end(NULL);
}

int main(void) {
    // The first world takes the only worker, so none of the second world's threads can start.
    dynmesh_world *first = start_world();
    while (!built) {
        emscripten_thread_sleep(1);
    }
    dynmesh_world_destroy(start_world());
    end_world(first);

    // One that is kept does get its threads, and its meshes.
    built = 0;
    play_frame(start_world());
    emscripten_exit_with_live_runtime();
}
