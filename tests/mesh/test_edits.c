// What each edit call does, and what followers are told about it.
#include "fixture.h"

#include <math.h>

static const dynmesh_desc two_streams = {
    .layout = {.strides = {12, 4}, .index_format = DYNMESH_INDEX_32}};

TEST(bounds_grow_and_shrink_in_the_commit_that_moves_the_vertex) {
    const uint32_t counts[] = {1, 64, 65, 5000, 70000};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        dynmesh_mesh *mesh = row(counts[i]);
        dynmesh_bounds before = bounds_now(mesh);
        for (uint32_t part = 0; part < 3; part++) {
            uint32_t vertex = (counts[i] - 1) * part / 2;
            move_x(mesh, vertex, 100000);
            require(bounds_now(mesh).max[0] == 100000);
            move_x(mesh, vertex, -100);
            require(bounds_now(mesh).min[0] == -100 && bounds_now(mesh).max[0] < 100000);
            move_x(mesh, vertex, (float)vertex);
            dynmesh_bounds after = bounds_now(mesh);
            assert_same_bounds(&after, &before);
        }
        dynmesh_destroy(mesh);
    }
}

TEST(a_change_by_range_equals_the_same_change_by_whole_update) {
    dynmesh_mesh *meshes[2] = {row(999), row(999)};
    float *xyz = row_positions(999);
    for (size_t i = 2100; i < 2997; i++) {
        xyz[i] = sinf((float)i);
    }
    dynmesh_edit *edit = begin_edit(meshes[0]);
    memcpy(dynmesh_edit_write_vertices(edit, 0, 700, 299), xyz + 2100, sizeof(float[299][3]));
    commit(edit);
    assert_ok(dynmesh_update_vertices(meshes[1], 0, xyz, 999, NULL));
    for (int i = 0; i < 2; i++) {
        const dynmesh_snapshot *now = dynmesh_acquire(meshes[i]);
        assert_memory_equal(now->vertices[0], xyz, sizeof(float[999][3]));
        dynmesh_bounds first = bounds_now(meshes[0]);
        assert_same_bounds(&now->bounds, &first);
        require(now->bounds.max[0] == 699);
        dynmesh_release(now);
    }
    dynmesh_destroy(meshes[0]);
    dynmesh_destroy(meshes[1]);
    free(xyz);
}

TEST(bounds_cover_unreferenced_vertices_and_are_zero_when_empty) {
    dynmesh_mesh *mesh = row(5);
    dynmesh_bounds bounds = bounds_now(mesh);
    assert_same_bounds(&bounds, &(dynmesh_bounds){{0, 1, -4}, {4, 1, 0}});
    dynmesh_edit *edit = begin_edit(mesh);
    assert_ok(dynmesh_edit_resize(edit, 0, 0));
    commit(edit);
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    require(!now->vertices[0] && !now->indices);
    assert_same_bounds(&now->bounds, &(dynmesh_bounds){0});
    dynmesh_release(now);
    dynmesh_destroy(mesh);
}

TEST(reading_and_asking_for_nothing_make_no_version) {
    dynmesh_mesh *mesh = row(30);
    dynmesh_edit *edit = begin_edit(mesh);
    const float *position = dynmesh_edit_read_vertices(edit, 0, 7, 2);
    const uint32_t *index = dynmesh_edit_read_indices(edit, 29, 1);
    require(position[3] == 8 && *index == 29);
    require(dynmesh_edit_write_vertices(edit, 0, 30, 0));
    require(dynmesh_edit_overwrite_indices(edit, 0, 0));
    require(dynmesh_edit_write_vertex_list(edit, 0, NULL, 0));
    require(dynmesh_edit_append_vertices(edit, 0, NULL));
    assert_ok(dynmesh_edit_copy_vertices(edit, 0, 0, 0, NULL, 0));
    assert_ok(dynmesh_edit_resize(edit, 30, 30));
    require(!dynmesh_edit_next_change(edit, 0, &(dynmesh_range){0, 0}));
    commit(edit);
    assert_int_equal(dynmesh_current_version(mesh), 0);
    dynmesh_destroy(mesh);
}

TEST(a_marked_edit_that_touched_nothing_makes_no_version) {
    dynmesh_mesh *mesh = row(30);
    dynmesh_edit *edit = begin_edit(mesh);
    assert_ok(dynmesh_edit_mark_shaded(edit));
    commit(edit);
    assert_int_equal(dynmesh_current_version(mesh), 0);
    dynmesh_destroy(mesh);
}

TEST(a_callers_error_spoils_the_edit_unless_another_came_first) {
    dynmesh_mesh *mesh = row(30);
    dynmesh_error cause = {DYNMESH_HOST_FAILED, 1, 2, 3, {0}};
    memset(cause.message, 'x', sizeof cause.message);
    dynmesh_error error = cause;
    dynmesh_edit *edit = begin_edit(mesh);
    set_index(edit, 0, 99); // only a commit would notice
    assert_ok(dynmesh_edit_status(edit, &error));
    require(!error.status && !error.message[0]);
    assert_status(dynmesh_edit_fail(edit, &cause), DYNMESH_HOST_FAILED);
    assert_status(dynmesh_edit_fail(edit, NULL), DYNMESH_HOST_FAILED);
    assert_status(dynmesh_edit_status(edit, &error), DYNMESH_HOST_FAILED);
    require(error.array == 1 && error.element == 2 && error.item == 3);
    assert_int_equal(strlen(error.message), sizeof error.message - 1);
    refused(mesh, edit, DYNMESH_HOST_FAILED);
    cause.status = DYNMESH_OK;
    for (int i = 0; i < 2; i++) {
        edit = begin_edit(mesh);
        assert_ok(dynmesh_edit_prepare(edit, NULL));
        assert_status(dynmesh_edit_fail(edit, i ? &cause : NULL), DYNMESH_BAD_ARGUMENT);
        refused(mesh, edit, DYNMESH_BAD_ARGUMENT);
    }
    dynmesh_destroy(mesh);
}

static void assert_reserve_then_commit(dynmesh_edit *edit, uint32_t vertices, uint32_t indices) {
    uint32_t counts[2] = {7, 7};
    dynmesh_edit_get_reserve(edit, &counts[0], NULL);
    dynmesh_edit_get_reserve(edit, NULL, &counts[1]);
    require(counts[0] == vertices && counts[1] == indices);
    commit(edit);
}

TEST(an_edit_tells_the_reserve_until_a_rebuild_ends_it) {
    dynmesh_mesh *mesh = row(30);
    dynmesh_edit *edit = begin_edit(mesh);
    assert_ok(dynmesh_edit_reserve(edit, 100, 200));
    assert_reserve_then_commit(edit, 100, 200);
    assert_reserve_then_commit(begin_edit(mesh), 100, 200);
    assert_reserve_then_commit(begin_rebuild(mesh), 0, 0);
    assert_reserve_then_commit(begin_edit(mesh), 0, 0);
    dynmesh_destroy(mesh);
}

TEST(the_base_keeps_the_old_values_while_the_edit_has_the_new) {
    dynmesh_mesh *mesh = row(30);
    dynmesh_edit *edit = begin_edit(mesh);
    set_x(edit, 1, 50);
    require(*(const float *)dynmesh_edit_read_vertices(edit, 0, 1, 1) == 50);
    require(((const float *)dynmesh_edit_base(edit)->vertices[0])[3] == 1 && x_of(mesh, 1) == 1);
    assert_ok(dynmesh_edit_copy_vertices(edit, 0, 2, 28, dynmesh_edit_base(edit)->vertices[0], 0));
    commit(edit);
    require(x_of(mesh, 1) == 50 && x_of(mesh, 29) == 27);
    edit = begin_rebuild(mesh);
    require(!dynmesh_edit_base(edit) && dynmesh_edit_vertex_count(edit) == 0);
    dynmesh_edit_abort(edit);
    dynmesh_destroy(mesh);
}

TEST(appending_vertices_leaves_index_pointers_alive_and_the_other_way_round) {
    dynmesh_mesh *mesh = row(3);
    dynmesh_edit *edit = begin_edit(mesh);
    uint32_t *corners = dynmesh_edit_append_indices(edit, 3, NULL);
    float *added = dynmesh_edit_append_vertices(edit, 5000, NULL);
    corners[2] = 5002;
    require(dynmesh_edit_append_indices(edit, 6000, NULL));
    added[0] = -8;
    commit(edit);
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    require(((const uint32_t *)now->indices)[5] == 5002 && now->bounds.min[0] == -8);
    dynmesh_release(now);
    dynmesh_destroy(mesh);
}

TEST(junk_from_an_abort_or_a_refusal_never_reaches_a_later_version) {
    dynmesh_mesh *mesh = row(3000);
    for (uint32_t round = 0; round < 8; round++) {
        dynmesh_edit *edit = begin_edit(mesh);
        set_x(edit, 1000 + 100 * round, NAN);
        if (round % 2) {
            dynmesh_edit_abort(edit);
        } else {
            refused(mesh, edit, DYNMESH_BAD_POSITION);
        }
        move_x(mesh, round, 5);
        for (uint32_t v = 1000; v < 2000; v += 100) {
            require(x_of(mesh, v) == (float)v);
        }
    }
    dynmesh_destroy(mesh);
}

TEST(an_edit_overtaken_by_a_rebuild_still_sees_its_own_base) {
    dynmesh_mesh *mesh = row(300);
    move_x(mesh, 0, -1);
    dynmesh_edit *edit = begin_edit(mesh);
    for (int i = 0; i < 3; i++) {
        dynmesh_edit *rebuild = begin_rebuild(mesh);
        assert_ok(dynmesh_edit_resize(rebuild, 300, 0));
        commit(rebuild);
    }
    const float *xyz = dynmesh_edit_write_vertices(edit, 0, 0, 300);
    require(xyz && xyz[0] == -1 && xyz[897] == 299);
    refused(mesh, edit, DYNMESH_STALE);
    move_x(mesh, 0, 1);
    require(x_of(mesh, 299) == 0);
    dynmesh_destroy(mesh);
}

TEST(shrinking_and_regrowing_exposes_zeros_in_one_edit_or_two) {
    for (int two_edits = 0; two_edits < 2; two_edits++) {
        dynmesh_mesh *mesh = row_with(two_streams, 300);
        assert_ok(dynmesh_warm(mesh, 2, NULL));
        dynmesh_edit *edit = begin_edit(mesh);
        assert_ok(dynmesh_edit_resize(edit, 99, 99));
        if (two_edits) {
            commit(edit);
            require(bounds_now(mesh).max[0] == 98);
            edit = begin_edit(mesh);
        }
        assert_ok(dynmesh_edit_resize(edit, 300, 300));
        commit(edit);
        const dynmesh_snapshot *now = dynmesh_acquire(mesh);
        for (uint32_t i = 0; i < 300; i++) {
            assert_int_equal(((const uint32_t *)now->vertices[1])[i], i < 99 ? i : 0);
            assert_int_equal(((const uint32_t *)now->indices)[i], i < 99 ? i : 0);
        }
        assert_same_bounds(&now->bounds, &(dynmesh_bounds){{0, 0, -98}, {98, 1, 0}});
        assert_changes(mesh, 1, now->version - 1, &(dynmesh_range){99, 201}, 1);
        dynmesh_release(now);
        dynmesh_destroy(mesh);
    }
}

TEST(changes_are_told_per_array_exactly_for_one_commit_and_in_blocks_for_more) {
    dynmesh_mesh *mesh = row_with(two_streams, 1005);
    move_x(mesh, 20, 0);
    dynmesh_edit *edit = begin_edit(mesh);
    set_x(edit, 32, 0);
    set_x(edit, 1004, 0);
    set_index(edit, 70, 0);
    commit(edit);
    assert_changes(mesh, 0, 0, (dynmesh_range[]){{16, 32}, {992, 13}}, 2);
    assert_changes(mesh, 0, 1, (dynmesh_range[]){{32, 1}, {1004, 1}}, 2);
    assert_changes(mesh, 0, 2, NULL, 0);
    assert_changes(mesh, 1, 0, NULL, 0);
    assert_changes(mesh, DYNMESH_INDICES, 0, &(dynmesh_range){70, 1}, 1);
    assert_changes(mesh, 1, DYNMESH_NO_VERSION, &(dynmesh_range){0, 1005}, 1);
    assert_changes(mesh, 1, 3, &(dynmesh_range){0, 1005}, 1);
    assert_changes(mesh, 2, DYNMESH_NO_VERSION, NULL, 0);
    assert_changes(mesh, DYNMESH_NONE, DYNMESH_NO_VERSION, NULL, 0);
    dynmesh_destroy(mesh);
}

TEST(a_search_for_changes_starts_at_the_end_of_the_range_given) {
    dynmesh_mesh *mesh = row(300);
    move_x(mesh, 20, 0);
    move_x(mesh, 200, 0);
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    dynmesh_range r = {40, 10};
    require(dynmesh_next_change(now, 0, 0, &r) && r.first == 192 && r.count == 16);
    r = (dynmesh_range){20, 1};
    require(dynmesh_next_change(now, 0, 0, &r) && r.first >= 21);
    require(!dynmesh_next_change(now, 0, 0, &(dynmesh_range){UINT32_MAX, 2}));
    dynmesh_release(now);
    dynmesh_destroy(mesh);
}

TEST(a_rebuild_changes_everything_since_versions_committed_while_it_was_open) {
    dynmesh_mesh *mesh = row(3);
    dynmesh_edit *rebuild = begin_rebuild_to(mesh, 9);
    assert_ok(dynmesh_edit_prepare(rebuild, NULL));
    assert_ok(dynmesh_rebuild_replace_edits(rebuild));
    move_x(mesh, 0, 1);
    move_x(mesh, 0, 2);
    commit(rebuild);
    assert_changes(mesh, 0, 2, &(dynmesh_range){0, 3}, 1);
    assert_changes(mesh, 0, 3, NULL, 0);
    dynmesh_destroy(mesh);
}

TEST(a_reloaded_mesh_has_another_identity_even_at_the_same_address) {
    uint64_t ids[50];
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        dynmesh_mesh *mesh = row(3);
        const dynmesh_snapshot *first = dynmesh_acquire(mesh);
        commit(begin_rebuild(mesh));
        const dynmesh_snapshot *second = dynmesh_acquire(mesh);
        ids[i] = first->mesh_id;
        require(ids[i] != 0 && second->mesh_id == ids[i]);
        for (size_t earlier = 0; earlier < i; earlier++) {
            require(ids[earlier] != ids[i]);
        }
        dynmesh_release(first);
        dynmesh_release(second);
        dynmesh_destroy(mesh);
    }
}

TEST(a_submesh_box_follows_the_vertices_of_its_span) {
    dynmesh_submesh parts[] = {{.count = 3, .tag = 7}, {.first = 150, .count = 150}, {.first = 3}};
    dynmesh_desc desc = {
        .layout.index_format = DYNMESH_INDEX_16, .submeshes = parts, .submesh_count = 3};
    dynmesh_mesh *mesh = row_with(desc, 300);
    dynmesh_edit *edit = begin_edit(mesh);
    set_index(edit, 0, 100);
    commit(edit);
    move_x(mesh, 50, -5);
    move_x(mesh, 149, 1000);
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    const dynmesh_submesh *s = now->submeshes;
    require(s[0].tag == 7 && s[0].span.first == 1 && s[0].span.count == 100);
    assert_same_bounds(&s[0].bounds, &(dynmesh_bounds){{-5, 1, -100}, {100, 1, -1}});
    assert_same_bounds(&s[1].bounds, &(dynmesh_bounds){{150, 1, -299}, {299, 1, -150}});
    assert_int_equal(s[2].span.count, 0);
    dynmesh_release(now);
    dynmesh_destroy(mesh);
}

// The blocks of 16 that a brush of radius 10 touches, on a 64 x 64 grid in the mesh's order.
static uint32_t blocks_under_a_brush(dynmesh_mesh *mesh) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    const float(*xyz)[3] = (const float(*)[3])now->vertices[0];
    uint32_t blocks = 0;
    for (uint32_t v = 0, last = DYNMESH_NONE; v < now->vertex_count; v++) {
        if (hypotf(xyz[v][0] - 30, xyz[v][2] - 27) < 10 && v / 16 != last) {
            last = v / 16;
            blocks++;
        }
    }
    dynmesh_release(now);
    return blocks;
}

TEST(reordering_gathers_the_vertices_under_a_brush_into_few_blocks) {
    dynmesh_mesh *mesh = row(4096);
    dynmesh_edit *edit = begin_edit(mesh);
    float(*xyz)[3] = dynmesh_edit_write_vertices(edit, 0, 0, 4096);
    for (uint32_t v = 0; v < 4096; v++) {
        div_t cell = div((int)(v * 1237 % 4096), 64);
        xyz[v][0] = (float)cell.rem;
        xyz[v][2] = (float)cell.quot;
    }
    commit(edit);
    require(blocks_under_a_brush(mesh) > 100);
    assert_status(dynmesh_reorder(mesh, 1, (uint32_t[]){0}, NULL), DYNMESH_BAD_COUNT);
    assert_ok(dynmesh_reorder(mesh, 0, NULL, NULL));
    assert_in_range(blocks_under_a_brush(mesh), 19, 40);
    dynmesh_destroy(mesh);
}

TEST(checking_mode_names_a_write_outside_the_ranges_asked_for) {
    const ptrdiff_t offsets[] = {-100, -1, 1, 150};
    dynmesh_desc desc = two_streams;
    desc.check_writes = true;
    dynmesh_mesh *mesh = row_with(desc, 300);
    for (size_t i = 0; i < 2 * COUNT_OF(offsets); i++) {
        dynmesh_edit *edit = begin_edit(mesh);
        uint32_t *element = i % 2 ? dynmesh_edit_write_indices(edit, 100, 1)
                                  : dynmesh_edit_write_vertices(edit, 1, 100, 1);
        element[offsets[i / 2]] = 7;
        dynmesh_error error = refused(mesh, edit, DYNMESH_STRAY_WRITE);
        assert_int_equal(error.array, i % 2 ? DYNMESH_INDICES : 1);
        assert_int_equal(error.element, 100 + offsets[i / 2]);
    }
    dynmesh_destroy(mesh);
}

TEST(checking_mode_catches_a_write_past_the_end_or_after_prepare) {
    dynmesh_mesh *mesh = row_with((dynmesh_desc){.check_writes = true}, 192);
    for (int i = 0; i < 4; i++) {
        dynmesh_edit *edit = i % 2 ? begin_rebuild(mesh) : begin_edit(mesh);
        assert_ok(dynmesh_edit_resize(edit, 192, 0));
        float *last = dynmesh_edit_write_vertices(edit, 0, 191, 1);
        if (i < 2) {
            last[3] = 1;
        } else {
            assert_ok(dynmesh_edit_prepare(edit, NULL));
            last[0] = 1;
        }
        refused(mesh, edit, DYNMESH_STRAY_WRITE);
    }
    dynmesh_destroy(mesh);
}

TEST(checking_mode_catches_a_write_before_the_start) {
    dynmesh_mesh *mesh = row_with((dynmesh_desc){.check_writes = true}, 192);
    for (int back = 1; back <= 16; back++) {
        dynmesh_edit *edit = begin_edit(mesh);
        float *first = dynmesh_edit_write_vertices(edit, 0, 0, 1);
        first[-back] = 1;
        dynmesh_error error = refused(mesh, edit, DYNMESH_STRAY_WRITE);
        assert_says(error, "before vertex 0");
    }
    dynmesh_destroy(mesh);
}

TEST(room_that_cannot_be_had_is_refused_and_not_remembered) {
    dynmesh_mesh *mesh = row(300);
    dynmesh_edit *edit = begin_edit(mesh);
    heap.fail_at = heap.requests + 1;
    assert_status(dynmesh_edit_reserve(edit, 3000000, 0), DYNMESH_OUT_OF_MEMORY);
    refused(mesh, edit, DYNMESH_OUT_OF_MEMORY);
    move_x(mesh, 0, -1);
    require(heap.live_bytes < 100000);
    dynmesh_destroy(mesh);
}

TEST(an_edit_shows_its_submeshes_and_once_prepared_their_boxes) {
    const dynmesh_submesh parts[] = {{.count = 3, .tag = 7}, {.first = 3, .count = 6, .tag = 8}};
    dynmesh_mesh *mesh = row_with((dynmesh_desc){.submeshes = parts, .submesh_count = 1}, 30);
    uint32_t count;
    dynmesh_edit *edit = begin_edit(mesh);
    set_x(edit, 1, 50);
    require(dynmesh_edit_read_submeshes(edit, &count)->tag == 7 && count == 1);
    assert_ok(dynmesh_edit_prepare(edit, NULL));
    require(dynmesh_edit_read_submeshes(edit, NULL)->bounds.max[0] == 50);
    dynmesh_edit_abort(edit);

    edit = begin_rebuild(mesh);
    require(!dynmesh_edit_read_submeshes(edit, &count) && count == 0);
    assert_ok(dynmesh_edit_set_submeshes(edit, parts, 2));
    require(dynmesh_edit_read_submeshes(edit, &count)[1].tag == 8 && count == 2);
    assert_status(dynmesh_edit_prepare(edit, NULL), DYNMESH_BAD_SUBMESH);
    require(!dynmesh_edit_read_submeshes(edit, &count) && count == 0);
    dynmesh_edit_abort(edit);
    dynmesh_destroy(mesh);
}

TEST(a_small_mesh_with_a_submesh_carries_no_trees) {
    const dynmesh_submesh half = {.count = 150};
    dynmesh_mesh *mesh = row_with((dynmesh_desc){.submeshes = &half, .submesh_count = 1}, 300);
    require(heap.live_bytes <= 300 * 12 + 1024);
    dynmesh_destroy(mesh);
}

TEST(an_attribute_without_a_semantic_is_refused) {
    dynmesh_desc desc = {.layout = {.strides = {24}, .attributes = {{.offset = 12}}}};
    dynmesh_mesh *mesh;
    dynmesh_error error;
    assert_status(dynmesh_create(&desc, &mesh, &error), DYNMESH_BAD_LAYOUT);
    assert_says(error, "attribute 0 has no semantic");
}

TEST(a_stray_write_in_an_aborted_edit_is_not_blamed_on_the_next) {
    dynmesh_mesh *mesh = row_with((dynmesh_desc){.check_writes = true}, 300);
    dynmesh_edit *edit = begin_edit(mesh);
    float *first = dynmesh_edit_write_vertices(edit, 0, 0, 1);
    first[600] = -1;
    dynmesh_edit_abort(edit);
    move_x(mesh, 0, 1);
    require(x_of(mesh, 200) == 200);
    dynmesh_destroy(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MESH_TEST(bounds_grow_and_shrink_in_the_commit_that_moves_the_vertex),
        MESH_TEST(a_change_by_range_equals_the_same_change_by_whole_update),
        MESH_TEST(bounds_cover_unreferenced_vertices_and_are_zero_when_empty),
        MESH_TEST(reading_and_asking_for_nothing_make_no_version),
        MESH_TEST(a_marked_edit_that_touched_nothing_makes_no_version),
        MESH_TEST(a_callers_error_spoils_the_edit_unless_another_came_first),
        MESH_TEST(an_edit_tells_the_reserve_until_a_rebuild_ends_it),
        MESH_TEST(the_base_keeps_the_old_values_while_the_edit_has_the_new),
        MESH_TEST(appending_vertices_leaves_index_pointers_alive_and_the_other_way_round),
        MESH_TEST(junk_from_an_abort_or_a_refusal_never_reaches_a_later_version),
        MESH_TEST(an_edit_overtaken_by_a_rebuild_still_sees_its_own_base),
        MESH_TEST(shrinking_and_regrowing_exposes_zeros_in_one_edit_or_two),
        MESH_TEST(changes_are_told_per_array_exactly_for_one_commit_and_in_blocks_for_more),
        MESH_TEST(a_search_for_changes_starts_at_the_end_of_the_range_given),
        MESH_TEST(a_rebuild_changes_everything_since_versions_committed_while_it_was_open),
        MESH_TEST(a_reloaded_mesh_has_another_identity_even_at_the_same_address),
        MESH_TEST(a_submesh_box_follows_the_vertices_of_its_span),
        MESH_TEST(reordering_gathers_the_vertices_under_a_brush_into_few_blocks),
        MESH_TEST(checking_mode_names_a_write_outside_the_ranges_asked_for),
        MESH_TEST(checking_mode_catches_a_write_past_the_end_or_after_prepare),
        MESH_TEST(checking_mode_catches_a_write_before_the_start),
        MESH_TEST(room_that_cannot_be_had_is_refused_and_not_remembered),
        MESH_TEST(an_edit_shows_its_submeshes_and_once_prepared_their_boxes),
        MESH_TEST(a_small_mesh_with_a_submesh_carries_no_trees),
        MESH_TEST(an_attribute_without_a_semantic_is_refused),
        MESH_TEST(a_stray_write_in_an_aborted_edit_is_not_blamed_on_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
