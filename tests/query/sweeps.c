// Swept spheres and capsules.
#include "fixture.h"
#include "sweeping.h"

static const vec ORIGIN = {0, 0, 0};

static dynmesh_capsule upright(vec foot, double height, float radius) {
    dynmesh_capsule capsule = {.radius = radius};
    store(foot, capsule.a);
    store(plus(foot, (vec){0, height, 0}), capsule.b);
    return capsule;
}

TEST(a_sweep_gives_the_fraction_the_point_and_the_normal) {
    dynmesh_mesh *mesh = make_grid(4, 1, ORIGIN, 0);
    follower f;
    follower_start(&f, mesh);
    const struct {
        dynmesh_capsule shape;
        vec translation;
        double fraction;
        vec position, normal;
    } cases[] = {
        {{{1, 3, 1.5F}, {1, 3, 1.5F}, 1}, {2, -8, 0}, 0.25, {1.5, 0, 1.5}, {0, 1, 0}},
        {{{2, -9, 2}, {2, -5, 2}, 1}, {0, 8, 0}, 0.5, {2, 0, 2}, {0, -1, 0}},
        {{{-8, 3, 2}, {-8, 9, 2}, 5}, {16, 0, 0}, 0.25, {0, 0, 2}, {-0.8, 0.6, 0}},
        {{{-2, -1, 1.5F}, {-2, 1, 1.5F}, 0}, {8, 0, 0}, 0.25, {0, 0, 1.5}, {-1, 0, 0}},
        {{{2, 2, 2}, {2, 2, 2}, 1}, {0, -1e30, 0}, 1e-30, {2, 0, 2}, {0, 1, 0}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const dynmesh_hit hit = sweep(f.picker, &cases[i].shape, cases[i].translation);
        require(hit.found && hit.fraction <= cases[i].fraction);
        assert_near(hit.fraction / cases[i].fraction, 1, 1e-5);
        assert_near(hit.distance, cases[i].fraction * length(cases[i].translation), 1e-4);
        assert_near(length(minus(vec_of(hit.position), cases[i].position)), 0, 1e-4);
        assert_near(length(minus(vec_of(hit.normal), cases[i].normal)), 0, 1e-4);
    }
    require(!sweep(f.picker, &(dynmesh_capsule){{2, -1, 2}, {2, 1, 2}, 1}, ORIGIN).found);
    follower_end(&f);
    dynmesh_destroy(mesh);
}

TEST(sweeps_answer_as_brute_force_at_any_scale) {
    const double grids[][3] = {{1, 0, 0}, {1, 0, 1}, {1, 1000, 0.3}, {1e-15, 0, 1}, {1e25, 0, 2}};
    rng r = {1};
    for (size_t i = 0; i < COUNT_OF(grids); i++) {
        dynmesh_mesh *mesh = make_grid(6, grids[i][0], (vec){grids[i][1], 0, 0}, grids[i][2]);
        follower f;
        follower_start(&f, mesh);
        require(check_sweeps(f.picker, &f.now, &r, OR_FEWER(150)) > OR_FEWER(75));
        for (int n = 0; n < 10; n++) {
            edit_randomly(mesh, &r, grids[i][0], 8);
        }
        follow(&f, mesh);
        require(check_sweeps(f.picker, &f.now, &r, 50) > 20);
        follower_end(&f);
        dynmesh_destroy(mesh);
    }
}

// Shears a grid of 16 by 16 cells, so that its height is x * slope from x = `from` on.
static dynmesh_mesh *make_ramp(double from, double slope) {
    dynmesh_mesh *mesh = make_grid(16, 1, ORIGIN, 0);
    dynmesh_edit *edit = begin_edit(mesh);
    for (uint32_t z = 0; z <= 16; z++) {
        for (uint32_t x = 0; x <= 16; x++) {
            move_vertex(edit, z * 17 + x, (vec){x, fmax(x - from, 0) * slope, z});
        }
    }
    assert_ok(dynmesh_edit_commit(edit, NULL));
    return mesh;
}

TEST(a_body_on_or_in_a_floor_slides_and_leaves_but_goes_no_deeper) {
    // The radius, the height of the lower end over the floor, and the floor's slope.
    const float cases[][3] = {{0.5F, 0.5F, 0},  {0.5F, 0.48F, 0},    {0.5F, 0.1F, 0},
                              {0.5F, -0.1F, 0}, {0.5F, 0.5F, 0.25F}, {0.5F, 0.48F, 0.25F},
                              {0, 0, 0},        {0, -0.1F, 0},       {0, 1e-9F, 0},
                              {3, 2.9F, 0},     {0.5F, -0.1F, 0.25F}};
    rng r = {2};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        dynmesh_mesh *mesh = make_ramp(0, cases[i][2]);
        follower f;
        follower_start(&f, mesh);
        const vec up = unit((vec){-cases[i][2], 1, 0});
        for (uint32_t n = 0; n < 200; n++) {
            vec foot = plus((vec){8, 0, 8}, n % 4 ? random_vec(&r, 1) : ORIGIN);
            foot = plus((vec){foot.x, foot.x * cases[i][2], foot.z}, times(up, cases[i][1]));
            const dynmesh_capsule body = upright(foot, n % 2 || cases[i][1] < 0, cases[i][0]);
            vec along = n % 3 ? random_vec(&r, 3) : (vec){3, 0, 0};
            along = minus(along, times(up, dot(along, up)));
            require(!sweep(f.picker, &body, along).found);
            require(!sweep(f.picker, &body, plus(along, times(up, 0.01))).found);
            const dynmesh_hit hit = sweep(f.picker, &body, minus(along, times(up, 0.01)));
            require(hit.found && hit.fraction < 1e-3);
            assert_near(length(minus(vec_of(hit.normal), up)), 0, 2e-3);
        }
        follower_end(&f);
        dynmesh_destroy(mesh);
    }
}

TEST(a_body_that_has_sunk_into_a_floor_is_stopped_by_a_ramp_and_not_by_a_drop) {
    const double slopes[] = {0.05, 1, 50, -0.05, -50};
    const float bodies[][2] = {{0.5F, 0.45F}, {0, 0}, {0, -0.1F}, {0, 1e-9F}}; // radius, and height
    for (size_t i = 0; i < 4 * COUNT_OF(slopes); i++) {
        double slope = slopes[i / 4];
        dynmesh_mesh *mesh = make_ramp(8, slope);
        follower f;
        follower_start(&f, mesh);
        const dynmesh_capsule body = upright((vec){3, bodies[i % 4][1], 5.3}, 1, bodies[i % 4][0]);
        const dynmesh_hit hit = check_sweep(f.picker, &f.now, &body, (vec){10, 0, 1});
        require(hit.found == (slope > 0));
        if (hit.found) {
            assert_near(length(minus(vec_of(hit.normal), unit((vec){-slope, 1, 0}))), 0, 1e-3);
            assert_near(3 + 10 * hit.fraction, 7.75, 0.251);
        }
        follower_end(&f);
        dynmesh_destroy(mesh);
    }
}

// A closed, lopsided octahedron.
static dynmesh_mesh *make_cell(vec center, vec corners[6]) {
    static const uint32_t ids[] = {0, 2, 4, 2, 1, 4, 1, 3, 4, 3, 0, 4,
                                   2, 0, 5, 1, 2, 5, 3, 1, 5, 0, 3, 5};
    const vec arms[6] = {{3, 0.3, 0},    {-2, 0, 0.1}, {0.2, 2.1, 0},
                         {0, -1.3, 0.1}, {0, 0, 5},    {0.3, 0, -1.7}};
    float xyz[6][3];
    for (int i = 0; i < 6; i++) {
        store(plus(center, arms[i]), xyz[i]);
        corners[i] = vec_of(xyz[i]);
    }
    return make_mesh(xyz[0], 6, ids, 24);
}

TEST(no_sequence_of_moves_gets_out_of_a_closed_mesh) {
    rng r = {3};
    for (uint32_t n = 0; n < 48; n++) {
        const vec center = times((vec){1, -0.7, 0.3}, n % 2 ? 3000 : 0);
        vec corners[6];
        dynmesh_mesh *mesh = make_cell(center, corners);
        follower f;
        follower_start(&f, mesh);
        const float radii[] = {0, 1e-6F, 0.3F};
        dynmesh_capsule body = upright(center, n / 6 % 2 ? 0.4 : 0, radii[n / 2 % 3]);
        vec push = ORIGIN;
        uint32_t hits = 0;
        for (uint32_t step = 0; step < 1000; step++) {
            if (step % 25 == 0) {
                const vec aim = between(corners[random_below(&r, 6)], corners[random_below(&r, 6)],
                                        random_one_in(&r, 2) ? 0 : 0.45);
                push = times(minus(aim, vec_of(body.a)), 1e4);
            }
            // From a leap down to far less than a float can hold.
            hits += slide(f.picker, &body, times(push, pow(10, -(double)random_below(&r, 14))),
                          n < 24 ? 0 : 1e-3F);
            for (const triangle *t = f.now.triangles; t < f.now.triangles + 8; t++) {
                double inside = fmin(dot(front_of(t), minus(t->at[0], vec_of(body.a))),
                                     dot(front_of(t), minus(t->at[0], vec_of(body.b))));
                require(inside > 0.95 * body.radius - 1e-6 * (body.radius > 0) && inside > 0);
            }
        }
        require(hits > 300);
        follower_end(&f);
        dynmesh_destroy(mesh);
    }
}

TEST(a_body_that_moves_and_slides_crosses_a_floor_and_climbs_a_slope) {
    dynmesh_mesh *mesh = make_ramp(8, 0.3);
    follower f;
    follower_start(&f, mesh);
    for (int n = 0; n < 4; n++) {
        dynmesh_capsule body = upright((vec){1, 2, 2}, n % 2, n < 2 ? 0.4F : 0);
        for (int step = 1; step <= 140; step++) {
            slide(f.picker, &body, (vec){0.1, -0.05, 0.04}, 1e-3F);
            assert_near(body.a[2], 2 + 0.04 * step, 1e-3); // no seam deflects it or holds it back
        }
        require(body.a[0] > 12);
        double height = dot(minus(vec_of(body.a), (vec){8, 0, 0}), unit((vec){-0.3, 1, 0}));
        assert_near(height, body.radius + 1e-3, 1e-4);
    }
    follower_end(&f);
    dynmesh_destroy(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sweep_gives_the_fraction_the_point_and_the_normal),
        cmocka_unit_test(sweeps_answer_as_brute_force_at_any_scale),
        cmocka_unit_test(a_body_on_or_in_a_floor_slides_and_leaves_but_goes_no_deeper),
        cmocka_unit_test(a_body_that_has_sunk_into_a_floor_is_stopped_by_a_ramp_and_not_by_a_drop),
        cmocka_unit_test(no_sequence_of_moves_gets_out_of_a_closed_mesh),
        cmocka_unit_test(a_body_that_moves_and_slides_crosses_a_floor_and_climbs_a_slope),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
