// Points, spheres, boxes and capsules, and the meshes that make them hard.
#include "fixture.h"
#include "kernels/reference.h"

#include <float.h>

static const vec ORIGIN = {0, 0, 0};

TEST(touching_counts_as_overlap) {
    dynmesh_mesh *mesh = make_grid(4, 1, ORIGIN, 0);
    follower f;
    follower_start(&f, mesh);
    const dynmesh_picker *p = f.picker;
    assert_int_equal(check_sphere(p, &f.now, &(dynmesh_sphere){{2, 3, 2}, 3}), 6);
    assert_int_equal(check_sphere(p, &f.now, &(dynmesh_sphere){{2, 0, 2}, 0}), 6);
    assert_int_equal(check_sphere(p, &f.now, &(dynmesh_sphere){{2, 3, 2}, 2.9999998F}), 0);
    assert_int_equal(check_box(p, &f.now, &(dynmesh_bounds){{2, 0, 2}, {2, 0, 2}}), 6);
    assert_int_equal(check_box(p, &f.now, &(dynmesh_bounds){{0.5F, 0, 0.5F}, {0.7F, 1, 0.7F}}), 2);
    assert_int_equal(check_box(p, &f.now, &(dynmesh_bounds){{0.6F, 0, 0.5F}, {0.7F, 1, 0.7F}}), 1);
    assert_int_equal(check_capsule(p, &f.now, &(dynmesh_capsule){{2, 1, 2}, {2, 5, 2}, 1}), 6);
    assert_int_equal(check_capsule(p, &f.now, &(dynmesh_capsule){{2, -1, 2}, {2, 1, 2}, 0}), 6);
    require(check_closest(p, &f.now, (float[]){7, 4, 4}, 5).found);
    require(!check_closest(p, &f.now, (float[]){7, 4, 4}, 4.9999995F).found);
    require(!check_closest(p, &f.now, (float[]){7, 4, 4}, 0).found);
    require(check_closest(p, &f.now, (float[]){0, 0, 0}, 0).found);
    dynmesh_list_result found;
    assert_ok(dynmesh_picker_vertices_in_sphere(p, &(dynmesh_sphere){{2, 0, 2}, 1}, 0, NULL, &found,
                                                NULL));
    assert_int_equal(found.total, 5);
    follower_end(&f);
    dynmesh_destroy(mesh);
}

TEST(the_largest_shapes_hold_everything_and_short_arrays_get_the_total) {
    dynmesh_mesh *mesh = make_grid(5, 1, ORIGIN, 1);
    follower f;
    follower_start(&f, mesh);
    const dynmesh_sphere sphere = {{1e38F, 0, 0}, FLT_MAX};
    const dynmesh_bounds box = {{-FLT_MAX, -FLT_MAX, -FLT_MAX}, {FLT_MAX, FLT_MAX, FLT_MAX}};
    assert_int_equal(check_sphere(f.picker, &f.now, &sphere), 50);
    assert_int_equal(check_box(f.picker, &f.now, &box), 50);
    uint32_t ids[4] = {99, 99, 99, 99};
    dynmesh_list_result found;
    assert_ok(dynmesh_picker_triangles_in_box(f.picker, &box, 3, ids, &found, NULL));
    require(found.count == 3 && found.total == 50 && ids[2] < 50 && ids[3] == 99);
    const dynmesh_capsule capsule = {{-FLT_MAX, 0, 0}, {FLT_MAX, 0, 0}, FLT_MAX};
    assert_ok(dynmesh_picker_capsule_contacts(f.picker, &capsule, 0, NULL, &found, NULL));
    require(found.count == 0 && found.total == 50);
    dynmesh_hit hit;
    assert_ok(dynmesh_picker_closest_point(f.picker, box.max, FLT_MAX, &hit, NULL));
    require(hit.found && hit.distance == FLT_MAX);
    follower_end(&f);
    dynmesh_destroy(mesh);
}

static vec on_lattice(rng *r, uint32_t side, double cell) {
    vec v = times(plus(random_vec(r, 0.5), (vec){0.5, 0.5, 0.5}), side);
    return times((vec){floor(v.x), floor(v.y), floor(v.z)}, cell);
}

// On a small lattice many triangles are points, lines or twins, and many shapes just touch them.
TEST(degenerate_and_coincident_triangles_answer_as_brute_force) {
    const double cells[] = {1, 0.1, 1e-20, 1e30};
    rng r = {1};
    for (uint32_t n = 0; n < 48; n++) {
        double cell = cells[n % 4];
        dynmesh_mesh *mesh = make_mesh(NULL, 0, NULL, 0);
        dynmesh_edit *edit = begin_edit(mesh);
        for (uint32_t t = 0; t < (n < 12 ? 300 : 8); t++) {
            vec a = on_lattice(&r, 1 + n % 3, cell);
            vec b = on_lattice(&r, 1 + n % 3, cell);
            append_vertex(edit, a);
            append_vertex(edit, b);
            append_vertex(edit, t % 3 ? on_lattice(&r, 1 + n % 3, cell) : between(a, b, 0.25));
        }
        assert_ok(dynmesh_edit_commit(edit, NULL));
        follower f;
        follower_start(&f, mesh);
        check_queries(f.picker, &f.now, &r, 10);
        for (uint32_t i = 0; i < 20; i++) {
            dynmesh_capsule capsule = {.radius = (float)(cell * (i % 3) / 2)};
            store(on_lattice(&r, 5, cell / 2), capsule.a);
            store(on_lattice(&r, 5, cell / 2), capsule.b);
            check_capsule(f.picker, &f.now, &capsule);
            require(check_closest(f.picker, &f.now, capsule.a, FLT_MAX).found);
        }
        follower_end(&f);
        dynmesh_destroy(mesh);
    }
}

TEST(a_triangle_with_no_area_faces_the_query) {
    dynmesh_mesh *mesh = make_mesh((float[]){0, 0, 0, 4, 0, 0, 1, 0, 0}, 3, NULL, 0);
    follower f;
    follower_start(&f, mesh);
    dynmesh_hit hit = check_closest(f.picker, &f.now, (float[]){2, 3, -4}, FLT_MAX);
    assert_near(hit.distance, 5, 0);
    assert_near(dot(vec_of(hit.normal), (vec){0, 0.6, -0.8}), 1, 1e-6);
    follower_end(&f);
    dynmesh_destroy(mesh);
}

TEST(every_position_format_answers_as_brute_force) {
    enum { VERTICES = 30, MOST_STRIDE = 128 };
    rng r = {2};
    uint32_t types = 0;
    for (uint32_t n = 0; n < 200; n++) {
        unsigned char bytes[VERTICES * MOST_STRIDE];
        const dynmesh_layout layout = random_layout(&r);
        size_t stride = layout.strides[0];
        require(stride <= MOST_STRIDE);
        for (size_t v = 0; v < VERTICES; v++) {
            random_vertex(&r, &layout, bytes + v * stride);
        }
        for (uint32_t i = 0; layout.position.type == DYNMESH_FLOAT32 && i < 3 * VERTICES; i++) {
            const float modest = random_between(&r, -9, 9);
            size_t component = i % 3 % layout.position.components;
            memcpy(bytes + i / 3 * stride + layout.position.offset + 4 * component, &modest, 4);
        }
        dynmesh_bounds bounds;
        if (!reference_bounds(&layout.position, bytes, stride, VERTICES, &bounds) ||
            length(vec_of(bounds.min)) + length(vec_of(bounds.max)) > 1e31) {
            continue;
        }
        // The positions go in the second stream.
        const uint32_t colors[VERTICES] = {0};
        dynmesh_desc desc = {.layout = {.strides = {4, layout.strides[0]}},
                             .vertices = {colors, bytes},
                             .vertex_count = VERTICES};
        desc.layout.position = layout.position;
        desc.layout.position.stream = 1;
        dynmesh_mesh *mesh;
        assert_ok(dynmesh_create(&desc, &mesh, NULL));
        follower f;
        follower_start(&f, mesh);
        dynmesh_edit *edit = begin_edit(mesh);
        assert_ok(dynmesh_edit_copy_vertices(edit, 1, 7, 9, bytes, 0));
        assert_ok(dynmesh_edit_commit(edit, NULL));
        follow(&f, mesh);
        check_queries(f.picker, &f.now, &r, 10);
        types |= 1U << layout.position.type;
        follower_end(&f);
        dynmesh_destroy(mesh);
    }
    assert_int_equal(types, 0xFFFF);
}

TEST(a_capsule_is_pushed_from_either_side_but_to_the_front_when_it_crosses) {
    dynmesh_mesh *mesh = make_grid(1, 8, ORIGIN, 0);
    follower f;
    follower_start(&f, mesh);
    // The heights of its ends, then the normal's y and the depth.
    const float cases[][4] = {
        {0.25F, 2, 1, 0.75F}, {-2, -0.25F, -1, 0.75F}, {-3, 1, 1, 4}, {0, -2, 1, 3}, {0, 0, 1, 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const dynmesh_capsule capsule = {{2, cases[i][0], 2}, {3, cases[i][1], 2}, 1};
        dynmesh_contact contact;
        dynmesh_list_result found;
        assert_ok(dynmesh_picker_capsule_contacts(f.picker, &capsule, 1, &contact, &found, NULL));
        require(found.total == 1 && contact.triangle == 0);
        assert_near(contact.normal[1], cases[i][2], 1e-6);
        assert_near(contact.depth, cases[i][3], 1e-6);
    }
    follower_end(&f);
    dynmesh_destroy(mesh);
}

// Moves a character 2 high and 1 wide out of its deepest contact until it is free.
static vec settle(const dynmesh_picker *picker, vec foot) {
    for (int tries = 0; tries < 32; tries++) {
        dynmesh_capsule capsule = {.radius = 0.5F};
        store(foot, capsule.a);
        store(plus(foot, (vec){0, 1, 0}), capsule.b);
        dynmesh_contact deepest;
        dynmesh_list_result found;
        assert_ok(dynmesh_picker_capsule_contacts(picker, &capsule, 1, &deepest, &found, NULL));
        if (found.count == 0 || deepest.depth < 1e-5F) {
            return foot;
        }
        foot = plus(foot, times(vec_of(deepest.normal), deepest.depth));
    }
    FAIL("stuck at %g, %g, %g", foot.x, foot.y, foot.z);
}

TEST(a_capsule_walks_up_a_slope_and_slides_along_a_wall) {
    // The ground rises 1 in 4 as far as x = 15, where its last column stands upright.
    dynmesh_mesh *mesh = make_grid(16, 1, ORIGIN, 0);
    dynmesh_edit *edit = begin_edit(mesh);
    for (uint32_t z = 0; z <= 16; z++) {
        for (uint32_t x = 0; x <= 16; x++) {
            move_vertex(edit, z * 17 + x, x < 16 ? (vec){x, x / 4.0, z} : (vec){15, 10, z});
        }
    }
    assert_ok(dynmesh_edit_commit(edit, NULL));
    follower f;
    follower_start(&f, mesh);
    const vec uphill_normal = unit((vec){-1, 4, 0});
    vec foot = {1, 0.75, 2};
    for (int step = 1; step <= 300; step++) {
        foot = settle(f.picker, plus(foot, (vec){0.1, -0.05, 0.04}));
        // The wall pushes it back over lower ground, which it falls to in the next step.
        double height = dot(foot, uphill_normal) - 0.5;
        require(height > -1e-4 && height < (foot.x < 14.4 ? 1e-4 : 0.03));
        assert_near(foot.z, 2 + 0.04 * step, 1e-3); // no seam deflects it
        require(foot.x < 14.5 + 1e-4);
    }
    require(foot.x > 14.45);
    follower_end(&f);
    dynmesh_destroy(mesh);
}

// Soup. Each square is its lowest corner's x and y, then the x and y of a side; z runs from 0 to 4.
static dynmesh_mesh *make_profile(const float (*squares)[4], uint32_t count) {
    static const uint32_t order[6] = {0, 2, 1, 1, 2, 3};
    dynmesh_mesh *mesh = make_mesh(NULL, 0, NULL, 0);
    dynmesh_edit *edit = begin_edit(mesh);
    for (uint32_t i = 0; i < 6 * count; i++) {
        const float *square = squares[i / 6];
        double along = order[i % 6] % 2;
        append_vertex(edit, (vec){square[0] + along * square[2], square[1] + along * square[3],
                                  order[i % 6] < 2 ? 0 : 4});
    }
    assert_ok(dynmesh_edit_commit(edit, NULL));
    return mesh;
}

// Fails unless every contact has one of the normals, and every normal has a contact.
static void require_normals(const follower *f, dynmesh_capsule capsule, const vec *normals,
                            uint32_t count) {
    dynmesh_contact contacts[64];
    dynmesh_list_result found;
    check_capsule(f->picker, &f->now, &capsule);
    assert_ok(dynmesh_picker_capsule_contacts(f->picker, &capsule, 64, contacts, &found, NULL));
    uint32_t seen = 0;
    for (uint32_t i = 0; i < found.count; i++) {
        uint32_t k = 0;
        while (length(minus(vec_of(contacts[i].normal), unit(normals[k]))) > 1e-5) {
            require(++k < count);
        }
        seen |= 1U << k;
    }
    assert_int_equal(seen, (1U << count) - 1);
}

TEST(a_flat_floor_pushes_only_upwards_however_it_is_cut) {
    const float strips[][4] = {{0, 0, 1.5F, 0}, {1.5F, 0, 0.5F, 0}, {2, 0, 2, 0}};
    // The corner at (2, 0, 2) lies in the middle of the first triangle's edge.
    const float junction[] = {0, 0, 4, 4, 0, 0, 0, 0, 0, 0, 0, 4, 4, 0,
                              4, 2, 0, 2, 2, 0, 2, 4, 0, 4, 4, 0, 0};
    dynmesh_mesh *meshes[] = {make_grid(8, 0.5, ORIGIN, 0), make_profile(strips, 3),
                              make_mesh(junction, 9, NULL, 0)};
    rng r = {3};
    for (size_t i = 0; i < COUNT_OF(meshes); i++) {
        follower f;
        follower_start(&f, meshes[i]);
        for (uint32_t n = 0; n < 300; n++) {
            const vec at = plus((vec){2, 0, 2}, random_vec(&r, n % 10 ? 0.6 : 0));
            const vec lean = random_vec(&r, n % 2 ? 0.5 : 0);
            dynmesh_capsule capsule = {.radius = 0.4F};
            // Standing, crossing the floor, and lying on it.
            store((vec){at.x, n % 3 == 1 ? -0.1 : 0.3, at.z}, capsule.a);
            store((vec){at.x + lean.x, n % 3 == 2 ? 0.3 : 1.3, at.z + lean.z}, capsule.b);
            require_normals(&f, capsule, &(vec){0, 1, 0}, 1);
        }
        follower_end(&f);
        dynmesh_destroy(meshes[i]);
    }
}

TEST(rims_ridges_corners_and_creases_keep_their_contacts) {
    // A floor, a step up to a terrace, and a valley.
    const float squares[][4] = {
        {0, 0, 4, 0}, {4, 0, 0, 1}, {4, 1, 2, 0}, {6, 1, 2, -1}, {8, 0, 2, 1}};
    dynmesh_mesh *mesh = make_profile(squares, 5);
    follower f;
    follower_start(&f, mesh);
    const struct {
        vec center;
        uint32_t count;
        vec normals[2];
    } cases[] = {{{-0.3, 0.3, 2}, 1, {{-1, 1, 0}}},
                 {{-0.2, 0.2, -0.2}, 1, {{-1, 1, -1}}},
                 {{3.6, 0.4, 2}, 2, {{0, 1, 0}, {-1, 0, 0}}},
                 {{3.8, 1.4, 1}, 1, {{-1, 2, 0}}},
                 {{3.7, 0.9, 1}, 1, {{-1, 0, 0}}},
                 {{8.05, 0.5, 2}, 2, {{1, 2, 0}, {-1, 2, 0}}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        dynmesh_capsule ball = {.radius = 0.5F};
        store(cases[i].center, ball.a);
        store(cases[i].center, ball.b);
        require_normals(&f, ball, cases[i].normals, cases[i].count);
    }
    follower_end(&f);
    dynmesh_destroy(mesh);
}

TEST(beside_a_sharp_ridge_the_closest_point_is_on_the_face_that_faces_it) {
    const float squares[][4] = {{-1, 0, 1, 9}, {0, 9, 1, -9}};
    dynmesh_mesh *mesh = make_profile(squares, 2);
    follower f;
    follower_start(&f, mesh);
    for (int side = -1; side <= 1; side += 2) {
        const float point[3] = {(float)side, 10, 1.7F};
        require(check_closest(f.picker, &f.now, point, FLT_MAX).normal[0] * point[0] > 0.9F);
    }
    follower_end(&f);
    dynmesh_destroy(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(touching_counts_as_overlap),
        cmocka_unit_test(the_largest_shapes_hold_everything_and_short_arrays_get_the_total),
        cmocka_unit_test(degenerate_and_coincident_triangles_answer_as_brute_force),
        cmocka_unit_test(a_triangle_with_no_area_faces_the_query),
        cmocka_unit_test(every_position_format_answers_as_brute_force),
        cmocka_unit_test(a_capsule_is_pushed_from_either_side_but_to_the_front_when_it_crosses),
        cmocka_unit_test(a_capsule_walks_up_a_slope_and_slides_along_a_wall),
        cmocka_unit_test(a_flat_floor_pushes_only_upwards_however_it_is_cut),
        cmocka_unit_test(rims_ridges_corners_and_creases_keep_their_contacts),
        cmocka_unit_test(beside_a_sharp_ridge_the_closest_point_is_on_the_face_that_faces_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
