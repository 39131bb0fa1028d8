#include "flight.h"

#include "counting_gpu.h"

#include <stdlib.h>

#define FRAMES_IN_FLIGHT 2U

#define TIME_HOST(self, call)                                                                      \
    do {                                                                                           \
        double start = bench_now_us();                                                             \
        call;                                                                                      \
        (self)->host_us += bench_now_us() - start;                                                 \
    } while (0)

static dynmesh_status timed_load(void *user, dynmesh_coord coord, void **data, size_t *size,
                                 dynmesh_error *error) {
    flight *self = user;
    dynmesh_status status;
    TIME_HOST(self, status = self->host.load(self->terrain, coord, data, size, error));
    return status;
}

static dynmesh_status timed_capture(void *user, const dynmesh_capture_args *args, void **input,
                                    dynmesh_error *error) {
    flight *self = user;
    dynmesh_status status;
    TIME_HOST(self, status = self->host.capture(self->terrain, args, input, error));
    return status;
}

static dynmesh_status timed_mesh(void *user, const dynmesh_build_args *args, dynmesh_error *error) {
    flight *self = user;
    double start = bench_now_us();
    dynmesh_status status = self->host.build(self->terrain, args, error);
    double us = bench_now_us() - start;
    if (dynmesh_edit_index_count(args->edit) > 0 && self->meshing_count < FLIGHT_MAX_MESHINGS) {
        self->meshing_us[self->meshing_count++] = us;
    }
    return status;
}

static void timed_release(void *user, void *input) {
    flight *self = user;
    TIME_HOST(self, self->host.free_input(self->terrain, input));
}

static dynmesh_status timed_save(void *user, dynmesh_coord coord, void *data,
                                 dynmesh_error *error) {
    flight *self = user;
    dynmesh_status status;
    TIME_HOST(self, status = self->host.save(self->terrain, coord, data, error));
    return status;
}

static void timed_unload(void *user, dynmesh_coord coord, void *data) {
    flight *self = user;
    TIME_HOST(self, self->host.unload(self->terrain, coord, data));
}

static void queue_job(void *user, dynmesh_job *job, bool urgent) {
    (void)urgent;
    flight *self = user;
    bench_require(self->job_count < FLIGHT_MAX_JOBS);
    self->jobs[self->job_count++] = job;
}

double flight_frame(flight *self, double distance) {
    self->viewer[0] += distance;
    self->frame++;
    uint64_t completed = self->frame > FRAMES_IN_FLIGHT ? self->frame - FRAMES_IN_FLIGHT : 0;
    bench_ok(dynmesh_gpu_begin_frame(self->gpu, self->frame, completed, NULL));
    self->host_us = 0;
    double start = bench_now_us();
    bench_ok(dynmesh_world_update(self->world, self->viewer, 1, NULL));
    double us = bench_now_us() - start - self->host_us;
    bench_ok(dynmesh_gpu_flush(self->gpu, 0, NULL));
    for (size_t i = 0; i < self->job_count; i++) {
        dynmesh_job_run(self->jobs[i]);
    }
    self->job_count = 0;
    return us;
}

flight *flight_create(uint32_t radius, bool levels) {
    flight *self = bench_allocate(sizeof *self);
    self->viewer[1] = 48;
    self->terrain = land_create();
    bench_require(self->terrain);
    dynmesh_world_desc desc = land_world_desc(self->terrain);
    self->host = desc.host;
    desc.host = (dynmesh_world_host){.load = timed_load,
                                     .capture = timed_capture,
                                     .build = timed_mesh,
                                     .free_input = timed_release,
                                     .save = timed_save,
                                     .unload = timed_unload,
                                     .submit = queue_job,
                                     .user = self};
    desc.allocator = bench_allocator(&self->heap);
    desc.gpu = self->gpu = counting_gpu(&self->gpu_callbacks, desc.allocator);
    desc.load_radius = radius;
    desc.independent_levels = levels;
    if (levels) {
        desc.level_radii[0] = radius / 3;
        desc.level_radii[1] = 2 * radius / 3;
        desc.max_jobs = 32; // as in voxels: a chunk is now meshed five times on its way past
    }
    bench_ok(dynmesh_world_create(&desc, &self->world, NULL));
    do {
        flight_frame(self, 0);
        bench_require(self->frame < 100000);
    } while (dynmesh_world_get_counters(self->world).pending > 0);
    bench_require(self->gpu_callbacks > 0);
    return self;
}

void flight_destroy(flight *self) {
    dynmesh_world_destroy(self->world);
    dynmesh_gpu_destroy(self->gpu);
    land_destroy(self->terrain);
    bench_require(self->heap.live_bytes == 0);
    free(self);
}
