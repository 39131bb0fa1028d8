// A viewer over the voxels example's land, with the world's own time and memory measured.
#ifndef TESTS_BENCH_FLIGHT_H
#define TESTS_BENCH_FLIGHT_H

#include "../../examples/voxels/land.h"
#include "harness.h"

enum { FLIGHT_MAX_JOBS = 256, FLIGHT_MAX_MESHINGS = 16384 };

typedef struct flight {
    dynmesh_world *world;
    double viewer[3];
    bench_heap heap; // of the world and its gpu, so without the land's blocks
    // The mesh callback's times, for the first chunks that had a surface.
    double meshing_us[FLIGHT_MAX_MESHINGS];
    size_t meshing_count;

    land *terrain;
    dynmesh_world_host host; // the land's own
    double host_us;          // in its callbacks, since the update began
    dynmesh_gpu *gpu;
    size_t gpu_callbacks;
    uint64_t frame;
    dynmesh_job *jobs[FLIGHT_MAX_JOBS];
    size_t job_count;
} flight;

// Returns with everything in range drawable. Levels change at a third and two thirds of the radius.
flight *flight_create(uint32_t radius, bool levels);
void flight_destroy(flight *self);

// Moves along x, updates, flushes, and then runs the jobs, as workers would during the frame.
// Returns the update's microseconds, less those in the host's callbacks.
double flight_frame(flight *self, double distance);

#endif
