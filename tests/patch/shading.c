// Patches bring their own normals, so undo, replicas and loading leave nothing to shade.
#include "kit.h"

static uint64_t shaded_version(dynmesh_mesh *mesh) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    uint64_t version = now->shaded_version;
    dynmesh_release(now);
    return version;
}

static dynmesh_mesh *two_streams(void) {
    const dynmesh_layout layout = {.strides = {12, 4}, .index_format = DYNMESH_INDEX_32};
    const dynmesh_submesh submesh = {.count = 30};
    return row_with((dynmesh_desc){.layout = layout, .submeshes = &submesh, .submesh_count = 1},
                    300);
}

typedef enum change { PAINT, MOVE, RECONNECT, CUT, CHANGE_COUNT } change;

static void make_change(dynmesh_mesh *mesh, change what, bool shaded) {
    dynmesh_edit *edit = begin_edit(mesh);
    if (what == PAINT) {
        assert_ok(dynmesh_edit_copy_vertices(edit, 1, 5, 1, &(uint32_t){77}, 0));
    } else if (what == MOVE) {
        set_x(edit, 5, -3);
    } else if (what == RECONNECT) {
        set_index(edit, 5, 9);
    } else {
        assert_ok(dynmesh_edit_resize(edit, 300, 297));
    }
    if (shaded) {
        assert_ok(dynmesh_edit_mark_shaded(edit));
    }
    commit(edit);
}

TEST(undo_and_redo_are_shaded_unless_earlier_changes_still_need_normals) {
    for (int i = 0; i < 2 * CHANGE_COUNT; i++) {
        change what = (change)(i / 2);
        bool shaded = i % 2;
        dynmesh_mesh *mesh = two_streams();
        dynmesh_history *history = new_history(0);
        assert_ok(dynmesh_history_add_mesh(history, mesh, NULL));
        make_change(mesh, what, shaded);
        bool clean = shaded || what == PAINT;
        assert_ok(dynmesh_history_undo(history, NULL));
        assert_int_equal(shaded_version(mesh), clean ? 2 : 0);
        assert_ok(dynmesh_history_redo(history, NULL));
        assert_int_equal(shaded_version(mesh), clean ? 3 : 0);
        dynmesh_history_destroy(history);
        dynmesh_destroy(mesh);
    }
}

TEST(a_replica_and_a_loaded_mesh_are_shaded_at_every_version) {
    dynmesh_mesh *mesh = two_streams();
    dynmesh_mesh *replica = two_streams();
    dynmesh_patcher *patcher = new_patcher();
    patch_log log = {0};
    const dynmesh_snapshot *sent = NULL;
    log_send(&log, patcher, mesh, &sent);
    for (uint32_t i = 0; i < CHANGE_COUNT; i++) {
        make_change(mesh, (change)i, false);
        uint32_t number = log_send(&log, patcher, mesh, &sent);
        assert_ok(log_apply(&log, number, patcher, replica, NULL));
        assert_int_equal(shaded_version(replica), i + 1);
        dynmesh_mesh *loaded = load_whole(patcher, log.bytes, log.size);
        assert_int_equal(dynmesh_current_version(loaded), i + 1);
        assert_int_equal(shaded_version(loaded), i + 1);
        dynmesh_destroy(loaded);
    }
    dynmesh_release(sent);
    free(log.bytes);
    dynmesh_patcher_destroy(patcher);
    dynmesh_destroy(replica);
    dynmesh_destroy(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MESH_TEST(undo_and_redo_are_shaded_unless_earlier_changes_still_need_normals),
        MESH_TEST(a_replica_and_a_loaded_mesh_are_shaded_at_every_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
