// The index stays cheap to search, and rays stay precise, in the cases that strain them.
#include "../../src/query/picker.h"
#include "support/random.h"
#include "support/test.h"

#include <math.h>

enum { TRIANGLES = 9000, STEPS = 300 };

static void sync_to(dynmesh_picker *picker, dynmesh_mesh *mesh) {
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    assert_ok(dynmesh_picker_sync(picker, now, NULL, NULL));
    dynmesh_release(now);
}

// The areas of all the boxes, which is in proportion to how many a random ray meets.
static double summed_area(const dm_index *index, uint32_t number) {
    const dm_node *node = dm_node_at(index, number);
    double sum = 0;
    for (int i = 0; i < 4; i++) {
        if (node->children[i] != DYNMESH_NONE) {
            double x = node->planes[3][i] - node->planes[0][i];
            double y = node->planes[4][i] - node->planes[1][i];
            double z = node->planes[5][i] - node->planes[2][i];
            sum += x * y + y * z + z * x;
            sum += node->children[i] & DM_LEAF ? 0 : summed_area(index, node->children[i]);
        }
    }
    return sum;
}

static void scatter(float *xyz, float x, float z, rng *r) {
    require(xyz);
    for (int i = 0; i < 9; i++) {
        xyz[i] = (i % 3 == 0 ? x : i % 3 == 2 ? z : 0) + random_between(r, -1, 1);
    }
}

// Grows rows of triangles a few at a time, and then perhaps throws each across the mesh.
static void check_against_fresh(bool throws) {
    rng r = {1};
    dynmesh_mesh *mesh;
    dynmesh_picker *pickers[2];
    assert_ok(dynmesh_create(&(dynmesh_desc){.vertex_count = 0}, &mesh, NULL));
    assert_ok(dynmesh_picker_create(NULL, &pickers[0], NULL));
    assert_ok(dynmesh_picker_create(NULL, &pickers[1], NULL));
    sync_to(pickers[0], mesh);
    for (uint32_t step = 0, made = 0; step < (throws ? 2 : 1) * STEPS; step++) {
        dynmesh_edit *edit;
        assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
        for (int i = 0; i < TRIANGLES / STEPS; i++, made++) {
            uint32_t row = made / 100;
            if (step < STEPS) {
                scatter(dynmesh_edit_append_vertices(edit, 3, NULL), (float)(made % 100),
                        (float)row, &r);
            } else {
                float *xyz =
                    dynmesh_edit_write_vertices(edit, 0, 3 * random_below(&r, TRIANGLES), 3);
                float x = random_between(&r, 0, 100);
                scatter(xyz, x, random_between(&r, 0, 90), &r);
            }
        }
        assert_ok(dynmesh_edit_commit(edit, NULL));
        sync_to(pickers[0], mesh);
    }
    sync_to(pickers[1], mesh);
    assert_int_equal(dynmesh_picker_get_counters(pickers[0]).builds, 1);
    double ratio = summed_area(&pickers[0]->index, pickers[0]->index.root) /
                   summed_area(&pickers[1]->index, pickers[1]->index.root);
    if (ratio > (throws ? 2.5 : 1.6)) {
        FAIL("the index is %.2f times as dear as a fresh one", ratio);
    }
    dynmesh_picker_destroy(pickers[0]);
    dynmesh_picker_destroy(pickers[1]);
    dynmesh_destroy(mesh);
}

TEST(an_index_grown_row_by_row_is_nearly_as_good_as_a_fresh_one) {
    check_against_fresh(false);
}

TEST(an_index_whose_triangles_fly_about_stays_within_a_small_factor_of_a_fresh_one) {
    check_against_fresh(true);
}

TEST(a_ray_from_just_above_a_vast_floor_has_an_exact_distance) {
    const float w = 1e6F;
    const float xyz[] = {-w, 0, -w, -w, 0, w, w, 0, w, -w, 0, -w, w, 0, w, w, 0, -w};
    dynmesh_mesh *mesh;
    dynmesh_picker *picker;
    assert_ok(dynmesh_create(&(dynmesh_desc){.vertices = {xyz}, .vertex_count = 6}, &mesh, NULL));
    assert_ok(dynmesh_picker_create(NULL, &picker, NULL));
    sync_to(picker, mesh);
    rng r = {2};
    for (int i = 0; i < 5000; i++) {
        dynmesh_ray ray = {.origin = {0, 0.1F, 0}, .direction = {0, -1, 0}};
        for (int axis = 0; axis < 3; axis += 2) {
            ray.origin[axis] = random_between(&r, -100, 100);
            ray.direction[axis] = random_between(&r, -3, 3);
        }
        dynmesh_hit hit;
        assert_ok(dynmesh_picker_cast_ray(picker, &ray, &hit, NULL));
        float expected = 0.1F * hypotf(1, hypotf(ray.direction[0], ray.direction[2]));
        require(hit.found && fabsf(hit.distance - expected) < 1e-6F);
    }
    dynmesh_picker_destroy(picker);
    dynmesh_destroy(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_index_grown_row_by_row_is_nearly_as_good_as_a_fresh_one),
        cmocka_unit_test(
            an_index_whose_triangles_fly_about_stays_within_a_small_factor_of_a_fresh_one),
        cmocka_unit_test(a_ray_from_just_above_a_vast_floor_has_an_exact_distance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
