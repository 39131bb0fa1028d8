// dynmesh.h: NULL and bad arguments, and paths that random edits seldom take.
#include "contract.h"

#define NAMED(status)                                                                              \
    { status, #status }

TEST(every_status_has_its_own_name) {
    static const struct {
        dynmesh_status status;
        const char *name;
    } all[] = {
        NAMED(DYNMESH_OK),
        NAMED(DYNMESH_BAD_ARGUMENT),
        NAMED(DYNMESH_BAD_LAYOUT),
        NAMED(DYNMESH_BAD_POSITION),
        NAMED(DYNMESH_BAD_INDEX),
        NAMED(DYNMESH_BAD_COUNT),
        NAMED(DYNMESH_BAD_SUBMESH),
        NAMED(DYNMESH_STRAY_WRITE),
        NAMED(DYNMESH_TOO_LARGE),
        NAMED(DYNMESH_OUT_OF_MEMORY),
        NAMED(DYNMESH_BUSY),
        NAMED(DYNMESH_STALE),
        NAMED(DYNMESH_CLOSED),
        NAMED(DYNMESH_RETRY),
        NAMED(DYNMESH_HOST_FAILED),
        NAMED(DYNMESH_DEVICE_LOST),
        NAMED(DYNMESH_PENDING),
        NAMED(DYNMESH_NEEDS_DATA),
        NAMED(DYNMESH_TRUNCATED),
        NAMED(DYNMESH_DAMAGED),
        NAMED(DYNMESH_NEWER_FORMAT),
        NAMED(DYNMESH_NEEDS_FULL),
        NAMED(DYNMESH_NEEDS_REBUILD),
        NAMED(DYNMESH_NO_STEP),
        NAMED(DYNMESH_DECLINED),
    };
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        assert_string_equal(dynmesh_status_name(all[i].status), all[i].name);
    }
    assert_string_equal(dynmesh_status_name((dynmesh_status)COUNT_OF(all)), "unknown status");
    assert_string_equal(dynmesh_status_name(DYNMESH_STATUS_FORCE_32), "unknown status");
}

TEST(a_bad_description_makes_no_mesh) {
    dynmesh_mesh *mesh;
    dynmesh_desc desc = {.vertex_count = 0};
    assert_needs("mesh", dynmesh_create, &desc, NULL);
    assert_makes_nothing(mesh, "desc is NULL", dynmesh_create, NULL, &mesh);
    desc = (dynmesh_desc){.reserved[3] = 1};
    assert_makes_nothing(mesh, "dynmesh_desc.reserved", dynmesh_create, &desc, &mesh);
    desc = (dynmesh_desc){.layout.reserved[4] = 1};
    assert_makes_nothing(mesh, "dynmesh_layout.reserved", dynmesh_create, &desc, &mesh);
    desc = (dynmesh_desc){.allocator = half_an_allocator()};
    assert_makes_nothing(mesh, HALF_AN_ALLOCATOR, dynmesh_create, &desc, &mesh);
    const float xyz[9] = {0};
    desc = (dynmesh_desc){.vertices = {xyz, xyz}, .vertex_count = 3};
    assert_makes_nothing(mesh, "stream 1 outside 1", dynmesh_create, &desc, &mesh);
}

TEST(a_layout_with_a_gap_or_an_unknown_type_is_refused) {
    static const struct {
        dynmesh_layout layout;
        const char *text;
    } cases[] = {
        {{.strides = {12, 0, 4}}, "stream 2 has a stride, but stream 1 has none"},
        {{.attributes[1] = {.semantic = DYNMESH_COLOR}}, "attribute 1 follows one with no"},
        {{.attributes[0] = {.semantic = DYNMESH_COLOR, .type = (dynmesh_type)16}}, "is unknown"},
        {{.attributes[2] = {.components = 2}}, "attribute 2 has no semantic"},
        {{.attributes[3] = {.stream = 1}}, "attribute 3 has no semantic"},
        {{.attributes[14] = {.offset = 4}}, "attribute 14 has no semantic"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        dynmesh_mesh *mesh;
        const dynmesh_desc desc = {.layout = cases[i].layout};
        assert_refused(DYNMESH_BAD_LAYOUT, cases[i].text, dynmesh_create, &desc, &mesh);
    }
}

TEST(calls_with_a_status_name_the_null_argument) {
    dynmesh_mesh *mesh = make_strip(PLAIN_LAYOUT, 3);
    dynmesh_edit *edit;
    const float xyz[9] = {0};
    assert_makes_nothing(edit, "mesh is NULL", dynmesh_edit_begin, NULL, &edit);
    assert_makes_nothing(edit, "mesh is NULL", dynmesh_rebuild_begin, NULL, &edit);
    assert_needs("edit", dynmesh_edit_begin, mesh, NULL);
    assert_needs("edit", dynmesh_rebuild_begin, mesh, NULL);
    assert_needs("edit", dynmesh_edit_prepare, NULL);
    assert_needs("edit", dynmesh_edit_commit, NULL);
    assert_needs("edits", dynmesh_edit_commit_all, NULL, 1);
    assert_needs("mesh", dynmesh_update_vertices, NULL, 0, xyz, 3);
    assert_needs("stream 0", dynmesh_update_vertices, mesh, 0, NULL, 3);
    assert_needs("mesh", dynmesh_reorder, NULL, 0, NULL);
    assert_needs("mesh", dynmesh_warm, NULL, 1);
    dynmesh_edit *const nulls[2] = {NULL, NULL};
    assert_needs("edit 0 of 2: it", dynmesh_edit_commit_all, nulls, 2);
    assert_int_equal(dynmesh_current_version(mesh), 0);
    set_height(mesh, 0, 1); // none of those left an edit open
    dynmesh_destroy(mesh);
}

TEST(a_null_edit_is_refused_or_gives_nothing) {
    const uint32_t zeros[3] = {0};
    const dynmesh_status statuses[] = {
        dynmesh_edit_resize(NULL, 3, 3),
        dynmesh_edit_reserve(NULL, 3, 3),
        dynmesh_edit_copy_vertices(NULL, 0, 0, 1, zeros, 0),
        dynmesh_edit_copy_indices(NULL, 0, 1, zeros),
        dynmesh_edit_set_submeshes(NULL, NULL, 0),
        dynmesh_edit_set_index_format(NULL, DYNMESH_INDEX_16),
        dynmesh_edit_require_version(NULL, 0),
        dynmesh_edit_status(NULL, NULL),
        dynmesh_edit_fail(NULL, &(dynmesh_error){.status = DYNMESH_STALE}),
        dynmesh_edit_mark_shaded(NULL),
    };
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        assert_status(statuses[i], DYNMESH_BAD_ARGUMENT);
    }
    uint32_t results[3] = {7, 7, 7};
    assert_null(dynmesh_edit_append_vertices(NULL, 1, &results[0]));
    assert_null(dynmesh_edit_append_indices(NULL, 1, &results[1]));
    assert_null(dynmesh_edit_read_submeshes(NULL, &results[2]));
    assert_memory_equal(results, zeros, sizeof zeros);
    results[0] = results[1] = 7;
    dynmesh_edit_get_reserve(NULL, &results[0], &results[1]);
    assert_memory_equal(results, zeros, sizeof zeros);
    assert_null(dynmesh_edit_write_vertices(NULL, 0, 0, 1));
    assert_null(dynmesh_edit_write_indices(NULL, 0, 1));
    assert_null(dynmesh_edit_write_vertex_list(NULL, 0, zeros, 1));
    assert_null(dynmesh_edit_overwrite_vertices(NULL, 0, 0, 1));
    assert_null(dynmesh_edit_overwrite_indices(NULL, 0, 1));
    assert_null(dynmesh_edit_read_vertices(NULL, 0, 0, 1));
    assert_null(dynmesh_edit_read_indices(NULL, 0, 1));
    assert_null(dynmesh_edit_base(NULL));
    assert_null(dynmesh_edit_layout(NULL));
    assert_int_equal(dynmesh_edit_vertex_count(NULL), 0);
    assert_int_equal(dynmesh_edit_index_count(NULL), 0);
    assert_false(dynmesh_edit_next_change(NULL, 0, &(dynmesh_range){0, 0}));
    dynmesh_edit_abort(NULL);
}

TEST(a_null_mesh_or_snapshot_gives_nothing) {
    assert_null(dynmesh_acquire(NULL));
    assert_null(dynmesh_retain(NULL));
    assert_true(dynmesh_current_version(NULL) == DYNMESH_NO_VERSION);
    assert_int_equal(dynmesh_get_counters(NULL).bytes_held, 0);
    assert_false(dynmesh_next_change(NULL, 0, DYNMESH_NO_VERSION, &(dynmesh_range){0, 0}));
    dynmesh_release(NULL);
    dynmesh_follow(NULL);
    dynmesh_unfollow(NULL);
    dynmesh_trim(NULL);
    dynmesh_destroy(NULL);
}

TEST(calls_with_no_status_write_nothing_if_an_argument_is_null) {
    dynmesh_mesh *mesh = make_strip(PLAIN_LAYOUT, 3);
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    const dynmesh_snapshot *result = now;
    dynmesh_acquire_all(NULL, 1, &result);
    dynmesh_acquire_all(&mesh, 1, NULL);
    assert_ptr_equal(result, now);
    float xyz[3] = {7, 7, 7};
    dynmesh_decode_positions(NULL, now->vertices[0], 0, 1, xyz);
    dynmesh_decode_positions(&now->layout, NULL, 0, 1, xyz);
    dynmesh_decode_positions(&now->layout, now->vertices[0], 0, 1, NULL);
    assert_true(xyz[0] == 7 && xyz[1] == 7 && xyz[2] == 7);
    assert_false(dynmesh_next_change(now, 0, DYNMESH_NO_VERSION, NULL));
    assert_false(dynmesh_changed_bounds(now, NULL, &(dynmesh_bounds){{0}, {0}}));
    assert_false(dynmesh_changed_bounds(now, now, NULL));
    assert_false(dynmesh_is_destroyed(NULL));
    dynmesh_edit *edit;
    assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    assert_non_null(dynmesh_edit_write_vertices(edit, 0, 0, 1));
    assert_false(dynmesh_edit_next_change(edit, 0, NULL));
    dynmesh_edit_abort(edit);
    dynmesh_release(now);
    dynmesh_destroy(mesh);
}

static void assert_commit_refused(dynmesh_edit *edit, dynmesh_status status, const char *text) {
    dynmesh_error error;
    assert_status(dynmesh_edit_commit(edit, &error), status);
    assert_says(error, text);
}

TEST(a_bad_argument_spoils_the_edit) {
    dynmesh_mesh *mesh = make_strip(PLAIN_LAYOUT, 3);
    dynmesh_edit *edit;
    const float xyz[9] = {0};
    assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    assert_status(dynmesh_edit_copy_vertices(edit, 0, 0, 3, xyz, SIZE_MAX / 2),
                  DYNMESH_BAD_ARGUMENT);
    assert_status(dynmesh_edit_require_version(edit, 0), DYNMESH_BAD_ARGUMENT);
    assert_commit_refused(edit, DYNMESH_BAD_ARGUMENT, "is too large for stream 0");

    assert_ok(dynmesh_rebuild_begin(mesh, &edit, NULL));
    assert_status(dynmesh_edit_set_index_format(edit, (dynmesh_index_format)3), DYNMESH_BAD_LAYOUT);
    assert_commit_refused(edit, DYNMESH_BAD_LAYOUT, "unknown index format 3");

    assert_ok(dynmesh_rebuild_begin(mesh, &edit, NULL));
    assert_ok(dynmesh_edit_resize(edit, 65537, 0));
    assert_status(dynmesh_edit_set_index_format(edit, DYNMESH_INDEX_16), DYNMESH_TOO_LARGE);
    assert_commit_refused(edit, DYNMESH_TOO_LARGE, "16-bit indices reach 65536 vertices");
    assert_int_equal(dynmesh_current_version(mesh), 0);
    dynmesh_destroy(mesh);
}

TEST(checking_mode_sees_any_stray_byte_in_an_added_vertex) {
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&(dynmesh_desc){.check_writes = true}, &mesh, NULL));
    for (size_t byte = 0; byte < 12; byte++) {
        dynmesh_edit *edit;
        assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
        assert_ok(dynmesh_edit_resize(edit, 3, 0));
        unsigned char *first = dynmesh_edit_write_vertices(edit, 0, 0, 1);
        require(first);
        first[24 + byte] = 1;
        assert_commit_refused(edit, DYNMESH_STRAY_WRITE, "vertex 2 was written");
    }
    dynmesh_destroy(mesh);
}

TEST(a_scale_on_z_alone_is_applied) {
    dynmesh_mesh *mesh = make_strip((dynmesh_layout){.strides = {12}, .position.scale[2] = 4}, 3);
    set_height(mesh, 1, 2);
    assert_true(height_of(mesh, 1) == 8);
    dynmesh_destroy(mesh);
}

enum { PIECES_FIRST = 64, PIECES_COUNT = 384 };

// Copies a flat range, but for one peak, in pieces that follow each other.
static void copy_in_pieces(dynmesh_mesh *mesh, uint32_t piece, uint32_t peak, float height) {
    float xyz[PIECES_COUNT][3] = {{0}};
    xyz[peak][2] = height;
    dynmesh_edit *edit;
    assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    for (uint32_t at = 0; at < PIECES_COUNT; at += piece) {
        assert_ok(dynmesh_edit_copy_vertices(edit, 0, PIECES_FIRST + at, piece, xyz[at], 0));
    }
    assert_ok(dynmesh_edit_commit(edit, NULL));
}

TEST(copies_that_follow_each_other_give_exact_bounds) {
    dynmesh_mesh *mesh = make_strip(PLAIN_LAYOUT, 600);
    const uint32_t pieces[] = {16, 64, 96, 128};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        for (uint32_t peak = 0; peak < PIECES_COUNT; peak += 7) {
            float height = (float)(PIECES_COUNT - peak);
            copy_in_pieces(mesh, pieces[i], peak, height);
            const dynmesh_snapshot *now = dynmesh_acquire(mesh);
            assert_true(now->bounds.max[2] == height);
            dynmesh_release(now);
        }
    }
    dynmesh_destroy(mesh);
}

TEST(a_spare_catches_up_with_hundreds_of_scattered_commits) {
    enum { COMMITS = 300, SPACING = 48 };
    dynmesh_mesh *mesh = make_strip(PLAIN_LAYOUT, COMMITS * SPACING);
    const dynmesh_snapshot *oldest = dynmesh_acquire(mesh);
    for (uint32_t i = 0; i < COMMITS; i++) {
        set_height(mesh, i * SPACING, (float)i + 1);
    }
    // With the newer copies held, the oldest is the only spare.
    const dynmesh_snapshot *newer = dynmesh_acquire(mesh);
    set_height(mesh, 1, 1);
    dynmesh_release(oldest);
    uint64_t whole_copies = dynmesh_get_counters(mesh).whole_copies;
    set_height(mesh, 2, 1);
    assert_int_equal(dynmesh_get_counters(mesh).whole_copies, whole_copies);
    for (uint32_t i = 0; i < COMMITS; i++) {
        assert_true(height_of(mesh, i * SPACING) == (float)i + 1);
    }
    dynmesh_release(newer);
    dynmesh_destroy(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_status_has_its_own_name),
        cmocka_unit_test(a_bad_description_makes_no_mesh),
        cmocka_unit_test(a_layout_with_a_gap_or_an_unknown_type_is_refused),
        cmocka_unit_test(calls_with_a_status_name_the_null_argument),
        cmocka_unit_test(a_null_edit_is_refused_or_gives_nothing),
        cmocka_unit_test(a_null_mesh_or_snapshot_gives_nothing),
        cmocka_unit_test(calls_with_no_status_write_nothing_if_an_argument_is_null),
        cmocka_unit_test(a_bad_argument_spoils_the_edit),
        cmocka_unit_test(checking_mode_sees_any_stray_byte_in_an_added_vertex),
        cmocka_unit_test(a_scale_on_z_alone_is_applied),
        cmocka_unit_test(copies_that_follow_each_other_give_exact_bounds),
        cmocka_unit_test(a_spare_catches_up_with_hundreds_of_scattered_commits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
