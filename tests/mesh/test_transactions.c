// Which commits land, in what order, and what outlives a mesh.
#include "fixture.h"

#include <math.h>

TEST(a_second_partial_edit_of_any_kind_is_busy) {
    dynmesh_mesh *mesh = row(3);
    dynmesh_edit *first = begin_edit(mesh);
    dynmesh_edit *second = first;
    assert_status(dynmesh_edit_begin(mesh, &second, NULL), DYNMESH_BUSY);
    require(!second);
    assert_status(dynmesh_update_vertices(mesh, 0, (float[9]){0}, 3, NULL), DYNMESH_BUSY);
    assert_status(dynmesh_reorder(mesh, 0, NULL, NULL), DYNMESH_BUSY);
    assert_status(dynmesh_warm(mesh, 1, NULL), DYNMESH_BUSY);
    set_x(first, 0, 4);
    commit(first);
    move_x(mesh, 1, 5);
    require(x_of(mesh, 0) == 4 && dynmesh_current_version(mesh) == 2);
    dynmesh_destroy(mesh);
}

TEST(a_partial_edit_is_stale_once_a_rebuild_has_landed) {
    dynmesh_mesh *mesh = row(3);
    for (int prepared = 0; prepared < 2; prepared++) {
        dynmesh_edit *edit = begin_edit(mesh);
        set_x(edit, 0, 1);
        if (prepared) {
            assert_ok(dynmesh_edit_prepare(edit, NULL));
        }
        commit(begin_rebuild_to(mesh, 2));
        refused(mesh, edit, DYNMESH_STALE);
    }
    dynmesh_destroy(mesh);
}

TEST(the_last_rebuild_begun_wins_in_whatever_order_they_end) {
    const int orders[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    for (size_t order = 0; order < COUNT_OF(orders); order++) {
        dynmesh_mesh *mesh = row(3);
        dynmesh_edit *rebuilds[3];
        for (int i = 0; i < 3; i++) {
            rebuilds[i] = begin_rebuild_to(mesh, (float)i);
            assert_ok(dynmesh_rebuild_replace_edits(rebuilds[i]));
        }
        for (int i = 0, newest = -1; i < 3; i++) {
            int turn = orders[order][i];
            move_x(mesh, 1, 9);
            assert_status(dynmesh_edit_commit(rebuilds[turn], NULL),
                          turn > newest ? DYNMESH_OK : DYNMESH_STALE);
            require(x_of(mesh, 1) == (turn > newest ? 0 : 9));
            newest = turn > newest ? turn : newest;
        }
        require(x_of(mesh, 0) == 2);
        dynmesh_destroy(mesh);
    }
}

TEST(a_rebuild_does_not_replace_a_partial_edit_that_it_has_not_seen) {
    dynmesh_mesh *mesh = row(3);
    dynmesh_edit *partial = begin_edit(mesh);
    dynmesh_edit *before = begin_rebuild_to(mesh, 1);
    set_x(partial, 0, 5);
    commit(partial);
    dynmesh_edit *after = begin_rebuild_to(mesh, 2);
    dynmesh_error error;
    assert_status(dynmesh_edit_commit(before, &error), DYNMESH_STALE);
    assert_says(error, "a partial edit was committed after this rebuild began");
    require(x_of(mesh, 0) == 5);
    // None of these makes a version, so there is nothing to lose.
    commit(begin_edit(mesh));
    assert_ok(dynmesh_warm(mesh, 1, NULL));
    partial = begin_edit(mesh);
    set_x(partial, 0, NAN);
    refused(mesh, partial, DYNMESH_BAD_POSITION);
    commit(after);
    require(x_of(mesh, 0) == 2);

    partial = begin_edit(mesh);
    assert_status(dynmesh_rebuild_replace_edits(partial), DYNMESH_BAD_ARGUMENT);
    refused(mesh, partial, DYNMESH_BAD_ARGUMENT);
    assert_status(dynmesh_rebuild_replace_edits(NULL), DYNMESH_BAD_ARGUMENT);
    dynmesh_destroy(mesh);
}

TEST(a_later_rebuild_that_did_not_land_leaves_an_earlier_one_fresh) {
    dynmesh_mesh *mesh = row(3);
    dynmesh_edit *earlier = begin_rebuild_to(mesh, 1);
    dynmesh_edit_abort(begin_rebuild_to(mesh, 2));
    refused(mesh, begin_rebuild_to(mesh, NAN), DYNMESH_BAD_POSITION);
    commit(earlier);
    dynmesh_destroy(mesh);
}

TEST(a_required_version_must_be_the_one_at_the_commit) {
    dynmesh_mesh *mesh = row(3);
    for (uint64_t offset = 0; offset < 3; offset++) {
        dynmesh_edit *rebuild = begin_rebuild_to(mesh, 1);
        assert_ok(dynmesh_edit_require_version(rebuild, dynmesh_current_version(mesh) + offset));
        move_x(mesh, 0, 2);
        assert_status(dynmesh_edit_commit(rebuild, NULL), offset == 1 ? DYNMESH_OK : DYNMESH_STALE);
    }
    dynmesh_destroy(mesh);
}

TEST(a_prepared_edit_can_be_read_but_not_changed) {
    dynmesh_mesh *mesh = row(3);
    dynmesh_edit *edit = begin_edit(mesh);
    set_x(edit, 0, 7);
    assert_ok(dynmesh_edit_prepare(edit, NULL));
    assert_ok(dynmesh_edit_prepare(edit, NULL));
    require(*(const float *)dynmesh_edit_read_vertices(edit, 0, 0, 1) == 7 && x_of(mesh, 0) == 0);
    require(!dynmesh_edit_write_vertices(edit, 0, 0, 1));
    refused(mesh, edit, DYNMESH_BAD_ARGUMENT);
    dynmesh_destroy(mesh);
}

TEST(edits_open_when_the_mesh_is_destroyed_still_work_and_commit_as_closed) {
    dynmesh_mesh *mesh = row(300);
    dynmesh_edit *partial = begin_edit(mesh);
    dynmesh_edit *rebuild = begin_rebuild(mesh);
    dynmesh_edit *abandoned = begin_rebuild_to(mesh, 1);
    dynmesh_destroy(mesh);
    set_x(partial, 299, 1);
    assert_ok(dynmesh_edit_resize(rebuild, 3000, 0));
    assert_status(dynmesh_edit_commit(partial, NULL), DYNMESH_CLOSED);
    assert_status(dynmesh_edit_commit(rebuild, NULL), DYNMESH_CLOSED);
    dynmesh_edit_abort(abandoned);
}

TEST(a_snapshot_outlives_its_mesh_until_its_last_reference_goes) {
    dynmesh_mesh *mesh = row(300);
    move_x(mesh, 100, -1);
    const dynmesh_snapshot *held = dynmesh_acquire(mesh);
    assert_ptr_equal(dynmesh_retain(held), held);
    for (int i = 0; i < 6; i++) {
        move_x(mesh, 100, (float)i);
    }
    dynmesh_destroy(mesh);
    dynmesh_release(held);
    dynmesh_range r = {0, 0};
    require(((const float *)held->vertices[0])[300] == -1 && held->bounds.min[0] == -1);
    require(dynmesh_next_change(held, 0, 0, &r) && r.first == 100);
    dynmesh_release(held);
}

TEST(a_followed_mesh_stays_at_its_last_version_once_destroyed) {
    dynmesh_mesh *mesh = row(3);
    dynmesh_edit *edit = NULL;
    dynmesh_follow(mesh);
    dynmesh_follow(mesh);
    move_x(mesh, 0, 5);
    dynmesh_destroy(mesh);
    dynmesh_unfollow(mesh);
    require(dynmesh_current_version(mesh) == 1 && x_of(mesh, 0) == 5);
    assert_int_equal(dynmesh_get_counters(mesh).bytes_spare, 0);
    assert_status(dynmesh_edit_begin(mesh, &edit, NULL), DYNMESH_CLOSED);
    assert_status(dynmesh_rebuild_begin(mesh, &edit, NULL), DYNMESH_CLOSED);
    assert_status(dynmesh_update_vertices(mesh, 0, (float[9]){0}, 3, NULL), DYNMESH_CLOSED);
    dynmesh_unfollow(mesh);
}

enum { MANY = 200 };

// Gives the edit at `culprit` the fault that has this status.
static void commit_many(uint32_t culprit, dynmesh_status fault) {
    dynmesh_mesh *meshes[MANY];
    dynmesh_edit *edits[MANY];
    for (uint32_t i = 0; i < MANY; i++) {
        meshes[i] = row(3);
        dynmesh_follow(meshes[i]);
        edits[i] = i % 2 ? begin_rebuild_to(meshes[i], 0) : begin_edit(meshes[i]);
        set_x(edits[i], 0, i == culprit && fault == DYNMESH_BAD_POSITION ? NAN : 7);
    }
    if (fault == DYNMESH_STALE) {
        assert_ok(dynmesh_edit_require_version(edits[culprit], 1));
    } else if (fault == DYNMESH_CLOSED) {
        dynmesh_destroy(meshes[culprit]);
    } else if (fault == DYNMESH_BAD_ARGUMENT) {
        dynmesh_edit_abort(edits[culprit]);
        edits[culprit] = NULL;
    }
    dynmesh_error error;
    assert_status(dynmesh_edit_commit_all(edits, MANY, &error), fault);
    assert_int_equal(error.item, fault ? culprit : DYNMESH_NONE);
    for (uint32_t i = 0; i < MANY; i++) {
        require(dynmesh_current_version(meshes[i]) == !fault &&
                x_of(meshes[i], 0) == (fault ? 0 : 7));
        if (i != culprit || fault != DYNMESH_CLOSED) {
            move_x(meshes[i], 0, 1);
            dynmesh_destroy(meshes[i]);
        }
        dynmesh_unfollow(meshes[i]);
    }
}

TEST(edits_of_200_meshes_land_together_or_not_at_all) {
    const dynmesh_status faults[] = {DYNMESH_OK, DYNMESH_BAD_POSITION, DYNMESH_STALE,
                                     DYNMESH_CLOSED, DYNMESH_BAD_ARGUMENT};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        commit_many(0, faults[i]);
        commit_many(77, faults[i]);
        commit_many(MANY - 1, faults[i]);
    }
}

TEST(a_joint_commit_refuses_one_mesh_or_one_edit_given_twice_and_ends_each_once) {
    dynmesh_mesh *a = row(3);
    dynmesh_mesh *b = row(3);
    for (int i = 0; i < 3; i++) {
        dynmesh_edit *edits[3] = {i == 2 ? begin_edit(a) : begin_rebuild_to(a, 1),
                                  begin_rebuild_to(b, 1)};
        edits[2] = i == 0 ? begin_edit(a) : edits[0];
        dynmesh_error error;
        assert_status(dynmesh_edit_commit_all(edits, 3, &error), DYNMESH_BAD_ARGUMENT);
        require(error.item == 0 || error.item == 2);
        require(dynmesh_current_version(a) == 0 && dynmesh_current_version(b) == 0);
    }
    move_x(a, 0, 1);
    dynmesh_destroy(a);
    dynmesh_destroy(b);
}

TEST(a_joint_commit_makes_no_version_for_an_edit_that_touched_nothing) {
    dynmesh_mesh *a = row(3);
    dynmesh_mesh *b = row(3);
    assert_ok(dynmesh_edit_commit_all(NULL, 0, NULL));
    assert_status(dynmesh_edit_commit_all(NULL, 1, NULL), DYNMESH_BAD_ARGUMENT);
    dynmesh_edit *edits[2] = {begin_edit(a), begin_rebuild(b)};
    assert_ok(dynmesh_edit_commit_all(edits, 2, NULL));
    require(dynmesh_current_version(a) == 0 && dynmesh_current_version(b) == 1);
    dynmesh_destroy(a);
    dynmesh_destroy(b);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MESH_TEST(a_second_partial_edit_of_any_kind_is_busy),
        MESH_TEST(a_partial_edit_is_stale_once_a_rebuild_has_landed),
        MESH_TEST(the_last_rebuild_begun_wins_in_whatever_order_they_end),
        MESH_TEST(a_rebuild_does_not_replace_a_partial_edit_that_it_has_not_seen),
        MESH_TEST(a_later_rebuild_that_did_not_land_leaves_an_earlier_one_fresh),
        MESH_TEST(a_required_version_must_be_the_one_at_the_commit),
        MESH_TEST(a_prepared_edit_can_be_read_but_not_changed),
        MESH_TEST(edits_open_when_the_mesh_is_destroyed_still_work_and_commit_as_closed),
        MESH_TEST(a_snapshot_outlives_its_mesh_until_its_last_reference_goes),
        MESH_TEST(a_followed_mesh_stays_at_its_last_version_once_destroyed),
        MESH_TEST(edits_of_200_meshes_land_together_or_not_at_all),
        MESH_TEST(a_joint_commit_refuses_one_mesh_or_one_edit_given_twice_and_ends_each_once),
        MESH_TEST(a_joint_commit_makes_no_version_for_an_edit_that_touched_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
