// A small renderer round the back end: frames in flight, draws, and checks of what each frame saw.
#ifndef TESTS_VULKAN_ENGINE_H
#define TESTS_VULKAN_ENGINE_H

#include "gpu/scene.h"
#include "support/heap.h"
#include "vulkan/spy.h"

enum { MAX_IN_FLIGHT = 12, MAX_CHECKS = 8 };

typedef struct engine_frame {
    lab_job job;
    size_t check_count;
    const dynmesh_snapshot *expected[MAX_CHECKS];
    lab_buffer seen[MAX_CHECKS];
} engine_frame;

typedef struct engine {
    // Set by the test:
    size_t staging_size;
    size_t block_size;
    uint32_t in_flight; // default 2
    bool draws_only;    // no extra usage, so the barriers are narrow and nothing can be read back
    VkBufferUsageFlags extra_usage; // beside the transfer source that reading back needs
    bool late;      // a frame is submitted only when it must complete: the slowest possible GPU
    bool no_frames; // the dynmesh_gpu is not told of frames, so it destroys copies at once
    test_heap heap; // the back end's
    // Kept by the engine:
    dynmesh_vulkan *vulkan;
    dynmesh_gpu *gpu;
    uint64_t frame;
    uint64_t completed;
    VkCommandBuffer commands;
    engine_frame frames[MAX_IN_FLIGHT];
} engine;

extern lab test_lab;

// Runs the tests on `test_lab`, and returns the program's exit status.
int run_in_lab(uint32_t api_version, const struct CMUnitTest *tests, size_t count);

// Zeroed triangles with 16-bit indices: 16 bytes a vertex, and one triangle.
dynmesh_mesh *make_drawn_mesh(uint32_t vertex_count);

dynmesh_vulkan_desc engine_desc(engine *e);
dynmesh_status engine_try_open(engine *e, dynmesh_error *error);
void engine_open(engine *e);

// Fails the test on a leak or a message from the layer, and resets the spy.
void engine_close(engine *e);

// A frame is: begin, any uploads, end_uploads, any draws and checks, submit.
void engine_begin(engine *e);
void engine_end_uploads(engine *e);
void engine_draw(engine *e, const dynmesh_mirror *mirror);
// When the frame completes, the mirror's copy must have held this version at this point.
void engine_check(engine *e, const dynmesh_mirror *mirror, const dynmesh_snapshot *version);
void engine_submit(engine *e);

// A whole frame with one flush, which draws `mirror` unless that is NULL.
dynmesh_status engine_run_frame(engine *e, size_t budget, const dynmesh_mirror *mirror,
                                dynmesh_error *error);
void engine_wait(engine *e);

// These two wait for every frame first.
void engine_read(void *user, void *handle, uint32_t array, size_t size, void *bytes);
void engine_assert_current(engine *e, const dynmesh_mirror *mirror, dynmesh_mesh *mesh);

#endif
