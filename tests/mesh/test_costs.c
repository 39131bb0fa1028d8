// What each kind of change may allocate, copy, measure and hold, by the mesh's own counters.
#include "fixture.h"

enum { LARGE = 99999, POSITION_BYTES = 12 * LARGE, DATA_BYTES = 16 * LARGE };

static dynmesh_counters counters(dynmesh_mesh *mesh) {
    dynmesh_counters now = dynmesh_get_counters(mesh);
    assert_int_equal(now.bytes_held, heap.live_bytes);
    assert_int_equal(now.allocations, heap.requests);
    return now;
}

static dynmesh_counters since(dynmesh_mesh *mesh, dynmesh_counters before) {
    dynmesh_counters now = counters(mesh);
    now.allocations -= before.allocations;
    now.whole_copies -= before.whole_copies;
    now.bytes_copied -= before.bytes_copied;
    now.elements_measured -= before.elements_measured;
    return now;
}

static void assert_holds_one_copy(dynmesh_mesh *mesh, uint64_t data) {
    assert_in_range(counters(mesh).bytes_held, data, data + data / 10 + 1024);
}

static void stroke(dynmesh_mesh *mesh, uint32_t turn) {
    move_x(mesh, turn * 7919 % LARGE, (float)turn);
}

// Each snapshot pins another copy of the positions, until all are released together.
static void stroke_while_holding(dynmesh_mesh *mesh, uint32_t count) {
    const dynmesh_snapshot *held[8];
    for (uint32_t i = 0; i < count; i++) {
        held[i] = dynmesh_acquire(mesh);
        stroke(mesh, i);
    }
    for (uint32_t i = 0; i < count; i++) {
        dynmesh_release(held[i]);
    }
}

TEST(a_created_mesh_holds_a_tenth_more_than_its_data_and_1_kb_at_most) {
    for (uint32_t count = 0; count < 2 * LARGE; count += count / 3 + 1) {
        for (int format = 0; format <= DYNMESH_INDEX_32; format += 2) {
            dynmesh_layout layout = {.index_format = format, .primitive = DYNMESH_POINTS};
            if (format != DYNMESH_INDEX_16 || count <= 65536) {
                dynmesh_mesh *mesh = row_with((dynmesh_desc){.layout = layout}, count);
                assert_holds_one_copy(mesh, 12ULL * count + (uint64_t)format * (count / 3 * 3ULL));
                dynmesh_destroy(mesh);
                reset_heap(NULL);
            }
        }
    }
}

TEST(a_mesh_that_is_only_rebuilt_holds_one_copy) {
    dynmesh_mesh *mesh = row(LARGE);
    for (uint32_t count = 9000; count > 0; count -= 1500) {
        dynmesh_edit *edit = begin_rebuild(mesh);
        assert_ok(dynmesh_edit_resize(edit, count, count));
        commit(edit);
        assert_holds_one_copy(mesh, 16ULL * count);
    }
    dynmesh_destroy(mesh);
}

TEST(the_first_partial_edit_copies_only_the_array_that_it_touches) {
    dynmesh_mesh *mesh = row(LARGE);
    const dynmesh_snapshot *old = dynmesh_acquire(mesh);
    dynmesh_counters before = counters(mesh);
    stroke(mesh, 1);
    assert_int_equal(since(mesh, before).whole_copies, 1);
    assert_in_range(since(mesh, before).bytes_copied, POSITION_BYTES - 1024, DATA_BYTES - 1);
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    assert_ptr_equal(now->indices, old->indices);
    dynmesh_release(now);
    dynmesh_release(old);
    dynmesh_destroy(mesh);
}

TEST(steady_strokes_allocate_nothing_and_copy_and_measure_little) {
    dynmesh_submesh halves[] = {{.count = 50001}, {.first = 50001, .count = 49998}};
    dynmesh_desc desc = {
        .layout.index_format = DYNMESH_INDEX_32, .submeshes = halves, .submesh_count = 2};
    dynmesh_mesh *mesh = row_with(desc, LARGE);
    stroke(mesh, 0);
    stroke(mesh, 1);
    for (uint32_t turn = 2; turn < 100; turn++) {
        dynmesh_counters before = counters(mesh);
        stroke(mesh, turn);
        dynmesh_counters cost = since(mesh, before);
        assert_int_equal(cost.allocations, 0);
        assert_int_equal(cost.whole_copies, 0);
        assert_in_range(cost.bytes_copied, 12, 1024);
        assert_in_range(cost.elements_measured, 1, 1024);
    }
    dynmesh_destroy(mesh);
}

TEST(aborts_and_refusals_between_strokes_cost_only_their_own_blocks) {
    dynmesh_mesh *mesh = row(LARGE);
    assert_ok(dynmesh_warm(mesh, 1, NULL));
    stroke(mesh, 0);
    dynmesh_counters before = counters(mesh);
    for (uint32_t turn = 0; turn < 10; turn++) {
        dynmesh_edit *edit = begin_edit(mesh);
        set_x(edit, 5000 * turn, 1);
        set_index(edit, 5000 * turn, LARGE);
        if (turn % 2) {
            dynmesh_edit_abort(edit);
        } else {
            assert_status(dynmesh_edit_commit(edit, NULL), DYNMESH_BAD_INDEX);
        }
        stroke(mesh, turn);
    }
    dynmesh_counters cost = since(mesh, before);
    require(cost.allocations == 0 && cost.whole_copies == 0);
    require(cost.commits == 11 && cost.refusals == 5);
    assert_in_range(cost.bytes_copied, 1, 20000);
    dynmesh_destroy(mesh);
}

TEST(steady_whole_updates_allocate_nothing_and_the_next_stroke_copies_once) {
    dynmesh_mesh *mesh = row(LARGE);
    float *xyz = row_positions(LARGE);
    assert_ok(dynmesh_update_vertices(mesh, 0, xyz, LARGE, NULL));
    commit(begin_edit(mesh));
    dynmesh_counters before = counters(mesh);
    for (int i = 0; i < 3; i++) {
        assert_ok(dynmesh_update_vertices(mesh, 0, xyz, LARGE, NULL));
        dynmesh_edit *edit = begin_edit(mesh);
        memcpy(dynmesh_edit_overwrite_vertices(edit, 0, 0, LARGE), xyz, POSITION_BYTES);
        commit(edit);
    }
    dynmesh_counters cost = since(mesh, before);
    require(cost.allocations == 0 && cost.whole_copies == 0 && cost.bytes_copied == 0);
    assert_in_range(cost.elements_measured, 6 * LARGE, 6 * (LARGE + 128));
    stroke(mesh, 1);
    stroke(mesh, 2);
    assert_int_equal(since(mesh, before).whole_copies, 1);
    free(xyz);
    dynmesh_destroy(mesh);
}

TEST(cutting_the_vertex_count_scans_and_copies_no_array) {
    dynmesh_mesh *mesh = row(LARGE + 2);
    assert_ok(dynmesh_warm(mesh, 1, NULL));
    dynmesh_counters before = counters(mesh);
    dynmesh_edit *edit = begin_edit(mesh);
    assert_ok(dynmesh_edit_resize(edit, LARGE, LARGE));
    commit(edit);
    assert_in_range(since(mesh, before).elements_measured, 0, 256);
    assert_in_range(since(mesh, before).bytes_copied, 0, 1024);
    dynmesh_destroy(mesh);
}

TEST(reading_the_base_acquiring_and_committing_after_prepare_allocate_nothing) {
    dynmesh_mesh *mesh = row(LARGE);
    dynmesh_edit *edit = begin_edit(mesh);
    size_t requests = heap.requests;
    require(dynmesh_edit_base(edit)->vertices[0] && x_of(mesh, 1) == 1);
    assert_int_equal(heap.requests, requests);
    set_x(edit, 0, 1);
    assert_ok(dynmesh_edit_prepare(edit, NULL));
    requests = heap.requests;
    commit(edit);
    assert_int_equal(heap.requests, requests);
    dynmesh_destroy(mesh);
}

TEST(steady_reads_allocate_nothing_and_leave_the_array_shared) {
    dynmesh_mesh *mesh = row(LARGE);
    dynmesh_counters before = {0};
    for (uint32_t turn = 0; turn < 12; turn++) {
        before = turn == 2 ? counters(mesh) : before;
        dynmesh_edit *edit = begin_edit(mesh);
        const void *indices = dynmesh_edit_base(edit)->indices;
        require(dynmesh_edit_read_indices(edit, 0, LARGE));
        require(dynmesh_edit_read_vertices(edit, 0, 0, LARGE));
        set_x(edit, turn, -1);
        commit(edit);
        const dynmesh_snapshot *now = dynmesh_acquire(mesh);
        require(now->indices == indices);
        dynmesh_release(now);
    }
    assert_int_equal(since(mesh, before).allocations, 0);
    assert_in_range(since(mesh, before).bytes_copied, 0, 1024);
    dynmesh_destroy(mesh);
}

TEST(appends_grow_geometrically_within_an_edit_and_across_commits) {
    dynmesh_mesh *mesh = row(0);
    dynmesh_edit *edit = begin_rebuild(mesh);
    for (int i = 0; i < 10000; i++) {
        require(dynmesh_edit_append_vertices(edit, 3, NULL));
    }
    dynmesh_edit_abort(edit);
    assert_in_range(counters(mesh).allocations, 1, 40);
    for (int i = 0; i < 10000; i++) {
        edit = begin_edit(mesh);
        require(dynmesh_edit_append_vertices(edit, 3, NULL));
        commit(edit);
    }
    assert_in_range(counters(mesh).allocations, 1, 140);
    assert_in_range(counters(mesh).bytes_copied, 1, 20 * 12 * 30000);
    dynmesh_destroy(mesh);
}

TEST(reserved_room_serves_later_partial_edits) {
    dynmesh_mesh *mesh = row(3);
    dynmesh_counters before = {0};
    for (int i = 0; i < 100; i++) {
        before = i == 3 ? counters(mesh) : before;
        dynmesh_edit *edit = begin_edit(mesh);
        if (i == 0) {
            assert_ok(dynmesh_edit_reserve(edit, 30003, 30003));
        }
        require(dynmesh_edit_append_vertices(edit, 300, NULL));
        require(dynmesh_edit_append_indices(edit, 300, NULL));
        commit(edit);
    }
    assert_int_equal(since(mesh, before).allocations, 0);
    dynmesh_destroy(mesh);
}

TEST(a_warmed_mesh_edits_without_allocating_or_copying_from_the_first_stroke) {
    for (uint32_t spares = 1; spares <= 3; spares++) {
        reset_heap(NULL);
        dynmesh_mesh *mesh = row(LARGE);
        assert_ok(dynmesh_warm(mesh, spares, NULL));
        dynmesh_counters before = counters(mesh);
        assert_int_equal(before.bytes_spare / DATA_BYTES, spares);
        assert_int_equal(dynmesh_current_version(mesh), 0);
        stroke_while_holding(mesh, spares);
        stroke_while_holding(mesh, spares);
        assert_int_equal(since(mesh, before).allocations, 0);
        assert_int_equal(since(mesh, before).whole_copies, 0);
        stroke_while_holding(mesh, spares + 1);
        assert_int_equal(since(mesh, before).whole_copies, 1);
        dynmesh_destroy(mesh);
    }
}

TEST(no_more_spares_are_kept_than_the_limit) {
    const uint32_t limits[][2] = {{0, 3}, {1, 1}, {5, 5}, {2, 0}};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        reset_heap(NULL);
        dynmesh_mesh *mesh =
            row_with((dynmesh_desc){.max_spares = limits[i][0], .no_spares = !limits[i][1]}, LARGE);
        stroke_while_holding(mesh, 8);
        assert_int_equal(counters(mesh).bytes_spare / POSITION_BYTES, limits[i][1]);
        assert_ok(dynmesh_warm(mesh, UINT32_MAX, NULL));
        assert_int_equal(counters(mesh).bytes_spare / POSITION_BYTES, limits[i][1]);
        dynmesh_destroy(mesh);
    }
}

TEST(snapshots_released_in_batches_soon_cost_no_copies_and_later_no_memory) {
    dynmesh_mesh *mesh = row(LARGE);
    stroke_while_holding(mesh, 8);
    stroke_while_holding(mesh, 8);
    dynmesh_counters before = counters(mesh);
    for (int batch = 0; batch < 20; batch++) {
        stroke_while_holding(mesh, 8);
    }
    require(since(mesh, before).allocations == 0 && since(mesh, before).whole_copies == 0);
    for (uint32_t turn = 0; turn < 100; turn++) {
        stroke(mesh, turn);
    }
    assert_int_equal(counters(mesh).bytes_spare / POSITION_BYTES, 3);
    dynmesh_destroy(mesh);
}

TEST(a_small_mesh_that_is_updated_whole_holds_two_copies_and_1_kb) {
    dynmesh_mesh *mesh = row(33);
    float *xyz = row_positions(33);
    for (int i = 0; i < 3; i++) {
        assert_ok(dynmesh_update_vertices(mesh, 0, xyz, 33, NULL));
    }
    assert_in_range(counters(mesh).bytes_held, 1, (2 * 12 + 4) * 33 + 1024);
    free(xyz);
    dynmesh_destroy(mesh);
}

TEST(the_newest_spare_is_the_one_taken) {
    dynmesh_mesh *mesh = row(LARGE);
    const dynmesh_snapshot *oldest = dynmesh_acquire(mesh);
    for (uint32_t turn = 0; turn < 200; turn++) {
        stroke(mesh, turn);
    }
    dynmesh_release(oldest);
    dynmesh_counters before = counters(mesh);
    stroke(mesh, 200);
    assert_in_range(since(mesh, before).bytes_copied, 1, 1024);
    dynmesh_destroy(mesh);
}

TEST(spares_far_larger_than_the_mesh_are_dropped) {
    dynmesh_mesh *mesh = row(LARGE);
    assert_ok(dynmesh_warm(mesh, 3, NULL));
    commit(begin_rebuild_to(mesh, 1));
    move_x(mesh, 0, 2);
    move_x(mesh, 0, 3);
    assert_in_range(counters(mesh).bytes_held, 1, 32768);
    dynmesh_destroy(mesh);
}

TEST(trimming_frees_the_spares_and_keeps_none_until_the_next_partial_edit) {
    dynmesh_mesh *mesh = row(LARGE);
    const dynmesh_snapshot *held = dynmesh_acquire(mesh);
    stroke_while_holding(mesh, 3);
    dynmesh_trim(mesh);
    dynmesh_release(held);
    assert_int_equal(counters(mesh).bytes_spare, 0);
    assert_holds_one_copy(mesh, DATA_BYTES);
    stroke(mesh, 1);
    assert_int_equal(counters(mesh).bytes_spare / POSITION_BYTES, 1);
    dynmesh_destroy(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MESH_TEST(a_created_mesh_holds_a_tenth_more_than_its_data_and_1_kb_at_most),
        MESH_TEST(a_mesh_that_is_only_rebuilt_holds_one_copy),
        MESH_TEST(the_first_partial_edit_copies_only_the_array_that_it_touches),
        MESH_TEST(steady_strokes_allocate_nothing_and_copy_and_measure_little),
        MESH_TEST(aborts_and_refusals_between_strokes_cost_only_their_own_blocks),
        MESH_TEST(steady_whole_updates_allocate_nothing_and_the_next_stroke_copies_once),
        MESH_TEST(cutting_the_vertex_count_scans_and_copies_no_array),
        MESH_TEST(reading_the_base_acquiring_and_committing_after_prepare_allocate_nothing),
        MESH_TEST(steady_reads_allocate_nothing_and_leave_the_array_shared),
        MESH_TEST(appends_grow_geometrically_within_an_edit_and_across_commits),
        MESH_TEST(reserved_room_serves_later_partial_edits),
        MESH_TEST(a_warmed_mesh_edits_without_allocating_or_copying_from_the_first_stroke),
        MESH_TEST(no_more_spares_are_kept_than_the_limit),
        MESH_TEST(snapshots_released_in_batches_soon_cost_no_copies_and_later_no_memory),
        MESH_TEST(a_small_mesh_that_is_updated_whole_holds_two_copies_and_1_kb),
        MESH_TEST(the_newest_spare_is_the_one_taken),
        MESH_TEST(spares_far_larger_than_the_mesh_are_dropped),
        MESH_TEST(trimming_frees_the_spares_and_keeps_none_until_the_next_partial_edit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
