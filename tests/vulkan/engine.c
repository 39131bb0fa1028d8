#include "vulkan/engine.h"

#include "vulkan/canvas.h"

#include <stdio.h>

// Meson's code for a skipped test.
enum { SKIPPED = 77 };

lab test_lab;
static canvas target;

int run_in_lab(uint32_t api_version, const struct CMUnitTest *tests, size_t count) {
    if (!lab_open(&test_lab, api_version)) {
        puts("no Vulkan device: are a driver and the validation layer installed?");
        return DRIVER_REQUIRED ? EXIT_FAILURE : SKIPPED;
    }
    target = canvas_create(&test_lab, 4);
    int failed = _cmocka_run_group_tests("vulkan", tests, count, NULL, NULL);
    if (failed) {
        return EXIT_FAILURE; // a test that failed has left its objects on the device
    }
    canvas_destroy(&test_lab, &target);
    return lab_close(&test_lab) ? EXIT_FAILURE : EXIT_SUCCESS;
}

dynmesh_mesh *make_drawn_mesh(uint32_t vertex_count) {
    const dynmesh_layout layout = {.strides = {12, 4}, .index_format = DYNMESH_INDEX_16};
    return make_mesh(layout, vertex_count, 3);
}

dynmesh_vulkan_desc engine_desc(engine *e) {
    dynmesh_vulkan_desc desc = lab_desc(&test_lab);
    desc.load = spy_load;
    desc.staging_size = e->staging_size;
    desc.block_size = e->block_size;
    desc.extra_usage = e->draws_only ? 0 : VK_BUFFER_USAGE_TRANSFER_SRC_BIT | e->extra_usage;
    desc.allocator = heap_allocator(&e->heap);
    return desc;
}

dynmesh_status engine_try_open(engine *e, dynmesh_error *error) {
    e->in_flight = e->in_flight ? e->in_flight : 2;
    const dynmesh_vulkan_desc desc = engine_desc(e);
    dynmesh_status status = dynmesh_vulkan_create(&desc, &e->vulkan, error);
    if (status == DYNMESH_OK) {
        const dynmesh_gpu_desc gpu = {.host = dynmesh_vulkan_host(e->vulkan)};
        assert_ok(dynmesh_gpu_create(&gpu, &e->gpu, NULL));
    }
    return status;
}

void engine_open(engine *e) {
    assert_ok(engine_try_open(e, NULL));
}

void engine_close(engine *e) {
    engine_wait(e);
    dynmesh_gpu_destroy(e->gpu);
    dynmesh_vulkan_destroy(e->vulkan);
    unsigned leaks = spy.live_allocations + spy.live_buffers;
    unsigned messages = test_lab.messages;
    spy = (spy_state){0};
    test_lab.messages = 0;
    assert_int_equal(messages, 0);
    assert_int_equal(leaks, 0);
    assert_heap_empty(&e->heap);
}

static size_t array_size(const dynmesh_snapshot *version, uint32_t array) {
    return array == DYNMESH_INDICES
               ? (size_t)version->index_count * version->layout.index_format
               : (size_t)version->vertex_count * version->layout.strides[array];
}

static void assert_saw(const unsigned char *seen, const dynmesh_snapshot *version) {
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        size_t size = array_size(version, array);
        const void *bytes = array == DYNMESH_INDICES ? version->indices : version->vertices[array];
        require(size == 0 || memcmp(seen, bytes, size) == 0);
        seen += size;
    }
}

static void complete_oldest(engine *e) {
    engine_frame *oldest = &e->frames[++e->completed % MAX_IN_FLIGHT];
    if (e->late) {
        lab_job_submit(&test_lab, &oldest->job);
    }
    lab_job_finish(&test_lab, &oldest->job);
    for (size_t i = 0; i < oldest->check_count; i++) {
        assert_saw(oldest->seen[i].bytes, oldest->expected[i]);
        lab_buffer_destroy(&test_lab, &oldest->seen[i]);
        dynmesh_release(oldest->expected[i]);
    }
}

void engine_wait(engine *e) {
    while (e->completed < e->frame) {
        complete_oldest(e);
    }
}

void engine_begin(engine *e) {
    if (e->frame - e->completed == e->in_flight) {
        complete_oldest(e);
    }
    engine_frame *next = &e->frames[++e->frame % MAX_IN_FLIGHT];
    *next = (engine_frame){.job = lab_job_begin(&test_lab)};
    e->commands = next->job.commands;
    if (!e->no_frames) {
        assert_ok(dynmesh_gpu_begin_frame(e->gpu, e->frame, e->completed, NULL));
    }
    assert_ok(dynmesh_vulkan_begin(e->vulkan, e->commands, e->frame, e->completed, NULL));
}

void engine_end_uploads(engine *e) {
    assert_ok(dynmesh_vulkan_end(e->vulkan, NULL));
}

void engine_draw(engine *e, const dynmesh_mirror *mirror) {
    canvas_draw(&target, e->commands, dynmesh_mirror_drawable(mirror));
}

void engine_check(engine *e, const dynmesh_mirror *mirror, const dynmesh_snapshot *version) {
    const dynmesh_drawable *drawable = dynmesh_mirror_drawable(mirror);
    engine_frame *now = &e->frames[e->frame % MAX_IN_FLIGHT];
    require(drawable && drawable->version == version->version && now->check_count < MAX_CHECKS);
    const dynmesh_vulkan_copy *copy = drawable->handle;
    VkBufferCopy regions[DYNMESH_MAX_ARRAYS];
    uint32_t count = 0;
    size_t total = 0;
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        size_t size = array_size(version, array);
        if (size) {
            regions[count++] = (VkBufferCopy){copy->offsets[array], total, size};
            total += size;
        }
    }
    lab_buffer seen = lab_buffer_create(&test_lab, total);
    vkCmdCopyBuffer(e->commands, copy->buffer, seen.buffer, count, regions);
    now->seen[now->check_count] = seen;
    now->expected[now->check_count++] = dynmesh_retain(version);
}

void engine_submit(engine *e) {
    if (!e->late) {
        lab_job_submit(&test_lab, &e->frames[e->frame % MAX_IN_FLIGHT].job);
    }
}

dynmesh_status engine_run_frame(engine *e, size_t budget, const dynmesh_mirror *mirror,
                                dynmesh_error *error) {
    engine_begin(e);
    dynmesh_status status = dynmesh_gpu_flush(e->gpu, budget, error);
    engine_end_uploads(e);
    if (mirror) {
        engine_draw(e, mirror);
    }
    engine_submit(e);
    return status;
}

void engine_read(void *user, void *handle, uint32_t array, size_t size, void *bytes) {
    engine_wait(user);
    const dynmesh_vulkan_copy *copy = handle;
    lab_buffer seen = lab_buffer_create(&test_lab, size);
    lab_job job = lab_job_begin(&test_lab);
    const VkBufferCopy region = {.srcOffset = copy->offsets[array], .size = size};
    vkCmdCopyBuffer(job.commands, copy->buffer, seen.buffer, 1, &region);
    lab_job_submit(&test_lab, &job);
    lab_job_finish(&test_lab, &job);
    memcpy(bytes, seen.bytes, size);
    lab_buffer_destroy(&test_lab, &seen);
}

void engine_assert_current(engine *e, const dynmesh_mirror *mirror, dynmesh_mesh *mesh) {
    const dynmesh_snapshot *current = dynmesh_acquire(mesh);
    assert_shows(mirror, current, engine_read, e);
    dynmesh_release(current);
}
