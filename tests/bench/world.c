// Streaming: an update's own time and the memory in flight, an idle update, and a dig's delay.
#include "flight.h"
#include "groups.h"
#include "harness.h"

#include <stdlib.h>

#define RADIUS 16U
#define SPEED 2.0 // blocks a frame, so that 6% of the updates cross into another chunk
#define SHORT_FRAMES 320U
#define LONG_FRAMES 3200U
#define DIGS 64U

static void long_flight(const char *time_name, const char *memory_name, bool levels) {
    if (!bench_wanted(time_name) && !(memory_name && bench_wanted(memory_name))) {
        return;
    }
    flight *trip = flight_create(RADIUS, levels);
    double *times = bench_allocate(LONG_FRAMES * sizeof *times);
    size_t short_peak = 0;
    uint32_t caught_up = 0; // the last frame that left nothing pending
    for (uint32_t frame = 0; frame < LONG_FRAMES; frame++) {
        times[frame] = flight_frame(trip, SPEED);
        short_peak = frame < SHORT_FRAMES ? trip->heap.peak_bytes : short_peak;
        caught_up = dynmesh_world_get_counters(trip->world).pending ? caught_up : frame;
    }
    // A world that had fallen behind would look quick and small.
    bench_require((LONG_FRAMES - caught_up) * SPEED <= 2 * CHUNK_SIDE);
    bench_require(dynmesh_world_get_counters(trip->world).failures == 0);
    double meshing = bench_percentile(trip->meshing_us, trip->meshing_count, 50);
    double p99 = bench_percentile(times, LONG_FRAMES, 99);
    bench_report(time_name, p99 / meshing, "p99 %.0f us, median %.0f us; meshing %.0f us", p99,
                 bench_percentile(times, LONG_FRAMES, 50), meshing);
    if (memory_name) {
        bench_report(memory_name, (double)trip->heap.peak_bytes / (double)short_peak,
                     "peak %.1f MB over %.0f chunks, %.1f MB over the first %.0f",
                     (double)trip->heap.peak_bytes / 1e6, LONG_FRAMES * SPEED / CHUNK_SIDE,
                     (double)short_peak / 1e6, SHORT_FRAMES * SPEED / CHUNK_SIDE);
    }
    free(times);
    flight_destroy(trip);
}

static void update_in_place(void *context) {
    flight *trip = context;
    bench_ok(dynmesh_world_update(trip->world, trip->viewer, 1, NULL));
}

static void idle_update(const char *time_name, const char *allocations_name) {
    if (!bench_wanted(time_name) && !bench_wanted(allocations_name)) {
        return;
    }
    flight *trips[] = {flight_create(8, false), flight_create(26, false)};
    bench_task tasks[] = {{update_in_place, trips[0], 0}, {update_in_place, trips[1], 0}};
    dynmesh_world_counters before[2];
    for (size_t i = 0; i < 2; i++) {
        before[i] = dynmesh_world_get_counters(trips[i]->world);
        trips[i]->heap.allocations = 0;
    }
    bench_race(tasks, 2);
    size_t allocations = 0;
    uint64_t visited = 0;
    for (size_t i = 0; i < 2; i++) {
        allocations += trips[i]->heap.allocations;
        visited +=
            dynmesh_world_get_counters(trips[i]->world).chunks_visited - before[i].chunks_visited;
        flight_destroy(trips[i]);
    }
    bench_report(time_name, tasks[1].us / tasks[0].us, "%.0f ns with %zu chunks, %.0f ns with %zu",
                 tasks[1].us * 1e3, (size_t)before[1].chunks, tasks[0].us * 1e3,
                 (size_t)before[0].chunks);
    bench_report(allocations_name, (double)allocations, "at both radii, with %zu chunks visited",
                 (size_t)visited);
}

// Digs under the viewer, and flies on until that chunk's drawable has changed.
static uint32_t frames_for_dig(flight *trip) {
    int64_t at[3] = {(int64_t)trip->viewer[0], 0, (int64_t)trip->viewer[2]};
    at[1] = land_height(at[0], at[2]) - 1;
    dynmesh_coord coord = {(int32_t)(at[0] / CHUNK_SIDE), (int32_t)(at[1] / CHUNK_SIDE),
                           (int32_t)(at[2] / CHUNK_SIDE)};
    const dynmesh_drawable *drawable = dynmesh_world_find(trip->world, coord).drawable;
    bench_require(drawable && land_block(trip->world, at) != BLOCK_AIR);
    uint64_t version = drawable->version;
    bench_require(land_set_block(trip->world, at, BLOCK_AIR));
    uint32_t frames = 0;
    do {
        flight_frame(trip, SPEED);
        frames++;
        drawable = dynmesh_world_find(trip->world, coord).drawable;
        bench_require(drawable && frames < 100);
    } while (drawable->version == version);
    return frames;
}

static void dig_delay(const char *name) {
    if (!bench_wanted(name)) {
        return;
    }
    flight *trip = flight_create(RADIUS, false);
    uint32_t worst = 0;
    for (uint32_t dig = 0; dig < DIGS; dig++) {
        uint32_t frames = frames_for_dig(trip);
        worst = frames > worst ? frames : worst;
    }
    bench_report(name, worst, "worst of %u in flight, counting its own; jobs end between frames",
                 DIGS);
    flight_destroy(trip);
}

void bench_world(void) {
    long_flight("update_p99_vs_chunk_meshing", "memory_long_flight_vs_short", false);
    long_flight("update_p99_with_levels_vs_meshing", NULL, true);
    idle_update("idle_update_radius_26_vs_8", "idle_update_allocations");
    dig_delay("frames_from_dig_to_drawable");
}
