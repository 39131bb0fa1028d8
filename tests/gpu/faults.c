// Hosts that refuse, allocators that fail, and callers that get it wrong.
#include "gpu/rig.h"

// A mesh of 100 points that is on the GPU. Returns its version.
static const dynmesh_snapshot *open_uploaded(rig *t) {
    dynmesh_layout points = {.primitive = DYNMESH_POINTS};
    rig_open(t, make_mesh(points, 100, 0), (dynmesh_gpu_limits){0});
    rig_sync(t);
    return dynmesh_acquire(t->mesh);
}

// Ends the faults, and checks what the next upload does with no new edit.
static void recover_and_close(rig *t, const dynmesh_snapshot *held, const char *log) {
    t->create_answer = t->write_answer = DYNMESH_OK;
    rig_sync(t);
    assert_log(t, log);
    dynmesh_release(held);
    rig_close(t);
}

TEST(a_retry_keeps_the_old_version_drawn) {
    rig t;
    const dynmesh_snapshot *old = open_uploaded(&t);
    move_vertex(t.mesh, 50, 1);
    t.write_answer = DYNMESH_RETRY;
    assert_status(rig_upload(&t), DYNMESH_RETRY);
    rig_assert_shows(&t, t.mirror, old);
    assert_int_equal(dynmesh_gpu_get_counters(t.gpu).retries, 1);
    assert_int_equal(dynmesh_gpu_get_counters(t.gpu).failures, 0);
    recover_and_close(&t, old, "w");
}

TEST(a_replacement_that_must_be_retried_is_created_once) {
    rig t;
    const dynmesh_snapshot *old = open_uploaded(&t);
    resize_mesh(t.mesh, 1000, 0);
    t.write_answer = DYNMESH_RETRY;
    assert_status(rig_upload(&t), DYNMESH_RETRY);
    assert_log(&t, "c");
    assert_status(rig_upload(&t), DYNMESH_RETRY);
    assert_log(&t, "");
    rig_assert_shows(&t, t.mirror, old);
    recover_and_close(&t, old, "wd");
}

TEST(a_copy_whose_write_failed_is_not_drawn) {
    rig t;
    const dynmesh_snapshot *old = open_uploaded(&t);
    move_vertex(t.mesh, 50, 1);
    t.write_answer = DYNMESH_BUSY; // not one of the four answers
    assert_status(rig_upload(&t), DYNMESH_HOST_FAILED);
    assert_null(dynmesh_mirror_drawable(t.mirror));
    assert_int_equal(dynmesh_mirror_version(t.mirror), DYNMESH_NO_VERSION);
    assert_int_equal(dynmesh_gpu_get_counters(t.gpu).failures, 1);
    recover_and_close(&t, old, "cw");
}

TEST(a_failed_replacement_keeps_the_old_version_drawn_and_gives_the_hosts_reason) {
    rig t;
    const dynmesh_snapshot *old = open_uploaded(&t);
    resize_mesh(t.mesh, 1000, 0);
    t.write_answer = DYNMESH_HOST_FAILED;
    assert_status(rig_upload(&t), DYNMESH_HOST_FAILED);
    t.create_answer = DYNMESH_HOST_FAILED;
    assert_status(rig_upload(&t), DYNMESH_HOST_FAILED);
    assert_says(t.error, "create failed: no room (mirror \"rock\")");
    rig_assert_shows(&t, t.mirror, old);
    recover_and_close(&t, old, "cwd");
}

TEST(a_host_with_no_room_for_a_smaller_copy_keeps_the_large_one) {
    rig t;
    const dynmesh_snapshot *old = open_uploaded(&t);
    resize_mesh(t.mesh, 20000, 0);
    rig_sync(&t);
    resize_mesh(t.mesh, 10, 0);
    move_vertex(t.mesh, 1, 1);
    t.create_answer = DYNMESH_HOST_FAILED;
    rig_sync(&t);
    assert_log(&t, "w");
    recover_and_close(&t, old, "");
}

TEST(every_mirror_returns_after_the_device_is_lost) {
    rig t;
    const dynmesh_snapshot *old = open_uploaded(&t);
    dynmesh_mesh *still = make_mesh((dynmesh_layout){0}, 3, 0);
    dynmesh_mirror *bystander = make_mirror(t.gpu, still);
    assert_ok(dynmesh_upload_if_dirty(bystander, NULL, NULL));
    resize_mesh(t.mesh, 1000, 0);
    t.write_answer = DYNMESH_DEVICE_LOST;
    assert_status(rig_upload(&t), DYNMESH_DEVICE_LOST);
    assert_log(&t, "cddd");
    for (size_t i = 1; i < 4; i++) {
        assert_true(dynmesh_recorder_event(t.recorder, i)->device_lost);
    }
    assert_null(dynmesh_mirror_drawable(t.mirror));
    assert_null(dynmesh_mirror_drawable(bystander));

    t.write_answer = DYNMESH_OK;
    assert_ok(dynmesh_upload_if_dirty(bystander, NULL, NULL));
    rig_assert_current(&t, bystander, still);
    dynmesh_destroy(still);
    recover_and_close(&t, old, "cw");
}

// The heap fails once, so whatever failed must work the second time.
#define TWICE(call)                                                                                \
    if (call) {                                                                                    \
        assert_says(t.error, "out of memory");                                                     \
        assert_ok(call);                                                                           \
    }

TEST(every_allocation_can_fail) {
    bool failed = true;
    size_t fail_at = 0;
    while (failed) {
        rng r = {5};
        rig t = {.heap.fail_at = ++fail_at, .mesh = make_mesh(random_layout(&r), 0, 0)};
        dynmesh_recorder_desc recorder = {.allocator = heap_allocator(&t.heap)};
        TWICE(dynmesh_recorder_create(&recorder, &t.recorder, &t.error))
        dynmesh_gpu_desc gpu = {dynmesh_recorder_host(t.recorder), .allocator = recorder.allocator};
        TWICE(dynmesh_gpu_create(&gpu, &t.gpu, &t.error))
        dynmesh_mirror_desc mirror = {.mesh = t.mesh};
        TWICE(dynmesh_mirror_create(t.gpu, &mirror, &t.mirror, &t.error))
        for (int frame = 0; frame < 60; frame++) {
            edit_at_random(t.mesh, &r);
            TWICE(rig_upload(&t))
            rig_sync(&t);
        }
        failed = t.heap.failures > 0;
        rig_close(&t);
    }
    assert_true(fail_at > 10);
}

TEST(a_callers_mistake_is_named) {
    rig t;
    const dynmesh_snapshot *old = open_uploaded(&t);
    dynmesh_gpu *gpu = t.gpu;
    dynmesh_gpu_desc desc = {.host = t.inner};
    desc.host.limits.reserved[4] = 1;
    assert_status(dynmesh_gpu_create(&desc, &gpu, &t.error), DYNMESH_BAD_ARGUMENT);
    assert_says(t.error, "dynmesh_gpu_limits.reserved");
    assert_null(gpu);
    desc.host.write = NULL;
    assert_status(dynmesh_gpu_create(&desc, &gpu, &t.error), DYNMESH_BAD_ARGUMENT);
    assert_says(t.error, "host.write is NULL");
    dynmesh_mirror *mirror = t.mirror;
    assert_status(dynmesh_mirror_create(t.gpu, NULL, &mirror, &t.error), DYNMESH_BAD_ARGUMENT);
    assert_says(t.error, "desc is NULL");
    assert_null(mirror);
    assert_status(dynmesh_upload_if_dirty(NULL, NULL, &t.error), DYNMESH_BAD_ARGUMENT);
    assert_says(t.error, "mirror is NULL");
    recover_and_close(&t, old, "");
}

TEST(the_recorder_holds_junk_and_refuses_reads_outside_a_live_copy) {
    rig t;
    const dynmesh_snapshot *old = open_uploaded(&t);
    void *dead = dynmesh_mirror_drawable(t.mirror)->handle;
    resize_mesh(t.mesh, 200, 0); // gets room for 300
    rig_sync(&t);
    void *live = dynmesh_mirror_drawable(t.mirror)->handle;
    uint32_t word = 0;
    assert_ok(dynmesh_recorder_read(t.recorder, live, 0, 3596, 4, &word, NULL));
    assert_int_not_equal(word, 0);
    assert_true(dynmesh_recorder_read(t.recorder, live, 0, 3597, 4, &word, &t.error));
    assert_says(t.error, "outside the 3600 of array 0");
    assert_true(dynmesh_recorder_read(t.recorder, live, DYNMESH_NONE, 0, 4, &word, NULL));
    assert_true(dynmesh_recorder_read(t.recorder, dead, 0, 0, 4, &word, &t.error));
    assert_says(t.error, "no copy");
    recover_and_close(&t, old, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_retry_keeps_the_old_version_drawn),
        cmocka_unit_test(a_replacement_that_must_be_retried_is_created_once),
        cmocka_unit_test(a_copy_whose_write_failed_is_not_drawn),
        cmocka_unit_test(
            a_failed_replacement_keeps_the_old_version_drawn_and_gives_the_hosts_reason),
        cmocka_unit_test(a_host_with_no_room_for_a_smaller_copy_keeps_the_large_one),
        cmocka_unit_test(every_mirror_returns_after_the_device_is_lost),
        cmocka_unit_test(every_allocation_can_fail),
        cmocka_unit_test(a_callers_mistake_is_named),
        cmocka_unit_test(the_recorder_holds_junk_and_refuses_reads_outside_a_live_copy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
