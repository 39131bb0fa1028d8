// An undo is a commit like any other, so followers need not know of it.
#include "gpu/rig.h"

#include <dynmesh/patch.h>
#include <dynmesh/query.h>

static dynmesh_history *history_of(dynmesh_mesh *mesh) {
    dynmesh_history *history;
    assert_ok(dynmesh_history_create(NULL, &history, NULL));
    assert_ok(dynmesh_history_add_mesh(history, mesh, NULL));
    return history;
}

TEST(a_mirror_follows_undo_and_redo) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        rng r = {seed};
        rig t;
        rig_open(&t, make_mesh(random_layout(&r), 0, 0), (dynmesh_gpu_limits){0});
        dynmesh_history *history = history_of(t.mesh);
        while (dynmesh_history_get_counters(history).undo_steps < 10) {
            edit_at_random(t.mesh, &r);
            assert_ok(dynmesh_history_record(history, NULL));
            rig_sync(&t);
        }
        for (int i = 0; i < 20; i++) {
            assert_ok((i < 10 ? dynmesh_history_undo : dynmesh_history_redo)(history, NULL));
            rig_sync(&t);
        }
        dynmesh_history_destroy(history);
        rig_close(&t);
    }
}

TEST(undoing_one_vertex_uploads_one_vertex) {
    rig t;
    rig_open(&t, make_mesh((dynmesh_layout){0}, 3000, 0), (dynmesh_gpu_limits){0});
    dynmesh_history *history = history_of(t.mesh);
    move_vertex(t.mesh, 1234, 5);
    rig_sync(&t);
    assert_ok(dynmesh_history_undo(history, NULL));
    rig_sync(&t);
    assert_int_equal(rig_bytes(&t), POINT_SIZE);
    dynmesh_history_destroy(history);
    rig_close(&t);
}

static bool is_hit(dynmesh_picker *picker, dynmesh_mesh *mesh) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    assert_ok(dynmesh_picker_sync(picker, now, NULL, NULL));
    dynmesh_release(now);
    dynmesh_hit hit;
    const dynmesh_ray ray = {.origin = {2, 0.1F, 1}, .direction = {0, 0, -1}};
    assert_ok(dynmesh_picker_cast_ray(picker, &ray, &hit, NULL));
    return hit.found;
}

TEST(a_picker_follows_undo_and_redo) {
    const float xyz[9] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&(dynmesh_desc){.vertices = {xyz}, .vertex_count = 3}, &mesh, NULL));
    dynmesh_picker *picker;
    assert_ok(dynmesh_picker_create(NULL, &picker, NULL));
    dynmesh_history *history = history_of(mesh);
    move_vertex(mesh, 1, 9);
    assert_true(is_hit(picker, mesh));
    assert_ok(dynmesh_history_undo(history, NULL));
    assert_false(is_hit(picker, mesh));
    assert_ok(dynmesh_history_redo(history, NULL));
    assert_true(is_hit(picker, mesh));
    assert_int_equal(dynmesh_picker_get_counters(picker).builds, 1);
    dynmesh_history_destroy(history);
    dynmesh_picker_destroy(picker);
    dynmesh_destroy(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mirror_follows_undo_and_redo),
        cmocka_unit_test(undoing_one_vertex_uploads_one_vertex),
        cmocka_unit_test(a_picker_follows_undo_and_redo),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
