// Failed allocations, device loss and misuse.
#include "vulkan/engine.h"

static void end_lasting_faults(engine *e) {
    e->heap.keep_failing = spy.keep_failing = false;
}

// Uses the ring, the spill buffer, shared and oversized blocks and flushes. Whatever fault is
// armed, the mirrors must end up current. A lasting one ends after two frames. Returns a bit for
// each status that was reported.
static uint32_t survive(engine *e) {
    e->staging_size = 2048;
    e->block_size = 8192;
    spy.atom = 256;
    dynmesh_error error;
    uint32_t statuses = 1U << engine_try_open(e, &error);
    if (!e->vulkan) {
        assert_true(error.message[0]);
        end_lasting_faults(e);
        engine_open(e);
    }
    dynmesh_mesh *meshes[] = {make_drawn_mesh(10), make_drawn_mesh(20), make_drawn_mesh(2000)};
    dynmesh_mirror *mirrors[COUNT_OF(meshes)];
    for (size_t i = 0; i < COUNT_OF(meshes); i++) {
        move_vertex(meshes[i], 5, 1);
        mirrors[i] = make_mirror(e->gpu, meshes[i]);
    }
    for (int frame = 0; frame < 6; frame++) {
        if (frame == 2) {
            end_lasting_faults(e);
        }
        statuses |= 1U << engine_run_frame(e, 0, mirrors[0], &error);
        assert_int_equal(error.message[0] != '\0', error.status != DYNMESH_OK);
    }
    for (size_t i = 0; i < COUNT_OF(meshes); i++) {
        engine_assert_current(e, mirrors[i], meshes[i]);
        dynmesh_destroy(meshes[i]);
    }
    return statuses & ~(1U << DYNMESH_OK);
}

static void fail_each_allocation(bool lasting) {
    size_t turn = 0;
    for (bool failed = true; failed;) {
        engine e = {.heap = {.fail_at = ++turn, .keep_failing = lasting}};
        uint32_t statuses = survive(&e);
        assert_int_equal(statuses & ~(1U << DYNMESH_OUT_OF_MEMORY | 1U << DYNMESH_HOST_FAILED), 0);
        failed = e.heap.failures > 0;
        engine_close(&e);
    }
    assert_true(turn > 8);
}

TEST(every_cpu_allocation_can_fail) {
    fail_each_allocation(false);
    fail_each_allocation(true);
}

static void fail_each_call(VkResult failure, bool lasting, uint32_t required, uint32_t allowed) {
    unsigned turn = 0;
    for (bool failed = true; failed;) {
        engine e = {0};
        spy.fail_at = ++turn;
        spy.keep_failing = lasting;
        spy.failure = failure;
        uint32_t statuses = survive(&e);
        failed = spy.fallible_calls >= turn;
        assert_int_equal(statuses & ~allowed, failed ? required : 0);
        engine_close(&e);
    }
    assert_true(turn > 16);
}

TEST(every_vulkan_call_can_run_out_of_memory) {
    fail_each_call(VK_ERROR_OUT_OF_DEVICE_MEMORY, false, 0, 1U << DYNMESH_HOST_FAILED);
    fail_each_call(VK_ERROR_OUT_OF_DEVICE_MEMORY, true, 0, 1U << DYNMESH_HOST_FAILED);
}

TEST(every_vulkan_call_can_report_device_loss) {
    fail_each_call(VK_ERROR_DEVICE_LOST, false, 1U << DYNMESH_DEVICE_LOST, 0);
}

TEST(with_no_device_memory_the_old_version_stays_drawn) {
    engine e = {.staging_size = 256, .block_size = 4096};
    engine_open(&e);
    dynmesh_mesh *mesh = make_drawn_mesh(10);
    const dynmesh_mirror *mirror = make_mirror(e.gpu, mesh);
    const dynmesh_snapshot *old = dynmesh_acquire(mesh);
    assert_ok(engine_run_frame(&e, 0, mirror, NULL));

    spy.largest_allocation = 1;
    resize_mesh(mesh, 1000, 3);
    dynmesh_error error;
    assert_status(engine_run_frame(&e, 0, mirror, &error), DYNMESH_HOST_FAILED);
    assert_says(error, "vkAllocateMemory is out of device memory");
    assert_shows(mirror, old, engine_read, &e);

    spy.largest_allocation = 0;
    assert_ok(engine_run_frame(&e, 0, mirror, NULL));
    engine_assert_current(&e, mirror, mesh);
    dynmesh_release(old);
    dynmesh_destroy(mesh);
    engine_close(&e);
}

TEST(after_device_loss_everything_is_freed_and_a_new_back_end_takes_over) {
    engine e = {.staging_size = 256, .block_size = 4096};
    engine_open(&e);
    dynmesh_mesh *mesh = make_drawn_mesh(10);
    const dynmesh_mirror *mirror = make_mirror(e.gpu, mesh);
    assert_ok(engine_run_frame(&e, 0, mirror, NULL));

    spy.fail_at = 1;
    spy.keep_failing = true;
    spy.failure = VK_ERROR_DEVICE_LOST;
    resize_mesh(mesh, 1000, 3);
    assert_status(engine_run_frame(&e, 0, mirror, NULL), DYNMESH_DEVICE_LOST);
    assert_null(dynmesh_mirror_drawable(mirror));
    assert_vk(vkDeviceWaitIdle(test_lab.device));
    dynmesh_vulkan_destroy(e.vulkan);
    assert_int_equal(spy.live_allocations + spy.live_buffers, 0);
    engine_wait(&e);

    spy.fail_at = 0;
    e.frame = e.completed = 0;
    const dynmesh_vulkan_desc desc = engine_desc(&e);
    assert_ok(dynmesh_vulkan_create(&desc, &e.vulkan, NULL));
    const dynmesh_gpu_host host = dynmesh_vulkan_host(e.vulkan);
    assert_ok(dynmesh_gpu_set_host(e.gpu, &host, NULL));
    assert_ok(engine_run_frame(&e, 0, mirror, NULL));
    engine_assert_current(&e, mirror, mesh);
    dynmesh_destroy(mesh);
    engine_close(&e);
}

static void assert_refused(const dynmesh_vulkan_desc *desc, dynmesh_status status,
                           const char *text) {
    dynmesh_error error;
    dynmesh_vulkan *vulkan = (void *)&error;
    assert_status(dynmesh_vulkan_create(desc, &vulkan, &error), status);
    assert_says(error, text);
    assert_null(vulkan);
}

TEST(a_bad_description_is_refused_by_name) {
    engine e = {0};
    const dynmesh_vulkan_desc good = engine_desc(&e);
    dynmesh_vulkan_desc bad[] = {good, good, good, good, good, good};
    bad[0].load = NULL;
    bad[1].instance = NULL;
    bad[2].physical_device = NULL;
    bad[3].device = NULL;
    bad[4].api_version = 13;
    bad[5].reserved[1] = 1;
    const char *names[] = {".load",   ".instance",    ".physical_device",
                           ".device", ".api_version", "reserved"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_refused(&bad[i], DYNMESH_BAD_ARGUMENT, names[i]);
    }
    assert_refused(NULL, DYNMESH_BAD_ARGUMENT, "desc");
#if SIZE_MAX > UINT32_MAX
    bad[0] = good;
    bad[0].staging_size = SIZE_MAX;
    assert_refused(&bad[0], DYNMESH_BAD_ARGUMENT, "staging_size");
#endif
    const char *functions[] = {"vkGetDeviceProcAddr", "vkCmdCopyBuffer"};
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        spy.hidden = functions[i];
        assert_refused(&good, DYNMESH_HOST_FAILED, functions[i]);
    }
    assert_null(dynmesh_vulkan_host(NULL).create);
    engine_close(&e);
}

TEST(calls_out_of_turn_are_refused_and_the_next_frame_works) {
    engine e = {0};
    engine_open(&e);
    dynmesh_mesh *mesh = make_drawn_mesh(10);
    const dynmesh_mirror *mirror = make_mirror(e.gpu, mesh);
    dynmesh_error error;
    assert_status(dynmesh_gpu_flush(e.gpu, 0, &error), DYNMESH_HOST_FAILED);
    assert_says(error, "dynmesh_vulkan_begin");
    assert_status(dynmesh_vulkan_end(e.vulkan, NULL), DYNMESH_BAD_ARGUMENT);
    assert_status(dynmesh_vulkan_end(NULL, NULL), DYNMESH_BAD_ARGUMENT);
    assert_status(dynmesh_vulkan_begin(e.vulkan, NULL, 1, 0, NULL), DYNMESH_BAD_ARGUMENT);

    assert_ok(engine_run_frame(&e, 0, mirror, NULL));
    assert_ok(engine_run_frame(&e, 0, mirror, NULL));
    engine_begin(&e); // frame 3, with 1 completed
    assert_status(dynmesh_vulkan_begin(e.vulkan, e.commands, 4, 1, &error), DYNMESH_BAD_ARGUMENT);
    assert_says(error, "dynmesh_vulkan_end");
    engine_end_uploads(&e);
    engine_draw(&e, mirror);
    const uint64_t numbers[][2] = {{2, 1}, {3, 0}, {3, 3}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        assert_status(
            dynmesh_vulkan_begin(e.vulkan, e.commands, numbers[i][0], numbers[i][1], NULL),
            DYNMESH_BAD_ARGUMENT);
    }

    move_vertex(mesh, 0, 1);
    assert_ok(dynmesh_vulkan_begin(e.vulkan, e.commands, 3, 1, NULL));
    assert_ok(dynmesh_gpu_flush(e.gpu, 0, NULL));
    engine_end_uploads(&e);
    engine_submit(&e);
    engine_assert_current(&e, mirror, mesh);
    dynmesh_destroy(mesh);
    engine_close(&e);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cpu_allocation_can_fail),
        cmocka_unit_test(every_vulkan_call_can_run_out_of_memory),
        cmocka_unit_test(every_vulkan_call_can_report_device_loss),
        cmocka_unit_test(with_no_device_memory_the_old_version_stays_drawn),
        cmocka_unit_test(after_device_loss_everything_is_freed_and_a_new_back_end_takes_over),
        cmocka_unit_test(a_bad_description_is_refused_by_name),
        cmocka_unit_test(calls_out_of_turn_are_refused_and_the_next_frame_works),
    };
    return run_in_lab(VK_API_VERSION_1_0, tests, COUNT_OF(tests));
}
