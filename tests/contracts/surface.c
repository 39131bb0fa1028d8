// surface.h: NULL and bad arguments, and edits that a commit would refuse.
#include "contract.h"

#include <dynmesh/surface.h>

static const dynmesh_layout textured = {
    .strides = {32},
    .attributes = {{.semantic = DYNMESH_TEXCOORD, .offset = 12},
                   {.semantic = DYNMESH_COLOR, .type = DYNMESH_UNORM8, .offset = 20},
                   {.semantic = DYNMESH_TEXCOORD, .offset = 24}}};

static const uint32_t pair[DYNMESH_MAX_BLEND + 1] = {0, 1};
static const float halves[DYNMESH_MAX_BLEND + 1] = {0.5F, 0.5F};

static dynmesh_edit *begin(dynmesh_mesh *mesh) {
    dynmesh_edit *edit;
    assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    return edit;
}

static void make_nan(float *value) {
    const uint32_t bits = 0x7FC00000U;
    memcpy(value, &bits, sizeof bits);
}

// Calls `function` in a new edit of `mesh`, whose commit must then fail in the same way.
#define assert_spoils(expected, text, function, ...)                                               \
    do {                                                                                           \
        dynmesh_edit *spoiled = begin(mesh);                                                       \
        dynmesh_error cause;                                                                       \
        assert_status((function)(spoiled, __VA_ARGS__), expected);                                 \
        assert_status(dynmesh_edit_commit(spoiled, &cause), expected);                             \
        assert_says(cause, text);                                                                  \
    } while (0)

TEST(a_bad_description_makes_no_surface) {
    dynmesh_surface *surface;
    assert_needs("surface", dynmesh_surface_create, NULL, NULL);
    dynmesh_surface_desc desc = {.reserved[3] = 1};
    assert_makes_nothing(surface, "dynmesh_surface_desc.reserved", dynmesh_surface_create, &desc,
                         &surface);
    desc = (dynmesh_surface_desc){.allocator = half_an_allocator()};
    assert_makes_nothing(surface, HALF_AN_ALLOCATOR, dynmesh_surface_create, &desc, &surface);
}

static void assert_has_nothing_at(const dynmesh_surface *surface, uint32_t number) {
    uint32_t list[4];
    assert_int_equal(dynmesh_surface_twins(surface, number, 4, list), 0);
    assert_int_equal(dynmesh_surface_triangles(surface, number, true, 4, list), 0);
    assert_int_equal(dynmesh_surface_neighbors(surface, number, true, 4, list), 0);
    assert_int_equal(dynmesh_surface_edge(surface, number, 0).kind, DYNMESH_EDGE_NONE);
}

TEST(null_arguments_are_named_and_what_a_surface_lacks_has_no_answers) {
    dynmesh_mesh *mesh = make_strip(PLAIN_LAYOUT, 6);
    dynmesh_edit *edit = begin(mesh);
    dynmesh_surface *surface;
    assert_ok(dynmesh_surface_create(NULL, &surface, NULL));
    assert_has_nothing_at(surface, 0);
    assert_has_nothing_at(NULL, 0);
    assert_needs("surface", dynmesh_surface_sync, NULL, dynmesh_edit_base(edit));
    assert_needs("snapshot", dynmesh_surface_sync, surface, NULL);
    assert_needs("surface", dynmesh_surface_sync_edit, NULL, edit);
    assert_needs("edit", dynmesh_surface_sync_edit, surface, NULL);
    assert_ok(dynmesh_surface_sync_edit(surface, edit, NULL));
    assert_has_nothing_at(surface, 6);
    assert_has_nothing_at(surface, DYNMESH_NONE);
    assert_int_equal(dynmesh_surface_edge(surface, 0, 3).kind, DYNMESH_EDGE_NONE);
    assert_int_equal(dynmesh_surface_twins(surface, 0, 4, NULL), 0);
    assert_int_equal(dynmesh_surface_triangles(surface, 0, true, 4, NULL), 0);
    assert_int_equal(dynmesh_surface_neighbors(surface, 0, true, 4, NULL), 0);
    assert_int_equal(dynmesh_surface_get_counters(NULL).bytes_held, 0);
    dynmesh_surface_destroy(NULL);
    dynmesh_surface_destroy(surface);
    assert_ok(dynmesh_edit_commit(edit, NULL));
    dynmesh_destroy(mesh);
}

TEST(lines_make_no_surface) {
    dynmesh_mesh *mesh =
        make_strip((dynmesh_layout){.strides = {12}, .primitive = DYNMESH_LINES}, 6);
    dynmesh_edit *edit = begin(mesh);
    dynmesh_surface *surface;
    assert_ok(dynmesh_surface_create(NULL, &surface, NULL));
    assert_refused(DYNMESH_BAD_LAYOUT, "triangles", dynmesh_surface_sync, surface,
                   dynmesh_edit_base(edit));
    assert_refused(DYNMESH_BAD_LAYOUT, "triangles", dynmesh_surface_sync_edit, surface, edit);
    dynmesh_surface_destroy(surface);
    dynmesh_edit_abort(edit);
    dynmesh_destroy(mesh);
}

static void damage(dynmesh_edit *edit, int way) {
    if (way < 3) {
        make_nan((float *)dynmesh_edit_write_vertices(edit, 0, 2, 1) + way);
    } else if (way == 3) {
        dynmesh_edit_copy_indices(edit, 1, 1, (uint32_t[]){5});
    } else if (way == 4) {
        dynmesh_edit_resize(edit, 5, 7);
    } else if (way < 7) {
        // Vertex 4 is used only by a triangle that is no part of the surface.
        dynmesh_edit_resize(edit, way == 5 ? 4 : 2, 6);
    } else {
        dynmesh_edit_write_vertices(edit, 0, 9, 1);
    }
}

TEST(a_bad_edit_gets_the_status_of_its_commit_and_empties_the_surface) {
    dynmesh_mesh *mesh =
        make_strip((dynmesh_layout){.strides = {12}, .index_format = DYNMESH_INDEX_32}, 5);
    dynmesh_edit *edit = begin(mesh);
    assert_ok(dynmesh_edit_resize(edit, 5, 6));
    assert_ok(dynmesh_edit_copy_indices(edit, 0, 6, (uint32_t[]){0, 1, 2, 4, 4, 4}));
    assert_ok(dynmesh_edit_commit(edit, NULL));
    dynmesh_surface *surface;
    assert_ok(dynmesh_surface_create(NULL, &surface, NULL));
    for (int way = 0; way < 8; way++) {
        edit = begin(mesh);
        assert_ok(dynmesh_surface_sync_edit(surface, edit, NULL));
        assert_int_equal(dynmesh_surface_edge(surface, 0, 0).kind, DYNMESH_EDGE_BORDER);
        damage(edit, way);
        // The first sync meets the damage as a change, and the second reads the whole mesh.
        dynmesh_error errors[2];
        for (int i = 0; i < 2; i++) {
            require(dynmesh_surface_sync_edit(surface, edit, &errors[i]) != DYNMESH_OK);
            assert_has_nothing_at(surface, 0);
        }
        dynmesh_error refusal;
        dynmesh_edit_commit(edit, &refusal);
        for (int i = 0; i < 2; i++) {
            assert_status(errors[i].status, refusal.status);
            assert_int_equal(errors[i].array, refusal.array);
            assert_int_equal(errors[i].element, refusal.element);
        }
    }
    dynmesh_surface_destroy(surface);
    dynmesh_destroy(mesh);
}

TEST(attributes_are_found_by_semantic_and_set) {
    assert_int_equal(dynmesh_find_attribute(&textured, DYNMESH_TEXCOORD, 0), 0);
    assert_int_equal(dynmesh_find_attribute(&textured, DYNMESH_TEXCOORD, 1), 2);
    assert_int_equal(dynmesh_find_attribute(&textured, DYNMESH_TEXCOORD, 2), DYNMESH_NONE);
    assert_int_equal(dynmesh_find_attribute(&textured, DYNMESH_NO_ATTRIBUTE, 0), DYNMESH_NONE);
    assert_int_equal(dynmesh_find_attribute(NULL, DYNMESH_TEXCOORD, 0), DYNMESH_NONE);
    dynmesh_layout full = PLAIN_LAYOUT;
    for (uint32_t i = 0; i < DYNMESH_MAX_ATTRIBUTES; i++) {
        full.attributes[i].semantic = DYNMESH_CUSTOM;
    }
    assert_int_equal(dynmesh_find_attribute(&full, DYNMESH_CUSTOM, 14), 14);
    assert_int_equal(dynmesh_find_attribute(&full, DYNMESH_CUSTOM, 15), DYNMESH_NONE);
}

TEST(a_bad_read_or_blend_of_a_snapshot_names_its_cause) {
    dynmesh_mesh *mesh = make_strip(textured, 3);
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    float value[4];
    assert_needs("snapshot", dynmesh_read_attribute, NULL, 0, 0, 1, value);
    assert_needs("values", dynmesh_read_attribute, now, 0, 0, 1, NULL);
    assert_bad_argument("no attribute 3", dynmesh_read_attribute, now, 3, 0, 1, value);
    assert_bad_argument("no attribute 16", dynmesh_read_attribute, now, 16, 0, 1, value);
    assert_bad_argument("DYNMESH_NONE", dynmesh_read_attribute, now, DYNMESH_NONE, 0, 1, value);
    assert_bad_argument("mesh of 3", dynmesh_read_attribute, now, 0, 4, 0, value);
    assert_bad_argument("mesh of 3", dynmesh_read_attribute, now, 0, 2, UINT32_MAX, value);
    assert_ok(dynmesh_read_attribute(now, 0, 3, 0, NULL, NULL));

    assert_needs("snapshot", dynmesh_interpolate_attribute, NULL, 0, pair, halves, 2, value);
    assert_needs("vertices", dynmesh_interpolate_attribute, now, 0, NULL, halves, 2, value);
    assert_needs("weights", dynmesh_interpolate_attribute, now, 0, pair, NULL, 2, value);
    assert_needs("value", dynmesh_interpolate_attribute, now, 0, pair, halves, 2, NULL);
    assert_bad_argument("no attribute 3", dynmesh_interpolate_attribute, now, 3, pair, halves, 2,
                        value);
    assert_bad_argument("sum to 0.5", dynmesh_interpolate_attribute, now, 0, pair, halves, 1,
                        value);
    assert_bad_argument("sum to 0", dynmesh_interpolate_attribute, now, 0, pair, halves, 0, value);
    assert_refused(DYNMESH_TOO_LARGE, "limit of 16", dynmesh_interpolate_attribute, now, 0, pair,
                   halves, DYNMESH_MAX_BLEND + 1, value);
    dynmesh_release(now);
    dynmesh_destroy(mesh);
}

TEST(a_bad_read_write_or_blend_spoils_its_edit) {
    dynmesh_mesh *mesh = make_strip(textured, 3);
    const dynmesh_status bad = DYNMESH_BAD_ARGUMENT;
    float values[8] = {0};
    assert_status(dynmesh_edit_read_attribute(NULL, 0, 0, 1, values), bad);
    assert_status(dynmesh_edit_write_attribute(NULL, 0, 0, 1, values), bad);
    assert_status(dynmesh_edit_interpolate_vertex(NULL, 0, pair, halves, 2), bad);
    assert_spoils(bad, "no attribute 3", dynmesh_edit_read_attribute, 3, 0, 1, values);
    assert_spoils(bad, "mesh of 3", dynmesh_edit_write_attribute, 0, 2, 2, values);
    assert_spoils(bad, "is NULL", dynmesh_edit_write_attribute, 0, 0, 1, NULL);
    assert_spoils(bad, "3", dynmesh_edit_interpolate_vertex, 3, pair, halves, 2);
    assert_spoils(bad, "vertex 7", dynmesh_edit_interpolate_vertex, 0, (uint32_t[]){0, 7}, halves,
                  2);
    assert_spoils(bad, "sum to 2", dynmesh_edit_interpolate_vertex, 0, pair, (float[]){1, 1}, 2);
    make_nan(&values[6]);
    assert_spoils(bad, "weight of vertex 1", dynmesh_edit_interpolate_vertex, 0, pair, &values[5],
                  2);
    assert_spoils(bad, "attribute 1 for vertex 2", dynmesh_edit_write_attribute, 1, 1, 2, values);
    assert_spoils(DYNMESH_BAD_POSITION, "vertex 2 is not finite", dynmesh_edit_write_attribute,
                  DYNMESH_POSITION, 1, 2, values);
    assert_int_equal(dynmesh_current_version(mesh), 0);

    // A component that the layout lacks is not looked at, and no vertices need no values.
    dynmesh_edit *edit = begin(mesh);
    assert_ok(dynmesh_edit_write_attribute(edit, 0, 1, 2, values));
    assert_ok(dynmesh_edit_write_attribute(edit, 0, 3, 0, NULL));
    assert_ok(dynmesh_edit_read_attribute(edit, 0, 3, 0, NULL));
    assert_ok(dynmesh_edit_prepare(edit, NULL));
    assert_ok(dynmesh_edit_read_attribute(edit, 0, 0, 1, values));
    assert_status(dynmesh_edit_write_attribute(edit, 0, 0, 1, values), bad);
    dynmesh_edit_abort(edit);
    dynmesh_destroy(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_description_makes_no_surface),
        cmocka_unit_test(null_arguments_are_named_and_what_a_surface_lacks_has_no_answers),
        cmocka_unit_test(lines_make_no_surface),
        cmocka_unit_test(a_bad_edit_gets_the_status_of_its_commit_and_empties_the_surface),
        cmocka_unit_test(attributes_are_found_by_semantic_and_set),
        cmocka_unit_test(a_bad_read_or_blend_of_a_snapshot_names_its_cause),
        cmocka_unit_test(a_bad_read_write_or_blend_spoils_its_edit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
