// Measuring solids and separating islands, on shapes whose answers are known.
#include "pieces.h"

TEST(boxes_weigh_what_the_formulas_say_at_any_size_and_place) {
    const float rows[][2] = {{0, 1}, {10000, 1}, {0, 1.0F / 4096}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        float at = rows[i][0];
        float s = rows[i][1];
        model_count = 0;
        add_cube(at, at, at, s);
        add_cube(at + 9 * s, at + 18 * s, at, 2 * s);
        dynmesh_solid solid = solid_of(hold_model());
        assert_true(solid.closed);
        assert_near(solid.volume / pow(s, 3), 72, 1e-9);
        assert_near(solid.area / pow(s, 2), 120, 1e-9);
        const double apart[3] = {9, 18, 0};
        for (int k = 0; k < 9; k++) {
            double own = k % 4 ? 0 : (8 * 4 + 64 * 16) / 6.0;
            double moved = 8 * 64 / 72.0 * ((k % 4 ? 0 : 405) - apart[k / 3] * apart[k % 3]);
            assert_near(solid.inertia[k] / pow(s, 5), own + moved, 1e-7);
            assert_near((solid.center[k % 3] - at) / s, apart[k % 3] * 8 / 9, 1e-9);
        }
    }
}

TEST(closed_means_that_each_edge_is_run_along_equally_both_ways) {
    assert_true(solid_of(hold_model()).closed);
    assert_int_equal(separate(held), 0);
    add_point(0, 0, 0), add_point(3, 0, 0), add_point(0, 3, 0);
    assert_false(solid_of(hold_model()).closed);
    add_point(3, 0, 0), add_point(-0.0F, 0, 0), add_point(0, 3, 0);
    add_point(0, 0, 0), add_point(0, 0, 0), add_point(5, 5, 5);
    assert_true(solid_of(hold_model()).closed);
    assert_near(solid_of(held).center[0], 1, 1e-12);
    add_point(0, 0, 0), add_point(3, 0, 0), add_point(0, 3, 0);
    assert_false(solid_of(hold_model()).closed);
    model_count = 0;
    add_point(1, 2, 3), add_point(1, 2, 3), add_point(1, 2, 3);
    assert_near(solid_of(hold_model()).center[2], 3, 0);
}

TEST(each_cavity_stays_with_the_smallest_solid_around_it) {
    const float halves[] = {-1, 4, 2, -3};
    for (int turned = 0; turned < 2; turned++) {
        model_count = 0;
        for (size_t i = 0; i < COUNT_OF(halves); i++) {
            add_cube(0, 0, 0, halves[i]);
        }
        add_cube(20, 0, 0, -1);
        if (turned) {
            turn_model();
            add_cube(5, 5, 5, -0.1F); // within the bounds of the largest, but outside it
        }
        assert_int_equal(separate(hold_model()), 3 + turned);
        assert_near(solid_of(parts[0]).volume, 8 * (8 - 1), 1e-3);
        assert_near(solid_of(parts[1]).volume, 8 * (64 - 27), 1e-3);
        assert_near(solid_of(parts[2]).volume, -8, 1e-3);
    }
    drop_parts();
}

TEST(a_cavity_stays_with_the_ground_above_it) {
    add_point(-9, -9, 0), add_point(9, -9, 0), add_point(0, 9, 0);
    add_point(-9, -9, -20), add_point(9, -9, -20), add_point(0, 9, -20);
    add_cube(0, 0, -3, -1);
    add_cube(0, 0, 3, -1);
    assert_int_equal(separate(hold_model()), 3);
    assert_int_equal(parts[0]->vertex_count, 39);
    assert_near(parts[0]->bounds.min[2], -4, 0);
    drop_parts();
}

TEST(thousands_of_cavities_find_their_solids) {
    add_box(15, 15, -4, 20, 20, 2);
    for (int i = 0; i < 1024; i++) {
        float x = (float)(i % 32);
        float y = (float)(i >> 5);
        add_cube(x, y, 0, 0.375F);
        add_cube(31 - x, 31 - y, 0, -0.25F);
        add_cube(x, y, -4, -0.375F);
    }
    assert_int_equal(separate(hold_model()), 1025);
    assert_int_equal(parts[0]->vertex_count, 1025 * 36);
    for (uint32_t i = 1; i < part_count; i++) {
        assert_near(solid_of(parts[i]).volume, pow(0.75, 3) - 0.125, 1e-12);
        uint32_t column = (i - 1) / 2 % 32; // every other piece starts with its cavity
        assert_near(solid_of(parts[i]).center[0], i % 2 ? column : 31 - column, 1e-9);
    }
    drop_parts();
}

TEST(pieces_keep_streams_and_submeshes_and_only_drawn_triangles) {
    static const int16_t points[][4] = {{0, 0}, {1, 0}, {0, 1}, {5, 0}, {6, 0}, {5, 1}, {1, 0}};
    static const uint32_t marks[] = {10, 11, 12, 13, 14, 15, 16};
    // The third is collapsed and the fourth is in no submesh. Either would join the islands.
    static const uint16_t indices[] = {3, 4, 5, 0, 1, 2, 0, 0, 3, 0, 1, 4, 6, 0, 2};
    const dynmesh_submesh submeshes[] = {{.first = 12, .count = 3, .tag = 7},
                                         {.count = 9, .tag = 8},
                                         {.first = 3, .count = 3, .tag = 9}};
    hold(&(dynmesh_desc){.layout = {.strides = {4, 8},
                                    .index_format = DYNMESH_INDEX_16,
                                    .position = {.type = DYNMESH_INT16, .stream = 1}},
                         .vertices = {marks, points},
                         .indices = indices,
                         .submeshes = submeshes,
                         .vertex_count = 7,
                         .index_count = 15,
                         .submesh_count = 3});
    assert_near(solid_of(held).area, 1.5, 1e-12);
    assert_int_equal(separate(held), 2);
    assert_memory_equal(parts[0]->vertices[0], marks + 3, 12);
    assert_memory_equal(parts[1]->vertices[0], ((uint32_t[]){10, 11, 12, 16}), 16);
    assert_memory_equal(parts[1]->indices, ((uint16_t[]){0, 1, 2, 3, 0, 2}), 12);
    const uint32_t expected[6][3] = {{3, 0, 7}, {0, 3, 8}, {3, 0, 9},
                                     {3, 3, 7}, {0, 3, 8}, {0, 3, 9}};
    for (int i = 0; i < 6; i++) {
        assert_memory_equal(&parts[i / 3]->submeshes[i % 3], expected[i], sizeof expected[i]);
    }
    drop_parts();
}

static dynmesh_status count_measure_and_separate(dynmesh_cutter *own) {
    uint32_t count;
    dynmesh_solid solid;
    dynmesh_pieces pieces = {0};
    dynmesh_status status = dynmesh_measure_solid(own, held, &solid, NULL);
    status = status ? status : dynmesh_count_islands(own, held, &count, NULL);
    status = status ? status : dynmesh_separate(own, held, &pieces, NULL);
    assert_int_equal(pieces.count, status ? 0 : 2);
    take_parts(&pieces);
    drop_parts();
    return status;
}

TEST(any_allocation_may_fail) {
    add_cube(9, 0, 0, 2), add_cube(0, 0, 0, 2), add_cube(0, 0, 0, -1);
    hold_model();
    sweep_allocations(count_measure_and_separate);
}

TEST(bad_arguments_are_refused) {
    uint32_t count;
    float hull[3];
    dynmesh_solid solid;
    dynmesh_pieces pieces;
    hold(&(dynmesh_desc){.layout.primitive = DYNMESH_LINES});
    assert_needs("cutter", dynmesh_separate, NULL, held, &pieces);
    assert_needs("source", dynmesh_separate, cutter, NULL, &pieces);
    assert_needs("pieces", dynmesh_separate, cutter, held, NULL);
    assert_needs("cutter", dynmesh_count_islands, NULL, held, &count);
    assert_needs("count", dynmesh_count_islands, cutter, held, NULL);
    assert_needs("source", dynmesh_measure_solid, cutter, NULL, &solid);
    assert_needs("solid", dynmesh_measure_solid, cutter, held, NULL);
    assert_needs("cutter", dynmesh_convex_hull, NULL, held, 1, hull, &count);
    assert_needs("points", dynmesh_convex_hull, cutter, held, 1, NULL, &count);
    assert_needs("count", dynmesh_convex_hull, cutter, held, 1, hull, NULL);
    assert_refused(DYNMESH_BAD_LAYOUT, "not lines", dynmesh_separate, cutter, held, &pieces);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CUTTER_TEST(boxes_weigh_what_the_formulas_say_at_any_size_and_place),
        CUTTER_TEST(closed_means_that_each_edge_is_run_along_equally_both_ways),
        CUTTER_TEST(each_cavity_stays_with_the_smallest_solid_around_it),
        CUTTER_TEST(a_cavity_stays_with_the_ground_above_it),
        CUTTER_TEST(thousands_of_cavities_find_their_solids),
        CUTTER_TEST(pieces_keep_streams_and_submeshes_and_only_drawn_triangles),
        CUTTER_TEST(any_allocation_may_fail),
        CUTTER_TEST(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
