// Smooth volumes against shapes whose measures are known, and between chunks at any levels.
#include "field.h"

#define PI 3.14159265358979323846

static const uint8_t all_fine[8] = {0};

static double ball(const double at[3]) {
    return hypot(hypot(at[0] - 16.3, at[1] - 15.8), at[2] - 16.1) - 13;
}

static double ring(const double at[3]) {
    return hypot(hypot(at[0] - 16.3, at[2] - 15.8) - 9, at[1] - 16.1) - 5;
}

// It is exactly 0 all over its faces, and three of those lie on the borders between chunks.
static double box(const double at[3]) {
    return fmax(fmax(fabs(at[0] - 11), fabs(at[1] - 21)), fabs(at[2] - 11)) - 5;
}

TEST(a_ball_and_a_ring_have_their_volumes_areas_and_handles) {
    const struct {
        double (*distance)(const double at[3]);
        double volume, area, euler;
    } shapes[] = {{ball, 4 * PI * 13 * 13 * 13 / 3, 4 * PI * 13 * 13, 2},
                  {ring, 2 * PI * PI * 9 * 5 * 5, 4 * PI * PI * 9 * 5, 0}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        field f = field_of_shape(32, shapes[i].distance);
        dynmesh_volume_desc desc = field_desc(&f);
        desc.cells.size = 0.5F;
        const verdict whole = judge_volume(&desc);
        assert_within(whole.volume * 8 / shapes[i].volume, 1, 0.01);
        assert_within(whole.area * 4 / shapes[i].area, 1, 0.005);
        assert_within(whole.euler, shapes[i].euler, 0);
        const verdict parts = judge_chunks(&f, all_fine);
        assert_int_equal(parts.triangles, whole.triangles);
        assert_within(parts.volume, whole.volume * 8, 0.01);
        const verdict mixed = judge_chunks(&f, (uint8_t[8]){0, 1, 2, 1, 1, 2, 0, 1});
        assert_within(mixed.volume / shapes[i].volume, 1, 0.08);
        assert_within(mixed.area / shapes[i].area, 1, 0.04);
        assert_within(mixed.euler, shapes[i].euler, 0);
        require(mixed.triangles < whole.triangles * 2 / 3);
        field_free(&f);
    }
}

TEST(vertices_are_on_a_ball_and_face_outwards_at_every_level) {
    field f = field_of_shape(32, ball);
    for (uint8_t level = 0; level < 4; level++) {
        uint8_t levels[27];
        dynmesh_volume_desc desc = field_desc(&f);
        desc.cells.levels = memset(levels, level, sizeof levels);
        const dynmesh_snapshot *mesh = volume_of(&desc);
        require(mesh->vertex_count > 2500U >> 2 * level && mesh->vertex_count < 4000U >> 2 * level);
        for (size_t i = 0; i < mesh->vertex_count; i++) {
            const rich_vertex *v = (const rich_vertex *)mesh->vertices[0] + i;
            const double at[3] = {v->position[0], v->position[1], v->position[2]};
            assert_within(ball(at), 0, 0.012);
            for (size_t axis = 0; axis < 3; axis++) {
                assert_within(v->normal[axis], (at[axis] - (double[]){16.3, 15.8, 16.1}[axis]) / 13,
                              0.005);
            }
        }
        dynmesh_release(mesh);
    }
    field_free(&f);
}

TEST(a_surface_that_lies_on_a_border_is_there_once) {
    field f = field_of_shape(32, box);
    const verdict v = judge_chunks(&f, all_fine);
    assert_int_equal(v.euler, 2);
    // The cube of solid samples, with a slab on each face, and its edges and corners bevelled.
    assert_within(v.volume, 8 * 8 * 8 + 6 * 8 * 8 + 12 * 8 / 2.0 + 8 / 6.0, 1);
    rng r = {3};
    for (int turn = 0; turn < 20; turn++) {
        uint8_t all[8];
        for (size_t i = 0; i < 8; i++) {
            all[i] = (uint8_t)random_below(&r, 3);
        }
        assert_int_equal(judge_chunks(&f, all).euler, 2);
    }
    field_free(&f);
}

// Corners that are joined by the cell's edges make one solid.
static int count_groups(uint32_t corners) {
    int groups = 0;
    for (; corners; groups++) {
        uint32_t group = corners & -corners;
        for (uint32_t i = 0; i < 8 * 24; i++) {
            group |= (group >> i % 8 & 1) << (i % 8 ^ 1U << i / 8 % 3) & corners;
        }
        corners &= ~group;
    }
    return groups;
}

TEST(every_choice_of_solid_corners_is_wrapped_in_one_skin_for_each_group) {
    for (uint32_t solid = 0; solid < 256; solid++) {
        field f = field_of_noise(&(rng){solid}, 3, 3, 3, 9);
        for (size_t corner = 0; corner < 8; corner++) {
            f.values[field_sample(&f, 1 + corner % 2, 1 + corner / 2 % 2, 1 + corner / 4)] =
                solid >> corner & 1 ? -1 : 1;
        }
        const dynmesh_volume_desc desc = field_desc(&f);
        const verdict v = judge_volume(&desc);
        assert_int_equal(v.euler, 2 * count_groups(solid));
        require(!solid || v.volume > 0);
        field_free(&f);
    }
}

TEST(noise_has_a_vertex_on_each_crossed_edge_at_sizes_around_a_word_of_signs) {
    rng r = {4};
    const uint32_t lengths[] = {2, 7, 8, 9, 61, 62, 63, 64, 65, 125, 126, 127, 128, 4096};
    for (size_t i = 0; i < 3 * COUNT_OF(lengths); i++) {
        uint32_t cells[3] = {3, 3, 3};
        cells[i % 3] = lengths[i / 3];
        field f = field_of_noise(&r, cells[0], cells[1], cells[2], i % 2 ? 1 : 1000);
        const size_t apart[3] = {1, cells[0] + 3, (size_t)(cells[0] + 3) * (cells[1] + 3)};
        size_t crossed = 0;
        for (size_t j = 0; j < 3 * (f.count - apart[2]); j++) {
            crossed += (f.values[j / 3] < 0) != (f.values[j / 3 + apart[j % 3]] < 0);
        }
        const dynmesh_volume_desc desc = field_desc(&f);
        const dynmesh_snapshot *mesh = volume_of(&desc);
        assert_int_equal(mesh->vertex_count, crossed);
        soup s = {0};
        soup_add(&s, mesh, &desc.cells, 0);
        (void)soup_judge_solid(&s);
        field_free(&f);
    }
}

TEST(every_arrangement_of_three_levels_around_a_corner_is_watertight) {
    rng r = {5};
    size_t triangles = 0;
    for (uint32_t arrangement = 0; arrangement < 6561; arrangement += CASE_STEP) {
        uint8_t all[8];
        for (uint32_t i = 0, rest = arrangement; i < 8; i++, rest /= 3) {
            all[i] = (uint8_t)(rest % 3);
        }
        field f = field_of_noise(&r, 8, 8, 8, 20);
        // Only the samples on the borders between chunks tell arrangements apart.
        for (size_t i = 0; i < f.count; i++) {
            double at[3];
            field_place(&f, i, at);
            const int borders = (at[0] == 4) + (at[1] == 4) + (at[2] == 4);
            f.values[i] = borders > 1 || (borders && random_one_in(&r, 3)) ? f.values[i] : 1;
        }
        triangles += judge_chunks(&f, all).triangles;
        field_free(&f);
    }
    require(triangles * CASE_STEP / 6561 > 50);
}

TEST(noise_is_watertight_between_any_levels_in_chunks_of_any_shape) {
    rng r = {6};
    const uint32_t shapes[][3] = {{8, 8, 8}, {16, 16, 16}, {4, 12, 8}, {2, 6, 4}, {128, 2, 2}};
    for (size_t turn = 0; turn < OR_FEWER(150); turn++) {
        const uint32_t *cells = shapes[turn % COUNT_OF(shapes)];
        field f = field_of_noise(&r, 2 * cells[0], 2 * cells[1], 2 * cells[2], turn % 2 ? 1 : 99);
        uint8_t all[8];
        for (size_t i = 0; i < 8; i++) {
            all[i] = random_one_in(&r, 20) ? 255 : (uint8_t)random_below(&r, 5);
        }
        const float lift = turn % 3 ? 0 : 80;
        for (size_t i = 0; i < f.count; i++) {
            f.values[i] += turn % 2 ? 0 : lift;
        }
        (void)judge_chunks(&f, all);
        field_free(&f);
    }
}

TEST(weights_sum_to_one_and_blend_only_where_solid_materials_meet) {
    field f = field_of_shape(32, ball);
    for (size_t i = 0; i < f.count; i++) {
        double at[3];
        field_place(&f, i, at);
        f.materials[i] = f.values[i] >= 0 ? 200 : at[0] < 16 ? 1 : 3;
    }
    const dynmesh_volume_desc desc = field_desc(&f);
    const dynmesh_snapshot *mesh = volume_of(&desc);
    size_t blended = 0;
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        const rich_vertex *v = (const rich_vertex *)mesh->vertices[0] + i;
        require(v->weights[0] == 0 && v->weights[2] == 0);
        assert_within(v->weights[1] + v->weights[3], 1, 1e-6);
        require(v->position[0] > 14 || v->weights[3] == 0);
        require(v->position[0] < 17 || v->weights[1] == 0);
        blended += v->weights[1] > 0 && v->weights[3] > 0;
    }
    require(blended > 100);
    dynmesh_release(mesh);
    field_free(&f);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ball_and_a_ring_have_their_volumes_areas_and_handles),
        cmocka_unit_test(vertices_are_on_a_ball_and_face_outwards_at_every_level),
        cmocka_unit_test(a_surface_that_lies_on_a_border_is_there_once),
        cmocka_unit_test(every_choice_of_solid_corners_is_wrapped_in_one_skin_for_each_group),
        cmocka_unit_test(noise_has_a_vertex_on_each_crossed_edge_at_sizes_around_a_word_of_signs),
        cmocka_unit_test(every_arrangement_of_three_levels_around_a_corner_is_watertight),
        cmocka_unit_test(noise_is_watertight_between_any_levels_in_chunks_of_any_shape),
        cmocka_unit_test(weights_sum_to_one_and_blend_only_where_solid_materials_meet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
