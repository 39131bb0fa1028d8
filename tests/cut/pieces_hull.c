// Convex hulls, against brute force and on shapes that break inexact ones.
#include "pieces.h"

static float hull[20000][3];

static uint32_t hull_of_model(uint32_t limit) {
    while (model_count % 3) {
        add_point(model[0][0], model[0][1], model[0][2]);
    }
    uint32_t count;
    assert_ok(dynmesh_convex_hull(cutter, hold_model(), limit, hull[0], &count, NULL));
    return count;
}

TEST(a_grid_gives_only_its_corners_in_any_dimension) {
    const float steps[] = {1, 1e-4F, 1e-30F, 1e30F};
    assert_int_equal(hull_of_model(9), 0);
    for (int row = 0; row < 32; row++) {
        int dimension = row % 4;
        float step = steps[row / 8];
        model_count = 0;
        for (int i = 0; i < 729; i++) {
            int n = (i * 100 + 364) % 729;
            int at[3] = {n % 9 * (dimension > 0), n / 9 % 9 * (dimension > 1),
                         n / 81 * (dimension > 2)};
            add_point((float)at[0] * step, (float)at[1] * step, (float)at[2] * step);
        }
        if (row & 4) {
            turn_model();
        }
        assert_int_equal(hull_of_model(100), 1 << dimension);
        assert_hull_holds(hull[0], 1U << dimension, model[0], model_count, 3, step * 1e-5);
    }
}

TEST(random_clouds_are_held_however_thin_or_far_away) {
    rng r = {1};
    for (int row = 0; row < 240; row++) {
        float thickness = powf(10, (float)-(row % 10));
        float at = row % 3 ? 0 : 10000;
        model_count = 0;
        for (uint32_t i = 4 + random_below(&r, 300); i > 0; i--) {
            float p[3];
            for (int k = 0; k < 3; k++) {
                p[k] = row & 16 ? (float)random_below(&r, 5) / 4 : random_between(&r, -1, 1);
            }
            add_point(at + p[0], p[1] * (row & 32 ? thickness : 1), p[2] * thickness);
        }
        if (row & 64) {
            turn_model();
        }
        uint32_t count = hull_of_model(1000);
        assert_hull_holds(hull[0], count, model[0], model_count, 3, 2e-5 + at * 1e-6);
    }
}

static void add_sphere_points(uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        double z = (2.0 * i + 1) / count - 1;
        double radius = sqrt(1 - z * z);
        add_point((float)(radius * cos(i * 2.399963)), (float)(radius * sin(i * 2.399963)),
                  (float)z);
    }
}

TEST(a_limit_keeps_the_points_that_matter_most) {
    add_sphere_points(9000);
    assert_int_equal(hull_of_model(20000), 9000);
    for (uint32_t limit = 0; limit < 6; limit++) {
        hull[limit][0] = 77;
        assert_int_equal(hull_of_model(limit), limit);
        assert_near(hull[limit][0], 77, 0);
    }
    assert_hull_holds(hull[0], hull_of_model(64), model[0], model_count, 3, 0.12);
    add_cube(0, 0, 0, 0.99F); // the sphere pokes a little way through each face
    assert_hull_holds(hull[0], hull_of_model(8), model[model_count - 36], 36, 3, 0);
}

static dynmesh_status make_hull(dynmesh_cutter *own) {
    uint32_t count;
    dynmesh_status status = dynmesh_convex_hull(own, held, 999, hull[0], &count, NULL);
    assert_int_equal(count, status ? 0 : 300);
    return status;
}

TEST(any_allocation_may_fail) {
    add_sphere_points(300);
    hold_model();
    sweep_allocations(make_hull);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CUTTER_TEST(a_grid_gives_only_its_corners_in_any_dimension),
        CUTTER_TEST(random_clouds_are_held_however_thin_or_far_away),
        CUTTER_TEST(a_limit_keeps_the_points_that_matter_most),
        CUTTER_TEST(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
