// Rays: watertight, limited and culled.
#include "fixture.h"

#include <float.h>

static dynmesh_ray ray_between(vec from, vec to) {
    dynmesh_ray ray = {.origin = {0}};
    store(from, ray.origin);
    store(minus(to, vec_of(ray.origin)), ray.direction);
    return ray;
}

static dynmesh_hit cast(const follower *f, dynmesh_ray ray) {
    dynmesh_hit hit;
    dynmesh_hit any;
    assert_ok(dynmesh_picker_cast_ray(f->picker, &ray, &hit, NULL));
    assert_ok(dynmesh_picker_cast_ray_any(f->picker, &ray, &any, NULL));
    require(any.found == hit.found);
    return hit;
}

// Triangles share corners by position alone.
static void append_dome(dynmesh_edit *edit, vec a, vec b, vec c, int depth, vec center,
                        double radius) {
    if (depth == 0) {
        append_vertex(edit, plus(center, times(a, radius)));
        append_vertex(edit, plus(center, times(b, radius)));
        append_vertex(edit, plus(center, times(c, radius)));
        return;
    }
    vec ab = unit(plus(a, b));
    vec bc = unit(plus(b, c));
    vec ca = unit(plus(c, a));
    const vec parts[4][3] = {{a, ab, ca}, {ab, b, bc}, {ca, bc, c}, {ab, bc, ca}};
    for (int i = 0; i < 4; i++) {
        append_dome(edit, parts[i][0], parts[i][1], parts[i][2], depth - 1, center, radius);
    }
}

static dynmesh_mesh *make_ball(vec center, double radius) {
    dynmesh_mesh *mesh = make_mesh(NULL, 0, NULL, 0);
    dynmesh_edit *edit = begin_edit(mesh);
    const vec ring[4] = {{1, 0, 0}, {0, 1, 0}, {-1, 0, 0}, {0, -1, 0}};
    for (int i = 0; i < 4; i++) {
        append_dome(edit, ring[i], ring[(i + 1) % 4], (vec){0, 0, 1}, 3, center, radius);
        append_dome(edit, ring[(i + 1) % 4], ring[i], (vec){0, 0, -1}, 3, center, radius);
    }
    assert_ok(dynmesh_edit_commit(edit, NULL));
    return mesh;
}

TEST(no_ray_escapes_a_closed_mesh_at_a_corner_or_an_edge) {
    const double places[][2] = {{0, 1}, {1e4, 1}, {3e6, 200}, {0, 1e-20}, {0, 1e30}, {1e30, 1e27}};
    rng r = {1};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        vec center = times((vec){1, -0.7, 0.3}, places[i][0]);
        double radius = places[i][1];
        dynmesh_mesh *mesh = make_ball(center, radius);
        follower f;
        follower_start(&f, mesh);
        for (uint32_t n = 0; n < 24 * f.now.count; n++) {
            const triangle *t = &f.now.triangles[n / 24];
            double along = n % 2 ? 0 : n % 4 ? 0.5 : random_between(&r, 0, 1);
            vec target = between(t->at[n % 3], t->at[(n + 1) % 3], along);
            vec inside = plus(center, random_vec(&r, n % 24 < 12 ? 0 : radius / 2));
            dynmesh_hit hit = cast(&f, ray_between(inside, target));
            require(hit.found);
            assert_near(length(minus(vec_of(hit.position), target)), 0, 1e-6 * t->size);
            // From outside, a gap would let it through to the far side.
            dynmesh_ray ray = ray_between(between(center, target, 4), target);
            ray.cull_back_faces = true;
            assert_near(cast(&f, ray).distance, 3 * radius, radius / 4);
        }
        follower_end(&f);
        dynmesh_destroy(mesh);
    }
}

TEST(the_length_of_a_direction_changes_no_hit) {
    const double lengths[] = {1e-30, 1e20, 3e38};
    rng r = {4};
    dynmesh_mesh *mesh = make_ball((vec){0, 0, 0}, 1);
    follower f;
    follower_start(&f, mesh);
    for (uint32_t n = 0; n < 3000; n++) {
        const vec way = unit(random_vec(&r, 1));
        dynmesh_ray ray = ray_between((vec){0, 0, 0}, way);
        const dynmesh_hit usual = cast(&f, ray);
        store(times(way, lengths[n % COUNT_OF(lengths)]), ray.direction);
        const dynmesh_hit hit = cast(&f, ray);
        require(usual.found && hit.found);
        assert_near(length(minus(vec_of(hit.position), vec_of(usual.position))), 0, 1e-6);
    }
    follower_end(&f);
    dynmesh_destroy(mesh);
}

TEST(upright_rays_hit_a_grid_on_every_line_and_on_the_rim) {
    const double grids[][3] = {{1, 0, 0}, {0.1, -0.7, 1}, {1, 1e6, 1}, {1e-20, 0, 1}, {1e28, 0, 1}};
    for (size_t i = 0; i < COUNT_OF(grids); i++) {
        double cell = grids[i][0];
        dynmesh_mesh *mesh = make_grid(16, cell, (vec){grids[i][1], 0, grids[i][1]}, grids[i][2]);
        follower f;
        follower_start(&f, mesh);
        for (uint32_t n = 0; n < 12 * f.now.count; n++) {
            const triangle *t = &f.now.triangles[n / 12];
            vec target = between(t->at[n % 3], t->at[(n + 1) % 3], n % 2 / 2.0);
            float up = n % 12 < 6 ? 1.0F : -1.0F;
            dynmesh_ray ray = {.direction = {0, -up, -0.0F}};
            store(plus(target, (vec){0, up * 5 * cell, 0}), ray.origin);
            assert_near(cast(&f, ray).distance, 5 * cell, 1e-4 * cell);
        }
        follower_end(&f);
        dynmesh_destroy(mesh);
    }
}

// There the sum of two coordinates is infinite, though their mean is not.
TEST(every_triangle_of_a_grid_among_the_largest_floats_is_hit) {
    dynmesh_mesh *mesh = make_grid(7, 1e37, (vec){2e38, 0, 2e38}, 0);
    follower f;
    follower_start(&f, mesh);
    for (uint32_t n = 0; n < f.now.count; n++) {
        const vec *at = f.now.triangles[n].at;
        const vec target = between(between(at[0], at[1], 0.5), at[2], 0.5);
        const dynmesh_ray ray = ray_between(plus(target, (vec){0, 1e37, 0}), target);
        assert_int_equal(cast(&f, ray).triangle, n);
    }
    follower_end(&f);
    dynmesh_destroy(mesh);
}

TEST(slanting_rays_hit_a_grid_at_every_inner_corner_and_edge) {
    rng r = {2};
    dynmesh_mesh *mesh = make_grid(16, 1, (vec){-8, 0, -8}, 0.1);
    follower f;
    follower_start(&f, mesh);
    for (uint32_t n = 0; n < 60 * f.now.count; n++) {
        const triangle *t = &f.now.triangles[n / 60];
        vec target =
            between(t->at[n % 3], t->at[(n + 1) % 3], n % 2 ? 0 : random_between(&r, 0, 1));
        vec back = times(plus((vec){0, 1.5, 0}, random_vec(&r, 0.7)), n % 5 ? 1 : 1e4);
        if (fabs(target.x) < 7.5 && fabs(target.z) < 7.5) {
            require(cast(&f, ray_between(plus(target, back), target)).found);
        }
    }
    follower_end(&f);
    dynmesh_destroy(mesh);
}

TEST(huge_triangles_are_watertight_from_close_by) {
    rng r = {3};
    dynmesh_mesh *mesh = make_grid(4, 1e4, (vec){-2e4, 0, -2e4}, 0);
    follower f;
    follower_start(&f, mesh);
    for (uint32_t n = 0; n < 20000; n++) {
        const vec lines[] = {{1, 0, 0}, {0, 0, 1}, {1, 0, -1}, {0, 0, 0}};
        vec target = times(lines[n % 4], random_between(&r, -3, 3));
        vec back = times(plus((vec){0, 1.1, 0}, random_vec(&r, 1)), 0.1);
        dynmesh_hit hit = cast(&f, ray_between(plus(target, back), target));
        require(hit.found);
        assert_near(hit.distance, length(back), 0.02);
    }
    follower_end(&f);
    dynmesh_destroy(mesh);
}

TEST(limits_and_culling_choose_among_layers) {
    // At z = 1 and 3 facing the ray, and at z = 2 facing away.
    const float xyz[] = {0, 0, 1, 0, 4, 1, 4, 0, 1, 0, 0, 2, 4, 0,
                         2, 0, 4, 2, 0, 0, 3, 0, 4, 3, 4, 0, 3};
    const struct {
        float min, max;
        bool cull;
        uint32_t triangle;
    } cases[] = {{0, 0, false, 0},
                 {0, INFINITY, true, 0},
                 {0, 1, false, 0},
                 {1, 1, false, 0},
                 {1.5F, 0, false, 1},
                 {1.5F, 0, true, 2},
                 {0, 0.99F, false, DYNMESH_NONE},
                 {1.5F, 2.5F, true, DYNMESH_NONE},
                 {3.01F, 0, false, DYNMESH_NONE},
                 {2.5F, 1.5F, false, DYNMESH_NONE}};
    const float lengths[] = {1, 0x1p-100F, 0x1p100F};
    dynmesh_mesh *mesh = make_mesh(xyz, 9, NULL, 0);
    follower f;
    follower_start(&f, mesh);
    for (size_t i = 0; i < 3 * COUNT_OF(cases); i++) {
        const dynmesh_ray ray = {.origin = {1, 2, 0},
                                 .direction = {0, 0, lengths[i % 3]},
                                 .min_distance = cases[i / 3].min,
                                 .max_distance = cases[i / 3].max,
                                 .cull_back_faces = cases[i / 3].cull};
        dynmesh_hit hit = check_ray(f.picker, &f.now, &ray);
        assert_int_equal(hit.triangle, cases[i / 3].triangle);
        assert_near(hit.distance, hit.found ? hit.triangle + 1 : 0, 0);
    }
    follower_end(&f);
    dynmesh_destroy(mesh);
}

TEST(a_hit_at_the_origin_has_a_distance_that_limits_a_ray) {
    const float xyz[] = {0, 0, 0, 4, 0, 0, 0, 4, 0, 0, 0, 1, 0, 4, 1, 4, 0, 1};
    dynmesh_mesh *mesh = make_mesh(xyz, 6, NULL, 0);
    follower f;
    follower_start(&f, mesh);
    dynmesh_ray ray = {.origin = {1, 1, 0}, .direction = {0.1F, 0.2F, 1}};
    const dynmesh_hit hit = check_ray(f.picker, &f.now, &ray);
    require(hit.triangle == 0 && hit.distance == FLT_MIN);
    ray.cull_back_faces = true;
    assert_int_equal(cast(&f, ray).triangle, 1);
    ray.max_distance = hit.distance;
    require(!cast(&f, ray).found);
    follower_end(&f);
    dynmesh_destroy(mesh);
}

TEST(a_ray_that_skims_a_solid_from_outside_hits_a_front_face) {
    rng r = {5};
    dynmesh_mesh *mesh = make_ball((vec){0, 0, 0}, 1);
    follower f;
    follower_start(&f, mesh);
    uint32_t hits = 0;
    for (uint32_t n = 0; n < 40 * f.now.count; n++) {
        const triangle *t = &f.now.triangles[n / 40];
        const vec target = between(t->at[0], t->at[1], n % 2 ? 0 : random_between(&r, 0, 1));
        const vec way = unit(cross(target, random_vec(&r, 1)));
        const dynmesh_ray ray = ray_between(plus(target, times(way, n % 3 ? 3 : 0.01)), target);
        const dynmesh_hit hit = n % 16 ? cast(&f, ray) : check_ray(f.picker, &f.now, &ray);
        hits += hit.found;
        // From close by, a tangent to the sphere can start under a face.
        require(dot(vec_of(hit.normal), way) > -1e-4 || (n % 3 == 0 && n % 2 == 0));
    }
    require(hits > 5 * f.now.count);
    follower_end(&f);
    dynmesh_destroy(mesh);
}

TEST(the_front_of_a_two_sided_sheet_wins_from_either_side) {
    const float xyz[] = {0, 0, 0, 4, 1, 0, 0, 4, 1, 4, 1, 0, 0, 0, 0, 0, 4, 1};
    dynmesh_mesh *mesh = make_mesh(xyz, 6, NULL, 0);
    follower f;
    follower_start(&f, mesh);
    rng r = {6};
    for (uint32_t n = 0; n < 1000; n++) {
        const vec from = plus((vec){1, 1, n % 2 ? 4 : -4}, random_vec(&r, 2));
        const dynmesh_ray ray = ray_between(from, plus((vec){1.3, 1.6, 0.3}, random_vec(&r, 0.2)));
        assert_int_equal(check_ray(f.picker, &f.now, &ray).triangle, n % 2 == 0);
        assert_int_equal(check_closest(f.picker, &f.now, ray.origin, FLT_MAX).triangle, n % 2 == 0);
    }
    follower_end(&f);
    dynmesh_destroy(mesh);
}

// ---- Grazes ------------------------------------------------------------------------------------

enum { BLOCKS = 5 };

typedef struct blocks {
    bool solid[BLOCKS][BLOCKS][BLOCKS];
} blocks;

// A point in a face belongs to the block on its upper side.
static bool is_in_block(const blocks *b, const double at[3]) {
    for (int axis = 0; axis < 3; axis++) {
        if (at[axis] < 0 || at[axis] >= BLOCKS) {
            return false;
        }
    }
    return b->solid[(int)at[0]][(int)at[1]][(int)at[2]];
}

static dynmesh_mesh *mesh_of_blocks(const blocks *b) {
    enum { SIDE = BLOCKS + 1, FACES = 3 * SIDE * SIDE * SIDE };
    static const int corners[6][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 0}, {1, 1}, {0, 1}};
    static float xyz[FACES * 6][3];
    uint32_t count = 0;
    for (int face = 0; face < FACES; face++) {
        const int axis = face % 3;
        const int low[3] = {face / 3 % SIDE, face / 3 / SIDE % SIDE, face / 3 / SIDE / SIDE};
        double at[3] = {low[0], low[1], low[2]};
        const bool above = is_in_block(b, at);
        at[axis]--;
        for (int i = 0; i < 6 && above != is_in_block(b, at); i++, count++) {
            xyz[count][axis] = (float)low[axis];
            for (int side = 0; side < 2; side++) {
                const int along = (axis + 1 + side) % 3;
                xyz[count][along] = (float)(low[along] + corners[i][side ^ above]);
            }
        }
    }
    return make_mesh(xyz[0], count, NULL, 0);
}

// In quarters of the direction, which is as often as these rays can meet a face. -1 for never.
static int first_crossing(const blocks *b, const dynmesh_ray *ray, bool *leaves) {
    bool was_inside = false;
    for (int step = -1; step < 8 * BLOCKS; step++) {
        double at[3];
        for (int axis = 0; axis < 3; axis++) {
            at[axis] = ray->origin[axis] + ray->direction[axis] * (step + 0.5) / 4;
        }
        const bool inside = is_in_block(b, at);
        if (step >= 0 && inside != was_inside && (inside || !ray->cull_back_faces)) {
            *leaves = was_inside;
            return step;
        }
        was_inside = inside;
    }
    return -1;
}

TEST(skipping_grazes_hits_where_a_walk_through_blocks_first_enters_or_leaves_them) {
    rng r = {8};
    uint32_t misled = 0;
    for (int round = 0; round < 20; round++) {
        blocks b;
        for (int i = 0; i < BLOCKS * BLOCKS * BLOCKS; i++) {
            b.solid[i % BLOCKS][i / BLOCKS % BLOCKS][i / BLOCKS / BLOCKS] =
                random_below(&r, 5) <= (uint32_t)round % 4;
        }
        dynmesh_mesh *mesh = mesh_of_blocks(&b);
        follower f;
        follower_start(&f, mesh);
        for (int n = 0; n < 2000; n++) {
            dynmesh_ray ray = {.cull_back_faces = random_one_in(&r, 4), .skip_grazes = true};
            for (int axis = 0; axis < 3; axis++) {
                ray.origin[axis] = (float)random_below(&r, 2 * BLOCKS + 3) / 2 - 0.5F;
                ray.direction[axis] = (float)random_below(&r, 5) - 2;
            }
            const vec along = vec_of(ray.direction);
            if (dot(along, along) == 0) {
                continue;
            }
            bool leaves = false;
            const int step = first_crossing(&b, &ray, &leaves);
            const dynmesh_hit hit = cast(&f, ray);
            require(hit.found == (step >= 0));
            if (hit.found) {
                assert_near(hit.distance, sqrt(dot(along, along)) * step / 4, 1e-5);
                require((dot(vec_of(hit.normal), along) > 0) == leaves);
            }
            ray.skip_grazes = false;
            const dynmesh_hit plain = cast(&f, ray);
            misled += plain.found && (dot(vec_of(plain.normal), along) > 0) != leaves;
        }
        follower_end(&f);
        dynmesh_destroy(mesh);
    }
    require(misled > 1000); // so the cases are hard ones
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_ray_escapes_a_closed_mesh_at_a_corner_or_an_edge),
        cmocka_unit_test(the_length_of_a_direction_changes_no_hit),
        cmocka_unit_test(upright_rays_hit_a_grid_on_every_line_and_on_the_rim),
        cmocka_unit_test(every_triangle_of_a_grid_among_the_largest_floats_is_hit),
        cmocka_unit_test(slanting_rays_hit_a_grid_at_every_inner_corner_and_edge),
        cmocka_unit_test(huge_triangles_are_watertight_from_close_by),
        cmocka_unit_test(limits_and_culling_choose_among_layers),
        cmocka_unit_test(a_hit_at_the_origin_has_a_distance_that_limits_a_ray),
        cmocka_unit_test(a_ray_that_skims_a_solid_from_outside_hits_a_front_face),
        cmocka_unit_test(the_front_of_a_two_sided_sheet_wins_from_either_side),
        cmocka_unit_test(
            skipping_grazes_hits_where_a_walk_through_blocks_first_enters_or_leaves_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
