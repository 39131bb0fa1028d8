// topology.h: NULL and bad arguments, and meshes that it does not suit.
#include "contract.h"

#include <dynmesh/testing.h> // a program may include both
#include <dynmesh/topology.h>
#include <float.h>

static const uint32_t corners[] = {0, 1, 2, 2, 1, 3};
static const dynmesh_remesh_desc refine = {
    .radius = FLT_MAX, .edge_length = 1, .max_operations = 9};

static dynmesh_topology *topology;
static dynmesh_mesh *mesh;
static dynmesh_edit *edit;

static int make_square(void **state) {
    (void)state;
    static const float points[][3] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {1, 1, 0}};
    const dynmesh_desc desc = {.layout.index_format = DYNMESH_INDEX_32,
                               .vertices = {points},
                               .indices = corners,
                               .vertex_count = 4,
                               .index_count = 6};
    return dynmesh_create(&desc, &mesh, NULL) || dynmesh_topology_create(NULL, &topology, NULL) ||
           dynmesh_edit_begin(mesh, &edit, NULL);
}

static int destroy_square(void **state) {
    (void)state;
    dynmesh_edit_abort(edit);
    dynmesh_topology_destroy(topology);
    dynmesh_destroy(mesh);
    return 0;
}

static float not_a_number(void) {
    const uint32_t bits = 0x7FC00000U;
    float value;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

// The commit must fail as the call did. A new edit is then begun.
#define assert_spoils(expected, text, function, ...)                                               \
    do {                                                                                           \
        assert_refused(expected, text, function, topology, edit, __VA_ARGS__);                     \
        assert_null(dynmesh_topology_events(topology, NULL));                                      \
        assert_status(dynmesh_edit_commit(edit, NULL), expected);                                  \
        assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));                                          \
    } while (0)
#define assert_bad(...) assert_spoils(DYNMESH_BAD_ARGUMENT, __VA_ARGS__)

#define assert_needs_both(function, ...)                                                           \
    do {                                                                                           \
        assert_needs("edit", function, topology, NULL, __VA_ARGS__);                               \
        assert_needs("topology", function, NULL, edit, __VA_ARGS__);                               \
        assert_status(dynmesh_edit_commit(edit, NULL), DYNMESH_BAD_ARGUMENT);                      \
        assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));                                          \
    } while (0)

TEST(a_bad_description_makes_no_topology) {
    dynmesh_topology *made;
    assert_needs("topology", dynmesh_topology_create, NULL, NULL);
    dynmesh_topology_desc desc = {.reserved[3] = 1};
    assert_makes_nothing(made, "dynmesh_topology_desc.reserved", dynmesh_topology_create, &desc,
                         &made);
    desc = (dynmesh_topology_desc){.allocator = half_an_allocator()};
    assert_makes_nothing(made, HALF_AN_ALLOCATOR, dynmesh_topology_create, &desc, &made);
}

TEST(null_handles_are_named_and_results_are_cleared) {
    uint32_t vertex = 0;
    dynmesh_remesh_result done = {.splits = 1};
    dynmesh_remap remap = {.vertex_count = 1};
    assert_needs_both(dynmesh_topology_add_triangles, 0, corners, 1);
    assert_needs_both(dynmesh_topology_remove_triangles, corners, 1);
    assert_needs_both(dynmesh_topology_split_edge, 0, 0, 0.5F, &vertex);
    assert_needs_both(dynmesh_topology_collapse_edge, 0, 0, 0.5F, NULL);
    assert_needs_both(dynmesh_topology_flip_edge, 0, 0);
    assert_needs_both(dynmesh_topology_remesh, &refine, &done);
    assert_needs_both(dynmesh_topology_compact, &remap);
    require(vertex == DYNMESH_NONE && done.splits == 0 && remap.vertex_count == 0);
    size_t count = 1;
    require(!dynmesh_topology_events(NULL, &count) && count == 0);
    dynmesh_topology_destroy(NULL);
}

TEST(bad_triangles_and_edges_spoil_the_edit) {
    assert_bad("is NULL", dynmesh_topology_add_triangles, 0, NULL, 1);
    assert_bad("is NULL", dynmesh_topology_remove_triangles, NULL, 1);
    assert_spoils(DYNMESH_TOO_LARGE, "limit", dynmesh_topology_add_triangles, 0, corners, ~0U);
    assert_spoils(DYNMESH_TOO_LARGE, "limit", dynmesh_topology_remove_triangles, corners, ~0U);
    assert_spoils(DYNMESH_BAD_SUBMESH, "submesh 1", dynmesh_topology_add_triangles, 1, corners, 1);
    const uint32_t outside[] = {0, 1, 4};
    assert_spoils(DYNMESH_BAD_INDEX, "index 4", dynmesh_topology_add_triangles, 0, outside, 1);
    assert_bad("triangle 2", dynmesh_topology_remove_triangles, corners, 6);
    assert_bad("triangle 2", dynmesh_topology_flip_edge, 2, 0);
    assert_bad("side 3", dynmesh_topology_flip_edge, 0, 3);
    assert_bad("fraction", dynmesh_topology_split_edge, 0, 0, -0.1F, NULL);
    assert_bad("fraction", dynmesh_topology_split_edge, 0, 0, not_a_number(), NULL);
    assert_bad("fraction", dynmesh_topology_collapse_edge, 0, 0, 1.1F, NULL);
}

TEST(empty_lists_and_declined_calls_make_no_version) {
    assert_ok(dynmesh_topology_add_triangles(topology, edit, 0, NULL, 0, NULL));
    assert_ok(dynmesh_topology_remove_triangles(topology, edit, NULL, 0, NULL));
    assert_refused(DYNMESH_DECLINED, "side 0 of triangle 1", dynmesh_topology_split_edge, topology,
                   edit, 1, 0, 1.0F, NULL);
    assert_ok(dynmesh_edit_commit(edit, NULL));
    assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    assert_int_equal(dynmesh_current_version(mesh), 0);
}

#define assert_bad_field(text, field, value)                                                       \
    do {                                                                                           \
        dynmesh_remesh_desc bad = refine;                                                          \
        bad.field = (value);                                                                       \
        assert_bad(text, dynmesh_topology_remesh, &bad, NULL);                                     \
    } while (0)

TEST(a_bad_remesh_names_its_field) {
    assert_bad("remesh is NULL", dynmesh_topology_remesh, NULL, NULL);
    for (int axis = 0; axis < 3; axis++) {
        assert_bad_field("center", center[axis], not_a_number());
    }
    const float values[] = {-1, not_a_number()};
    for (int i = 0; i < 2; i++) {
        assert_bad_field("radius", radius, values[i]);
        assert_bad_field("edge_length", edge_length, values[i]);
        assert_bad_field("crease_angle", crease_angle, values[i]);
    }
    assert_bad_field("edge_length", edge_length, 0);
    assert_bad_field("crease_angle", crease_angle, 60);
    assert_bad_field("mode", mode, (dynmesh_remesh_mode)3);
    assert_bad_field("seed_triangles", seed_count, 1);
    assert_bad_field("reserved", reserved[3], 1);
    dynmesh_remesh_desc how = refine;
    how.seed_triangles = corners;
    how.seed_count = 3;
    assert_bad("seed triangle 2", dynmesh_topology_remesh, &how, NULL);
    how = (dynmesh_remesh_desc){.radius = 9, .edge_length = 1e-6F, .max_operations = UINT32_MAX};
    assert_spoils(DYNMESH_TOO_LARGE, "edge length", dynmesh_topology_remesh, &how, NULL);
}

TEST(bad_and_overlapping_submeshes_are_refused) {
    static const struct {
        dynmesh_submesh second;
        const char *text;
    } cases[] = {{{.first = 9}, "outside"},
                 {{.first = 3, .count = 6}, "outside"},
                 {{.first = 1, .count = 3}, "splits a triangle"},
                 {{.first = 3, .count = 2}, "splits a triangle"},
                 {{.first = 0, .count = 3}, "overlaps"},
                 {{.first = 0, .count = 6}, "overlaps"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const dynmesh_submesh pair[2] = {{.count = 3}, cases[i].second};
        assert_ok(dynmesh_edit_set_submeshes(edit, pair, 2));
        assert_spoils(DYNMESH_BAD_SUBMESH, cases[i].text, dynmesh_topology_flip_edge, 0, 1);
    }
}

TEST(what_the_caller_breaks_between_calls_gets_the_status_of_its_commit) {
    const float nowhere[3] = {not_a_number()};
    assert_ok(dynmesh_topology_flip_edge(topology, edit, 0, 1, NULL));
    assert_ok(dynmesh_edit_copy_vertices(edit, 0, 2, 1, nowhere, 0));
    assert_spoils(DYNMESH_BAD_POSITION, "vertex 2", dynmesh_topology_flip_edge, 0, 1);
    assert_ok(dynmesh_topology_flip_edge(topology, edit, 0, 1, NULL));
    assert_ok(dynmesh_edit_resize(edit, 3, 6));
    assert_spoils(DYNMESH_BAD_INDEX, "index 3", dynmesh_topology_compact, NULL);
    assert_ok(dynmesh_edit_resize(edit, 4, 7));
    assert_spoils(DYNMESH_BAD_COUNT, "7", dynmesh_topology_compact, NULL);
}

TEST(a_prepared_edit_is_not_changed) {
    const dynmesh_status bad = DYNMESH_BAD_ARGUMENT;
    for (uint32_t submeshes = 0; submeshes < 2; submeshes++) {
        for (int which = 0; which < 4; which++) {
            assert_ok(dynmesh_edit_set_submeshes(edit, &(dynmesh_submesh){.count = 6}, submeshes));
            assert_ok(dynmesh_edit_prepare(edit, NULL));
            if (which == 0) {
                assert_spoils(bad, "prepare", dynmesh_topology_flip_edge, 0, 1);
            } else if (which == 1) {
                assert_spoils(bad, "prepare", dynmesh_topology_split_edge, 0, 1, 0.5F, NULL);
            } else if (which == 2) {
                assert_spoils(bad, "prepare", dynmesh_topology_remove_triangles, corners, 1);
            } else {
                assert_spoils(bad, "prepare", dynmesh_topology_add_triangles, 0, corners, 1);
            }
        }
    }
}

TEST(only_indexed_triangles_will_do) {
    const dynmesh_layout layouts[] = {PLAIN_LAYOUT, {.strides = {12}, .primitive = DYNMESH_LINES}};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        dynmesh_mesh *strip = make_strip(layouts[i], 6);
        dynmesh_edit *other;
        assert_ok(dynmesh_edit_begin(strip, &other, NULL));
        assert_refused(DYNMESH_BAD_LAYOUT, "topology needs", dynmesh_topology_compact, topology,
                       other, NULL);
        dynmesh_edit_abort(other);
        dynmesh_destroy(strip);
    }
}

// The calls of dynmesh.h that a topology rests on.
TEST(only_the_latest_checkpoint_of_an_open_edit_is_answered) {
    dynmesh_changed changed;
    assert_int_equal(dynmesh_edit_checkpoint(NULL), 0);
    require(!dynmesh_edit_changed_since(edit, 0, &changed));
    uint64_t first = dynmesh_edit_checkpoint(edit);
    require(!dynmesh_edit_changed_since(NULL, first, &changed));
    require(!dynmesh_edit_changed_since(edit, first, NULL));
    require(dynmesh_edit_write_vertices(edit, 0, 1, 2));
    assert_ok(dynmesh_edit_set_submesh(edit, 0, &(dynmesh_submesh){.count = 3}));
    require(dynmesh_edit_changed_since(edit, first, &changed));
    assert_int_equal(changed.arrays, 1 | 1U << DYNMESH_SUBMESHES);
    require(changed.positions.first == 1 && changed.positions.count == 2 && !changed.shrank);
    uint64_t second = dynmesh_edit_checkpoint(edit);
    require(!dynmesh_edit_changed_since(edit, first, &changed));
    assert_ok(dynmesh_edit_prepare(edit, NULL));
    require(!dynmesh_edit_changed_since(edit, second, &changed));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_description_makes_no_topology),
        cmocka_unit_test(null_handles_are_named_and_results_are_cleared),
        cmocka_unit_test(bad_triangles_and_edges_spoil_the_edit),
        cmocka_unit_test(empty_lists_and_declined_calls_make_no_version),
        cmocka_unit_test(a_bad_remesh_names_its_field),
        cmocka_unit_test(bad_and_overlapping_submeshes_are_refused),
        cmocka_unit_test(what_the_caller_breaks_between_calls_gets_the_status_of_its_commit),
        cmocka_unit_test(a_prepared_edit_is_not_changed),
        cmocka_unit_test(only_indexed_triangles_will_do),
        cmocka_unit_test(only_the_latest_checkpoint_of_an_open_edit_is_answered),
    };
    return cmocka_run_group_tests(tests, make_square, destroy_square);
}
