// The host's finish callback. The rig also checks, in every other test, that none is missed.
#include "gpu/rig.h"

static void open_points(rig *t) {
    dynmesh_layout points = {.primitive = DYNMESH_POINTS};
    rig_open(t, make_mesh(points, 100, 0), (dynmesh_gpu_limits){0});
}

TEST(a_call_finishes_once_if_it_used_the_host) {
    rig t;
    open_points(&t);
    dynmesh_mesh *mesh;
    dynmesh_mirror *second = rig_add(&t, 10, &mesh);
    dynmesh_mirror *third = rig_add(&t, 10, &mesh);
    assert_int_equal(t.finishes, 0);
    assert_ok(rig_frame(&t, 0));
    assert_int_equal(t.finishes, 1);
    assert_ok(rig_frame(&t, 0));
    assert_int_equal(t.finishes, 1);
    move_vertex(t.mesh, 5, 1);
    rig_sync(&t);
    assert_int_equal(t.finishes, 2);

    dynmesh_mirror_destroy(second); // its copy waits for the frame
    dynmesh_gpu_report_failure(t.gpu, dynmesh_mirror_drawable(third)->handle);
    assert_int_equal(t.finishes, 2);
    assert_ok(rig_frame(&t, 0)); // two destroys as the frame begins, and then an upload
    assert_int_equal(t.finishes, 4);
    dynmesh_gpu_report_lost(t.gpu);
    assert_int_equal(t.finishes, 5);
    assert_ok(rig_frame(&t, 0));
    rig_close(&t);
    assert_int_equal(t.finishes, 7);
}

TEST(a_failed_finish_loses_only_the_copies_of_that_call) {
    const dynmesh_status answers[] = {DYNMESH_HOST_FAILED, DYNMESH_RETRY, DYNMESH_STALE};
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        rig t;
        open_points(&t);
        dynmesh_mesh *still, *large;
        dynmesh_mirror *still_mirror = rig_add(&t, 10, &still);
        dynmesh_mirror *large_mirror = rig_add(&t, 1000, &large);
        assert_ok(rig_frame(&t, 0));
        const dynmesh_snapshot *old = dynmesh_acquire(large);
        move_vertex(t.mesh, 5, 1);
        repaint(large, 1000, 2); // streams into a hidden copy
        t.finish_answer = answers[i];
        assert_status(rig_frame(&t, 4000), DYNMESH_HOST_FAILED);
        assert_says(t.error, "finish failed: no queue");
        assert_null(dynmesh_mirror_drawable(t.mirror));
        assert_status(dynmesh_mirror_status(t.mirror), DYNMESH_HOST_FAILED);
        assert_int_equal(dynmesh_gpu_get_counters(t.gpu).mirrors_behind, 2);
        rig_assert_current(&t, still_mirror, still);
        rig_assert_shows(&t, large_mirror, old);

        t.finish_answer = DYNMESH_OK;
        assert_ok(rig_frame(&t, 0));
        assert_int_equal(rig_bytes(&t), 1100 * POINT_SIZE);
        rig_assert_current(&t, t.mirror, t.mesh);
        rig_assert_current(&t, large_mirror, large);
        dynmesh_release(old);
        rig_close(&t);
    }
}

TEST(a_finish_can_find_the_device_lost) {
    rig t;
    open_points(&t);
    dynmesh_mesh *still;
    dynmesh_mirror *still_mirror = rig_add(&t, 10, &still);
    assert_ok(rig_frame(&t, 0));
    move_vertex(t.mesh, 5, 1);
    t.finish_answer = DYNMESH_DEVICE_LOST;
    assert_status(rig_upload(&t), DYNMESH_DEVICE_LOST);
    assert_says(t.error, "finish found the device lost");
    assert_null(dynmesh_mirror_drawable(still_mirror));
    assert_int_equal(t.live_copies, 0);
    t.finish_answer = DYNMESH_OK;
    assert_ok(rig_frame(&t, 0));
    rig_assert_current(&t, still_mirror, still);
    rig_close(&t);
}

TEST(a_failed_finish_hides_a_retry_but_not_an_earlier_failure) {
    rig t;
    open_points(&t);
    t.finish_answer = DYNMESH_HOST_FAILED;
    t.create_answer = DYNMESH_HOST_FAILED;
    assert_status(rig_upload(&t), DYNMESH_HOST_FAILED);
    assert_says(t.error, "create failed");
    t.create_answer = DYNMESH_OK;
    t.write_answer = DYNMESH_RETRY;
    assert_status(rig_upload(&t), DYNMESH_HOST_FAILED);
    assert_log(&t, "cd"); // the new copy had become a spare
    rig_close(&t);
}

TEST(a_detached_mirror_keeps_its_data_until_a_finish_succeeds) {
    rig t;
    open_points(&t);
    dynmesh_mirror_detach(t.mirror);
    t.finish_answer = DYNMESH_HOST_FAILED;
    assert_status(rig_frame(&t, 0), DYNMESH_HOST_FAILED);
    t.finish_answer = DYNMESH_OK;
    assert_ok(rig_frame(&t, 0));
    rig_assert_current(&t, t.mirror, t.mesh);
    dynmesh_gpu_report_lost(t.gpu);
    assert_status(dynmesh_mirror_status(t.mirror), DYNMESH_NEEDS_DATA);
    rig_close(&t);
}

static dynmesh_status refuse_to_finish(void *user, dynmesh_error *error) {
    (void)user, (void)error;
    return DYNMESH_RETRY;
}

static dynmesh_status read_copy(void *recorder, void *handle, uint32_t array, size_t size,
                                void *bytes, dynmesh_error *error) {
    return dynmesh_recorder_read(recorder, handle, array, 0, size, bytes, error);
}

TEST(the_conformance_kit_reports_a_finish_that_fails) {
    rig t;
    open_points(&t);
    dynmesh_conformance_desc desc = {.host = t.inner, .read = read_copy, .user = t.recorder};
    desc.host.finish = refuse_to_finish;
    assert_status(dynmesh_conformance_check(&desc, &t.error), DYNMESH_HOST_FAILED);
    assert_says(t.error, "rule finish: finish answered");
    rig_close(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_finishes_once_if_it_used_the_host),
        cmocka_unit_test(a_failed_finish_loses_only_the_copies_of_that_call),
        cmocka_unit_test(a_finish_can_find_the_device_lost),
        cmocka_unit_test(a_failed_finish_hides_a_retry_but_not_an_earlier_failure),
        cmocka_unit_test(a_detached_mirror_keeps_its_data_until_a_finish_succeeds),
        cmocka_unit_test(the_conformance_kit_reports_a_finish_that_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
