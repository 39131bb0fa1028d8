// The index stays cheap to search, and rays stay precise, in the cases that strain them.
#include "../../src/query/picker.h"
#include "../bench/histories.h"
#include "fixture.h"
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
static double summed_area(const dm_bvh *index, uint32_t number) {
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

// How many times as many boxes a random ray meets in the picker as in a fresh one.
static double cost_against_fresh(const dynmesh_picker *picker, dynmesh_mesh *mesh) {
    surface now = surface_of(mesh);
    check_invariants(picker, &now);
    surface_free(&now);
    dynmesh_picker *fresh;
    assert_ok(dynmesh_picker_create(NULL, &fresh, NULL));
    sync_to(fresh, mesh);
    double ratio = summed_area(&picker->index, picker->index.root) /
                   summed_area(&fresh->index, fresh->index.root);
    dynmesh_picker_destroy(fresh);
    return ratio;
}

static void require_near_fresh(const dynmesh_picker *picker, dynmesh_mesh *mesh, double most,
                               const char *after) {
    double ratio = cost_against_fresh(picker, mesh);
    if (ratio > most) {
        FAIL("after %s, the index is %.2f times as dear as a fresh one", after, ratio);
    }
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
    dynmesh_picker *picker;
    assert_ok(dynmesh_create(&(dynmesh_desc){.vertex_count = 0}, &mesh, NULL));
    assert_ok(dynmesh_picker_create(NULL, &picker, NULL));
    sync_to(picker, mesh);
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
        sync_to(picker, mesh);
    }
    assert_int_equal(dynmesh_picker_get_counters(picker).builds, 1);
    // After throwing, the ratio runs from 1.3 to 1.7 with the seed, and so with rounding too.
    require_near_fresh(picker, mesh, throws ? 1.8 : 1.4, throws ? "throwing" : "growing");
    dynmesh_picker_destroy(picker);
    dynmesh_destroy(mesh);
}

TEST(an_index_grown_row_by_row_is_nearly_as_good_as_a_fresh_one) {
    check_against_fresh(false);
}

TEST(an_index_whose_triangles_fly_about_stays_within_a_small_factor_of_a_fresh_one) {
    check_against_fresh(true);
}

static void follow_history(void *picker, dynmesh_mesh *mesh) {
    sync_to(picker, mesh);
}

TEST(an_index_is_nearly_as_good_as_a_fresh_one_after_any_history_of_index_changes) {
    dynmesh_mesh *grid = make_grid(100, 1, (vec){0, 0, 0}, 0.5);
    const dynmesh_snapshot *model = dynmesh_acquire(grid);
    for (size_t i = 0; i < COUNT_OF(HISTORIES); i++) {
        dynmesh_picker *picker;
        assert_ok(dynmesh_picker_create(NULL, &picker, NULL));
        const history start = {.xyz = model->vertices[0],
                               .indices = model->indices,
                               .vertex_count = model->vertex_count,
                               .total = model->index_count / 3,
                               .follow = follow_history,
                               .context = picker};
        dynmesh_mesh *mesh = history_play(start, &HISTORIES[i]);
        assert_int_equal(dynmesh_picker_get_counters(picker).builds, 1 + HISTORIES[i].builds);
        require_near_fresh(picker, mesh, 1.4, HISTORIES[i].name);
        dynmesh_picker_destroy(picker);
        dynmesh_destroy(mesh);
    }
    dynmesh_release(model);
    dynmesh_destroy(grid);
}

// Throws `count` triangles across a field of them in one edit.
static dynmesh_picker_counters throw_at_once(uint32_t total, uint32_t count) {
    rng r = {3};
    dynmesh_mesh *mesh = make_mesh(NULL, 0, NULL, 0);
    dynmesh_picker *picker;
    assert_ok(dynmesh_picker_create(NULL, &picker, NULL));
    for (int throws = 0; throws < 2; throws++) {
        dynmesh_edit *edit = begin_edit(mesh);
        for (uint32_t i = 0; i < (throws ? count : total); i++) {
            float *xyz = throws ? dynmesh_edit_write_vertices(edit, 0, 3 * i, 3)
                                : dynmesh_edit_append_vertices(edit, 3, NULL);
            float x = random_between(&r, 0, 400);
            scatter(xyz, x, random_between(&r, 0, 400), &r);
        }
        assert_ok(dynmesh_edit_commit(edit, NULL));
        sync_to(picker, mesh);
    }
    require_near_fresh(picker, mesh, 1.4, "one great throw");
    const dynmesh_picker_counters counters = dynmesh_picker_get_counters(picker);
    dynmesh_picker_destroy(picker);
    dynmesh_destroy(mesh);
    return counters;
}

TEST(triangles_thrown_all_at_once_are_rehomed_or_if_they_are_many_built_afresh) {
    assert_int_equal(throw_at_once(160000, 1400).builds, 1);
    assert_int_equal(throw_at_once(20000, 1000).builds, 2);
    // With this many, the sync does not even finish moving the vertices.
    const dynmesh_picker_counters counters = throw_at_once(20000, 15000);
    require(counters.builds == 2 && counters.vertices_moved < 15000);
}

TEST(a_few_long_triangles_add_little_more_than_their_own_boxes_to_a_fresh_index) {
    rng r = {4};
    dynmesh_mesh *mesh = make_grid(100, 1, (vec){0, 0, 0}, 0);
    double areas[2];
    for (int i = 0; i < 2; i++) {
        dynmesh_picker *picker;
        assert_ok(dynmesh_picker_create(NULL, &picker, NULL));
        sync_to(picker, mesh);
        areas[i] = summed_area(&picker->index, picker->index.root);
        dynmesh_picker_destroy(picker);
        dynmesh_edit *edit = begin_edit(mesh);
        for (int added = 0; added < 40; added++) {
            uint32_t near = random_below(&r, 1000);
            append_triangle(edit, near, near + 1, 101 * 101 - 1 - random_below(&r, 1000));
        }
        assert_ok(dynmesh_edit_commit(edit, NULL));
    }
    require(areas[1] - areas[0] < 20 * 100 * 100); // their ten leaves, and a few nodes
    dynmesh_destroy(mesh);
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
        cmocka_unit_test(
            an_index_is_nearly_as_good_as_a_fresh_one_after_any_history_of_index_changes),
        cmocka_unit_test(triangles_thrown_all_at_once_are_rehomed_or_if_they_are_many_built_afresh),
        cmocka_unit_test(
            a_few_long_triangles_add_little_more_than_their_own_boxes_to_a_fresh_index),
        cmocka_unit_test(a_ray_from_just_above_a_vast_floor_has_an_exact_distance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
