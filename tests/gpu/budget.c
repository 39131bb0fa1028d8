// How flushes share a budget.
#include "gpu/rig.h"

#define BUDGET (1000 * POINT_SIZE)

static const dynmesh_layout points = {.primitive = DYNMESH_POINTS};

static void open_shown(rig *t, uint32_t vertex_count, dynmesh_gpu_limits limits) {
    rig_open(t, make_mesh(points, vertex_count, 0), limits);
    assert_ok(rig_frame(t, 0));
}

static bool is_current(const dynmesh_mirror *mirror) {
    return dynmesh_mirror_status(mirror) == DYNMESH_OK;
}

TEST(a_hundred_dirty_meshes_keep_their_old_versions_and_all_finish) {
    rig t;
    open_shown(&t, 3000, (dynmesh_gpu_limits){0});
    dynmesh_mesh *meshes[100] = {t.mesh};
    dynmesh_mirror *mirrors[100] = {t.mirror};
    const dynmesh_snapshot *old[100];
    for (size_t i = 1; i < 100; i++) {
        mirrors[i] = rig_add(&t, 200, &meshes[i]);
    }
    assert_ok(rig_frame(&t, 0));
    for (size_t i = 0; i < 100; i++) {
        old[i] = dynmesh_acquire(meshes[i]);
        repaint(meshes[i], old[i]->vertex_count, 1);
    }
    assert_ok(dynmesh_mirror_set_priority(mirrors[99], DYNMESH_PRIORITY_URGENT, NULL));
    for (uint64_t frame = 1; frame <= 24; frame++) { // 22.6 budgets of bytes
        assert_ok(rig_frame(&t, BUDGET));
        assert_true(rig_bytes(&t) <= BUDGET + (frame == 1 ? 200 * POINT_SIZE : 0));
        assert_true(frame > 1 || dynmesh_recorder_event(t.recorder, 0)->mirror_user == meshes[99]);
        uint64_t behind = 0;
        for (size_t i = 0; i < 100; i++) {
            if (is_current(mirrors[i])) {
                rig_assert_current(&t, mirrors[i], meshes[i]);
            } else {
                assert_status(dynmesh_mirror_status(mirrors[i]), DYNMESH_PENDING);
                rig_assert_shows(&t, mirrors[i], old[i]);
                behind++;
            }
        }
        assert_int_equal(dynmesh_gpu_get_counters(t.gpu).mirrors_behind, behind);
        assert_int_equal(dynmesh_gpu_get_counters(t.gpu).longest_lag, behind ? frame : 0);
    }
    for (size_t i = 0; i < 100; i++) {
        assert_true(is_current(mirrors[i]));
        dynmesh_release(old[i]);
    }
    rig_close(&t);
}

TEST(priorities_order_the_queue_and_urgent_spends_no_budget) {
    rig t;
    open_shown(&t, 1, (dynmesh_gpu_limits){0});
    const dynmesh_priority priorities[] = {DYNMESH_PRIORITY_LOW, DYNMESH_PRIORITY_NORMAL,
                                           DYNMESH_PRIORITY_HIGH, DYNMESH_PRIORITY_URGENT};
    dynmesh_mirror *mirrors[4];
    for (size_t i = 0; i < 4; i++) {
        dynmesh_mesh *mesh;
        mirrors[i] = rig_add(&t, i == 3 ? 9000 : 1000, &mesh);
        assert_ok(dynmesh_mirror_set_priority(mirrors[i], priorities[i], NULL));
    }
    for (size_t frame = 0; frame < 3; frame++) {
        assert_ok(rig_frame(&t, BUDGET));
        assert_int_equal(dynmesh_gpu_get_counters(t.gpu).debt, 0);
        for (size_t i = 0; i < 4; i++) {
            assert_int_equal(is_current(mirrors[i]), i + frame >= 2);
        }
    }
    assert_true(dynmesh_mirror_set_priority(t.mirror, (dynmesh_priority)4, &t.error));
    assert_says(t.error, "unknown priority 4");
    rig_close(&t);
}

TEST(nothing_starves_under_permanent_overload) {
    const uint32_t sizes[] = {1, 40, 300, 510, 990, 1000, 1001, 4000};
    for (int whole_arrays = 0; whole_arrays < 2; whole_arrays++) {
        rig t;
        open_shown(&t, 1, (dynmesh_gpu_limits){.whole_arrays = whole_arrays});
        dynmesh_mesh *meshes[24];
        dynmesh_mirror *mirrors[24];
        for (size_t i = 0; i < 24; i++) {
            mirrors[i] = rig_add(&t, sizes[i % 8], &meshes[i]);
            assert_ok(dynmesh_mirror_set_priority(mirrors[i], (dynmesh_priority)(i / 8), NULL));
        }
        uint64_t total = 0;
        for (uint64_t frame = 1; frame <= 400; frame++) {
            for (size_t i = 0; i < 24; i++) {
                repaint(meshes[i], sizes[i % 8], (float)frame);
            }
            assert_ok(rig_frame(&t, BUDGET));
            total += rig_bytes(&t);
            assert_true(total <= frame * BUDGET + dynmesh_gpu_get_counters(t.gpu).debt);
            // One of everything is 24 budgets, half of each goes to the head, and LOW waits 32.
            assert_true(dynmesh_gpu_get_counters(t.gpu).longest_lag <= 2 * 24 + 32);
        }
        for (size_t i = 0; i < 24; i++) {
            assert_in_range(dynmesh_mirror_version(mirrors[i]), 400 - 2 * 80, 401);
        }
        rig_close(&t);
    }
}

TEST(a_stream_finishes_while_the_mesh_is_rewritten_every_frame) {
    rig t;
    open_shown(&t, 5000, (dynmesh_gpu_limits){0});
    const dynmesh_snapshot *shown = dynmesh_acquire(t.mesh);
    for (int stream = 0; stream < 4; stream++) {
        const dynmesh_snapshot *pinned = NULL;
        for (int frame = 1; frame <= 5; frame++) {
            repaint(t.mesh, 5000, (float)t.frame);
            pinned = pinned ? pinned : dynmesh_acquire(t.mesh);
            assert_ok(rig_frame(&t, BUDGET));
            assert_int_equal(rig_bytes(&t), BUDGET);
            rig_assert_shows(&t, t.mirror, frame == 5 ? pinned : shown);
        }
        dynmesh_release(shown);
        shown = pinned;
    }
    assert_int_equal(dynmesh_gpu_get_counters(t.gpu).copies_created, 2);
    dynmesh_release(shown);
    rig_close(&t);
}

TEST(an_upload_with_no_limit_goes_past_a_stream_to_the_current_version) {
    for (int way = 0; way < 3; way++) {
        rig t;
        open_shown(&t, 5000, (dynmesh_gpu_limits){0});
        repaint(t.mesh, 5000, 1);
        assert_ok(rig_frame(&t, BUDGET));
        move_vertex(t.mesh, 0, 2);
        assert_ok(dynmesh_mirror_set_priority(
            t.mirror, way == 1 ? DYNMESH_PRIORITY_URGENT : DYNMESH_PRIORITY_LOW, NULL));
        assert_ok(way == 2 ? rig_upload(&t) : rig_frame(&t, way == 1 ? BUDGET : 0));
        rig_assert_current(&t, t.mirror, t.mesh);
        rig_close(&t);
    }
}

TEST(small_edits_get_through_during_a_long_stream) {
    rig t;
    open_shown(&t, 30000, (dynmesh_gpu_limits){0});
    dynmesh_mesh *mesh;
    dynmesh_mirror *small = rig_add(&t, 200, &mesh);
    repaint(t.mesh, 30000, 1);
    for (int frame = 0; frame < 38; frame++) { // the stream gets the other 800 points of each
        assert_false(is_current(t.mirror));
        repaint(mesh, 200, (float)frame);
        assert_ok(rig_frame(&t, BUDGET));
        rig_assert_current(&t, small, mesh);
    }
    rig_assert_current(&t, t.mirror, t.mesh);
    rig_close(&t);
}

TEST(what_cannot_be_split_or_is_not_worth_streaming_overshoots_and_pays_later) {
    const dynmesh_gpu_limits hosts[] = {{.whole_arrays = true}, {.frozen_arrays = 1}, {0}};
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        rig t;
        open_shown(&t, i == 2 ? 20000 : 3500, hosts[i]);
        repaint(t.mesh, i == 2 ? 3500 : 1, 1);
        assert_ok(rig_frame(&t, BUDGET));
        rig_assert_current(&t, t.mirror, t.mesh);
        assert_int_equal(rig_bytes(&t), 3500 * POINT_SIZE);
        dynmesh_mesh *mesh;
        dynmesh_mirror *next = rig_add(&t, 500, &mesh);
        for (uint64_t frame = 0; frame < 3; frame++) {
            assert_int_equal(dynmesh_gpu_get_counters(t.gpu).debt,
                             (frame ? 3000 : 2500) * POINT_SIZE - frame * BUDGET);
            assert_ok(rig_frame(&t, BUDGET));
            assert_true(is_current(next));
        }
        assert_int_equal(dynmesh_gpu_get_counters(t.gpu).debt, 0);
        rig_close(&t);
    }
}

TEST(a_budget_below_one_vertex_still_finishes) {
    rig t;
    rig_open(&t, make_mesh(points, 10, 0), (dynmesh_gpu_limits){0});
    for (size_t frame = 0; frame < 10 * POINT_SIZE; frame++) {
        assert_ok(rig_frame(&t, 1));
        assert_true(rig_bytes(&t) <= POINT_SIZE);
    }
    rig_assert_current(&t, t.mirror, t.mesh);
    rig_close(&t);
}

TEST(twenty_thousand_clean_mirrors_cost_no_callback_and_no_allocation) {
    rig t;
    open_shown(&t, 1, (dynmesh_gpu_limits){0});
    for (int i = 1; i < 20000; i++) {
        (void)make_mirror(t.gpu, t.mesh);
    }
    assert_ok(rig_frame(&t, 0));
    assert_int_equal(t.live_copies, 20000);
    size_t requests = t.heap.requests;
    size_t callbacks = t.callbacks;
    assert_ok(rig_frame(&t, BUDGET));
    assert_int_equal(t.callbacks, callbacks);
    assert_int_equal(t.heap.requests, requests);
    rig_close(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hundred_dirty_meshes_keep_their_old_versions_and_all_finish),
        cmocka_unit_test(priorities_order_the_queue_and_urgent_spends_no_budget),
        cmocka_unit_test(nothing_starves_under_permanent_overload),
        cmocka_unit_test(a_stream_finishes_while_the_mesh_is_rewritten_every_frame),
        cmocka_unit_test(an_upload_with_no_limit_goes_past_a_stream_to_the_current_version),
        cmocka_unit_test(small_edits_get_through_during_a_long_stream),
        cmocka_unit_test(what_cannot_be_split_or_is_not_worth_streaming_overshoots_and_pays_later),
        cmocka_unit_test(a_budget_below_one_vertex_still_finishes),
        cmocka_unit_test(twenty_thousand_clean_mirrors_cost_no_callback_and_no_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
