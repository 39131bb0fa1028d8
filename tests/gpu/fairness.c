// One mirror's debts, retries and failures are not paid for by the others.
#include "gpu/rig.h"

#define BUDGET (1000 * POINT_SIZE)

static const dynmesh_layout points = {.primitive = DYNMESH_POINTS};
static const dynmesh_gpu_limits whole = {.whole_arrays = true};

static bool is_current(const dynmesh_mirror *mirror) {
    return dynmesh_mirror_status(mirror) == DYNMESH_OK;
}

static uint64_t debt_of(const rig *t) {
    return dynmesh_gpu_get_counters(t->gpu).debt;
}

TEST(a_mesh_of_three_budgets_edited_every_frame_never_holds_back_a_triangle) {
    for (uint32_t mix = 0; mix < 2 * 3 * 3; mix++) {
        rig t;
        rig_open(&t, make_mesh(points, 3000, 0), whole);
        dynmesh_mesh *triangle;
        dynmesh_mesh *partner;
        dynmesh_mirror *small = rig_add(&t, 3, &triangle);
        dynmesh_mirror *second = rig_add(&t, 1500, &partner);
        bool grouped = mix % 2;
        dynmesh_group *group;
        assert_ok(dynmesh_group_create(t.gpu, &group, NULL));
        assert_ok(dynmesh_mirror_set_group(t.mirror, group, NULL));
        assert_ok(dynmesh_mirror_set_group(second, grouped ? group : NULL, NULL));
        assert_ok(dynmesh_mirror_set_priority(t.mirror, (dynmesh_priority)(mix / 2 % 3), NULL));
        assert_ok(dynmesh_mirror_set_priority(small, (dynmesh_priority)(mix / 6), NULL));
        assert_ok(rig_frame(&t, 0));
        uint64_t total = 0;
        for (uint64_t frame = 1; frame <= 60; frame++) {
            move_vertex(t.mesh, 0, (float)frame);
            move_vertex(triangle, 0, (float)frame);
            if (grouped) {
                move_vertex(partner, 0, (float)frame);
            }
            assert_ok(rig_frame(&t, BUDGET));
            rig_assert_current(&t, small, triangle);
            total += rig_bytes(&t);
            assert_true(total <= frame * BUDGET + debt_of(&t) && debt_of(&t) < 3 * BUDGET);
        }
        assert_true(total > 59 * BUDGET); // the large mesh gets all the rest
        rig_close(&t);
    }
}

TEST(a_debt_delays_no_other_mirror_whatever_its_size) {
    const uint32_t sizes[] = {900, 1000, 2500};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        rig t;
        rig_open(&t, make_mesh(points, 20000, 0), whole);
        assert_ok(dynmesh_mirror_set_priority(t.mirror, DYNMESH_PRIORITY_HIGH, NULL));
        assert_ok(rig_frame(&t, BUDGET));
        move_vertex(t.mesh, 0, 1);
        assert_ok(rig_frame(&t, BUDGET));
        dynmesh_mesh *mesh;
        dynmesh_mirror *other = rig_add(&t, sizes[i], &mesh);
        assert_ok(rig_frame(&t, BUDGET));
        rig_assert_current(&t, other, mesh);
        assert_false(is_current(t.mirror));
        rig_close(&t);
    }
}

TEST(a_mirror_in_debt_gets_through_a_budget_that_others_fill) {
    rig t;
    rig_open(&t, make_mesh(points, 3000, 0), whole);
    assert_ok(rig_frame(&t, BUDGET));
    move_vertex(t.mesh, 0, 1);
    dynmesh_mesh *mesh;
    (void)rig_add(&t, 1000, &mesh);
    for (int frame = 0; !is_current(t.mirror); frame++) {
        require(frame < 30); // 24 as LOW, then the debt, then the write
        move_vertex(mesh, 0, (float)frame);
        assert_ok(rig_frame(&t, BUDGET));
    }
    rig_close(&t);
}

TEST(mirrors_that_come_and_go_cannot_defeat_the_budget) {
    rig t;
    rig_open(&t, make_mesh(points, 5000, 0), whole);
    uint64_t total = 0;
    for (uint64_t frame = 1; frame <= 100; frame++) {
        assert_ok(rig_frame(&t, BUDGET));
        total += rig_bytes(&t);
        assert_true(total <= (frame + 16) * BUDGET); // four debts, of four budgets each
        if (is_current(t.mirror)) {
            dynmesh_mirror_destroy(t.mirror);
            t.mirror = make_mirror(t.gpu, t.mesh);
        }
    }
    assert_true(total >= 100 * BUDGET);
    rig_close(&t);
}

TEST(a_triangle_passes_any_number_of_larger_updates) {
    for (uint32_t size = 900; size <= 1800; size += 900) {
        rig t;
        rig_open(&t, make_mesh(points, size, 0), (dynmesh_gpu_limits){0});
        for (int i = 0; i < 99; i++) {
            (void)make_mirror(t.gpu, t.mesh);
        }
        dynmesh_mesh *triangle;
        dynmesh_mirror *small = rig_add(&t, 3, &triangle);
        for (int frame = 0; frame < 20; frame++) {
            move_vertex(triangle, 0, (float)frame);
            assert_ok(rig_frame(&t, BUDGET));
            rig_assert_current(&t, small, triangle);
        }
        rig_close(&t);
    }
}

TEST(mirrors_that_the_host_keeps_refusing_take_nothing_from_the_others) {
    for (uint32_t mix = 0; mix < 4; mix++) {
        rig t;
        rig_open(&t, make_mesh(points, 3000, 0), whole);
        for (int i = 0; mix / 2 && i < 40; i++) {
            (void)make_mirror(t.gpu, t.mesh);
        }
        t.picky_about = t.mesh;
        t.picky_answer = mix % 2 ? DYNMESH_RETRY : DYNMESH_HOST_FAILED;
        (void)rig_frame(&t, BUDGET);
        dynmesh_mesh *mesh;
        dynmesh_mirror *other = rig_add(&t, 1000, &mesh);
        for (int frame = 0; frame < 20; frame++) {
            move_vertex(mesh, 0, (float)frame);
            assert_status(rig_frame(&t, BUDGET), mix % 2 ? DYNMESH_OK : DYNMESH_HOST_FAILED);
            rig_assert_current(&t, other, mesh);
            assert_int_equal(debt_of(&t), 0);
        }
        t.picky_about = NULL;
        move_vertex(mesh, 0, -1);
        assert_ok(rig_frame(&t, BUDGET));
        rig_assert_current(&t, t.mirror, t.mesh);
        rig_close(&t);
    }
}

// A host that queues its writers, as the Vulkan back end does, drops one that stops asking.
TEST(a_large_write_that_must_retry_is_offered_in_every_flush_whatever_others_owe) {
    rig t;
    rig_open(&t, make_mesh(points, 3000, 0), whole);
    t.picky_about = t.mesh;
    t.picky_answer = DYNMESH_RETRY;
    dynmesh_mesh *meshes[6];
    for (size_t i = 0; i < COUNT_OF(meshes); i++) {
        (void)rig_add(&t, 20000, &meshes[i]);
    }
    uint64_t total = 0;
    for (uint64_t frame = 1; frame <= 100; frame++) {
        for (size_t i = 0; i < COUNT_OF(meshes); i++) {
            move_vertex(meshes[i], 0, (float)frame);
        }
        assert_ok(rig_frame(&t, BUDGET));
        assert_int_equal(dynmesh_gpu_get_counters(t.gpu).retries, frame);
        total += rig_bytes(&t);
    }
    assert_true(total >= 100 * BUDGET); // the others still get the whole budget
    rig_close(&t);
}

TEST(a_stream_that_always_fails_at_its_end_lets_the_next_one_go) {
    rig t;
    rig_open(&t, make_mesh(points, 2900, 0), (dynmesh_gpu_limits){0});
    dynmesh_mesh *mesh;
    dynmesh_mirror *other = rig_add(&t, 10000, &mesh);
    t.picky_about = t.mesh;
    t.picky_answer = DYNMESH_HOST_FAILED;
    for (int frame = 0; frame < 2 + 10; frame++) {
        (void)rig_frame(&t, BUDGET);
    }
    rig_assert_current(&t, other, mesh);
    rig_close(&t);
}

TEST(a_late_failure_finds_its_own_mirror_among_many) {
    rig t;
    rig_open(&t, make_mesh(points, 3, 0), (dynmesh_gpu_limits){0});
    dynmesh_mirror *mirrors[300];
    for (size_t i = 0; i < COUNT_OF(mirrors); i++) {
        assert_ok(dynmesh_mirror_create(
            t.gpu, &(dynmesh_mirror_desc){.mesh = t.mesh, .name = "rock", .user = &mirrors[i]},
            &mirrors[i], NULL));
    }
    assert_ok(rig_frame(&t, 0));
    for (size_t i = 0; i < COUNT_OF(mirrors); i++) {
        dynmesh_mirror *mirror = mirrors[i * 7 % COUNT_OF(mirrors)];
        require(dynmesh_mirror_drawable(mirror));
        dynmesh_gpu_report_failure(t.gpu, dynmesh_mirror_drawable(mirror)->handle);
        assert_null(dynmesh_mirror_drawable(mirror));
    }
    rig_assert_current(&t, t.mirror, t.mesh);
    rig_close(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mesh_of_three_budgets_edited_every_frame_never_holds_back_a_triangle),
        cmocka_unit_test(a_debt_delays_no_other_mirror_whatever_its_size),
        cmocka_unit_test(a_mirror_in_debt_gets_through_a_budget_that_others_fill),
        cmocka_unit_test(mirrors_that_come_and_go_cannot_defeat_the_budget),
        cmocka_unit_test(a_triangle_passes_any_number_of_larger_updates),
        cmocka_unit_test(mirrors_that_the_host_keeps_refusing_take_nothing_from_the_others),
        cmocka_unit_test(
            a_large_write_that_must_retry_is_offered_in_every_flush_whatever_others_owe),
        cmocka_unit_test(a_stream_that_always_fails_at_its_end_lets_the_next_one_go),
        cmocka_unit_test(a_late_failure_finds_its_own_mirror_among_many),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
