// Culling, against the corners of the box in clip space. Small integers keep both sides exact.
#include "gpu/scene.h"

static float small_integer(rng *r, uint32_t reach) {
    return (float)random_below(r, 2 * reach + 1) - (float)reach;
}

static bool corners_say_seen(const float matrix[16], const dynmesh_bounds *box, bool from_zero) {
    unsigned all_outside = 63;
    for (unsigned corner = 0; corner < 8; corner++) {
        float clip[4];
        for (size_t row = 0; row < 4; row++) {
            clip[row] = matrix[12 + row];
            for (size_t axis = 0; axis < 3; axis++) {
                clip[row] +=
                    matrix[4 * axis + row] * (corner >> axis & 1 ? box->max : box->min)[axis];
            }
        }
        unsigned outside = 0;
        for (unsigned axis = 0; axis < 3; axis++) {
            float low = axis == 2 && from_zero ? 0 : -clip[3];
            outside |= ((clip[axis] < low ? 1U : 0U) | (clip[axis] > clip[3] ? 2U : 0U))
                       << 2 * axis;
        }
        all_outside &= outside;
    }
    return all_outside == 0;
}

TEST(a_box_is_culled_exactly_when_all_its_corners_are_outside_one_plane) {
    rng r = {1};
    int seen = 0;
    int depth_decides = 0;
    for (int trial = 0; trial < 20000; trial++) {
        float matrix[16];
        dynmesh_bounds box;
        for (size_t i = 0; i < 16; i++) {
            matrix[i] = small_integer(&r, i < 12 ? 4 : 30);
        }
        for (size_t axis = 0; axis < 3; axis++) {
            box.min[axis] = small_integer(&r, 10);
            box.max[axis] = box.min[axis] + (float)random_below(&r, 8);
        }
        bool sees[2];
        for (int depth = 0; depth < 2; depth++) {
            dynmesh_frustum frustum =
                dynmesh_frustum_from_matrix(matrix, (dynmesh_depth_range)depth);
            sees[depth] = dynmesh_frustum_sees(&frustum, &box);
            assert_int_equal(sees[depth], corners_say_seen(matrix, &box, depth));
        }
        seen += sees[0];
        depth_decides += sees[0] != sees[1];
    }
    assert_in_range(seen, 2000, 18000);
    assert_true(depth_decides > 200);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_box_is_culled_exactly_when_all_its_corners_are_outside_one_plane),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
