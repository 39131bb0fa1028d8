// query.h: NULL and bad arguments, and a mesh that is stirred all over.
#include "contract.h"
#include "support/random.h"

#include <dynmesh/query.h>

TEST(a_bad_description_makes_no_picker) {
    dynmesh_picker *picker;
    assert_needs("picker", dynmesh_picker_create, NULL, NULL);
    dynmesh_picker_desc desc = {.reserved[3] = 1};
    assert_makes_nothing(picker, "dynmesh_picker_desc.reserved", dynmesh_picker_create, &desc,
                         &picker);
    desc = (dynmesh_picker_desc){.allocator = half_an_allocator()};
    assert_makes_nothing(picker, HALF_AN_ALLOCATOR, dynmesh_picker_create, &desc, &picker);
}

TEST(a_null_picker_is_refused_and_finds_nothing) {
    dynmesh_mesh *mesh = make_strip(PLAIN_LAYOUT, 3);
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    dynmesh_sync_result sync = {.changed = true};
    assert_needs("picker", dynmesh_picker_sync, NULL, now, &sync);
    assert_false(sync.changed);
    dynmesh_release(now);
    dynmesh_destroy(mesh);

    const dynmesh_ray ray = {.direction = {0, 0, 1}};
    dynmesh_hit hit = {.found = true};
    assert_needs("picker", dynmesh_picker_cast_ray, NULL, &ray, &hit);
    assert_needs("picker", dynmesh_picker_cast_ray_any, NULL, &ray, &hit);
    assert_needs("picker", dynmesh_picker_closest_point, NULL, ray.origin, 1, &hit);
    assert_false(hit.found);
    const dynmesh_sphere sphere = {.radius = 1};
    const dynmesh_bounds box = {.max = {1, 1, 1}};
    const dynmesh_capsule capsule = {.radius = 1};
    assert_needs("picker", dynmesh_picker_cast_sphere, NULL, &sphere, ray.direction, &hit);
    assert_needs("picker", dynmesh_picker_cast_capsule, NULL, &capsule, ray.direction, &hit);
    dynmesh_list_result found = {.total = 1};
    assert_needs("picker", dynmesh_picker_triangles_in_sphere, NULL, &sphere, 0, NULL, &found);
    assert_needs("picker", dynmesh_picker_vertices_in_sphere, NULL, &sphere, 0, NULL, &found);
    assert_needs("picker", dynmesh_picker_triangles_in_box, NULL, &box, 0, NULL, &found);
    assert_needs("picker", dynmesh_picker_capsule_contacts, NULL, &capsule, 0, NULL, &found);
    assert_int_equal(found.total, 0);
    assert_int_equal(dynmesh_picker_get_counters(NULL).bytes_held, 0);
    dynmesh_picker_destroy(NULL);
}

static void sync_to(dynmesh_picker *picker, dynmesh_mesh *mesh) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    assert_ok(dynmesh_picker_sync(picker, now, NULL, NULL));
    dynmesh_release(now);
}

enum { TRIANGLES = 4500 };

// Puts triangle t at x = 3 * places[t], at this height.
static void place_triangles(dynmesh_mesh *mesh, const uint32_t *places, float z) {
    static float xyz[TRIANGLES][9];
    for (uint32_t t = 0; t < TRIANGLES; t++) {
        float x = 3 * (float)places[t];
        memcpy(xyz[t], (float[9]){x, 0, z, x + 2, 0, z, x, 2, z}, sizeof xyz[t]);
    }
    assert_ok(dynmesh_update_vertices(mesh, 0, xyz, 3 * TRIANGLES, NULL));
}

static void assert_each_is_hit(const dynmesh_picker *picker, const uint32_t *places, float z) {
    for (uint32_t t = 0; t < TRIANGLES; t++) {
        const dynmesh_ray ray = {.origin = {3 * (float)places[t] + 0.5F, 0.5F, 0},
                                 .direction = {0, 0, 1}};
        dynmesh_hit hit;
        assert_ok(dynmesh_picker_cast_ray(picker, &ray, &hit, NULL));
        require(hit.triangle == t && hit.distance > z - 0.001F && hit.distance < z + 0.001F);
    }
}

TEST(a_mesh_that_moves_as_one_is_refitted_and_one_that_is_stirred_is_built_again) {
    static uint32_t places[TRIANGLES];
    for (uint32_t t = 0; t < TRIANGLES; t++) {
        places[t] = t;
    }
    dynmesh_mesh *mesh = make_strip(PLAIN_LAYOUT, 3 * TRIANGLES);
    dynmesh_picker *picker;
    assert_ok(dynmesh_picker_create(NULL, &picker, NULL));
    place_triangles(mesh, places, 1);
    sync_to(picker, mesh);
    place_triangles(mesh, places, 100);
    sync_to(picker, mesh);
    assert_int_equal(dynmesh_picker_get_counters(picker).builds, 1);
    assert_each_is_hit(picker, places, 100);

    rng random = {1};
    for (uint32_t t = 0; t < TRIANGLES; t++) {
        uint32_t other = random_below(&random, t + 1);
        places[t] = places[other];
        places[other] = t;
    }
    place_triangles(mesh, places, 2);
    sync_to(picker, mesh);
    assert_int_equal(dynmesh_picker_get_counters(picker).builds, 2);
    assert_each_is_hit(picker, places, 2);
    dynmesh_picker_destroy(picker);
    dynmesh_destroy(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_description_makes_no_picker),
        cmocka_unit_test(a_null_picker_is_refused_and_finds_nothing),
        cmocka_unit_test(
            a_mesh_that_moves_as_one_is_refitted_and_one_that_is_stirred_is_built_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
