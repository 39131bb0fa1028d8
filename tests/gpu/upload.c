// What an upload sends when the host does as it is asked.
#include "gpu/rig.h"

static const dynmesh_layout points = {.primitive = DYNMESH_POINTS};
static const dynmesh_layout narrow = {.index_format = DYNMESH_INDEX_16};
static const dynmesh_layout wide = {.index_format = DYNMESH_INDEX_32};
static const dynmesh_gpu_limits no_limits;

static void set_index_16(dynmesh_mesh *mesh, uint32_t place, uint16_t index) {
    dynmesh_edit *edit = begin_edit(mesh);
    assert_ok(dynmesh_edit_copy_indices(edit, place, 1, &index));
    assert_ok(dynmesh_edit_commit(edit, NULL));
}

TEST(a_new_mirror_uploads_version_0_once) {
    const float xyz[9] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&(dynmesh_desc){.vertices = {xyz}, .vertex_count = 3}, &mesh, NULL));
    rig t;
    rig_open(&t, mesh, no_limits);
    assert_log(&t, "");
    assert_null(dynmesh_mirror_drawable(t.mirror));
    assert_int_equal(dynmesh_mirror_version(t.mirror), DYNMESH_NO_VERSION);
    rig_sync(&t);
    assert_log(&t, "cw");
    assert_int_equal(dynmesh_mirror_version(t.mirror), 0);
    assert_int_equal(dynmesh_gpu_get_counters(t.gpu).bytes_held, sizeof xyz);
    rig_sync(&t);
    assert_log(&t, "");
    rig_close(&t);
}

TEST(an_odd_number_of_16_bit_indices_is_written_in_whole_words) {
    rig t;
    rig_open(&t, make_mesh(narrow, 3, 3), no_limits);
    rig_sync(&t);
    assert_wrote(&t, 2, DYNMESH_INDICES, 0, 4);
    set_index_16(t.mesh, 1, 2);
    rig_sync(&t);
    assert_log(&t, "w");
    assert_wrote(&t, 0, DYNMESH_INDICES, 0, 2);
    set_index_16(t.mesh, 2, 1);
    rig_sync(&t);
    assert_wrote(&t, 0, DYNMESH_INDICES, 2, 2);
    assert_int_equal(dynmesh_mirror_drawable(t.mirror)->index_count, 3);
    rig_close(&t);
}

TEST(nothing_is_sent_or_drawn_while_a_mesh_is_empty) {
    rig t;
    rig_open(&t, make_mesh(wide, 0, 0), no_limits);
    rig_sync(&t);
    assert_log(&t, "");
    resize_mesh(t.mesh, 30, 30);
    move_vertex(t.mesh, 20, 5);
    rig_sync(&t);
    resize_mesh(t.mesh, 0, 0);
    rig_sync(&t);
    assert_log(&t, "");
    assert_null(dynmesh_mirror_drawable(t.mirror));
    resize_mesh(t.mesh, 30, 30);
    rig_sync(&t);
    assert_log(&t, "ww");
    rig_close(&t);
}

TEST(vertices_moved_while_there_are_no_indices_arrive_with_the_indices) {
    rig t;
    rig_open(&t, make_mesh(wide, 100, 3), no_limits);
    rig_sync(&t);
    resize_mesh(t.mesh, 100, 0);
    move_vertex(t.mesh, 70, 1);
    rig_sync(&t);
    assert_log(&t, "");
    resize_mesh(t.mesh, 100, 3);
    rig_sync(&t);
    assert_wrote(&t, 0, 0, 70, 1);
    rig_close(&t);
}

TEST(two_distant_edits_are_two_ranges_of_one_write) {
    rig t;
    rig_open(&t, make_mesh(points, 10000, 0), no_limits);
    rig_sync(&t);
    move_vertex(t.mesh, 9000, 1);
    move_vertex(t.mesh, 17, 2);
    rig_sync(&t);
    assert_log(&t, "ww");
    assert_wrote(&t, 0, 0, 16, 16);
    assert_wrote(&t, 1, 0, 8992, 16);
    assert_int_equal(dynmesh_recorder_event(t.recorder, 0)->write, 2);
    assert_int_equal(dynmesh_recorder_event(t.recorder, 1)->write, 2);
    dynmesh_gpu_counters counters = dynmesh_gpu_get_counters(t.gpu);
    assert_int_equal(counters.uploads, 2);
    assert_int_equal(counters.writes, 2);
    assert_int_equal(counters.ranges, 3);
    assert_int_equal(counters.bytes_written, 120384);
    assert_int_equal(counters.bytes_if_whole, 240000);
    rig_close(&t);
}

TEST(ranges_merge_only_when_the_gap_costs_less_than_a_range) {
    rig t;
    rig_open(&t, make_mesh(points, 1000, 0), (dynmesh_gpu_limits){.range_cost = 32 * 12});
    rig_sync(&t);
    move_vertex(t.mesh, 0, 1);
    move_vertex(t.mesh, 32, 1);
    move_vertex(t.mesh, 80, 1);
    rig_sync(&t);
    assert_log(&t, "ww");
    assert_wrote(&t, 0, 0, 0, 48);
    assert_wrote(&t, 1, 0, 80, 16);
    rig_close(&t);
}

TEST(ten_thousand_touching_edits_are_one_range) {
    rig t;
    rig_open(&t, make_mesh(points, 20000, 0), no_limits);
    rig_sync(&t);
    for (uint32_t i = 0; i < 10000; i++) {
        move_vertex(t.mesh, 1600 + i, 1);
    }
    rig_sync(&t);
    assert_log(&t, "w");
    assert_wrote(&t, 0, 0, 1600, 10000);
    rig_close(&t);
}

TEST(a_thousand_appends_need_few_copies) {
    rig t;
    rig_open(&t, make_mesh(narrow, 0, 0), no_limits);
    for (uint32_t i = 1; i <= 1000; i++) {
        resize_mesh(t.mesh, i, 3 * i);
        move_vertex(t.mesh, i - 1, (float)i);
        set_index_16(t.mesh, 3 * i - 1, (uint16_t)(i - 1));
        rig_sync(&t);
    }
    assert_in_range(dynmesh_gpu_get_counters(t.gpu).copies_created, 2, 20);
    assert_int_equal(t.live_copies, 1);
    rig_close(&t);
}

TEST(fewer_triangles_or_other_submeshes_make_no_callback) {
    rig t;
    rig_open(&t, make_mesh(wide, 300, 300), no_limits);
    rig_sync(&t);
    resize_mesh(t.mesh, 30, 30);
    rig_sync(&t);
    assert_log(&t, "");
    assert_int_equal(dynmesh_mirror_drawable(t.mirror)->index_count, 30);
    dynmesh_edit *edit = begin_edit(t.mesh);
    assert_ok(dynmesh_edit_set_submeshes(edit, &(dynmesh_submesh){.count = 9, .tag = 7}, 1));
    assert_ok(dynmesh_edit_commit(edit, NULL));
    rig_sync(&t);
    assert_log(&t, "");
    assert_int_equal(dynmesh_mirror_drawable(t.mirror)->submeshes[0].tag, 7);
    rig_close(&t);
}

TEST(a_replacement_is_written_before_the_old_copy_is_destroyed) {
    rig t;
    rig_open(&t, make_mesh(wide, 30, 30), no_limits);
    rig_sync(&t);
    resize_mesh(t.mesh, 30, 300);
    rig_sync(&t);
    assert_log(&t, "cwwd");
    assert_int_equal(dynmesh_gpu_get_counters(t.gpu).bytes_held, 30 * 12 + 450 * 4);

    dynmesh_edit *edit;
    assert_ok(dynmesh_rebuild_begin(t.mesh, &edit, NULL));
    assert_ok(dynmesh_edit_set_index_format(edit, DYNMESH_INDEX_16));
    assert_ok(dynmesh_edit_resize(edit, 30, 300));
    assert_ok(dynmesh_edit_commit(edit, NULL));
    rig_sync(&t);
    assert_log(&t, "cwwd");
    rig_close(&t);
}

TEST(a_copy_that_is_far_too_large_is_given_up) {
    rig t;
    rig_open(&t, make_mesh(points, 200000, 0), no_limits);
    rig_sync(&t);
    resize_mesh(t.mesh, 50000, 0);
    rig_sync(&t);
    assert_log(&t, "");
    resize_mesh(t.mesh, 10000, 0);
    rig_sync(&t);
    assert_log(&t, "cwd");
    assert_int_equal(dynmesh_gpu_get_counters(t.gpu).bytes_held, 15000 * 12);
    resize_mesh(t.mesh, 0, 0);
    rig_sync(&t);
    assert_log(&t, "d");
    assert_int_equal(dynmesh_gpu_get_counters(t.gpu).bytes_held, 0);
    rig_close(&t);
}

TEST(headroom_stops_at_the_largest_buffer_and_a_larger_mesh_is_refused) {
    rig t;
    rig_open(&t, make_mesh(points, 90, 0), (dynmesh_gpu_limits){.max_buffer_size = 1203});
    rig_sync(&t);
    resize_mesh(t.mesh, 100, 0);
    rig_sync(&t);
    resize_mesh(t.mesh, 101, 0);
    assert_status(rig_upload(&t), DYNMESH_TOO_LARGE);
    assert_says(t.error, "1212 bytes, but the host's max_buffer_size is 1203");
    assert_int_equal(t.error.array, 0);
    assert_log(&t, "");
    assert_int_equal(dynmesh_mirror_drawable(t.mirror)->vertex_count, 100);
    rig_close(&t);
}

TEST(a_16_bit_index_that_the_host_cannot_draw_is_refused) {
    rig t;
    rig_open(&t, make_mesh(narrow, 65536, 300), (dynmesh_gpu_limits){.max_index_16 = 0xFFFE});
    set_index_16(t.mesh, 5, 0xFFFE);
    rig_sync(&t);
    set_index_16(t.mesh, 200, 0xFFFF);
    for (int attempt = 0; attempt < 2; attempt++) {
        assert_status(rig_upload(&t), DYNMESH_TOO_LARGE);
        assert_says(t.error, "index 65535");
        assert_int_equal(t.error.element, 200);
        move_vertex(t.mesh, 0, 1);
    }
    set_index_16(t.mesh, 200, 1);
    rig_sync(&t);
    rig_close(&t);
}

TEST(steady_strokes_allocate_nothing_and_pin_no_version) {
    rig t;
    rig_open(&t, make_mesh(points, 5000, 0), no_limits);
    size_t requests = 0;
    uint64_t mesh_allocations = 0;
    for (uint32_t frame = 0; frame < 60; frame++) {
        if (frame == 10) {
            requests = t.heap.requests;
            mesh_allocations = dynmesh_get_counters(t.mesh).allocations;
        }
        // A pinned version would cost the longer runs of commits another copy.
        for (uint32_t i = 0; i < (frame < 10 ? 1U : 4U); i++) {
            move_vertex(t.mesh, frame * 64 + i, (float)frame);
        }
        rig_sync(&t);
    }
    assert_int_equal(t.heap.requests, requests);
    assert_int_equal(dynmesh_get_counters(t.mesh).allocations, mesh_allocations);
    rig_close(&t);
}

TEST(mirrors_outlive_their_mesh_and_are_destroyed_in_any_order) {
    rig t;
    rig_open(&t, make_mesh(points, 50, 0), no_limits);
    dynmesh_mirror *middle = make_mirror(t.gpu, t.mesh);
    dynmesh_mirror *last = make_mirror(t.gpu, t.mesh);
    move_vertex(t.mesh, 3, 8);
    const dynmesh_snapshot *final = dynmesh_acquire(t.mesh);
    dynmesh_destroy(t.mesh);
    t.mesh = NULL;
    assert_ok(dynmesh_upload_if_dirty(middle, NULL, NULL));
    assert_ok(dynmesh_upload_if_dirty(last, NULL, NULL));
    dynmesh_mirror_destroy(middle);
    dynmesh_mirror_destroy(t.mirror);
    assert_int_equal(t.live_copies, 1);
    rig_assert_shows(&t, last, final);
    dynmesh_release(final);
    rig_close(&t);
}

TEST(random_edits_read_back_as_the_snapshot) {
    for (uint64_t seed = 0; seed < 40; seed++) {
        rng r = {seed};
        rig t;
        dynmesh_gpu_limits limits = {.range_cost = (uint32_t)(seed % 4 * 500)};
        rig_open(&t, make_mesh(random_layout(&r), 0, 0), limits);
        for (int frame = 0; frame < 100; frame++) {
            for (uint32_t i = random_below(&r, 4); i > 0; i--) {
                edit_at_random(t.mesh, &r);
            }
            rig_sync(&t);
        }
        rig_close(&t);
    }
}

static void reserve_in(dynmesh_mesh *mesh, uint32_t vertex_count, uint32_t index_count) {
    dynmesh_edit *edit = begin_edit(mesh);
    assert_ok(dynmesh_edit_reserve(edit, vertex_count, index_count));
    assert_ok(dynmesh_edit_commit(edit, NULL));
}

TEST(a_reserved_mesh_outgrows_only_its_first_copy_until_the_reserve_is_dropped) {
    rig t;
    rig_open(&t, make_mesh(wide, 30, 30), no_limits);
    rig_sync(&t);
    reserve_in(t.mesh, 30000, 60000);
    for (uint32_t count = 60; count <= 30000; count *= 2) {
        resize_mesh(t.mesh, count, 2 * count - 90);
        rig_sync(&t);
        assert_int_equal(dynmesh_gpu_get_counters(t.gpu).copies_created, 2);
    }
    reserve_in(t.mesh, 0, 0);
    resize_mesh(t.mesh, 30, 30);
    rig_sync(&t);
    assert_int_equal(dynmesh_gpu_get_counters(t.gpu).copies_created, 3);
    rig_close(&t);
}

TEST(a_host_with_no_room_for_the_reserve_still_gets_the_mesh) {
    rig t;
    rig_open(&t, make_mesh(points, 30, 0), no_limits);
    rig_sync(&t);
    reserve_in(t.mesh, 30000, 0);
    t.most_vertices = 1000;
    resize_mesh(t.mesh, 60, 0);
    rig_sync(&t);
    assert_int_equal(dynmesh_gpu_get_counters(t.gpu).bytes_held, 90 * POINT_SIZE);
    rig_close(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reserved_mesh_outgrows_only_its_first_copy_until_the_reserve_is_dropped),
        cmocka_unit_test(a_host_with_no_room_for_the_reserve_still_gets_the_mesh),
        cmocka_unit_test(a_new_mirror_uploads_version_0_once),
        cmocka_unit_test(an_odd_number_of_16_bit_indices_is_written_in_whole_words),
        cmocka_unit_test(nothing_is_sent_or_drawn_while_a_mesh_is_empty),
        cmocka_unit_test(vertices_moved_while_there_are_no_indices_arrive_with_the_indices),
        cmocka_unit_test(two_distant_edits_are_two_ranges_of_one_write),
        cmocka_unit_test(ranges_merge_only_when_the_gap_costs_less_than_a_range),
        cmocka_unit_test(ten_thousand_touching_edits_are_one_range),
        cmocka_unit_test(a_thousand_appends_need_few_copies),
        cmocka_unit_test(fewer_triangles_or_other_submeshes_make_no_callback),
        cmocka_unit_test(a_replacement_is_written_before_the_old_copy_is_destroyed),
        cmocka_unit_test(a_copy_that_is_far_too_large_is_given_up),
        cmocka_unit_test(headroom_stops_at_the_largest_buffer_and_a_larger_mesh_is_refused),
        cmocka_unit_test(a_16_bit_index_that_the_host_cannot_draw_is_refused),
        cmocka_unit_test(steady_strokes_allocate_nothing_and_pin_no_version),
        cmocka_unit_test(mirrors_outlive_their_mesh_and_are_destroyed_in_any_order),
        cmocka_unit_test(random_edits_read_back_as_the_snapshot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
