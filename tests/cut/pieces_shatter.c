// Shattering: the pieces are closed, add up to the whole, and lie nearest to their own points.
#include "pieces.h"

static float points[64][3];

static uint32_t shatter(uint32_t count) {
    dynmesh_pieces pieces;
    assert_ok(dynmesh_shatter(cutter, held, points[0], count, NULL, &pieces, NULL));
    take_parts(&pieces);
    return part_count;
}

static void assert_parts_add_up(double error) {
    double volume = 0;
    for (uint32_t i = 0; i < part_count; i++) {
        assert_true(solid_of(parts[i]).closed);
        volume += solid_of(parts[i]).volume;
    }
    assert_near(volume / solid_of(held).volume, 1, error);
}

static double distance_between(const float *a, const float *b) {
    return hypotf(hypotf(a[0] - b[0], a[1] - b[1]), a[2] - b[2]);
}

TEST(each_piece_is_nearest_to_its_own_point) {
    const float rows[][3] = {{0, 1, 1e-5F}, {0, 0.0005F, 1e-5F}, {10000, 1, 2e-2F}};
    rng r = {3};
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        float at = rows[row][0];
        float half = rows[row][1];
        model_count = 0;
        add_cube(at, at, at, half);
        hold_model();
        for (int i = 0; i < 40 * 3; i++) {
            points[i / 3][i % 3] = at + random_between(&r, -half, half);
        }
        assert_int_equal(shatter(40), 40);
        assert_parts_add_up(rows[row][2]);
        for (uint32_t i = 0; i < 40 * 40; i++) {
            const float *xyz = parts[i / 40]->vertices[0];
            for (size_t v = 0; v < parts[i / 40]->vertex_count; v++) {
                require(distance_between(xyz + 3 * v, points[i / 40]) <=
                        distance_between(xyz + 3 * v, points[i % 40]) + half * rows[row][2]);
            }
        }
    }
    drop_parts();
}

TEST(a_grid_of_points_makes_equal_cubes) {
    add_cube(1.5F, 1.5F, 1.5F, 2);
    hold_model();
    for (int i = 0; i < 64 * 3; i++) {
        points[i / 3][i % 3] = (float)((i / 3 >> (i % 3 * 2)) & 3);
    }
    assert_int_equal(shatter(64), 64);
    for (uint32_t i = 0; i < 64; i++) {
        assert_near(solid_of(parts[i]).volume, 1, 1e-6);
    }
    drop_parts();
}

TEST(points_may_repeat_lie_outside_or_be_alone) {
    add_cube(0, 0, 0, 2), add_cube(0, 0, 0, -1), add_cube(0, 9, 0, 1);
    hold_model();
    const float given[][3] = {{-1e6F, 0, 0}, {-1e6F, 0, 0}, {1e6F, 0, 0}, {0, 0, 1e30F}};
    memcpy(points, given, sizeof given);
    for (uint32_t count = 1; count <= 4; count++) {
        assert_int_equal(shatter(count), count < 3 ? 2 : 4);
        assert_parts_add_up(1e-9);
    }
    drop_parts();
}

TEST(pieces_keep_packed_positions_and_narrow_indices) {
    add_cube(0, 0, 0, 1);
    const dynmesh_type types[] = {DYNMESH_INT16, DYNMESH_SNORM16, DYNMESH_FLOAT16};
    const float given[][3] = {{-1, 0, 0}, {1, 0, 0}};
    memcpy(points, given, sizeof given);
    for (size_t t = 0; t < COUNT_OF(types); t++) {
        uint16_t packed[36][4] = {{0}};
        uint16_t indices[36];
        for (int i = 0; i < 36 * 3; i++) {
            packed[i / 3][i % 3] = model[i / 3][i % 3] > 0 ? 0x4000 : 0xC000;
            indices[i / 3] = (uint16_t)(i / 3);
        }
        hold(&(dynmesh_desc){
            .layout = {.strides = {8}, .index_format = DYNMESH_INDEX_16, .position.type = types[t]},
            .vertices = {packed},
            .indices = indices,
            .vertex_count = 36,
            .index_count = 36});
        assert_int_equal(shatter(2), 2);
        assert_int_equal(parts[1]->layout.index_format, DYNMESH_INDEX_16);
        assert_parts_add_up(1e-6);
    }
    drop_parts();
}

static dynmesh_status shatter_in_three(dynmesh_cutter *own) {
    const float three[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    dynmesh_pieces pieces;
    dynmesh_status status = dynmesh_shatter(own, held, three, 3, NULL, &pieces, NULL);
    assert_int_equal(pieces.count, status ? 0 : 3);
    take_parts(&pieces);
    drop_parts();
    return status;
}

TEST(any_allocation_may_fail) {
    add_cube(0, 0, 0, 1);
    hold_model();
    sweep_allocations(shatter_in_three);
}

TEST(bad_arguments_are_refused) {
    dynmesh_pieces pieces;
    const dynmesh_caps caps = {.reserved = {1}};
    float two[6] = {0};
    memset(&two[4], 0xFF, sizeof two[4]);
    hold_model();
    assert_needs("cutter", dynmesh_shatter, NULL, held, two, 1, NULL, &pieces);
    assert_needs("source", dynmesh_shatter, cutter, NULL, two, 1, NULL, &pieces);
    assert_needs("points", dynmesh_shatter, cutter, held, NULL, 1, NULL, &pieces);
    assert_needs("pieces", dynmesh_shatter, cutter, held, two, 1, NULL, NULL);
    assert_bad_argument("point_count is 0", dynmesh_shatter, cutter, held, two, 0, NULL, &pieces);
    assert_bad_argument("point 1 is not", dynmesh_shatter, cutter, held, two, 2, NULL, &pieces);
    assert_bad_argument("reserved", dynmesh_shatter, cutter, held, two, 1, &caps, &pieces);
    assert_refused(DYNMESH_TOO_LARGE, "4096", dynmesh_shatter, cutter, held, two, 4097, NULL,
                   &pieces);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CUTTER_TEST(each_piece_is_nearest_to_its_own_point),
        CUTTER_TEST(a_grid_of_points_makes_equal_cubes),
        CUTTER_TEST(points_may_repeat_lie_outside_or_be_alone),
        CUTTER_TEST(pieces_keep_packed_positions_and_narrow_indices),
        CUTTER_TEST(any_allocation_may_fail),
        CUTTER_TEST(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
