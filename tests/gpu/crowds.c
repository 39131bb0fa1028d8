// What makes many mirrors cheap must change nothing that a host sees.
#include "gpu/rig.h"

static void assert_same_logs(const rig *a, const rig *b) {
    size_t count = dynmesh_recorder_event_count(a->recorder);
    assert_int_equal(count, dynmesh_recorder_event_count(b->recorder));
    for (size_t i = 0; i < count; i++) {
        const dynmesh_event *left = dynmesh_recorder_event(a->recorder, i);
        const dynmesh_event *right = dynmesh_recorder_event(b->recorder, i);
        assert_int_equal(left->type, right->type);
        assert_int_equal(left->size, right->size);
        assert_int_equal(left->array, right->array);
        assert_int_equal(left->first, right->first);
    }
    const dynmesh_gpu_counters counters[] = {dynmesh_gpu_get_counters(a->gpu),
                                             dynmesh_gpu_get_counters(b->gpu)};
    assert_memory_equal(&counters[0], &counters[1], sizeof counters[0]);
    assert_status(dynmesh_mirror_status(a->mirror), dynmesh_mirror_status(b->mirror));
}

// A mirror that shares a group never takes the short cut, even if the other has nothing to upload.
TEST(a_lone_mirror_is_uploaded_exactly_as_one_in_a_quiet_group) {
    const dynmesh_status answers[] = {DYNMESH_RETRY, DYNMESH_HOST_FAILED, DYNMESH_DEVICE_LOST};
    for (uint64_t seed = 1; seed <= 40; seed++) {
        rng r = {seed};
        dynmesh_mesh *mesh = make_mesh(random_layout(&r), 600, 0);
        const dynmesh_gpu_limits limits = {.range_cost = seed % 2 ? 0 : random_below(&r, 2000)};
        rig lone, grouped;
        rig_open(&lone, mesh, limits);
        rig_open(&grouped, mesh, limits);
        dynmesh_group *group;
        assert_ok(dynmesh_group_create(grouped.gpu, &group, NULL));
        assert_ok(dynmesh_mirror_set_group(grouped.mirror, group, NULL));
        assert_ok(dynmesh_mirror_set_group(make_mirror(grouped.gpu, NULL), group, NULL));
        (void)make_mirror(lone.gpu, NULL);
        for (int frame = 0; frame < 150; frame++) {
            for (uint32_t edits = random_below(&r, 4); edits; edits--) {
                edit_at_random(mesh, &r);
            }
            lone.write_answer = grouped.write_answer =
                random_one_in(&r, 8) ? answers[random_below(&r, 3)] : DYNMESH_OK;
            size_t budget = random_one_in(&r, 2) ? 0 : 1 + random_below(&r, 4000);
            assert_status(rig_frame(&lone, budget), rig_frame(&grouped, budget));
            assert_same_logs(&lone, &grouped);
        }
        grouped.mesh = NULL;
        rig_close(&grouped);
        rig_close(&lone);
    }
}

// Flush numbers that cross 256 make the ranks differ in more than one byte.
TEST(a_flush_writes_by_priority_and_then_in_order_of_creation) {
    const dynmesh_priority order[] = {DYNMESH_PRIORITY_URGENT, DYNMESH_PRIORITY_HIGH,
                                      DYNMESH_PRIORITY_NORMAL, DYNMESH_PRIORITY_LOW};
    rig t;
    rig_open(&t, make_mesh((dynmesh_layout){0}, 0, 0), (dynmesh_gpu_limits){0});
    rng r = {1};
    uint32_t places[24];
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        dynmesh_mesh *mesh;
        places[i] = random_below(&r, COUNT_OF(order));
        assert_ok(dynmesh_mirror_set_priority(rig_add(&t, 4, &mesh), order[places[i]], NULL));
    }
    assert_ok(rig_frame(&t, 0));
    for (int frame = 1; frame < 300; frame++) {
        for (size_t i = 0; i < COUNT_OF(places); i++) {
            repaint(t.added[i], 4, (float)frame);
        }
        assert_ok(rig_frame(&t, 10000));
        size_t next = 0;
        for (uint32_t place = 0; place < COUNT_OF(order); place++) {
            for (size_t i = 0; i < COUNT_OF(places); i++) {
                if (places[i] == place) {
                    assert_ptr_equal(dynmesh_recorder_event(t.recorder, next++)->mirror_user,
                                     t.added[i]);
                }
            }
        }
    }
    rig_close(&t);
}

static dynmesh_mirror *add_with_bias(rig *t, float bias) {
    dynmesh_layout layout = {.primitive = DYNMESH_POINTS,
                             .position = {.type = DYNMESH_INT16, .bias = {bias}}};
    t->added[t->added_count] = make_mesh(layout, 4, 0);
    return make_mirror(t->gpu, t->added[t->added_count++]);
}

TEST(mirrors_share_a_layout_only_if_theirs_are_equal) {
    rig t;
    rig_open(&t, make_mesh((dynmesh_layout){0}, 0, 0), (dynmesh_gpu_limits){0});
    dynmesh_mirror *pairs[50][2];
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        pairs[i][0] = add_with_bias(&t, (float)i);
        pairs[i][1] = add_with_bias(&t, (float)i);
    }
    assert_ok(rig_frame(&t, 0));
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        assert_ptr_equal(dynmesh_mirror_drawable(pairs[i][0])->layout,
                         dynmesh_mirror_drawable(pairs[i][1])->layout);
        dynmesh_mirror_destroy(pairs[i][0]);
    }
    assert_ok(rig_frame(&t, 0));
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        rig_assert_current(&t, pairs[i][1], t.added[2 * i + 1]);
        assert_true(dynmesh_mirror_drawable(pairs[i][1])->layout->position.bias[0] == (float)i);
    }
    rig_close(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lone_mirror_is_uploaded_exactly_as_one_in_a_quiet_group),
        cmocka_unit_test(a_flush_writes_by_priority_and_then_in_order_of_creation),
        cmocka_unit_test(mirrors_share_a_layout_only_if_theirs_are_equal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
