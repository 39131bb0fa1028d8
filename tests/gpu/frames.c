// Frames in flight, hosts with limits, and devices that fail between frames.
#include "gpu/rig.h"

static const dynmesh_layout points = {.primitive = DYNMESH_POINTS};
static const dynmesh_layout indexed = {.index_format = DYNMESH_INDEX_32};
static const dynmesh_gpu_limits no_limits;
static const dynmesh_gpu_limits idle = {.idle_writes_only = true};

static void show_next_frame(rig *t) {
    assert_ok(rig_frame(t, 0));
    rig_assert_current(t, t->mirror, t->mesh);
}

static void open_in_flight(rig *t, dynmesh_mesh *mesh, dynmesh_gpu_limits limits) {
    rig_open(t, mesh, limits);
    t->in_flight = 2;
    show_next_frame(t);
}

TEST(a_mesh_grows_tenfold_and_its_old_copy_lasts_until_its_last_frame_completes) {
    rig t;
    open_in_flight(&t, make_mesh(indexed, 30, 30), no_limits);
    resize_mesh(t.mesh, 300, 300);
    const char *logs[] = {"cww", "", "d", ""};
    for (size_t i = 0; i < COUNT_OF(logs); i++) {
        show_next_frame(&t);
        assert_log(&t, logs[i]);
    }
    dynmesh_mirror_destroy(t.mirror);
    for (int i = 0; i < 3; i++) {
        assert_int_equal(dynmesh_gpu_get_counters(t.gpu).bytes_held, 450 * (POINT_SIZE + 4));
        assert_ok(rig_frame(&t, 0));
    }
    assert_int_equal(t.live_copies, 0);
    assert_int_equal(dynmesh_gpu_get_counters(t.gpu).bytes_held, 0);
    rig_close(&t);
}

TEST(versions_take_turns_in_one_copy_for_each_frame_and_the_spares_go_once_edits_stop) {
    for (uint64_t in_flight = 0; in_flight < 4; in_flight++) {
        rig t;
        rig_open(&t, make_mesh(points, 5000, 0), idle);
        t.in_flight = in_flight;
        for (uint32_t frame = 0; frame < 20; frame++) {
            move_vertex(t.mesh, frame * 100, 1);
            show_next_frame(&t);
            assert_true(frame <= in_flight || rig_bytes(&t) <= (in_flight + 1) * 16 * POINT_SIZE);
        }
        assert_int_equal(dynmesh_gpu_get_counters(t.gpu).copies_created, in_flight + 1);
        for (int frame = 0; frame < 310; frame++) {
            assert_ok(rig_frame(&t, 0));
        }
        assert_int_equal(t.live_copies, 1);
        rig_close(&t);
    }
}

TEST(frames_that_do_not_complete_make_uploads_wait_rather_than_pile_up_copies) {
    rig t;
    open_in_flight(&t, make_mesh(points, 10, 0), idle);
    t.in_flight = 1000;
    for (int frame = 0; frame < 30; frame++) {
        move_vertex(t.mesh, 0, (float)frame);
        assert_ok(rig_frame(&t, 0));
    }
    assert_status(dynmesh_mirror_status(t.mirror), DYNMESH_RETRY);
    assert_true(t.live_copies < 10);
    t.in_flight = 0;
    show_next_frame(&t);
    rig_close(&t);
}

TEST(frames_that_are_missing_or_out_of_order_are_named) {
    rig t;
    rig_open(&t, make_mesh(points, 10, 0), idle);
    assert_status(rig_upload(&t), DYNMESH_BAD_ARGUMENT);
    assert_says(t.error, "call dynmesh_gpu_begin_frame first");
    assert_true(dynmesh_gpu_begin_frame(t.gpu, 0, 0, &t.error));
    assert_says(t.error, "frames count from 1");
    assert_ok(dynmesh_gpu_begin_frame(t.gpu, 10, 5, NULL));
    assert_true(dynmesh_gpu_begin_frame(t.gpu, 10, 5, NULL));
    assert_true(dynmesh_gpu_begin_frame(t.gpu, 11, 4, &t.error));
    assert_says(t.error, "does not follow frame 10 with 5");
    rig_close(&t);
}

TEST(three_commits_in_a_frame_are_one_whole_write_on_a_whole_stream_host) {
    rig t;
    open_in_flight(&t, make_mesh(indexed, 300, 30), (dynmesh_gpu_limits){.whole_arrays = true});
    for (uint32_t i = 0; i < 3; i++) {
        move_vertex(t.mesh, 50 + 100 * i, 1);
    }
    show_next_frame(&t);
    assert_log(&t, "w");
    assert_wrote(&t, 0, 0, 0, 300);
    rig_close(&t);
}

TEST(only_a_change_to_a_frozen_array_takes_a_new_copy) {
    rig t;
    open_in_flight(&t, make_mesh(indexed, 300, 30),
                   (dynmesh_gpu_limits){.frozen_arrays = 1U << DYNMESH_INDICES});
    move_vertex(t.mesh, 7, 1);
    show_next_frame(&t);
    assert_log(&t, "w");
    resize_mesh(t.mesh, 300, 27);
    show_next_frame(&t);
    assert_log(&t, "cww");
    assert_int_equal(dynmesh_recorder_event(t.recorder, 0)->size, 300 * POINT_SIZE + 108);
    rig_close(&t);
}

TEST(a_mesh_with_too_many_vertices_is_refused_and_holds_up_no_other) {
    rig t;
    open_in_flight(&t, make_mesh(points, 90, 0), (dynmesh_gpu_limits){.max_vertex_count = 100});
    resize_mesh(t.mesh, 101, 0);
    dynmesh_mesh *mesh;
    dynmesh_mirror *other = rig_add(&t, 100, &mesh);
    assert_status(rig_frame(&t, 0), DYNMESH_TOO_LARGE);
    assert_says(t.error, "101 vertices, but the host's max_vertex_count is 100");
    assert_status(dynmesh_mirror_status(t.mirror), DYNMESH_TOO_LARGE);
    assert_int_equal(dynmesh_mirror_drawable(t.mirror)->vertex_count, 90);
    rig_assert_current(&t, other, mesh);
    resize_mesh(t.mesh, 100, 0);
    show_next_frame(&t);
    rig_close(&t);
}

TEST(a_stream_goes_on_after_a_retry_and_starts_again_after_any_other_fault) {
    for (dynmesh_status fault = DYNMESH_RETRY; fault <= DYNMESH_PENDING; fault++) {
        bool late = fault == DYNMESH_PENDING;
        rig t;
        open_in_flight(&t, make_mesh(points, 300, 0), no_limits);
        const dynmesh_snapshot *old = dynmesh_acquire(t.mesh);
        repaint(t.mesh, 300, 1);
        assert_ok(rig_frame(&t, 100 * POINT_SIZE));
        if (late) {
            void *hidden = dynmesh_recorder_event(t.recorder, 0)->handle;
            assert_ok(dynmesh_recorder_corrupt(t.recorder, hidden, NULL));
            dynmesh_gpu_report_failure(t.gpu, hidden);
        } else {
            assert_ok(dynmesh_recorder_inject(t.recorder, DYNMESH_EVENT_WRITE, 1, fault, NULL));
            assert_status(rig_frame(&t, 100 * POINT_SIZE),
                          fault == DYNMESH_RETRY ? DYNMESH_OK : fault);
        }
        for (int left = fault == DYNMESH_RETRY ? 2 : 3; left > 0; left--) {
            if (fault == DYNMESH_DEVICE_LOST) {
                assert_null(dynmesh_mirror_drawable(t.mirror));
            } else {
                rig_assert_shows(&t, t.mirror, old);
            }
            assert_ok(rig_frame(&t, 100 * POINT_SIZE));
        }
        rig_assert_current(&t, t.mirror, t.mesh);
        dynmesh_release(old);
        rig_close(&t);
    }
}

TEST(a_copy_that_fails_late_is_replaced_and_a_second_report_is_ignored) {
    rig t;
    open_in_flight(&t, make_mesh(points, 30, 0), no_limits);
    void *handle = dynmesh_mirror_drawable(t.mirror)->handle;
    assert_ok(dynmesh_recorder_corrupt(t.recorder, handle, NULL));
    dynmesh_gpu_report_failure(t.gpu, handle);
    assert_null(dynmesh_mirror_drawable(t.mirror));
    show_next_frame(&t);
    dynmesh_gpu_report_failure(t.gpu, handle);
    rig_assert_current(&t, t.mirror, t.mesh);
    assert_int_equal(dynmesh_gpu_get_counters(t.gpu).failures, 1);
    rig_close(&t);
}

TEST(a_flush_that_finds_the_device_lost_counts_every_mirror_as_behind) {
    rig t;
    open_in_flight(&t, make_mesh(points, 30, 0), no_limits);
    dynmesh_mesh *mesh;
    (void)rig_add(&t, 30, &mesh);
    dynmesh_recorder_lose_device(t.recorder);
    assert_status(rig_frame(&t, 0), DYNMESH_DEVICE_LOST);
    assert_int_equal(dynmesh_gpu_get_counters(t.gpu).mirrors_behind, 2);
    show_next_frame(&t);
    rig_close(&t);
}

TEST(copies_made_after_a_loss_do_not_wait_for_the_old_frame_numbers) {
    rig t;
    open_in_flight(&t, make_mesh(points, 30, 0), no_limits);
    t.frame = 1000000;
    show_next_frame(&t);
    dynmesh_gpu_report_lost(t.gpu);
    dynmesh_recorder_set_frame(t.recorder, 1, 0);
    rig_sync(&t);
    resize_mesh(t.mesh, 300, 0);
    rig_sync(&t);
    resize_mesh(t.mesh, 3000, 0);
    for (t.frame = 0; t.frame < 5;) {
        show_next_frame(&t);
    }
    assert_int_equal(t.live_copies, 1);
    rig_close(&t);
}

TEST(a_new_host_gets_everything_within_its_own_limits) {
    rig t;
    open_in_flight(&t, make_mesh(points, 30, 0), no_limits);
    dynmesh_recorder *second;
    dynmesh_recorder_desc desc = {.limits.whole_arrays = true};
    assert_ok(dynmesh_recorder_create(&desc, &second, NULL));
    dynmesh_gpu_host host = dynmesh_recorder_host(second);
    assert_status(dynmesh_gpu_set_host(t.gpu, &(dynmesh_gpu_host){0}, NULL), DYNMESH_BAD_ARGUMENT);
    rig_assert_current(&t, t.mirror, t.mesh);
    assert_ok(dynmesh_gpu_set_host(t.gpu, &host, NULL));
    assert_int_equal(t.live_copies, 0);
    dynmesh_recorder_destroy(t.recorder);
    t.recorder = second;
    t.frame = 0;
    show_next_frame(&t);
    move_vertex(t.mesh, 9, 1);
    show_next_frame(&t);
    assert_wrote(&t, 0, 0, 0, 30);
    rig_close(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_mesh_grows_tenfold_and_its_old_copy_lasts_until_its_last_frame_completes),
        cmocka_unit_test(
            versions_take_turns_in_one_copy_for_each_frame_and_the_spares_go_once_edits_stop),
        cmocka_unit_test(frames_that_do_not_complete_make_uploads_wait_rather_than_pile_up_copies),
        cmocka_unit_test(frames_that_are_missing_or_out_of_order_are_named),
        cmocka_unit_test(three_commits_in_a_frame_are_one_whole_write_on_a_whole_stream_host),
        cmocka_unit_test(only_a_change_to_a_frozen_array_takes_a_new_copy),
        cmocka_unit_test(a_mesh_with_too_many_vertices_is_refused_and_holds_up_no_other),
        cmocka_unit_test(a_stream_goes_on_after_a_retry_and_starts_again_after_any_other_fault),
        cmocka_unit_test(a_copy_that_fails_late_is_replaced_and_a_second_report_is_ignored),
        cmocka_unit_test(a_flush_that_finds_the_device_lost_counts_every_mirror_as_behind),
        cmocka_unit_test(copies_made_after_a_loss_do_not_wait_for_the_old_frame_numbers),
        cmocka_unit_test(a_new_host_gets_everything_within_its_own_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
