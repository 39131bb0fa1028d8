// cut.h's slices, carves and shapes: NULL and bad arguments, each of which spoils the edits.
#include "contract.h"

#include <dynmesh/cut.h>
#include <math.h>

static const dynmesh_plane level = {{0, 0.5F, 0}, {0, 1, 0}};

static dynmesh_cutter *make_cutter(void) {
    dynmesh_cutter *cutter;
    assert_ok(dynmesh_cutter_create(NULL, &cutter, NULL));
    return cutter;
}

// `call` uses `edit` and `error`.
#define assert_spoils(begin, mesh, expected, text, call)                                           \
    do {                                                                                           \
        dynmesh_edit *edit;                                                                        \
        dynmesh_error error;                                                                       \
        assert_ok(begin(mesh, &edit, NULL));                                                       \
        assert_status(call, expected);                                                             \
        assert_says(error, text);                                                                  \
        assert_status(call, expected);                                                             \
        assert_status(dynmesh_edit_commit(edit, NULL), expected);                                  \
    } while (0)

#define assert_no_slice(expected, text, ...)                                                       \
    assert_spoils(dynmesh_rebuild_begin, mesh, expected, text, dynmesh_slice(__VA_ARGS__, &error))
#define assert_no_carve(expected, text, ...)                                                       \
    assert_spoils(dynmesh_edit_begin, mesh, expected, text,                                        \
                  dynmesh_carve(__VA_ARGS__, NULL, &error))

TEST(a_bad_description_makes_no_cutter) {
    dynmesh_cutter *cutter;
    assert_needs("cutter", dynmesh_cutter_create, NULL, NULL);
    dynmesh_cutter_desc desc = {.reserved[3] = 1};
    assert_makes_nothing(cutter, "reserved", dynmesh_cutter_create, &desc, &cutter);
    desc = (dynmesh_cutter_desc){.allocator = half_an_allocator()};
    assert_makes_nothing(cutter, HALF_AN_ALLOCATOR, dynmesh_cutter_create, &desc, &cutter);
    dynmesh_cutter_destroy(NULL);
}

TEST(a_bad_slice_is_refused) {
    dynmesh_cutter *k = make_cutter();
    dynmesh_mesh *mesh = make_strip(PLAIN_LAYOUT, 6);
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    const dynmesh_status bad = DYNMESH_BAD_ARGUMENT;
    assert_needs("cutter", dynmesh_slice, NULL, now, &level, NULL, NULL, NULL);
    assert_no_slice(bad, "source is NULL", k, NULL, &level, NULL, edit, NULL);
    assert_no_slice(bad, "plane is NULL", k, now, NULL, NULL, NULL, edit);
    assert_no_slice(bad, "same edit", k, now, &level, NULL, edit, edit);
    assert_no_slice(bad, "length 0", k, now, &(dynmesh_plane){.point = {1}}, NULL, edit, NULL);
    assert_no_slice(bad, "not finite", k, now, &(dynmesh_plane){{NAN}, {1}}, NULL, edit, NULL);
    assert_no_slice(bad, "not finite", k, now, &(dynmesh_plane){{0}, {INFINITY}}, NULL, edit, NULL);
    assert_no_slice(bad, "uv_scale", k, now, &level, &(dynmesh_caps){.uv_scale = NAN}, edit, NULL);
    assert_no_slice(bad, "reserved", k, now, &level, &(dynmesh_caps){.reserved = {1}}, NULL, edit);
    assert_spoils(dynmesh_edit_begin, mesh, bad, "back is not an empty rebuild",
                  dynmesh_slice(k, now, &level, NULL, NULL, edit, &error));
    assert_ok(dynmesh_slice(k, now, &level, NULL, NULL, NULL, NULL));
    dynmesh_release(now);

    dynmesh_edit *overlapping;
    assert_ok(dynmesh_edit_begin(mesh, &overlapping, NULL));
    assert_ok(dynmesh_edit_set_submeshes(overlapping,
                                         (dynmesh_submesh[2]){{.count = 6}, {.count = 3}}, 2));
    assert_ok(dynmesh_edit_commit(overlapping, NULL));
    now = dynmesh_acquire(mesh);
    assert_no_slice(DYNMESH_BAD_SUBMESH, "overlaps", k, now, &level, NULL, edit, NULL);
    dynmesh_destroy(mesh);
    mesh = make_strip((dynmesh_layout){.strides = {12}, .primitive = DYNMESH_LINES}, 6);
    assert_no_slice(DYNMESH_BAD_LAYOUT, "another layout", k, now, &level, NULL, edit, NULL);
    dynmesh_release(now);
    now = dynmesh_acquire(mesh);
    assert_no_slice(DYNMESH_BAD_LAYOUT, "slicing needs", k, now, &level, NULL, edit, NULL);
    dynmesh_release(now);
    dynmesh_destroy(mesh);
    dynmesh_cutter_destroy(k);
}

TEST(a_bad_carve_is_refused) {
    dynmesh_cutter *k = make_cutter();
    dynmesh_mesh *mesh = make_strip(PLAIN_LAYOUT, 6);
    const dynmesh_status bad = DYNMESH_BAD_ARGUMENT;
    dynmesh_convex shape = {1, {level}};
    dynmesh_carve_result carved = {.changed = true};
    assert_needs("edit", dynmesh_carve, k, NULL, &shape, NULL, &carved);
    assert_false(carved.changed);
    assert_no_carve(bad, "cutter is NULL", NULL, edit, &shape, NULL);
    assert_no_carve(bad, "shape is NULL", k, edit, NULL, NULL);
    assert_no_carve(bad, "reserved", k, edit, &shape, &(dynmesh_caps){.reserved = {1}});
    assert_no_carve(DYNMESH_BAD_LAYOUT, "ind", k, edit, &shape, NULL);
    shape.plane_count = 2;
    assert_no_carve(bad, "plane 1 has a normal of length 0", k, edit, &shape, NULL);
    shape.plane_count = DYNMESH_MAX_PLANES + 1;
    assert_no_carve(DYNMESH_TOO_LARGE, "257 planes", k, edit, &shape, NULL);
    shape.plane_count = 0;
    assert_no_carve(bad, "0 planes", k, edit, &shape, NULL);
    dynmesh_destroy(mesh);
    dynmesh_cutter_destroy(k);
}

TEST(shapes_keep_their_counts_in_range_and_are_empty_without_their_inputs) {
    const float *a = level.point;
    const float *b = level.normal;
    dynmesh_convex_box(NULL, NULL);
    dynmesh_convex_ball(a, 1, 8, NULL);
    dynmesh_convex_drill(a, b, 1, 8, NULL);
    dynmesh_convex shape;
    dynmesh_convex_ball(a, 1, 0, &shape);
    assert_int_equal(shape.plane_count, 4);
    dynmesh_convex_box(NULL, &shape);
    assert_int_equal(shape.plane_count, 0);
    dynmesh_convex_ball(a, 1, UINT32_MAX, &shape);
    assert_int_equal(shape.plane_count, DYNMESH_MAX_PLANES);
    dynmesh_convex_ball(NULL, 1, 8, &shape);
    assert_int_equal(shape.plane_count, 0);
    dynmesh_convex_drill(a, b, 1, 0, &shape);
    assert_int_equal(shape.plane_count, 5);
    dynmesh_convex_drill(a, NULL, 1, 8, &shape);
    assert_int_equal(shape.plane_count, 0);
    dynmesh_convex_drill(a, b, 1, UINT32_MAX, &shape);
    assert_int_equal(shape.plane_count, DYNMESH_MAX_PLANES);
    dynmesh_convex_drill(NULL, b, 1, 8, &shape);
    assert_int_equal(shape.plane_count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_description_makes_no_cutter),
        cmocka_unit_test(a_bad_slice_is_refused),
        cmocka_unit_test(a_bad_carve_is_refused),
        cmocka_unit_test(shapes_keep_their_counts_in_range_and_are_empty_without_their_inputs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
